package sector

import (
	"errors"
	"slices"
	"strings"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/entity"
)

// This file is the receiver's side of a letter.

// patientAfter is how many misses make a letter wait in a sector for its addressee to come by, until its offer is
// repeated. Following one that moves as fast as mail does would never catch it.
const patientAfter = 4

// judgeLetter is Judge for a letter that a sector other than a home has been offered.
func (m *Machine) judgeLetter(l *handoff.Letter) (verdict handoff.Verdict, decided bool) {
	if !l.Purpose.HasAddressee() {
		return verdictOf(m.takeNotice(l)), true
	}
	e := m.addressee(l.Address)
	held := &m.letters.held
	wasHeld := held.remove(l.Address, m.transfers.offer)
	switch {
	case e != 0 && l.Purpose == handoff.Park:
		m.obey(l, e)
		return handoff.Verdict{Accepted: true, Reason: m.cameFrom(e)}, true
	case e != 0:
		return verdictOf(m.deliver(l, e)), true
	case m.isInTransit(l.Address), l.Key != "" && l.Misses >= patientAfter && !wasHeld:
		held.add(l.Address, m.transfers.offer)
		return verdict, false
	case l.Key != "":
		at, _ := m.config.Peers.Locate(l.Key, m.config.Name)
		if player, isAvatar := m.engine.Game.Avatars.Player(l.Key); at == "" && isAvatar {
			at = rules.HomeOf(player) // the sender's directory may go on naming this sector
		}
		return miss{sector: at}.verdict(), true
	}
	l.Sector = m.config.Name
	if !m.letters.moves.follow(l) {
		return handoff.Verdict{Reason: noAddressee}, true
	}
	return miss{l.Sector, l.Address}.verdict(), true
}

func verdictOf(err error) handoff.Verdict {
	if err != nil {
		return handoff.Verdict{Reason: rules.Summary(err)}
	}
	return handoff.Verdict{Accepted: true}
}

// deliver does what a letter asks for its addressee, which is alive here. With an error it has changed nothing.
func (m *Machine) deliver(l *handoff.Letter, to ecs.Entity) error {
	switch l.Purpose {
	case handoff.Deliver:
		event, err := m.readMessage(l.Origin, l.Message)
		if err != nil {
			return err
		}
		tx, err := m.engine.ReactTo(to, l.Origin, event)
		if err == nil {
			m.commit(tx)
		}
		return err
	case handoff.CancelTimer:
		m.cancelTimer(l.Timer)
	default:
		m.obey(l, to)
	}
	return nil
}

var errMisdirected = errors.New("this sector takes no such letter")

// takeNotice does what a letter asks of the sector itself.
func (m *Machine) takeNotice(l *handoff.Letter) error {
	switch l.Purpose {
	case handoff.Bounce:
		m.announce(bouncedOf(l, l.Reason))
	case handoff.Make:
		return m.makeAvatar(l.Player)
	case handoff.Forget:
		m.forgetPlayer(l.Player)
	default:
		return errMisdirected
	}
	return nil
}

// miss is the refusal of a sector that lacks a letter's addressee. It has where that may be, if that is known.
type miss struct {
	sector string
	// Address replaces that of a letter to an id.
	handoff.Address
}

// missMark starts the reason of a miss, which no rule is ever given.
const missMark = "\x00miss"

func (s miss) verdict() handoff.Verdict {
	reason := wire.AppendString(wire.AppendString([]byte(missMark), s.sector), s.Key)
	return handoff.Verdict{Reason: string(wire.AppendUvarint(reason, uint64(s.Entity)))}
}

func readMiss(reason string) (s miss, ok bool) {
	rest, ok := strings.CutPrefix(reason, missMark)
	r := wire.NewReader([]byte(rest))
	s = miss{r.Text(), handoff.Address{Key: r.Text(), Entity: entity.Entity(r.UpTo(entity.Max))}}
	if !ok || r.End() != nil {
		return miss{}, false
	}
	return s, true
}

// heldOffers has the offers of letters that are undecided, to judge as soon as their addressees come or go. It only
// saves the wait for their repeats, and so is not stored, and forgets all once it is full.
type heldOffers struct {
	byAddressee map[handoff.Address][]handoff.Message
	bytes       int
}

const (
	maxHeldBytes = 4 << 20
	// heldOverhead is about what an offer takes besides its parcel.
	heldOverhead = 256
)

func (h *heldOffers) add(to handoff.Address, offer handoff.Message) {
	if h.byAddressee == nil || h.bytes >= maxHeldBytes {
		*h = heldOffers{byAddressee: map[handoff.Address][]handoff.Message{}}
	}
	h.byAddressee[to] = append(h.byAddressee[to], offer)
	h.bytes += heldOverhead + len(offer.Parcel)
}

// remove reports whether an offer was held.
func (h *heldOffers) remove(to handoff.Address, offer handoff.Message) (was bool) {
	for _, other := range h.take(to) {
		if other.From == offer.From && other.Number == offer.Number {
			was = true
		} else {
			h.add(to, other)
		}
	}
	return was
}

func (h *heldOffers) take(to handoff.Address) []handoff.Message {
	offers := h.byAddressee[to]
	delete(h.byAddressee, to)
	for _, offer := range offers {
		h.bytes -= heldOverhead + len(offer.Parcel)
	}
	return offers
}

// recentMoves has where the latest trees to leave have gone, for the letters to their old ids. It is not stored, so
// after a reload those bounce.
type recentMoves struct {
	list []recentMove
	// oldest is where the next goes once the list is full.
	oldest int
}

const maxRecentMoves = 1024

type recentMove struct {
	members []ecs.Entity
	to      string
	// root and others are the members' new ids. If the tree has been parked, key is that of its root instead.
	root   uint64
	others []uint64
	key    string
}

func (r *recentMoves) add(move recentMove) {
	if len(r.list) < maxRecentMoves {
		r.list = append(r.list, move)
		return
	}
	r.list[r.oldest] = move
	r.oldest = (r.oldest + 1) % maxRecentMoves
}

// follow readdresses a letter to an id of this sector, and reports whether that entity is known to have left.
func (r *recentMoves) follow(l *handoff.Letter) bool {
	for _, move := range r.list {
		switch n := slices.Index(move.members, l.Entity); {
		case n < 0:
			continue
		case n == 0 && move.key != "":
			l.Address = handoff.Address{Key: move.key}
		case move.key != "" || n > len(move.others):
			return false
		case n == 0:
			l.Entity = ecs.Entity(move.root)
		default:
			l.Entity = ecs.Entity(move.others[n-1])
		}
		l.Sector = move.to
		return true
	}
	return false
}

// noteMoved follows the acceptance of a tree that has left this sector.
func (m *Machine) noteMoved(d departure, to string, verdict handoff.Verdict) {
	members := d.ids[:d.members]
	m.letters.moves.add(recentMove{members, to, verdict.Became, verdict.Others, m.parkedKey(d, to)})
	m.stirMembers(members)
}

func (m *Machine) stirMembers(members []ecs.Entity) {
	if m.letters.count+m.letters.held.bytes == 0 {
		return
	}
	for _, e := range members {
		m.letters.stir(handoff.Address{Entity: e})
	}
}
