package replicator_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/testkit/arena"
	"github.com/orrery/orrery/transform"
)

func TestWhateverChangesADistanceChangesTheView(t *testing.T) {
	s := arena.NewSector(t, arena.NoPredicates)
	ada, space, far := s.Join("ada"), transform.Of(s.World), transform.At(100, 0, 0)
	here, there := s.World.Spawn(transform.At(0, 0, 0), transform.Sockets{"near": transform.At(0, 0, 0), "far": far}), s.World.Spawn(far)
	eye := s.World.Spawn(transform.At(0, 0, 0), game.Owner{Player: "ada"}, game.Sight{Range: 10})
	fog := s.World.Spawn(transform.At(1, 0, 0), arena.Fog{}, transform.Offset{Affine: geom.Identity()})
	arena.Must(t, space.AttachToSocket(fog, here, "near", transform.KeepLocal))
	locals, sights := ecs.Of[transform.Local](s.World), ecs.Of[game.Sight](s.World)
	// Each change hides what is seen, or shows what is hidden.
	for n, change := range []func() error{
		func() error { return nil },
		func() error { return locals.Set(here, far) },
		func() error { return sights.Set(eye, game.Sight{Range: 200}) },
		func() error { return sights.Set(eye, game.Sight{Range: 10}) },
		func() error { return locals.Set(here, transform.At(0, 0, 0)) },
		func() error {
			return ecs.Of[transform.Offset](s.World).Set(fog, transform.Offset{Affine: far.Matrix()})
		},
		func() error {
			return ecs.Of[transform.Offset](s.World).Set(fog, transform.Offset{Affine: geom.Identity()})
		},
		func() error { return ecs.Of[transform.Socket](s.World).Set(fog, "far") },
		func() error {
			return ecs.Of[transform.Sockets](s.World).Set(here, transform.Sockets{"far": transform.At(0, 0, 0)})
		},
		func() error { return ecs.RelationOf[transform.AttachedTo](s.World).Add(fog, there) },
		func() error { return locals.Set(eye, far) },
		func() error { return ecs.Of[game.Owner](s.World).Set(eye, game.Owner{Player: "bob"}) },
		func() error {
			return errors.Join(ecs.Of[game.Owner](s.World).Set(there, game.Owner{Player: "ada"}), sights.Set(there, game.Sight{Range: 5}))
		},
		func() error { return sights.Remove(there) },
	} {
		arena.Must(t, change())
		if s.Agree(); ada.World.Alive(fog) != (n%2 == 0) {
			t.Fatalf("change %d leaves the view as it was", n)
		}
		if s.Agree(); ada.Bytes != nil {
			t.Fatalf("the frame after change %d sends %x", n, ada.Bytes)
		}
	}
}

func TestACrowdIsSearchedLikeAList(t *testing.T) {
	s, r := arena.NewSector(t, arena.NoPredicates), rand.New(rand.NewPCG(1, 2))
	for n, id := range arena.PlayerIDs[:3] {
		s.Join(id)
		s.World.Spawn(transform.At(0, 0, 0), game.Owner{Player: id}, game.Sight{Range: []float64{7, 9, 15}[n]})
	}
	for range 300 {
		s.World.Spawn(transform.At(0, 0, 0), arena.Fog{})
	}
	posed := ecs.NewQuery1[transform.Local](s.World)
	// A heap, a line, a plane, a cube, and a plane beyond the last cell.
	for _, box := range []geom.Box{
		{Max: geom.XY(8, 8)}, {Max: geom.XY(0, 400)}, {Min: geom.XY(-40, -40), Max: geom.XY(40, 40)},
		{Min: geom.Vec3{X: -20, Y: -20, Z: -20}, Max: geom.Vec3{X: 20, Y: 20, Z: 20}}, {Min: geom.XY(-1e12, 0), Max: geom.XY(40-1e12, 40)},
	} {
		within := func(low, high float64) float64 { return math.Round(low + r.Float64()*(high-low)) }
		for _, row := range posed.All() {
			row.Get().Position = geom.Vec3{X: within(box.Min.X, box.Max.X), Y: within(box.Min.Y, box.Max.Y), Z: within(box.Min.Z, box.Max.Z)}
		}
		s.Agree()
	}
}

func TestAnEyeThatIsNotShownStopsSeeingWhenItDies(t *testing.T) {
	p := game.NewPlugin("dark", "1.0.0")
	game.Load(p, transform.Module())
	game.DefineComponent[arena.Fog](p, "Fog", game.Replicated())
	game.Restrict[arena.Fog](p, game.Nearby())
	s := arena.NewSectorOf(t, p)
	ada, fog := s.Join("ada"), s.World.Spawn(transform.At(1, 0, 0), arena.Fog{})
	eye := s.World.Spawn(transform.At(0, 0, 0), game.Owner{Player: "ada"}, game.Sight{Range: 10})
	if s.Frame(); !ada.World.Alive(fog) {
		t.Fatal("the eye sees nothing")
	}
	arena.Must(t, s.World.Destroy(eye))
	if s.Frame(); ada.World.Alive(fog) {
		t.Error("a dead eye sees")
	}
}

func TestTheEdgeOfSightDoesNotFlickerAndOtherRulesHideAtOnce(t *testing.T) {
	s := arena.NewSector(t, arena.NoPredicates)
	ada, poses := s.Join("ada"), ecs.Of[transform.Local](s.World)
	eye := s.World.Spawn(transform.At(0, 0, 0), game.Owner{Player: "ada"}, game.Sight{Range: 100})
	fog := s.World.Spawn(transform.At(104, 0, 0), arena.Fog{})
	moveTo := func(x float64) func() error { return func() error { return poses.Set(fog, transform.At(x, 0, 0)) } }
	for n, step := range []struct {
		change func() error
		seen   bool
	}{
		{moveTo(101), false}, {moveTo(100), true}, {moveTo(101), true}, {moveTo(105), true}, {moveTo(105.1), false},
		{moveTo(101), false}, {moveTo(99), true},
		{func() error { return poses.Set(eye, transform.At(-5, 0, 0)) }, true},
		{func() error { return ecs.Of[arena.Secret](s.World).Set(fog, arena.Secret{}) }, false},
		{func() error { return ecs.Of[arena.Secret](s.World).Remove(fog) }, true},
		{func() error { // the next in its slot has not been in range
			err := s.World.Destroy(fog)
			fog = s.World.Spawn(transform.At(99, 0, 0), arena.Fog{})
			return err
		}, false},
		{moveTo(90), true},
		{func() error { return ecs.Of[game.Owner](s.World).Remove(eye) }, false},
	} {
		arena.Must(t, step.change())
		s.Transact(arena.Stirred{About: fog, Round: n}, func() {})
		if s.Agree(); ada.World.Alive(fog) != step.seen || n > 0 && (len(ada.Events) == 1) != step.seen {
			t.Errorf("after step %d, the entity is seen: %v, and the events are %v", n, !step.seen, ada.Events)
		}
	}
}

// Either every viewer searches again or each move is followed, by how much has moved.
func TestFewMovesAndManyGiveTheFilteredView(t *testing.T) {
	s, r := arena.NewSector(t, arena.NoPredicates), rand.New(rand.NewPCG(1, 2))
	anywhere := func() transform.Local { return transform.At(40*r.Float64(), 40*r.Float64(), 0) }
	var all []ecs.Entity
	s.Join("ada")
	for range 40 { // more than are tested one by one
		all = append(all, s.World.Spawn(anywhere(), game.Owner{Player: "ada"}, game.Sight{Range: 4 * r.Float64()}))
	}
	s.Join("bob")
	all = append(all, s.World.Spawn(anywhere(), game.Owner{Player: "bob"}, game.Sight{Range: 20}))
	for range 100 {
		all = append(all, s.World.Spawn(anywhere(), arena.Fog{}))
	}
	for round := range 24 {
		for range []int{1, 20, 400}[round%3] {
			at := &ecs.Of[transform.Local](s.World).Mut(all[r.IntN(len(all))]).Position
			at.X, at.Y = at.X+r.Float64()-0.5, at.Y+r.Float64()-0.5
		}
		s.Agree()
	}
}
