package server

import (
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

const (
	lootLife  = 30 * time.Second
	lootReach = 0.6 // from a hero's body
)

// taken says that a player's hero, which may be over a border, is the nearest to some loot.
type taken struct {
	Loot   ecs.Entity
	Player string
	At     geom.Vec3
}

// gained is a message to that hero. At is where the item lay.
type gained struct {
	Kind shared.Kind
	At   geom.Vec3
}

// faded is scheduled when loot is dropped.
type faded struct{ Loot ecs.Entity }

func (taken) Audience() game.Audience  { return game.ServerOnly() }
func (gained) Audience() game.Audience { return game.ServerOnly() }
func (faded) Audience() game.Audience  { return game.ServerOnly() }

// addLoot has monsters drop items. Only the sector that has one gives it away, so exactly one hero gets it.
func addLoot(p *game.Plugin) {
	game.DefineEvent[taken](p, "Taken")
	game.DefineEvent[gained](p, "Gained")
	game.DefineEvent[faded](p, "Faded")
	game.Load(p, schedule.Module{Name: "arena.loot", Requires: []schedule.Module{spatial.Module()}, Setup: func(s *schedule.Schedule) {
		s.Add("arena.Offer").Run(offer(s.World()))
	}})
	loot, pose := game.Writes[shared.Loot](), game.Writes[transform.Local]()
	game.React(p, "spill", spill, game.Spawns(), loot, pose, game.Reads[nest]())
	game.React(p, "take", take, game.Destroys(), loot)
	game.React(p, "put-back", putBack, game.Spawns(), loot, pose)
	game.React(p, "fade", fade, game.Destroys())
}

func drop(r *game.Reaction, kind shared.Kind, at geom.Vec3) {
	loot := r.Spawn(shared.Loot{Kind: kind}, transform.Local{Position: at})
	r.EmitAt(r.Now().Add(lootLife), faded{Loot: loot})
}

func spill(r *game.Reaction, e shared.Killed) error {
	if home, ok := game.Get[nest](r, e.Target); ok {
		drop(r, home.Drops, e.At)
	}
	return nil
}

// offer gives each item to the nearest hero that touches it.
func offer(w *ecs.World) func(schedule.Tick) {
	lying := ecs.NewQuery1[transform.Local](w, ecs.ReadOnly[transform.Local](), ecs.With[shared.Loot]())
	sector, index, heroes := game.SectorOf(w), spatial.Of(w), ecs.Of[shared.Hero](w)
	return func(schedule.Tick) {
		for loot, row := range lying.All() {
			at := row.Get().Position
			hit, found := nearestHero(index.Now(), at, lootReach)
			if !found {
				continue
			}
			hero, _ := heroes.Get(hit.Entity)
			if hit.Ghost {
				hero, _ = game.GetGhost[shared.Hero](sector, hit.Entity)
			}
			sector.Emit(taken{Loot: loot, Player: hero.Player, At: at})
		}
	}
}

// take destroys the loot and sends it in one transaction.
func take(r *game.Reaction, e taken) error {
	if loot, ok := game.Get[shared.Loot](r, e.Loot); ok {
		r.Destroy(e.Loot)
		r.SendTo(heroPrefix+e.Player, gained{Kind: loot.Kind, At: e.At})
	}
	return nil
}

// putBack drops an item that has not reached its hero.
func putBack(r *game.Reaction, e game.Bounced) error {
	message, err := e.Event(r.Game())
	if item, ok := message.(gained); ok {
		drop(r, item.Kind, item.At)
	}
	return err
}

func fade(r *game.Reaction, e faded) error {
	if r.Alive(e.Loot) {
		r.Destroy(e.Loot)
	}
	return nil
}
