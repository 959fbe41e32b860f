package sector

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/transfer/persist"
	"github.com/orrery/orrery/internal/value/wire"
)

// This file is an instance's own side of its opening and its listing.
//
// An instance is made empty, for the first offer of its opener. That is of an opening parcel, with the parameters. The
// game's seed runs as the parcel is judged, and so exactly once.

// The keys in an instance's ledger.
const (
	// openedKey is there once it has been seeded, and has its way back.
	openedKey = "opened"
	// listingKey has its listing while it is open.
	listingKey = "listing"
	// closesKey has the time at which it closes, while it is empty.
	closesKey = "closes"
)

// Lobbies is the destination of the mail that has an instance's listing in place of a parcel, or nothing once that has
// closed. The driver gives it to every host's [Config.Listings].
const Lobbies = ""

// maxWayBack is how many sectors an instance remembers to fall back on.
const maxWayBack = 8

// instance is what a sector of a kind has beyond other sectors. For those, kind is nil.
type instance struct {
	kind *rules.SectorKind
	// wayBack has its opener, that one's opener and so on. It is empty until the instance has been seeded.
	wayBack []string
	// published is as in its listing, and announced means that this machine has sent that.
	published string
	announced bool
	// closes is as under closesKey, or zero. visited means that it is to be counted afresh.
	closes  time.Time
	visited bool
	guests  guests
}

func (m *Machine) readInstance() (err error) {
	i, g := &m.instance, m.engine.Game
	i.kind = g.KindOf(m.config.Name)
	m.engine.Listings = m.config.Listings
	for to, out := range m.handoffs.Out {
		if out.Opens && out.Epoch == 0 && g.KindOf(to) == nil {
			return fmt.Errorf("%w: it is opening %q, and the game has no such kind of sector", game.ErrUndeclared, to)
		}
	}
	opened := m.ledger.Get(openedKey)
	if opened == nil {
		return nil
	}
	if i.kind == nil {
		return fmt.Errorf("%w: it is an instance, and the game has no such kind of sector", game.ErrUndeclared)
	}
	r := wire.NewReader(opened)
	i.wayBack = r.Strings()
	i.closes, err = readCloses(m.ledger)
	err = cmp.Or(r.End(), err, i.guests.read(m.ledger))
	if stored := m.ledger.Get(listingKey); stored != nil && err == nil {
		var listing rules.Listing
		listing, err = rules.DecodeListing("", stored)
		i.published = m.inTodaysType(listing.Published)
	}
	return err
}

// inTodaysType migrates a stored event, so that it equals one with the same value. It leaves one that cannot be read.
func (m *Machine) inTodaysType(stored string) string {
	event, err := m.readEvent([]byte(stored))
	if err != nil {
		return stored
	}
	return string(event.Append(nil))
}

func (m *Machine) readEvent(stored []byte) (rules.Emitted, error) {
	r := wire.NewReader(stored)
	value := record.ReadValue(&m.types, r)
	if err := r.End(); err != nil {
		return rules.Emitted{}, err
	}
	return m.events.loadEvent(value)
}

func readCloses(ledger *record.Ledger) (time.Time, error) {
	stored := ledger.Get(closesKey)
	if stored == nil {
		return time.Time{}, nil
	}
	r := wire.NewReader(stored)
	closes := record.ReadTime(r)
	return closes, r.End()
}

// beginLife sets a new sector apart from any earlier one of its name.
func (m *Machine) beginLife() {
	c := m.config
	if c.Invitation != nil {
		var random [8]byte
		_, _ = io.ReadFull(c.Entropy, random[:]) // it cannot fail
		m.handoffs.Invite(*c.Invitation, binary.BigEndian.Uint64(random[:]))
	} else if c.Incarnation != 0 {
		m.handoffs.Incarnate(c.Incarnation)
		m.engine.Timers = record.TimerBase(fmt.Sprintf("%s\x00%d", c.Name, c.Incarnation))
	}
}

// isUnseeded reports whether the sector is an instance whose parameters have yet to come, or never will.
func (m *Machine) isUnseeded() bool { return m.instance.kind != nil && m.instance.wayBack == nil }

// isOpen reports whether the sector's systems and timers run, and it takes commands.
func (m *Machine) isOpen() bool { return m.handoffs.Phase == handoff.Running && !m.isUnseeded() }

// openSector has an instance made.
func (m *Machine) openSector(name string, parameters rules.Emitted) {
	// The last of a long way back is the one that is no instance.
	further := m.instance.wayBack
	further = further[max(0, len(further)+1-maxWayBack):]
	parcel := handoff.Contents{Message: parameters.Value, WayBack: slices.Concat([]string{m.config.Name}, further)}
	m.handoffs.DepartOpening(name, parcel.Encode(), m.engine.Now)
}

// takeOpening seeds an instance. If that fails it closes, with whatever the seed has left.
func (m *Machine) takeOpening(from string, opening handoff.Contents) error {
	i := &m.instance
	event, _, err := m.events.translate(opening.Message, from, func(ecs.Entity) ecs.Entity { return 0 })
	if err == nil && (i.kind == nil || event.Definition.Sectors != i.kind) {
		return fmt.Errorf("%s is not for this kind of sector", event.Definition.Name)
	}
	if err == nil {
		err = m.runSeed(event)
	}
	if err != nil {
		m.failOpening(err)
		return err
	}
	i.wayBack, i.published, i.visited = opening.WayBack, string(event.Append(nil)), true
	m.ledger.Put(openedKey, wire.AppendStrings(nil, i.wayBack))
	return nil
}

func (m *Machine) runSeed(parameters rules.Emitted) error {
	value, err := m.engine.Game.Payload(parameters.Value)
	if err != nil {
		return err
	}
	m.beginDirectChange()
	effects := len(m.engine.Effects)
	m.closing.seedFailure = &err
	m.world.Unprotected(func() {
		returned := persist.Protect(func() error { return m.instance.kind.Seed((*ecs.World)(m.world), value) })
		err = cmp.Or(returned, err)
	})
	m.closing.seedFailure = nil
	m.reclaimWorld()
	if err != nil {
		m.engine.Effects = m.engine.Effects[:effects]
	}
	return err
}

// failOpening closes an instance that has not been seeded.
func (m *Machine) failOpening(cause error) {
	m.warn("a sector could not be opened", cause)
	m.closing.reason = "the sector could not be opened: " + rules.Summary(cause)
	m.handoffs.Close(m.engine.Now)
}

// expireOpening closes an instance whose opening parcel has timed out.
func (m *Machine) expireOpening(reason string) {
	if m.isUnseeded() && m.handoffs.Phase == handoff.Running && handoff.IsOpening(m.transfers.offer.Parcel) {
		m.failOpening(errors.New(reason))
	}
}

// watchEmptiness keeps the time at which an empty instance closes.
func (m *Machine) watchEmptiness() {
	i := &m.instance
	var closes time.Time
	if i.kind.CloseAfter > 0 && m.isOpen() && m.Players() == 0 {
		closes = i.closes
		if closes.IsZero() || i.visited {
			closes = m.engine.Now.Add(i.kind.CloseAfter)
		}
	}
	i.visited = false
	if closes.Equal(i.closes) {
		return
	}
	i.closes = closes
	if closes.IsZero() {
		m.ledger.Put(closesKey, nil)
	} else {
		m.ledger.Put(closesKey, record.AppendTime(nil, closes))
	}
}

// updateListing has the next batch tell the lobbies of a change. That goes ahead of its verdicts, so whoever has one
// of those knows of its effect.
func (m *Machine) updateListing() {
	i := &m.instance
	if i.kind == nil || !m.started {
		return
	}
	var listing []byte
	if m.isOpen() {
		players := m.countPlaces(nil)
		listing = rules.Listing{Players: players, Full: i.kind.Capacity > 0 && players >= i.kind.Capacity, Published: i.published}.Encode()
	}
	changed := !bytes.Equal(listing, m.ledger.Get(listingKey))
	if changed {
		m.ledger.Put(listingKey, listing)
	} else if i.announced || m.isUnseeded() {
		return
	}
	i.announced = true
	m.next.Mail = slices.Insert(m.next.Mail, 0, handoff.Message{From: m.config.Name, To: Lobbies, Parcel: listing})
	for n := range m.transfers.verdicts {
		m.transfers.verdicts[n].at++
	}
}

// SeedAs makes the machine an open instance, for a driver that has no other sectors.
type SeedAs struct {
	Parameters rules.Emitted
	Opener     string
	// Err is why the seed has failed.
	Err error
}

func (s *SeedAs) run(m *Machine) {
	s.Err = m.takeOpening(s.Opener, handoff.Contents{Message: s.Parameters.Value, WayBack: []string{s.Opener}})
}
