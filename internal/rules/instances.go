package rules

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/spell"
)

// SectorKind is a kind of sector that the rules open and close. Those sectors are its instances.
type SectorKind struct {
	// Name has no plugin's prefix.
	Name string
	// Seed is given the parameters, which are stored and sent as an event is.
	Seed func(w *ecs.World, parameters any) error
	// Capacity is how many players one takes, and CloseAfter for how long it may be empty. Zero means no limit.
	Capacity   int
	CloseAfter time.Duration
	// Public means that players need no tree there to be admitted.
	Public bool
}

// sectorKind is the Kind that the parameters of a SectorKind have in messages, and for their options.
const sectorKind Kind = "kind of sector"

// ClosingName is the name of the event game.Closing.
const ClosingName = "Closing"

// An instance is named by its kind, this, and an id in base 36.
const instanceMark = "~"

// InstanceName returns the name of an instance. Its id is one of the sector's timer ids, as those are unique in
// a game, are given for good only by a commit, and are the same in a replay.
func (k *SectorKind) InstanceName(id uint64) string {
	return k.Name + instanceMark + strconv.FormatUint(id, 36)
}

func (k *SectorKind) has(sector string) bool {
	kind, id, _ := strings.Cut(sector, instanceMark)
	if kind != k.Name {
		return false
	}
	_, err := strconv.ParseUint(id, 36, 64)
	return err == nil
}

// KindOf returns the kind of an instance, and nil for any other sector.
func (g *Game) KindOf(sector string) *SectorKind {
	if family := g.Family(sector); family != nil {
		return family.Kind
	}
	return nil
}

// MayClose reports whether a plugin defines a kind of sector, or reacts to an event of some type.
func MayClose(p *Plugin, closing reflect.Type) bool {
	return p != nil && (slices.ContainsFunc(p.Definitions, func(d Definition) bool { return d.Sectors != nil }) ||
		slices.ContainsFunc(p.Reactors, func(r Reactor) bool { return r.Event == closing }))
}

func (l *linker) defineKind(p *Plugin, k *SectorKind) {
	if slices.ContainsFunc(l.Families, func(f *SectorFamily) bool { return f.Kind != nil && f.Kind.Name == k.Name }) {
		l.problem(p, "there are two kinds of sector named %q", k.Name)
	}
	if len(k.Name) > 100 {
		l.problem(p, "the name of the kind of sector %q has over 100 bytes", k.Name)
	}
	l.Families = append(l.Families, &SectorFamily{Has: k.has, Explicit: true, Kind: k})
}

// kindFor returns the kind of sector whose parameters have a type, as a plugin sees it.
func (g *Game) kindFor(p *Plugin, t reflect.Type) (*SectorKind, error) {
	if d := g.byType[t]; d == nil || d.Sectors == nil {
		return nil, fmt.Errorf("%w: no kind of sector takes %s; see game.DefineSectorKind", ErrUndeclared, typeOrNil(t))
	}
	d, err := g.find(p, t, Event)
	if err != nil {
		return nil, err
	}
	return d.Sectors, nil
}

func typeOrNil(t reflect.Type) string {
	if t == nil {
		return "nil"
	}
	return spell.Type(t)
}

// AddSectorEffect is AddEffect for the effects that concern instances. For an OpenSector it returns the new name.
func (s *Scope) AddSectorEffect(op string, effect Effect, parameters any) (name string) {
	e := s.Engine()
	own := e.Game.KindOf(e.Sector)
	if own == nil && (effect.Kind == CloseSector || effect.Kind == Publish) {
		s.Must(op, 0, "", fmt.Errorf("%w: the sector %q is of no kind that game.DefineSectorKind has defined", ErrUndeclared, e.Sector))
	}
	if effect.Kind != CloseSector {
		kind, err := e.Game.kindFor(s.plugin, reflect.TypeOf(parameters))
		s.Must(op, 0, "", err)
		if effect.Kind == Publish && kind != own {
			s.Must(op, 0, "", fmt.Errorf("%w: this sector is a %s, and the value is for a %s", ErrUndeclared, own.Name, kind.Name))
		}
		effect.Event, err = e.Game.NewEvent(s.plugin, parameters)
		s.Must(op, 0, "", err)
		if effect.Kind == OpenSector {
			s.tx.timers++
			effect.To = kind.InstanceName(s.tx.timers)
		}
	}
	s.AddEffect(op, effect, nil)
	return effect.To
}

// EachListed calls f for each open instance whose parameters have a type, by name, with what it has published. It
// passes over a value that cannot be read, as one from a later program may not.
func (s *Scope) EachListed(t reflect.Type, f func(name string, players int, published any)) {
	e := s.Engine()
	kind, err := e.Game.kindFor(s.plugin, t)
	s.Must("ListSectors", 0, "", err)
	for _, l := range e.Listings.Of(kind.Name) {
		if value, err := e.Game.ReadEvent([]byte(l.Published)); err == nil && reflect.TypeOf(value) == t {
			f(l.Name, l.Players, value)
		}
	}
}
