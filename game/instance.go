package game

import (
	"reflect"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
)

// DefineSectorKind defines a kind of sector that reactors open, such as a dungeon or a match. Each such sector is an
// instance. P is the kind's parameters, which are stored as an event is. seed, which may be nil, gives an instance its
// first contents, once, and may write traits. If it fails the instance closes, and the trees sent to it return.
//
// Players are not given the names of instances. One admits those who have or had a tree there, unless that has left,
// and [AdmitPlayer] may refuse even them. A tree is a player's if it has their [Owner] or [Controller].
//
// It takes the options [Capacity], [CloseWhenEmpty], [Public] and [Stored].
func DefineSectorKind[P any](p *Plugin, name string, seed func(w *ecs.World, parameters P) error, options ...Option) {
	kind := &rules.SectorKind{Name: name, Seed: func(w *ecs.World, parameters any) error {
		if seed == nil {
			return nil
		}
		return seed(w, parameters.(P))
	}}
	first := Option{"DefineSectorKind", func(d *definition) { d.Sectors = kind }}
	d := define[P, any](p, rules.Event, name, append([]Option{first}, options...), nil)
	d.Audience = func(any) record.Audience { return record.Audience(ServerOnly()) }
	p.rules.Require(kind.Capacity >= 0, "the game.Capacity of "+name+" must be at least 1")
	p.rules.Require(kind.CloseAfter >= 0, "the time in game.CloseWhenEmpty of "+name+" must be positive")
}

func kindOption(name string, set func(*rules.SectorKind)) Option {
	return Option{name, func(d *definition) {
		if d.Sectors != nil { // or else New refuses it
			set(d.Sectors)
		}
	}}
}

// positive returns -1, which DefineSectorKind refuses, for a zero that would mean no limit.
func positive[N ~int | ~int64](n N) N {
	if n == 0 {
		return -1
	}
	return n
}

// Capacity has an instance refuse, with [NoRoom], a tree that would bring it over a number of players. A player takes
// one place however many trees they bring, and a tree that is no player's takes one too.
func Capacity(players int) Option {
	return kindOption("Capacity", func(k *rules.SectorKind) { k.Capacity = positive(players) })
}

// CloseWhenEmpty closes an instance once it has gone for some time with no watcher, no applied command and no arrival.
// Without it, one lasts until it is closed.
func CloseWhenEmpty(after time.Duration) Option {
	return kindOption("CloseWhenEmpty", func(k *rules.SectorKind) { k.CloseAfter = positive(after) })
}

// Public lets any player who knows an instance's name call it, and watch it if [AdmitPlayer] allows.
func Public() Option { return kindOption("Public", func(k *rules.SectorKind) { k.Public = true }) }

// NoRoom is the reason in a [Returned] when an instance was full. After [JoinSector] it is also that for one which has
// closed, and means that the tree is about to try another.
const NoRoom = "the sector has no room"

// OpenSector opens an instance of the kind that takes the parameters, if the transaction commits. It returns the name,
// which no other sector ever has. Trees and messages can be sent there at once. Entity fields in the parameters
// arrive as zero.
func OpenSector(r *Reaction, parameters any) (name string) {
	return r.s.AddSectorEffect("OpenSector", rules.Effect{Kind: rules.OpenSector}, parameters)
}

// JoinSector hands a tree to the fullest instance that has room and has published these very parameters, or else to
// a new one. If others get there first it returns with [NoRoom], and leaves again by itself. [Completed] says where it is.
func JoinSector(r *Reaction, root ecs.Entity, parameters any) {
	r.s.AddSectorEffect("JoinSector", rules.Effect{Kind: rules.JoinSector, Root: root}, parameters)
}

// Publish replaces what this instance is listed with, which at first is its parameters, by another value of that type.
func Publish(r *Reaction, value any) {
	r.s.AddSectorEffect("Publish", rules.Effect{Kind: rules.Publish}, value)
}

// CloseSector closes this instance, once the transaction has committed. See [Closing].
func CloseSector(r *Reaction) {
	r.s.AddSectorEffect("CloseSector", rules.Effect{Kind: rules.CloseSector}, nil)
}

// Closing is emitted once, when a sector begins to close. Its reactors can still send messages and hand trees over.
//
// From then on no system runs, no timer fires, and commands, trees and messages are refused. When all that it has sent
// is settled, each tree that has arrived in an instance, and each that is a player's, goes back with its timers. The
// rest is then removed, with the sector's log.
type Closing struct{}

// Audience is [ServerOnly].
func (Closing) Audience() Audience { return ServerOnly() }

// Listing is an open instance.
type Listing[P any] struct {
	Name string
	// Players is how many places are taken, as [Capacity] counts them.
	Players int
	// Published is its parameters, or what it has last given to [Publish].
	Published P
}

// ListSectors returns the open instances of the kind that takes P, by name, on whichever host. It is as of their last
// commits, so one may have filled or closed since.
func ListSectors[P any](c *Check) (open []Listing[P]) {
	c.s.EachListed(reflect.TypeFor[P](), func(name string, players int, published any) {
		open = append(open, Listing[P]{name, players, published.(P)})
	})
	return open
}
