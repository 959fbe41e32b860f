package sector

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/value/wire"
)

// This file is the sender's side of a message to an entity. The sender answers for it until a sector accepts it: it is
// in one outbox, or else waits in the ledger. A sector that lacks the addressee refuses it, and the sender looks again.

const (
	// Under waitingPrefix and a big-endian number is a letter that is in no outbox.
	waitingPrefix = "letter/"
	// A letter waits for firstPause, and then twice as long each time up to longestPause.
	firstPause, longestPause = 25 * time.Millisecond, time.Second
	// A key is taken not to exist once a directory that misses no sector has lacked it maxUnfound times in a row.
	maxUnfound = 8
	// leastMisses is how many sectors a letter may try, besides one for each second of Config.HandoffTimeout.
	leastMisses = 16
)

const noAddressee = "there is no such entity"

// letters is the letters that wait in a sector.
type letters struct {
	// waiting has its own, by addressee and then by number. count and bytes measure them.
	waiting      map[handoff.Address][]*waitingLetter
	count, bytes int
	lastNumber   uint64
	// due is zero, or no later than the first of their next tries.
	due time.Time
	// held has the offers of other sectors that it has left undecided.
	held heldOffers
	// stirred has the addressees of either that have come or gone.
	stirred []handoff.Address
	moves   recentMoves
}

type waitingLetter struct {
	*handoff.Letter
	// number and size are zero until it is in the ledger.
	number uint64
	size   int
	due    time.Time
	// unfound counts its tries that have found no such key, and unsure those that could not tell.
	unfound, unsure int
}

// letterKey is the key of a waiting letter's strikes.
type letterKey uint64

func (w *waitingLetter) key() string {
	return string(binary.BigEndian.AppendUint64([]byte(waitingPrefix), w.number))
}

// readLetters reads the letters in the ledger, and makes sure that today's types can take them.
func (m *Machine) readLetters() error {
	for _, p := range m.ledger.Under(waitingPrefix) {
		contents, err := handoff.Open(&m.types, p.Value)
		if err == nil && (len(p.Key) != 8 || contents.Letter == nil) {
			err = wire.ErrDamaged
		}
		for _, event := range contents.Events() {
			if err == nil {
				err = m.engine.Game.CheckLoss(event)
			}
		}
		if err != nil {
			return fmt.Errorf("a message that waits for its addressee: %w", err)
		}
		m.letters.add(&waitingLetter{Letter: contents.Letter, number: binary.BigEndian.Uint64([]byte(p.Key)), size: len(p.Value), due: m.engine.Now})
	}
	return nil
}

func (ls *letters) add(w *waitingLetter) {
	if ls.waiting == nil {
		ls.waiting = map[handoff.Address][]*waitingLetter{}
	}
	ls.waiting[w.Address] = append(ls.waiting[w.Address], w)
	ls.count, ls.bytes = ls.count+1, ls.bytes+w.size
	ls.lastNumber, ls.due = max(ls.lastNumber, w.number), Earliest(ls.due, w.due)
}

// take returns the letters for an addressee. They stay in the ledger.
func (ls *letters) take(to handoff.Address) []*waitingLetter {
	taken := ls.waiting[to]
	delete(ls.waiting, to)
	for _, w := range taken {
		ls.count, ls.bytes = ls.count-1, ls.bytes-w.size
	}
	if ls.count == 0 {
		ls.waiting, ls.due = nil, time.Time{}
	}
	return taken
}

// stir notes that an entity has come or gone, if any letter waits for that.
func (ls *letters) stir(to handoff.Address) {
	if ls.waiting[to] != nil || ls.held.byAddressee[to] != nil {
		ls.stirred = append(ls.stirred, to)
	}
}

// sendTo serves an effect of the kind SendTo.
func (m *Machine) sendTo(effect rules.Effect) {
	l := &handoff.Letter{Address: handoff.Address{Key: effect.To}, Origin: m.config.Name, SentTo: effect.To, Message: effect.Event.Value}
	if l.Key == "" {
		l.Sector, l.Entity, l.SentTo = m.config.Name, effect.Root, effect.Root.String()
		if m.engine.IsGhost(effect.Root) {
			l.Sector, l.Entity = m.engine.OwnerOf(effect.Root)
		}
	}
	if m.config.Intercept != nil && (l.Key != "" || l.Sector == m.config.Name) && m.addressee(l.Address) == 0 {
		m.config.Intercept(effect)
		return
	}
	m.post(l)
}

// post takes charge of a letter.
func (m *Machine) post(l *handoff.Letter) { m.route(&waitingLetter{Letter: l}) }

// route delivers a letter, offers it to the sector that seems to have its addressee, bounces it or has it wait.
func (m *Machine) route(w *waitingLetter) {
	if w.Key == "" && w.Sector == m.config.Name && !m.carried.exists(w.Entity) {
		m.letters.moves.follow(w.Letter)
	}
	if w.Key == "" && w.Sector != m.config.Name {
		m.offerLetter(w, w.Sector)
		return
	}
	if e := m.addressee(w.Address); e != 0 {
		m.unlist(w)
		if err := m.deliver(w.Letter, e); err != nil {
			m.bounce(w.Letter, rules.Summary(err))
		}
		return
	}
	if m.isInTransit(w.Address) {
		m.keepWaiting(w, longestPause) // the verdict on its tree stirs it
		return
	}
	if w.Key == "" {
		m.giveBack(w, noAddressee)
		return
	}
	m.routeByKey(w)
}

func (m *Machine) routeByKey(w *waitingLetter) {
	at, unsure := m.config.Peers.Locate(w.Key, m.config.Name)
	player, isAvatar := m.engine.Game.Avatars.Player(w.Key)
	if isAvatar && m.home != nil && m.keepsMailOf(player) {
		m.keepOwnLetter(w)
		return
	}
	if at == "" && isAvatar && m.home == nil {
		at = rules.HomeOf(player)
	}
	switch {
	case at != "":
		m.offerLetter(w, at)
	case w.unfound >= maxUnfound:
		m.giveBack(w, noAddressee)
	case w.unsure >= m.maxMisses():
		m.giveBack(w, handoff.TimedOut)
	case unsure:
		w.unfound, w.unsure = 0, w.unsure+1
		m.keepWaiting(w, backOff(firstPause, w.unsure-1, longestPause))
	default:
		w.unfound++
		m.keepWaiting(w, backOff(firstPause, w.unfound-1, longestPause))
	}
}

func (m *Machine) maxMisses() int { return leastMisses + int(m.config.HandoffTimeout/time.Second) }

// addressee returns the living entity of this sector that has an address, or zero.
func (m *Machine) addressee(to handoff.Address) ecs.Entity {
	if to.Key != "" {
		return m.world.Lookup(to.Key)
	}
	if m.world.Alive(to.Entity) {
		return to.Entity
	}
	return 0
}

func (m *Machine) isInTransit(to handoff.Address) bool {
	if to.Key != "" {
		return m.world.KeyInTransit(to.Key)
	}
	return m.world.InTransit(to.Entity)
}

func (m *Machine) offerLetter(w *waitingLetter, to string) {
	err := m.checkDestination(to)
	switch {
	case err == nil:
		m.unlist(w)
		m.handoffs.Depart(to, w.Encode(), m.engine.Now)
	case w.Key != "" && w.Misses < m.maxMisses():
		// The sector may be closing, and sending the addressee away.
		w.Misses++
		m.keepWaiting(w, backOff(firstPause, w.Misses-1, longestPause))
	default:
		m.giveBack(w, rules.Summary(err))
	}
}

// keepWaiting has a letter tried again after a pause, unless too many wait.
func (m *Machine) keepWaiting(w *waitingLetter, pause time.Duration) {
	ls := &m.letters
	if w.number == 0 {
		if ls.count >= handoff.MaxParcels || ls.bytes >= handoff.MaxBytes {
			m.bounce(w.Letter, fmt.Sprintf("%d messages of %d bytes already wait for their addressees", ls.count, ls.bytes))
			return
		}
		parcel := w.Encode()
		w.number, w.size = ls.lastNumber+1, len(parcel)
		m.ledger.Put(w.key(), parcel)
	}
	w.due = m.engine.Now.Add(pause)
	ls.add(w)
}

// unlist takes a letter out of the ledger, if it has waited there.
func (m *Machine) unlist(w *waitingLetter) {
	if w.number != 0 {
		m.ledger.Put(w.key(), nil)
	}
}

func (m *Machine) giveBack(w *waitingLetter, reason string) {
	m.unlist(w)
	m.bounce(w.Letter, reason)
}

// bounce tells the rules that have sent a message that it has had no effect.
func (m *Machine) bounce(l *handoff.Letter, reason string) {
	switch {
	case l.Message.Type == nil:
	case m.home == nil:
		m.announce(bouncedOf(l, reason))
	default:
		m.sendNotice(l.Origin, &handoff.Letter{Purpose: handoff.Bounce, Origin: l.Origin, SentTo: l.SentTo, Message: l.Message, Reason: reason})
	}
}

func bouncedOf(l *handoff.Letter, reason string) game.Bounced {
	return game.Bounced{To: l.SentTo, Reason: reason, Message: l.Message.Append(nil)}
}

// sendNotice sends a letter that is for a sector. It is repeated until that has taken it, or is gone.
func (m *Machine) sendNotice(to string, l *handoff.Letter) {
	if err := m.config.Peers.CheckExists(to); err != nil {
		m.concludeNotice(to, l, rules.Summary(err))
		return
	}
	m.handoffs.Depart(to, l.Encode(), m.engine.Now)
}

// concludeNotice finishes with a notice that has been refused.
func (m *Machine) concludeNotice(to string, l *handoff.Letter, reason string) {
	avatars := m.engine.Game.Avatars
	switch {
	case reason == handoff.TimedOut:
		m.sendNotice(to, l)
	case l.Purpose == handoff.Forget: // the results have gone with their sector
	case l.Purpose == handoff.Bounce && avatars != nil && to != avatars.Start:
		m.sendNotice(avatars.Start, l) // it may hold a refund, and its origin is gone
	default:
		m.warn("a message is lost", fmt.Errorf("sector %q has refused it: %s", to, reason))
	}
}

// concludeLetter takes the verdict on a letter.
func (m *Machine) concludeLetter(to string, l *handoff.Letter, verdict handoff.Verdict) {
	switch l.Purpose {
	case handoff.Deliver, handoff.CancelTimer:
		if !verdict.Accepted {
			m.redirect(l, verdict.Reason)
		}
	case handoff.Bounce, handoff.Destroyed, handoff.Erase, handoff.Forget:
		if !verdict.Accepted {
			m.concludeNotice(to, l, verdict.Reason)
		}
	default:
		m.concludeOrder(to, l, verdict)
	}
}

// redirect looks again for the addressee of a letter that has been refused, or bounces that.
func (m *Machine) redirect(l *handoff.Letter, reason string) {
	next, missed := readMiss(reason)
	l.Misses++
	w := &waitingLetter{Letter: l}
	switch {
	case !missed && (l.Key == "" || reason != handoff.NoSuchSector):
		m.bounce(l, reason)
	case l.Misses >= m.maxMisses():
		m.bounce(l, handoff.TimedOut)
	case l.Key == "":
		l.Sector, l.Address = next.sector, next.Address
		m.route(w)
	case next.sector == m.config.Name || m.addressee(l.Address) != 0:
		m.route(w)
	case next.sector != "":
		m.offerLetter(w, next.sector)
	default:
		m.keepWaiting(w, backOff(firstPause, l.Misses-1, longestPause))
	}
}

// retryLetters routes the waiting letters that are due, oldest first.
func (m *Machine) retryLetters() {
	ls := &m.letters
	if ls.due.IsZero() || m.engine.Now.Before(ls.due) {
		return
	}
	var all []*waitingLetter
	for _, to := range slices.Collect(maps.Keys(ls.waiting)) {
		all = append(all, ls.take(to)...)
	}
	slices.SortFunc(all, func(a, b *waitingLetter) int { return cmp.Compare(a.number, b.number) })
	for _, w := range all {
		switch {
		case m.failure != nil:
		case m.engine.Now.Before(w.due):
			ls.add(w)
		case !m.attempt(letterKey(w.number), func() { m.route(w) }):
			delete(m.memory.strikes, letterKey(w.number))
			m.unlist(w)
			if w.Message.Type != nil {
				m.announceLater(bouncedOf(w.Letter, errStruckOut.Error()))
			}
		}
	}
}

// serveStirred follows a piece of mail. It comes before the effects, so that a tree gets the letters that have waited
// for it even if it is handed on at once.
func (m *Machine) serveStirred() {
	ls := &m.letters
	for n := 0; n < len(ls.stirred) && m.failure == nil; n++ {
		to := ls.stirred[n]
		for _, w := range ls.take(to) {
			m.route(w)
		}
		for _, offer := range ls.held.take(to) {
			m.receive(offer)
		}
	}
	ls.stirred = nil
}
