package replicator_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/replication/replicator"
	"github.com/orrery/orrery/internal/testkit/arena"
	"github.com/orrery/orrery/transform"
)

// These tests count the planner's units of work, so they hold on any machine.

// A harbour has a row of ships, ten apart. Each is a root in the fog with a part that names it. The first ones are
// those of players, and see the ships next to them.
type harbour struct {
	*arena.Sector
	ships, parts []ecs.Entity
	viewers      []*replicator.Viewer
}

func newHarbour(t *testing.T, v arena.Variant, ships int) *harbour {
	h := &harbour{Sector: arena.NewSector(t, v)}
	for n := range ships {
		ship := h.World.Spawn(transform.At(10*float64(n), 0, 0), arena.Fog{})
		part := h.World.Spawn(transform.At(1, 0, 0), arena.Refs{One: ship})
		arena.Must(t, transform.Of(h.World).Attach(part, ship, transform.KeepLocal))
		arena.Must(t, h.World.SetParent(part, ship))
		h.ships, h.parts = append(h.ships, ship), append(h.parts, part)
	}
	h.Planner = replicator.New(h.Engine, func(err error) { t.Error(err) })
	return h
}

// watch adds a viewer, whose player has the ship with a number.
func (h *harbour) watch(t *testing.T, ship int, sight float64) {
	v, id := &replicator.Viewer{Edits: true}, fmt.Sprint(ship)
	v.SetPlayer(game.Player{ID: id})
	h.viewers = append(h.viewers, v)
	arena.Must(t, ecs.Of[game.Owner](h.World).Set(h.ships[ship], game.Owner{Player: id}))
	arena.Must(t, ecs.Of[game.Sight](h.World).Set(h.ships[ship], game.Sight{Range: sight}))
}

// frame plans one, and returns its work and the bytes of its messages.
func (h *harbour) frame() (work, bytes int) {
	before := h.Planner.Work()
	h.Planner.Advance()
	for _, v := range h.viewers {
		for head, body := h.Planner.Frame(v); head != nil; head, body = v.Next() {
			bytes += len(head) + len(body)
		}
	}
	return h.Planner.Work() - before, bytes
}

func TestAChangeCostsTheSameInALargerSectorWithMoreWatchers(t *testing.T) {
	costs := func(v arena.Variant, ships int) (works []int) {
		h := newHarbour(t, v, ships)
		for ship := 0; ship < ships; ship += 100 {
			h.watch(t, ship, 25)
		}
		h.frame()
		h.frame()
		w, poses := h.World, ecs.Of[transform.Local](h.World)
		for _, change := range []func() error{
			func() error { return nil },
			func() error { return poses.Set(h.parts[1], transform.At(2, 0, 0)) },
			func() error { return w.Destroy(h.ships[2]) },
			func() error { w.Spawn(transform.At(5, 0, 0), arena.Fog{}); return nil },
			func() error { return w.SetParent(h.parts[50], h.ships[1]) },
			func() error { return ecs.Of[game.Owner](w).Set(h.ships[40], game.Owner{Player: "0"}) },
			func() error { return poses.Set(h.ships[30], transform.At(3, 0, 0)) },
			func() error { return poses.Set(h.ships[0], transform.At(40, 0, 0)) },
		} {
			arena.Must(t, change())
			work, _ := h.frame()
			works = append(works, work)
		}
		return works
	}
	for _, v := range []arena.Variant{arena.NoPredicates, arena.Unrestricted} {
		if small, large := costs(v, 1000), costs(v, 4000); !slices.Equal(small, large) || slices.Max(small) > 100 {
			t.Errorf("variant %d: the changes cost %v among 1,000 ships, and %v among 4,000", v, small, large)
		}
	}
}

func TestRowsAreKeptOnlyForWhatSomebodySees(t *testing.T) {
	h := newHarbour(t, arena.NoPredicates, 1000)
	h.watch(t, 0, 25)
	const rowsPerShip = 5 // two poses, two edges and a field
	for _, step := range []struct {
		change func()
		ships  int
	}{
		{func() {}, 3},
		{func() { ecs.Of[game.Sight](h.World).Mut(h.ships[0]).Range = 5000 }, 501},
		{func() { ecs.Of[game.Sight](h.World).Mut(h.ships[0]).Range = 5 }, 1},
		{func() { h.viewers = nil }, 0},
	} {
		step.change()
		h.frame()
		h.frame()
		if got := h.Planner.Rows(); got != rowsPerShip*step.ships {
			t.Errorf("%d rows are kept for %d ships", got, step.ships)
		}
	}
}

func TestNoFrameOfAJoinDoesMoreThanAFewSlices(t *testing.T) {
	const ships, slice = 4000, 1000
	for name, v := range map[string]arena.Variant{"public": arena.Unrestricted, "in sight": arena.NoPredicates} {
		h := newHarbour(t, v, ships)
		h.Planner.Slice = slice
		// The first watcher has the planner take in the world, and the second finds that done.
		for ship := range 2 {
			h.watch(t, ship, 1e6)
			joiner, sent, frames := h.viewers[ship], 0, 0
			for ; !joiner.IsCurrent(); frames++ {
				ecs.Of[transform.Local](h.World).Mut(h.parts[frames%ships]).Position.Y++
				work, bytes := h.frame()
				// A sight is searched at once, and the index finds many entities for the price of one row.
				if sent += bytes; work > 3*slice+ships/8 {
					t.Errorf("%s: frame %d of watcher %d does %d units of work", name, frames, ship, work)
				}
			}
			if frames < 2*ships/slice || sent < 100*ships {
				t.Errorf("%s: watcher %d is current after %d frames and %d bytes", name, ship, frames, sent)
			}
		}
		h.frame()
		h.viewers = nil
		for range 6 * ships / slice {
			if work, _ := h.frame(); work > 2*slice {
				t.Errorf("%s: a frame after they have left does %d units of work", name, work)
			}
		}
		if rows := h.Planner.Rows(); v != arena.Unrestricted && rows > 0 {
			t.Errorf("%s: %d rows stay", name, rows)
		}
	}
}

func TestWhatIsHeldBehindASnapshotStaysSmallerThanIt(t *testing.T) {
	h := newHarbour(t, arena.Unrestricted, 2000)
	h.frame()
	h.Planner.Slice = 10
	h.watch(t, 0, 0)
	v, poses := h.viewers[0], ecs.NewQuery1[transform.Local](h.World)
	for {
		for _, row := range poses.All() {
			row.Get().Position.Y++
		}
		h.Planner.Advance()
		if _, snapshot := h.Planner.Frame(v); snapshot != nil {
			held := 0
			for _, body := v.Next(); body != nil; _, body = v.Next() {
				held += len(body)
			}
			if held == 0 || held > len(snapshot) {
				t.Errorf("%d bytes have waited behind a snapshot of %d", held, len(snapshot))
			}
			return
		}
	}
}

func TestViewersWhoSeeTheSameShareTheirBytes(t *testing.T) {
	s := arena.NewSector(t, arena.NoPredicates)
	sign := s.World.Spawn(arena.Label{Text: "sign"})
	s.World.Spawn(arena.Label{}, arena.Secret{})
	s.Frame()
	viewers := make([]replicator.Viewer, 4)
	bodies := func() (first []*byte) {
		s.Planner.Advance()
		for n := range viewers {
			viewers[n].SetPlayer(game.Player{ID: fmt.Sprint(n), Roles: []string{"gm"}[:n/2]})
			_, body := s.Planner.Frame(&viewers[n])
			first = append(first, &body[0])
		}
		return first
	}
	if b := bodies(); b[0] != b[1] || b[1] == b[2] || b[2] != b[3] {
		t.Errorf("the snapshots are at %v", b)
	}
	ecs.Of[arena.Label](s.World).Mut(sign).Text = "new"
	if b := bodies(); len(slices.Compact(b)) != 1 {
		t.Errorf("the frames are at %v", b)
	}
}

func TestOneEdgeOfManyCostsAndSendsAboutThatEdge(t *testing.T) {
	s := newGuild(t)
	leader, members := s.World.Spawn(arena.Label{}), make([]ecs.Entity, 3000)
	knows, secrets := ecs.RelationOf[Knows](s.World), ecs.Of[arena.Secret](s.World)
	for n := range members {
		members[n] = s.World.Spawn(arena.Label{})
		arena.Must(t, knows.Add(leader, members[n]))
	}
	ada := s.Join("ada")
	s.Frame()
	for n, change := range []func() error{
		func() error { return knows.Remove(leader, members[7]) },
		func() error { return knows.Add(leader, members[7]) },
		func() error { return knows.Set(leader, members[1500], Knows{Trust: 3}) },
		func() error { return s.World.Destroy(members[9]) },
		func() error { return secrets.Set(members[20], arena.Secret{}) },
		func() error { return secrets.Remove(members[20]) },
		func() error {
			return errors.Join(knows.Remove(leader, members[0]), knows.Add(leader, s.World.Spawn(arena.Label{})))
		},
	} {
		before := s.Planner.Work()
		arena.Must(t, change())
		s.Frame()
		if work := s.Planner.Work() - before; work > 40 || len(ada.Bytes) == 0 || len(ada.Bytes) > 60 {
			t.Errorf("change %d costs %d units, and sends %d bytes", n, work, len(ada.Bytes))
		}
	}
	if got, want := ecs.RelationOf[Knows](ada.World).Targets(leader), knows.Targets(leader); !slices.Equal(got, want) {
		t.Errorf("the mirror has %d edges, want %d in the same order", len(got), len(want))
	}
}

func TestAJoinEndsThoughEachFrameChangesMoreThanASlice(t *testing.T) {
	s := arena.NewSector(t, arena.NoPredicates)
	spies := make([]ecs.Entity, 300)
	for n := range spies {
		spies[n] = s.World.Spawn(arena.Label{}, arena.Secret{})
	}
	s.Frame()
	s.Planner.Slice = 100
	gil := s.Join("gil", "gm")
	for frames := 0; !gil.Viewer.IsCurrent(); frames++ {
		if frames == 100 {
			t.Fatal("the join has not ended")
		}
		for n := 0; n < len(spies); n += 5 {
			arena.Must(t, s.World.Destroy(spies[n]))
			spies[n] = s.World.Spawn(arena.Label{}, arena.Secret{})
		}
		s.Frame()
	}
	s.Agree()
}
