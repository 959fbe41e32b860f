package mirror_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/hierarchy"
	"github.com/orrery/orrery/internal/testkit/arena"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/transform"
)

func TestOwnEntitiesOutliveFramesAndSnapshots(t *testing.T) {
	for seed := range 4 {
		s, c := arena.NewSector(t, arena.Restricted), arena.NewChurn(seed)
		ada := s.Join("ada", "gm")
		own := arena.Picture{}
		var last ecs.Entity
		for round := range 100 {
			e := ada.World.Spawn(arena.Label{Text: fmt.Sprint("own ", round)}, arena.Flash{Count: round})
			arena.Must(t, ada.World.SetKey(e, e.String()))
			if last != 0 {
				arena.Must(t, errors.Join(ada.World.SetParent(e, last), ecs.RelationOf[arena.Likes](ada.World).Set(e, last, arena.Likes{Via: e})))
			}
			last = e
			for key, line := range arena.PictureOf(ada.World) {
				if strings.Fields(key)[0] == e.String() {
					own[key] = line
				}
			}
			if c.IntN(10) == 0 {
				ada.Connect()
			}
			c.Change(s.World, 10, 5+round)
			s.Frame()
			want := s.ViewOf(ada).Picture
			maps.Copy(want, own)
			if d := arena.PictureOf(ada.World).Differences(want); d != "" {
				t.Fatalf("seed %d, round %d:%s", seed, round, d)
			}
		}
		arena.Must(t, errors.Join(append(ada.Failures, (*core.World)(ada.World).Check())...))
	}
}

func TestOwnEntitiesFollowTheRulesOfTheirEdges(t *testing.T) {
	type Pinned struct{}
	s := arena.NewSector(t, arena.Restricted)
	ada := s.Join("ada")
	goes, stays := s.World.Spawn(transform.At(10, 0, 0)), s.World.Spawn(arena.Label{})
	s.Agree()
	w := ada.World
	badge, camera, note := w.Spawn(), w.Spawn(transform.At(0, 2, 0)), w.Spawn()
	arena.Must(t, errors.Join(w.SetParent(badge, goes), transform.Of(w).Attach(camera, goes, transform.KeepLocal), w.SetParent(note, stays)))
	arena.Must(t, errors.Join(ecs.RelationOf[Pinned](w, ecs.DestroySources()).Add(stays, badge), ecs.Of[arena.Flash](w).Set(stays, arena.Flash{Count: 1})))
	// A handler has the world report the entity's death, to the mirror too.
	_, err := hierarchy.EventsOf[arena.Flash](hierarchy.Of(w)).On(badge, func(_, _ ecs.Entity, _ *arena.Flash) hierarchy.Flow { return hierarchy.Stop })
	arena.Must(t, errors.Join(err, s.World.Destroy(goes)))
	s.Frame()
	heir := w.Spawn()
	s.World.Spawn(arena.Label{})
	s.Frame()
	arena.Must(t, errors.Join(schedule.Of(w).Step(time.Second), (*core.World)(w).Check()))
	arena.SameValue(t, "alive", []bool{w.Alive(badge), w.Alive(camera), w.Alive(note), w.Alive(heir)}, []bool{false, true, true, true})
	arena.SameValue(t, "the camera's place", arena.ValueIn[transform.WorldPose](w, camera).Translation(), geom.XY(10, 2))
	arena.SameValue(t, "the local component", arena.ValueIn[arena.Flash](w, stays), arena.Flash{Count: 1})
}

func TestEveryWayToSpawnInAMirrorKeepsClearOfTheServer(t *testing.T) {
	s := arena.NewSector(t, arena.Restricted)
	ada := s.Join("ada")
	w, elsewhere := ada.World, ecs.NewWorld()
	own := make([]ecs.Entity, 200)
	arena.Must(t, ecs.NewSpawner1[arena.Flash](w).SpawnBatch(own, nil))
	reserved, err := w.AllocateID()
	arena.Must(t, err)
	single, err := ecs.NewSpawner1[arena.Flash](w).Spawn(arena.Flash{})
	arena.Must(t, err)
	moved, err := snapshot.Move(elsewhere, w, []ecs.Entity{elsewhere.Spawn(arena.Flash{})})
	arena.Must(t, err)
	w.Defer(func() { own = append(own, w.Spawn(arena.Flash{}), reserved, single, moved.Roots()[0]) })
	low := elsewhere.Spawn()
	_, err = snapshot.Transfer(elsewhere, w, []ecs.Entity{low})
	for _, err := range []error{err, w.SpawnAt(low), w.ReserveIDs(low)} {
		arena.SameValue(t, "a chosen id is refused", errors.Is(err, ecs.ErrIDInUse), true)
	}

	served := make([]ecs.Entity, 1000)
	arena.Must(t, ecs.NewSpawner1[arena.Label](s.World).SpawnBatch(served, nil))
	s.Frame()
	arena.Must(t, w.SpawnAt(reserved, arena.Flash{}))
	for _, e := range slices.Concat(own, served) {
		if mine := slices.Contains(own, e); arena.Has[arena.Flash](w, e) != mine || arena.Has[arena.Label](w, e) == mine {
			t.Fatalf("%v has changed sides", e)
		}
	}
}

func TestAnOwnEntityThatLosesItsKeyIsReported(t *testing.T) {
	s := arena.NewSector(t, arena.Restricted)
	ada := s.Join("ada")
	own, served := ada.World.Spawn(), s.World.Spawn(arena.Label{})
	arena.Must(t, errors.Join(ada.World.SetKey(own, "top"), s.World.SetKey(served, "top")))
	s.Frame()
	holder, _ := ada.World.Lookup("top")
	if holder != served || !ada.World.Alive(own) || !errors.Is(errors.Join(ada.Failures...), ecs.ErrKeyInUse) {
		t.Errorf("%v has the key, and the failures are %v", holder, ada.Failures)
	}
}

func TestNothingLocalPassesToAStrangerWhenASectorGoesBack(t *testing.T) {
	s := arena.NewSector(t, arena.Restricted)
	ada := s.Join("ada")
	old := s.World.Spawn(arena.Label{Text: "old"})
	s.Emit(arena.Noted{})
	s.Agree()
	w := ada.World
	camera := w.Spawn(arena.Flash{Count: 1})
	arena.Must(t, errors.Join(ecs.Of[arena.Flash](w).Set(old, arena.Flash{Count: 2}), ecs.RelationOf[arena.Likes](w).Add(camera, old)))
	local := func() []any {
		return []any{arena.ValueIn[arena.Flash](w, camera), arena.ValueIn[arena.Flash](w, old), ecs.RelationOf[arena.Likes](w).Has(camera, old), arena.ValueIn[arena.Label](w, old)}
	}
	ada.Connect()
	s.Frame()
	arena.SameValue(t, "after a break", local(), []any{arena.Flash{Count: 1}, arena.Flash{Count: 2}, true, arena.Label{Text: "old"}})

	restored := arena.NewSector(t, arena.Restricted)
	restored.Clients = s.Clients
	arena.SameValue(t, "the stranger's id", restored.World.Spawn(arena.Label{Text: "stranger"}), old)
	ada.Connect()
	restored.Frame()
	arena.SameValue(t, "after a restore", local(), []any{arena.Flash{Count: 1}, arena.Flash{}, false, arena.Label{Text: "stranger"}})
	arena.SameValue(t, "a gap is reported", ada.Frame.Gap, true)
	arena.Must(t, errors.Join(append(ada.Failures, (*core.World)(w).Check())...))
}
