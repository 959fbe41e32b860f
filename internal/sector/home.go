package sector

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/sector/home"
	"github.com/orrery/orrery/internal/value/wire"
)

// This file is how a home decides what is to become of its players' avatars. It has one order at a time under way for
// each, and begins to make one only when it knows that there is none. That is why each player has exactly one.

// longestRetryOfAvatar is the longest pause before a home tries again what has failed.
const longestRetryOfAvatar = 30 * time.Second

// homeState is the part of a machine that only a home has. Its world stays empty, and none of the game's rules run.
type homeState struct {
	vault *home.Vault
	// players has those who have an entry or have lately been present. Any other is parked, or has no avatar.
	players map[string]*homePlayer
	// settling has the player of each member of the avatars that timers may yet follow.
	settling map[settlingMember]string
	// nextReview is zero while it has no players.
	nextReview time.Time
	// forgetting counts the players whose entries have Forgetting.
	forgetting int
}

type settlingMember struct {
	from string
	id   ecs.Entity
}

// homePlayer is a player's entry, with what the home need not store.
type homePlayer struct {
	home.Entry
	id string
	// seen is when they were last said to be present. since is when their avatar came out, or the home was loaded.
	seen, since time.Time
	// ordered is set while an order about them is in an outbox.
	ordered bool
	// failures counts the orders in a row that have achieved nothing. There is no other before retryAt.
	failures int
	retryAt  time.Time
	// refusals counts the places that have refused their avatar's return.
	refusals int
	// cameFrom is where their avatar was before the sector that is parking it.
	cameFrom string
}

// openHome reads the books of a sector that is a home, and makes sure that today's types can take what is parked.
func (m *Machine) openHome() error {
	if !rules.IsHome(m.config.Name) {
		return nil
	}
	vault, err := home.OpenVault(m.ledger, &m.types, m.config.ReadBlob)
	if err != nil {
		return err
	}
	m.home = &homeState{vault: vault, players: map[string]*homePlayer{}, settling: map[settlingMember]string{}}
	entries, err := home.ReadEntries(m.ledger)
	for id, entry := range entries {
		m.index(m.homePlayer(id), entry)
	}
	for _, out := range m.handoffs.Out {
		for _, o := range out.Waiting {
			contents, failure := handoff.Open(&m.types, o.Parcel)
			err = errors.Join(err, failure)
			if l := contents.Letter; failure == nil && l != nil && l.Player != "" && l.Purpose != handoff.Forget {
				m.homePlayer(l.Player).ordered = true
			}
		}
	}
	return errors.Join(err, m.checkParkedTypes())
}

func (m *Machine) checkParkedTypes() error {
	state, events, err := m.home.vault.Types()
	err = errors.Join(err, m.checkTypes("recovering", state, events))
	if err != nil {
		return fmt.Errorf("a parked avatar: %w", err)
	}
	return nil
}

func (m *Machine) checkTypes(op string, state, events []*change.Type) (err error) {
	for _, t := range state {
		err = errors.Join(err, m.engine.Catalog.CheckType(op, t))
	}
	for _, t := range events {
		err = errors.Join(err, m.engine.Game.CheckEventType(t))
	}
	return err
}

func (m *Machine) homePlayer(id string) *homePlayer {
	h := m.home
	if h.players[id] == nil {
		h.players[id] = &homePlayer{id: id, since: m.engine.Now}
	}
	if h.nextReview.IsZero() {
		h.nextReview = m.engine.Now.Add(m.beat())
	}
	return h.players[id]
}

// index gives a player an entry, in memory.
func (m *Machine) index(p *homePlayer, entry home.Entry) {
	h := m.home
	for _, e := range p.Members {
		delete(h.settling, settlingMember{p.From, e})
	}
	for _, e := range entry.Members {
		h.settling[settlingMember{entry.From, e}] = p.id
	}
	if p.Forgetting {
		h.forgetting--
	}
	if entry.Forgetting {
		h.forgetting++
	}
	p.Entry = entry
}

// update changes a player's entry.
func (m *Machine) update(p *homePlayer, change func(*home.Entry)) {
	entry := p.Entry
	change(&entry)
	m.index(p, entry)
	entry.Store(m.ledger, p.id)
}

func (m *Machine) setPhase(p *homePlayer, phase home.Phase) {
	m.update(p, func(e *home.Entry) { e.Phase, e.From, e.Number, e.Members = phase, "", 0, nil })
}

// beat is how often the home hears of a player who is present, and reviews them all.
func (m *Machine) beat() time.Duration {
	if avatars := m.engine.Game.Avatars; avatars != nil {
		return avatars.Beat()
	}
	return time.Second
}

// takePresence takes the parcel of a piece of [Presence].
func (m *Machine) takePresence(players []byte) {
	if m.home == nil || m.engine.Game.Avatars == nil {
		return
	}
	for r := wire.NewReader(players); r.Len() > 0; {
		id := r.Text()
		if r.Err() != nil {
			return
		}
		if id != "" && rules.HomeOf(id) == m.config.Name {
			p := m.homePlayer(id)
			p.seen = m.engine.Now
			m.tend(p)
		}
	}
}

// isPresent allows for one lost beat.
func (m *Machine) isPresent(p *homePlayer) bool {
	return !p.seen.IsZero() && m.engine.Now.Sub(p.seen) <= 2*m.beat()
}

// hasLapsed reports whether a player has been away for ParkAfter. They may have left a beat after they were seen.
func (m *Machine) hasLapsed(p *homePlayer) bool {
	avatars := m.engine.Game.Avatars
	if avatars == nil {
		return false
	}
	limit := m.engine.Now.Add(-avatars.ParkAfter - m.beat())
	return !p.seen.After(limit) && !p.since.After(limit)
}

// reviewHome does what time has brought due.
func (m *Machine) reviewHome() {
	h := m.home
	if h == nil || h.nextReview.IsZero() || m.engine.Now.Before(h.nextReview) {
		return
	}
	unsettled := map[string]uint64{}
	for _, id := range slices.Sorted(maps.Keys(h.players)) {
		p := h.players[id]
		m.tend(p)
		m.forgetFurther(p)
		if p.Phase == home.Settling {
			unsettled[p.From] = max(unsettled[p.From], p.Number)
		}
		if p.IsZero() && !p.ordered && !m.isPresent(p) && !m.engine.Now.Before(p.retryAt) {
			delete(h.players, id)
		}
	}
	for _, from := range slices.Sorted(maps.Keys(unsettled)) {
		m.handoffs.AskFloor(from, unsettled[from])
	}
	h.nextReview = m.engine.Now.Add(m.beat())
	if len(h.players) == 0 {
		h.players, h.settling, h.nextReview = map[string]*homePlayer{}, map[settlingMember]string{}, time.Time{}
		m.log.postings = nil // a quiet home keeps no scratch
	}
}

// tendSettled follows mail from a sector, which may have raised its floor.
func (m *Machine) tendSettled(from string) {
	var settled []string
	for member, id := range m.home.settling {
		if member.from == from && m.handoffs.IsSettled(from, m.home.players[id].Number) {
			settled = append(settled, id)
		}
	}
	slices.Sort(settled)
	for _, id := range slices.Compact(settled) {
		m.tend(m.home.players[id])
	}
}

// tend takes the next step for a player, if there is one to take.
func (m *Machine) tend(p *homePlayer) {
	if p.Phase == home.Settling && m.handoffs.IsSettled(p.From, p.Number) {
		m.setPhase(p, home.AtRest)
	}
	if p.ordered || m.engine.Now.Before(p.retryAt) {
		return
	}
	switch {
	case p.Phase == home.Out && p.Erasing:
		m.chase(p, handoff.Destroy)
	case p.Phase == home.Out && m.hasLapsed(p):
		m.chase(p, handoff.Park)
	case p.Phase != home.AtRest || !p.Erasing && !m.isPresent(p):
	case !m.home.vault.Has(p.id):
		m.tendAvatarless(p)
	case p.Erasing:
		m.eraseParked(p)
	default:
		m.unpark(p)
	}
}

// chase sends an order to where an avatar seems to be. If it is not there the home tries again at a review.
func (m *Machine) chase(p *homePlayer, purpose handoff.Purpose) {
	if avatars := m.engine.Game.Avatars; avatars == nil {
		m.setPhase(p, home.AtRest) // the game no longer has avatars, so what was one is an entity like any other
	} else if at, _ := m.config.Peers.Locate(avatars.Key(p.id), m.config.Name); at != "" {
		m.order(p, at, &handoff.Letter{Purpose: purpose})
	}
}

// order sends a letter about a player's avatar, and reports whether it could.
func (m *Machine) order(p *homePlayer, to string, l *handoff.Letter) bool {
	if err := m.checkDestination(to); err != nil {
		m.postponeTending(p, fmt.Errorf("sector %q: %w", to, err))
		return false
	}
	l.Player, l.Key, l.Misses = p.id, m.engine.Game.Avatars.Key(p.id), p.failures
	p.ordered = true
	m.handoffs.Depart(to, l.Encode(), m.engine.Now)
	return true
}

// postponeTending follows a failure, of which it warns unless cause is nil.
func (m *Machine) postponeTending(p *homePlayer, cause error) {
	if cause != nil {
		m.warn("an avatar is held up, and will be tried again", fmt.Errorf("player %q: %w", p.id, cause))
	}
	p.retryAt = m.engine.Now.Add(backOff(m.beat()/4, p.failures, longestRetryOfAvatar))
	p.failures++
}

// tendAvatarless is tend for a player who is present or being erased, and of whom the home has no avatar. The game may
// have given an entity that key before it declared avatars, and that one then becomes theirs.
func (m *Machine) tendAvatarless(p *homePlayer) {
	avatars := m.engine.Game.Avatars
	var at string
	var unsure bool
	if avatars != nil {
		at, unsure = m.config.Peers.Locate(avatars.Key(p.id), m.config.Name)
	}
	purpose := handoff.Confirm
	switch {
	case unsure:
		return
	case at == "" && p.Erasing:
		m.finishErasing(p)
		return
	case at == "":
		at, purpose = avatars.Start, handoff.Make
	}
	if m.order(p, at, &handoff.Letter{Purpose: purpose}) {
		m.setPhase(p, home.Making)
	}
}

// concludeOrder takes the verdict on an order.
func (m *Machine) concludeOrder(to string, l *handoff.Letter, verdict handoff.Verdict) {
	p := m.homePlayer(l.Player)
	p.ordered = false
	_, missed := readMiss(verdict.Reason)
	switch {
	case l.Purpose == handoff.Return:
		m.concludeReturn(p, to, verdict)
	case l.Purpose == handoff.Park && p.Phase != home.Out, l.Purpose == handoff.Destroy && p.Phase != home.Out:
	case l.Purpose == handoff.Park && verdict.Accepted:
		p.cameFrom = verdict.Reason
		m.postponeTending(p, nil) // in case its handoff does not start
	case l.Purpose == handoff.Park, l.Purpose == handoff.Destroy:
		p.failures++
		p.retryAt = m.engine.Now.Add(m.beat() / 4)
	case verdict.Accepted:
		m.comeOut(p)
	case missed:
		m.setPhase(p, home.AtRest)
		p.retryAt = m.engine.Now.Add(m.beat() / 4)
	default:
		m.setPhase(p, home.AtRest)
		m.postponeTending(p, fmt.Errorf("sector %q cannot make it: %s", to, verdict.Reason))
	}
	m.tend(p)
}

func (m *Machine) comeOut(p *homePlayer) {
	m.setPhase(p, home.Out)
	p.since, p.cameFrom = m.engine.Now, ""
	p.succeed()
	m.letters.stir(handoff.Address{Key: m.avatarKey(p.id)})
}

func (p *homePlayer) succeed() { p.failures, p.refusals, p.retryAt = 0, 0, time.Time{} }

// avatarKey returns the key of a player's avatar, or "" if the game no longer has avatars.
func (m *Machine) avatarKey(player string) string {
	if avatars := m.engine.Game.Avatars; avatars != nil {
		return avatars.Key(player)
	}
	return ""
}

// awaitsVerdict reports whether a sector may have the avatar without the home knowing it. News of that avatar has
// then overtaken the verdict, and must wait for it.
func (p *homePlayer) awaitsVerdict() bool {
	return p != nil && (p.Phase == home.Making || p.Phase == home.Returning)
}

// judgeAtHome is Judge for a home.
func (m *Machine) judgeAtHome(from string, parcel []byte, contents handoff.Contents) (verdict handoff.Verdict, decided bool) {
	l := contents.Letter
	switch {
	case contents.Original != nil:
		return m.park(from, parcel, contents)
	case len(contents.Timers) > 0:
		return m.parkLateTimers(from, parcel, contents)
	case l == nil:
	case l.Purpose == handoff.Deliver, l.Purpose == handoff.CancelTimer:
		return m.judgeMail(l)
	case rules.HomeOf(l.Player) != m.config.Name:
	case l.Purpose == handoff.Erase:
		m.beginErasing(l.Player)
		return verdictOf(nil), true
	case l.Purpose == handoff.Destroyed:
		p := m.homePlayer(l.Player)
		if p.awaitsVerdict() {
			m.letters.held.remove(handoff.Address{Key: m.avatarKey(p.id)}, m.transfers.offer)
			m.letters.held.add(handoff.Address{Key: m.avatarKey(p.id)}, m.transfers.offer)
			return verdict, false
		}
		if p.Phase == home.Out {
			m.setPhase(p, home.AtRest)
			p.succeed()
			// A game that destroys each avatar at once must not keep two sectors committing.
			p.retryAt = p.since.Add(m.beat() / 4)
			m.tend(p)
		}
		return verdictOf(nil), true
	}
	return verdictOf(errMisdirected), true
}

// homeDue returns when reviewHome has work, or zero.
func (m *Machine) homeDue() time.Time {
	if m.home == nil {
		return time.Time{}
	}
	return m.home.nextReview
}

// hasUnfinishedMail reports whether a sector must be loaded for its letters or, if it is a home, for its players.
func hasUnfinishedMail(name string, ledger *record.Ledger) bool {
	return len(ledger.Under(waitingPrefix)) > 0 || rules.IsHome(name) && home.HasWork(ledger)
}
