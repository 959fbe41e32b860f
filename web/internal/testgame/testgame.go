// Package testgame is the game that the TypeScript client's tests play.
package testgame

import (
	"errors"
	"net/netip"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

type (
	boat struct {
		Name  string
		Cargo int32
	}
	lantern struct{}
	tows    struct{ Rope float32 }
	weather struct{ Wind float64 }
	ping    struct{}
	load    struct{ Key string }
	sail    struct{ Key, To string }
	loaded  struct{ Boat ecs.Entity }
	sailed  struct {
		Boat ecs.Entity
		To   string
	}
	poseOf struct{ Entity ecs.Entity }
	node   struct{ Below []node }
	nest   map[string]nest
	// echo has every kind of value.
	echo struct {
		Bool    bool
		Small   int8
		Wide    uint32
		Int     int
		Huge    uint64
		Float   float32
		Complex complex128
		Entity  ecs.Entity
		Time    time.Time
		Text    string
		Address netip.Addr
		Bytes   []byte
		Pair    [2]int16
		Long    [17]bool
		Rows    [][]string
		Map     map[int32]string
		Maybe   []*float64
		Nothing struct{}
		Tree    node
		Nest    nest
	}
)

func (loaded) Audience() game.Audience { return game.Everyone() }
func (sailed) Audience() game.Audience { return game.Everyone() }

// New returns the game, in which boats take on cargo and sail between sectors.
func New() (*game.Game, error) {
	p := game.NewPlugin("sea", "1.0.0")
	game.Load(p, transform.Module())
	game.ReplicateKeys(p)
	game.DefineSurface(p, "harbour", game.PerEntity)
	game.Locatable(p, func(game.Player, string) bool { return true })
	game.Configure[transform.Local](p, game.Replicated())
	game.DefineTrait[boat](p, "Boat", game.Replicated())
	game.DefineComponent[lantern](p, "Lantern", game.Replicated())
	game.DefineRelation[tows](p, "Tows", game.Replicated())
	game.DefineResource[weather](p, "Weather", game.Replicated(), game.Quantized("Wind", 0.25))
	defineCommands(p)

	game.DefineRequest[echo, echo](p, "Echo")
	game.Answer(p, func(_ *game.Check, e echo) (echo, error) { return e, nil })
	game.DefineRequest[poseOf, geom.Affine](p, "PoseOf")
	game.Answer(p, func(c *game.Check, q poseOf) (geom.Affine, error) {
		pose, _ := game.Get[transform.WorldPose](c, q.Entity)
		return pose.Affine, nil
	})
	return game.New(p)
}

func find(c *game.Check, key string) (ecs.Entity, error) {
	if e, ok := c.Lookup(key); ok {
		return e, nil
	}
	return 0, errors.New("there is no such boat")
}

func defineCommands(p *game.Plugin) {
	game.DefineCommand[ping](p, "Ping")
	game.Handle(p, func(*game.Check, ping) (bool, error) { return true, nil }, func(d *game.Decision, _ ping, _ bool) error {
		d.Reply("pong")
		return nil
	})

	game.DefineCommand[load](p, "Load")
	game.DefineEvent[loaded](p, "Loaded")
	game.Handle(p, func(c *game.Check, l load) (ecs.Entity, error) { return find(c, l.Key) }, func(d *game.Decision, _ load, e ecs.Entity) error {
		d.Emit(loaded{e})
		return nil
	})
	game.React(p, "stow", func(r *game.Reaction, l loaded) error {
		b, _ := game.Get[boat](r, l.Boat)
		game.Set(r, l.Boat, boat{b.Name, b.Cargo + 1})
		return nil
	}, game.Writes[boat]())

	game.DefineCommand[sail](p, "Sail")
	game.DefineEvent[sailed](p, "Sailed")
	game.Handle(p, func(c *game.Check, s sail) (ecs.Entity, error) { return find(c, s.Key) }, func(d *game.Decision, s sail, e ecs.Entity) error {
		d.Emit(sailed{e, s.To})
		return nil
	})
	game.React(p, "leave", func(r *game.Reaction, s sailed) error {
		r.Handoff(s.Boat, s.To)
		return nil
	})
}

// Seed fills a sector with the boat "ark", which has a lantern in a socket and tows the boat "skiff".
func Seed(w *ecs.World) error {
	turned := transform.At(3, 4, 5)
	turned.Rotation, turned.Scale = geom.Quat{X: 0.1, Y: 0.7, Z: 0.1, W: 0.7}, geom.Vec3{X: 2, Y: 0.3, Z: 1}
	shear := geom.Identity()
	shear[0][1] = 0.7
	ark, skiff := w.Spawn(boat{Name: "Ark"}, turned, transform.Sockets{"mast": turned}), w.Spawn(boat{Name: "Skiff"})
	light := w.Spawn(lantern{}, turned, transform.Offset{Affine: shear})
	ecs.ResourceOf[weather](w).Set(weather{Wind: -3.3})
	space := transform.Of(w)
	err := errors.Join(w.SetKey(ark, "ark"), w.SetKey(skiff, "skiff"), w.SetParent(light, ark),
		space.AttachToSocket(light, ark, "mast", transform.KeepLocal), ecs.RelationOf[tows](w).Set(ark, skiff, tows{Rope: 2.5}))
	space.Propagate()
	return err
}
