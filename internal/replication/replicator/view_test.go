package replicator_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/replication/replicator"
	"github.com/orrery/orrery/internal/testkit/arena"
	"github.com/orrery/orrery/transform"
)

func TestHiddenTreeComesWholeInOneFrame(t *testing.T) {
	s := arena.NewSector(t, arena.Restricted)
	ada := s.Join("ada")
	ship, gun, spy := s.World.Spawn(arena.Label{Text: "ship"}, arena.Secret{}), s.World.Spawn(arena.Label{Text: "gun"}, arena.Stats{HP: 3}), s.World.Spawn(arena.Label{Text: "spy"}, arena.Private{})
	arena.Must(t, errors.Join(s.World.SetParent(gun, ship), s.World.SetParent(spy, ship), ecs.RelationOf[arena.Likes](s.World).Add(gun, ship), s.World.SetKey(gun, "gun")))
	s.Agree()
	for range 2 {
		arena.Must(t, ecs.Of[arena.Secret](s.World).Remove(ship))
		if s.Agree(); !slices.Equal(ada.Frame.Born, []ecs.Entity{ship, gun}) {
			t.Errorf("the frame brings %v", ada.Frame.Born)
		}
		arena.Must(t, ecs.Of[arena.Secret](s.World).Set(ship, arena.Secret{}))
		if s.Agree(); ada.World.Len() != 0 {
			t.Errorf("%d entities stay", ada.World.Len())
		}
	}
}

func TestNothingIsSentOfHiddenEntities(t *testing.T) {
	s := arena.NewSector(t, arena.Restricted)
	ada := s.Join("ada")
	first, second := s.World.Spawn(arena.Label{}, arena.Secret{}), s.World.Spawn(arena.Label{}, arena.Secret{})
	hunter := s.World.Spawn(arena.Refs{One: first})
	arena.Must(t, ecs.RelationOf[arena.Likes](s.World).Add(hunter, first))
	s.Agree()
	for n, change := range []func() error{
		func() error { return ecs.Of[arena.Refs](s.World).Set(hunter, arena.Refs{One: second}) },
		func() error { return s.World.Destroy(first) },
		func() error { return ecs.Of[arena.Refs](s.World).Set(hunter, arena.Refs{}) },
	} {
		arena.Must(t, change())
		if s.Agree(); ada.Bytes != nil {
			t.Errorf("change %d sends %x", n, ada.Bytes)
		}
	}
}

func TestWorldPoseStandsInWhileTheSpatialParentIsHidden(t *testing.T) {
	s := arena.NewSector(t, arena.Restricted)
	ada := s.Join("ada")
	stretched, turned := transform.At(5, 0, 0), transform.At(1, 1, 0)
	stretched.Scale.X, turned.Rotation = 2, geom.Heading(1)
	ship := s.World.Spawn(stretched, transform.Sockets{"top": transform.At(0, 3, 0)})
	gun := s.World.Spawn(turned)
	arena.Must(t, transform.Of(s.World).AttachToSocket(gun, ship, "top", transform.KeepLocal))
	arena.Must(t, s.World.SetParent(gun, 0))
	for range 2 {
		arena.Must(t, ecs.Of[arena.Secret](s.World).Set(ship, arena.Secret{}))
		if s.Agree(); !arena.Has[transform.Offset](ada.World, gun) || arena.Has[transform.Socket](ada.World, gun) {
			t.Error("the gun lacks its shear, or is in a hidden socket")
		}
		ecs.Of[transform.Local](s.World).Mut(ship).Position.Y++
		s.Agree()
		arena.Must(t, ecs.Of[arena.Secret](s.World).Remove(ship))
		s.Agree()
	}
}

// labelled returns a sector in which only labels are replicated, and only to some viewers.
func labelled(t *testing.T, viewers game.Viewers) *arena.Sector {
	p := game.NewPlugin("arena", "1.0.0")
	game.Load(p, transform.Module())
	game.DefineComponent[arena.Label](p, "Label", game.Replicated())
	game.Restrict[arena.Label](p, viewers)
	return arena.NewSectorOf(t, p)
}

func TestWhatNamesAnEntityIsSentWhenOnlyThatAppears(t *testing.T) {
	for _, link := range []func(w *ecs.World, e, hidden ecs.Entity) error{
		func(w *ecs.World, e, hidden ecs.Entity) error {
			return ecs.Of[arena.Refs](w).Set(e, arena.Refs{One: hidden})
		},
		func(w *ecs.World, e, hidden ecs.Entity) error {
			return transform.Of(w).Attach(e, hidden, transform.KeepLocal)
		},
	} {
		s := arena.NewSector(t, arena.NoPredicates)
		s.Join("ada")
		e := s.World.Spawn(transform.At(1, 0, 0))
		for range 64 { // so that the two lie in different words of a set
			s.World.Spawn(arena.Label{})
		}
		hidden := s.World.Spawn(transform.At(5, 0, 0), arena.Secret{})
		arena.Must(t, link(s.World, e, hidden))
		s.Agree()
		arena.Must(t, ecs.Of[arena.Secret](s.World).Remove(hidden))
		s.Agree()
		arena.Must(t, ecs.Of[arena.Secret](s.World).Set(hidden, arena.Secret{}))
		s.Agree()
	}
}

func TestEyeDoesNotInheritTheOwnerOfItsSlot(t *testing.T) {
	s := labelled(t, game.Nearby())
	ada := s.Join("ada")
	s.World.Spawn(transform.At(0, 0, 0), arena.Label{})
	// The eye is not shown, so its death changes no entity that is.
	owner, eye := s.World.Spawn(game.Owner{Player: "ada"}), s.World.Spawn(game.Sight{Range: 5}, transform.At(0, 0, 0))
	arena.Must(t, s.World.SetParent(eye, owner))
	s.Frame()
	before := ada.World.Len()
	arena.Must(t, s.World.Destroy(eye))
	s.World.Spawn(game.Sight{Range: 5}, transform.At(0, 0, 0))
	if s.Frame(); before != 1 || ada.World.Len() != 0 {
		t.Errorf("the player sees %d entities with an eye, and %d without", before, ada.World.Len())
	}
}

func TestEntityThatComesBackWithItsIDKeepsTheEdgesToIt(t *testing.T) {
	s := arena.NewSector(t, arena.Restricted)
	s.Join("ada")
	fan, star := s.World.Spawn(arena.Label{Text: "fan"}), s.World.Spawn(arena.Label{Text: "star"})
	arena.Must(t, ecs.RelationOf[arena.Likes](s.World).Add(fan, star))
	s.Agree()
	arena.Must(t, s.World.Destroy(star))
	arena.Must(t, errors.Join(s.World.ReserveIDs(star), s.World.SpawnAt(star, arena.Stats{}), ecs.RelationOf[arena.Likes](s.World).Add(fan, star)))
	s.Agree()
}

func TestFailingPredicateHidesOnlyItsEntity(t *testing.T) {
	s := labelled(t, game.Where(func(c *game.Check, e ecs.Entity) bool {
		label, _ := game.Get[arena.Label](c, e)
		return label.Text[0] == 'y'
	}))
	var failure error
	s.Planner = replicator.New(s.Engine, func(err error) { failure = err })
	before, _, after := s.World.Spawn(arena.Label{Text: "yes"}), s.World.Spawn(arena.Label{}), s.World.Spawn(arena.Label{Text: "yes"})
	ada := s.Join("ada")
	if s.Frame(); failure == nil || !slices.Equal(arena.Entities(ada.World), []ecs.Entity{before, after}) {
		t.Errorf("the mirror has %v, and the failure is %v", arena.Entities(ada.World), failure)
	}
}

func TestALostRoleUnmasksNothingNewWhileTheViewIsWorkedOutAgain(t *testing.T) {
	s := arena.NewSector(t, arena.NoPredicates)
	var safe ecs.Entity
	for range 300 {
		safe = s.World.Spawn(arena.Label{}, arena.Secret{})
	}
	gil := s.Join("gil", "gm")
	gil.Viewer.Backlog = 1 << 20
	s.Frame()
	s.Planner.Slice, gil.Player.Roles = 400, nil
	s.Frame()
	paper := s.World.Spawn(arena.Label{})
	arena.Must(t, s.World.SetParent(paper, safe))
	for !gil.Viewer.IsCurrent() {
		s.Emit(arena.Noted{About: paper})
		s.Frame()
		for _, e := range gil.Heard() {
			arena.SameValue(t, "the entity in the event", e.(arena.Noted).About, 0)
		}
	}
}
