package sector

import (
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/sector/home"
	"github.com/orrery/orrery/internal/sector/timer"
)

// This file is how a home takes an avatar into its vault, keeps its mail, and sends it back.

// park judges a tree. A home builds none, so its verdict gives the members the ids that they had. The timers that
// follow then name them as those in the parcel do.
func (m *Machine) park(from string, parcel []byte, tree handoff.Contents) (verdict handoff.Verdict, decided bool) {
	keys := slices.DeleteFunc(tree.Original.Change.Keys(), func(key string) bool { return !m.isAvatarKey(key) })
	if len(keys) != 1 {
		return verdictOf(fmt.Errorf("only an avatar can be parked, and the tree has %d", len(keys))), true
	}
	id, _ := m.engine.Game.Avatars.Player(keys[0])
	if rules.HomeOf(id) != m.config.Name {
		return verdictOf(errMisdirected), true
	}
	p := m.homePlayer(id)
	if p.awaitsVerdict() {
		return verdict, false
	}
	if m.home.vault.Has(id) {
		return verdictOf(fmt.Errorf("another entity with the key %q is parked", keys[0])), true
	}
	places := []string{from}
	if p.cameFrom != "" {
		places = append(places, p.cameFrom)
	}
	if err := m.addLink(id, parcel, tree, places); err != nil {
		return verdictOf(err), true
	}
	members, number := membersOf(tree), m.transfers.incoming.Number
	m.update(p, func(e *home.Entry) { e.Phase, e.From, e.Number, e.Members = home.Settling, from, number, members })
	p.succeed()
	if p.Erasing || m.isPresent(p) {
		m.handoffs.AskFloor(from, number) // otherwise the next review asks, once for many
	}
	verdict = handoff.Verdict{Accepted: true, Became: uint64(members[0])}
	for _, e := range members[1:] {
		verdict.Others = append(verdict.Others, uint64(e))
	}
	return verdict, true
}

// errUnfit is the refusal of what a newer release has sent. A home that kept it could not be loaded by its own program.
var errUnfit = errors.New("this home's program cannot take its types")

func (m *Machine) addLink(player string, parcel []byte, contents handoff.Contents, places []string) error {
	state, events := home.TypesOf(contents)
	if err := m.checkTypes("parking", state, events); err != nil {
		return fmt.Errorf("%w: %w", errUnfit, err)
	}
	return m.home.vault.Add(home.Link{
		Player: player, Sequence: m.log.head.Sequence, Places: places, Parcel: parcel, Contents: contents,
		Lead: m.transfers.incoming.Lead - m.config.Clock.Lead,
	})
}

// parkLateTimers judges the timers that were set for an avatar while it was on its way here.
func (m *Machine) parkLateTimers(from string, parcel []byte, late handoff.Contents) (verdict handoff.Verdict, decided bool) {
	for _, t := range late.Timers {
		for _, e := range rules.EntitiesIn(t.Event) {
			if player, found := m.home.settling[settlingMember{from, e}]; found {
				return m.verdictOnLink(m.addLink(player, parcel, late, nil))
			}
		}
	}
	return verdictOf(errors.New("it is for no avatar that is being parked")), true
}

// verdictOnLink leaves an offer undecided if the store could not be read.
func (m *Machine) verdictOnLink(err error) (verdict handoff.Verdict, decided bool) {
	if err != nil && !errors.Is(err, home.ErrFull) && !errors.Is(err, errUnfit) {
		m.warn("mail for a parked avatar is held up, and will be tried again", err)
		return verdict, false
	}
	return verdictOf(err), true
}

// keepsMailOf reports whether a player's avatar is parked here, and is not on its way out.
func (m *Machine) keepsMailOf(player string) bool {
	return m.home.vault.Has(player) && !m.home.players[player].awaitsVerdict()
}

// judgeMail judges a letter to an avatar.
func (m *Machine) judgeMail(l *handoff.Letter) (verdict handoff.Verdict, decided bool) {
	player, isAvatar := m.engine.Game.Avatars.Player(l.Key)
	switch p := m.home.players[player]; {
	case isAvatar && m.keepsMailOf(player):
		return m.verdictOnLink(m.addLink(player, l.Encode(), handoff.Contents{Letter: l}, nil))
	case p == nil || p.Phase == home.AtRest && !m.isPresent(p):
		return handoff.Verdict{Reason: noAddressee}, true
	}
	at, _ := m.config.Peers.Locate(l.Key, m.config.Name)
	return miss{sector: at}.verdict(), true
}

// keepOwnLetter is judgeMail for kept mail that has missed its avatar, which is parked once more.
func (m *Machine) keepOwnLetter(w *waitingLetter) {
	verdict, decided := m.judgeMail(w.Letter)
	switch {
	case !decided:
		m.keepWaiting(w, longestPause)
	case verdict.Accepted:
		m.unlist(w)
	default:
		m.giveBack(w, verdict.Reason)
	}
}

// unpark offers a parked avatar to the first of its places that has not refused it.
func (m *Machine) unpark(p *homePlayer) {
	chain, err := m.home.vault.Chain(p.id)
	if err != nil {
		m.postponeTending(p, err)
		return
	}
	places := chain[0].Places
	if start := m.engine.Game.Avatars.Start; !slices.Contains(places, start) {
		places = append(places, start)
	}
	for p.refusals < len(places)-1 && m.config.Peers.CheckExists(places[p.refusals]) != nil {
		p.refusals++
	}
	if p.refusals >= len(places) {
		p.refusals = 0
		m.postponeTending(p, fmt.Errorf("none of %q takes it back, so it stays parked", places))
		return
	}
	if m.order(p, places[p.refusals], &handoff.Letter{Purpose: handoff.Return, Sector: places[0], Tree: m.treeOf(chain).Encode()}) {
		m.setPhase(p, home.Returning)
	} else {
		p.refusals++
	}
}

// treeOf returns a parked avatar with the timers that it still has, by this sector's time.
func (m *Machine) treeOf(chain []home.Link) handoff.Contents {
	tree := chain[0].Contents
	tree.Timers = nil
	cancelled := map[uint64]bool{}
	for _, link := range chain {
		for _, t := range link.Contents.Timers {
			tree.Timers = append(tree.Timers, t.Shifted(-link.Lead))
		}
		if l := link.Contents.Letter; l != nil && l.Purpose == handoff.CancelTimer {
			cancelled[l.Timer] = true
		}
	}
	tree.Timers = slices.DeleteFunc(tree.Timers, func(t timer.Timer) bool { return cancelled[t.ID] })
	return tree
}

// concludeReturn lets go of an avatar that a sector has taken, and sends its mail after it.
func (m *Machine) concludeReturn(p *homePlayer, to string, verdict handoff.Verdict) {
	if !verdict.Accepted {
		m.setPhase(p, home.AtRest)
		if verdict.Reason != handoff.TimedOut { // a sector that was down has not said no
			m.warn("a sector has refused an avatar that returns", fmt.Errorf("player %q, sector %q: %s", p.id, to, verdict.Reason))
			p.refusals++
		}
		return
	}
	chain, err := m.home.vault.Chain(p.id)
	if err != nil {
		m.fail(err) // the verdict comes again after the reload
		return
	}
	m.home.vault.Drop(chain, false)
	m.comeOut(p)
	for _, l := range mailOf(chain) {
		l.Misses = 0
		m.offerLetter(&waitingLetter{Letter: l}, to)
	}
}

// mailOf returns the messages in a chain, oldest first.
func mailOf(chain []home.Link) (mail []*handoff.Letter) {
	for _, link := range chain {
		if l := link.Contents.Letter; l != nil && l.Purpose == handoff.Deliver {
			mail = append(mail, l)
		}
	}
	return mail
}
