package fleet

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

// addMigration puts ships that were stored with a position relative to their sector on the map. A type's migration
// knows no sector, so it only marks them. The mark goes in the commit that moves the ship: the checkpoint of a
// load, or the record of an arrival or a return. These reactors must come before the others.
func addMigration(p *game.Plugin) {
	game.Load(p, schedule.Module{Name: "fleet.migration", Setup: func(s *schedule.Schedule) { migrateOnLoad(s.World()) }})
	access := []game.Access{game.Reads[shared.Place](), game.Writes[shared.Ship](), game.Writes[transform.Local]()}
	game.React(p, "MigrateArrival", func(r *game.Reaction, e game.Arrived) error {
		return migrate(r, e.Root, shared.Place.Wrap) // its position is relative to the sector that it has left
	}, access...)
	game.React(p, "MigrateReturn", func(r *game.Reaction, e game.Returned) error { return migrate(r, e.Root, onMap) }, access...)
}

func onMap(here shared.Place, relative geom.Vec3) geom.Vec3 { return here.Origin().Add(relative) }

func migrateOnLoad(w *ecs.World) {
	ships, poses, place := ecs.Of[shared.Ship](w), ecs.Of[transform.Local](w), ecs.ResourceOf[shared.Place](w)
	ships.OnAdd(func(root ecs.Entity, ship *shared.Ship) {
		if !ship.Relative || w.Reason() != ecs.Loading {
			return
		}
		here, _ := place.Get()
		pose := poses.Mut(root)
		pose.Position = onMap(here, pose.Position)
		ships.Mut(root).Relative = false
	})
}

func migrate(r *game.Reaction, root ecs.Entity, move func(shared.Place, geom.Vec3) geom.Vec3) error {
	ship, _ := game.Get[shared.Ship](r, root)
	if !ship.Relative {
		return nil
	}
	here, _ := game.GetResource[shared.Place](r)
	pose, _ := game.Get[transform.Local](r, root)
	pose.Position = move(here, pose.Position)
	ship.Relative = false
	game.Set(r, root, pose)
	game.Set(r, root, ship)
	return nil
}
