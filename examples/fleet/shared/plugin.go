package shared

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/save"
	"github.com/orrery/orrery/scene"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

//go:generate go run generate.go ../../../web/pages/fleet/game.ts

// Plugin returns the plugin "fleet", with its definitions and the reactors that clients can run too.
func Plugin() *game.Plugin {
	p := game.NewPlugin("fleet", "1.0.0")
	game.Load(p, transform.Module(), schedule.Module{Name: "scene", Setup: func(s *schedule.Schedule) { scene.Register(s.World()) }})

	game.DefineResource[Place](p, "Place")
	game.DefineComponent[Ship](p, "Ship", game.Replicated(), game.Stored(save.Migrate(1, func(old shipV1) (Ship, error) {
		return Ship{Number: old.Number, Captain: old.Captain, Crossings: old.Crossings, Relative: true}, nil
	})))
	game.DefineComponent[Velocity](p, "Velocity", game.Replicated(), game.Quantized("", 1.0/16))
	game.DefineComponent[Unfitted](p, "Unfitted")
	game.DefineComponent[Crew](p, "Crew")
	game.DefineRelation[ReportsTo](p, "ReportsTo", game.Registered(ecs.Exclusive()))
	game.DefineTrait[Owner](p, "Owner", game.Replicated())
	game.DefineTrait[Berth](p, "Berth")
	// These two change in every tick. A turret's pose has its angle, so players need only that.
	game.DefineComponent[Turret](p, "Turret", game.Checkpointed())
	game.Configure[transform.Local](p, game.Checkpointed(), game.Replicated(),
		game.Quantized("Position", 1.0/64), game.Quantized("Rotation", 1.0/512), game.Quantized("Scale", 1.0/(1<<20)))
	game.Restrict[Crew](p) // nobody sees below decks
	game.ReplicateKeys(p)

	game.DefineCommand[Launch](p, "Launch")
	game.DefineCommand[Steer](p, "Steer")
	game.DefineRequest[Survey, Chart](p, "Survey")
	game.DefineEvent[Launched](p, "Launched")
	game.DefineEvent[Steered](p, "Steered")

	game.ReactShared(p, "SpawnShip", spawnShip, game.Spawns(), game.Writes[Ship](), game.Writes[Owner](),
		game.Writes[Berth](), game.Writes[Unfitted](), game.Writes[Velocity](), game.Writes[transform.Local]())
	game.ReactShared(p, "SetCourse", setCourse, game.Writes[Velocity](), game.Writes[transform.Local]())
	return p
}

// From returns the pose and the velocity of a ship that takes this course from a position.
func (s Steer) From(position geom.Vec3) (transform.Local, Velocity) {
	pose := transform.At(position.X, position.Y, position.Z)
	pose.Rotation = geom.Heading(s.Heading)
	return pose, Velocity{pose.Rotation.Rotate(geom.XY(s.Speed, 0))}
}

func spawnShip(r *game.SharedReaction, e Launched) error {
	pose, velocity := e.Course.From(e.Position)
	r.SpawnAt(e.Ship, Ship{Number: -1}, Owner{e.Player}, Unfitted{}, pose, velocity)
	r.SetKey(e.Ship, ShipKey(e.Player))
	r.SpawnAt(e.Berth, Berth{e.Player})
	r.SetKey(e.Berth, BerthKey(e.Player))
	return nil
}

func setCourse(r *game.SharedReaction, e Steered) error {
	was, _ := game.Get[transform.Local](r, e.Ship)
	pose, velocity := e.Course.From(was.Position)
	game.Set(r, e.Ship, pose)
	game.Set(r, e.Ship, velocity)
	return nil
}
