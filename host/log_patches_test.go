package host_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/save"
	"github.com/orrery/orrery/store"
)

// loggedBy returns the records that f makes the town write.
func (s *site) loggedBy(f func()) (logged [][]byte) {
	s.t.Helper()
	s.look(func(*ecs.World) {})
	_, last, err := s.config.Store.Bounds(s.t.Context(), town)
	succeed(s.t, err)
	f()
	for r, err := range s.config.Store.Read(s.t.Context(), town, last+1) {
		succeed(s.t, err)
		logged = append(logged, r.Data)
	}
	return logged
}

// passCheckpoints has the town take some. It needs a bubble.
func (s *site) passCheckpoints(n int) {
	for range n {
		s.look(func(w *ecs.World) { w.Report(w.Destroy(w.Spawn())) })
		pass(11 * time.Second)
	}
}

func wharfOf(s *site) (contents []any) {
	s.look(func(w *ecs.World) { contents = append(contents, fmt.Sprint(edgesOf[wharfRank](w, byKey(w, "wharf")))) })
	return append(contents, valueOf[wharfHold](s, "wharf"), valueOf[wharfPose](s, "wharf"))
}

func TestOneOfManyLogsAboutThatOne(t *testing.T) {
	inHold := func(edit func(*wharfHold)) func(*ecs.World) {
		return func(w *ecs.World) { edit(ecs.Of[wharfHold](w).Mut(byKey(w, "wharf"))) }
	}
	changes := []struct {
		name string
		make func(*ecs.World)
	}{
		{"an item is changed", inHold(func(h *wharfHold) { h.Items[1234].Count++ })},
		{"an item is inserted", inHold(func(h *wharfHold) { h.Items = slices.Insert(h.Items, 50, wharfItem{1, 1}) })},
		{"an item is removed", inHold(func(h *wharfHold) { h.Items = slices.Delete(h.Items, 900, 901) })},
		{"a tag is changed", inHold(func(h *wharfHold) { h.Tags["tag 99"]++ })},
		{"a tag is added", inHold(func(h *wharfHold) { h.Tags[fmt.Sprint("new ", len(h.Tags))] = 1 })},
		{"a tag is removed", inHold(func(h *wharfHold) { delete(h.Tags, fmt.Sprint("tag ", h.Items[1234].Count)) })},
		{"an edge is added", func(w *ecs.World) { w.Report(ecs.RelationOf[wharfRank](w).Add(byKey(w, "wharf"), w.Spawn())) }},
		{"an edge is written", func(w *ecs.World) { ecs.RelationOf[wharfRank](w).Mut(byKey(w, "wharf"), membersOf(w)[700]).Rank++ }},
		{"a member dies", func(w *ecs.World) { w.Report(w.Destroy(membersOf(w)[30])) }},
	}
	bubble(t, "", func(t *testing.T) {
		s := startHost(t, host.Config{Game: till(t, wharfTypes), Interval: time.Second})
		succeed(t, s.Add(t.Context(), town, wharfSeed(2000)))
		for quiet, most := range []int{200, 400} {
			for _, c := range changes {
				s.passCheckpoints(2 * quiet)
				// The change may make a checkpoint due, which a second record then names.
				if size := len(s.loggedBy(func() { s.look(c.make) })[0]); size > most {
					t.Errorf("%s, after %d checkpoints: %d bytes are logged", c.name, 2*quiet, size)
				}
			}
			same(t, "the wharf after a crash", wharfOf(s.crashed()), wharfOf(s))
		}
	})
}

func TestPatchesOfCheckpointedValuesFitWhicheverCheckpointCounts(t *testing.T) {
	g := till(t, func(p *game.Plugin) {
		game.DefineComponent[wharfPose](p, "Pose", game.Checkpointed())
		game.DefineComponent[wharfHold](p, "Hold", game.Checkpointed())
	})
	for name, fault := range map[string]func(*faulty){
		"stored":              func(*faulty) {},
		"refused":             func(disk *faulty) { disk.refuse("put") },
		"still being written": func(disk *faulty) { disk.hold("put") },
		"stored, with an error": func(disk *faulty) {
			disk.on("put", func(_ context.Context, write func() error) error { _ = write(); return errBroken })
		},
	} {
		bubble(t, name, func(t *testing.T) {
			disk := newFaulty()
			s := openTown(t, host.Config{Game: g, Store: disk, Interval: time.Second})
			s.look(func(w *ecs.World) { w.Report(w.SetKey(w.Spawn(wharfPose{}, fullHold(100), Note{}), "wharf")) })
			// set logs the entity only if it has a note.
			set := func(x, y int, note string) {
				s.look(func(w *ecs.World) {
					wharf := byKey(w, "wharf")
					pose, items := ecs.Of[wharfPose](w).Mut(wharf), ecs.Of[wharfHold](w).Mut(wharf).Items
					pose.X, pose.Y, items[10].Count, items[90].Count = float64(x), float64(y), x, y
					if note != "" {
						ecs.Of[Note](w).Mut(wharf).Text = note
					}
				})
			}
			set(1, 1, "logged")
			fault(disk)
			set(2, 1, "")
			s.passCheckpoints(1)
			// X is as the log last had it, and not as the checkpoint does.
			for y := 2; y < 4; y++ {
				set(1, y, "logged again")
				crashed := s.crashed()
				same(t, "the pose", valueOf[wharfPose](crashed, "wharf"), wharfPose{X: 1, Y: float64(y)})
				same(t, "the hold", valueOf[wharfHold](crashed, "wharf"), valueOf[wharfHold](s, "wharf"))
			}
		})
	}
}

func TestPatchesFollowAnAppendOfUnknownOutcome(t *testing.T) {
	for _, lands := range []bool{false, true} {
		bubble(t, fmt.Sprint("it lands: ", lands), func(t *testing.T) {
			disk := newFaulty()
			s := startHost(t, host.Config{Game: till(t, wharfTypes), Store: disk, Interval: time.Second})
			succeed(t, s.Add(t.Context(), town, wharfSeed(100)))
			stock := func(w *ecs.World) error {
				hold := ecs.Of[wharfHold](w).Mut(byKey(w, "wharf"))
				hold.Items = slices.Insert(hold.Items, 20, wharfItem{len(hold.Items), 1})
				w.Spawn(Note{"a type that the log has yet to describe"})
				return ecs.RelationOf[wharfRank](w).Add(byKey(w, "wharf"), w.Spawn())
			}
			disk.on("append", func(_ context.Context, write func() error) error {
				if lands {
					_ = write()
				}
				return store.ErrConflict // which ends the machine, whose record the next may or may not find
			})
			failsWith(t, s.Do(t.Context(), town, stock), nil)
			disk.mend()
			s = s.crashed()
			s.do(town, stock)
			s.do(town, stock)
			same(t, "the items", len(valueOf[wharfHold](s, "wharf").Items) == 103, lands)
			same(t, "the wharf after a crash", wharfOf(s.crashed()), wharfOf(s))
		})
	}
}

func TestPatchesAreAppliedBeforeTheirTypeMigrates(t *testing.T) {
	type wharfPlace struct{ Sum, Spare float64 }
	bubble(t, "", func(t *testing.T) {
		s := openTown(t, host.Config{Game: till(t, func(p *game.Plugin) { game.DefineComponent[wharfPose](p, "Pose") })})
		s.look(func(w *ecs.World) { w.Report(w.SetKey(w.Spawn(wharfPose{Z: 100}), "wharf")) })
		for range 3 {
			s.look(func(w *ecs.World) { ecs.Of[wharfPose](w).Mut(byKey(w, "wharf")).X++ })
		}
		s.config.Game = till(t, func(p *game.Plugin) {
			game.DefineComponent[wharfPlace](p, "Pose", game.Stored(save.Migrate(1, func(old wharfPose) (wharfPlace, error) {
				return wharfPlace{Sum: old.X + old.Z}, nil
			})))
		})
		s = s.crashed()
		for range 3 {
			s.look(func(w *ecs.World) { ecs.Of[wharfPlace](w).Mut(byKey(w, "wharf")).Spare++ })
		}
		same(t, "the place", valueOf[wharfPlace](s.crashed(), "wharf"), wharfPlace{103, 3})
		_, err := host.Replay(t.Context(), s.config.Game, s.config.Store, town)
		succeed(t, err)
	})
}

// tallied counts the checkpoints that are read.
type tallied struct {
	store.Store
	checkpoints atomic.Int64
}

func (c *tallied) Checkpoint(ctx context.Context, log, id string) ([]byte, error) {
	c.checkpoints.Add(1)
	return c.Store.Checkpoint(ctx, log, id)
}

func TestTypesAreDescribedOnceAndFoundAfterPruning(t *testing.T) {
	bubble(t, "", func(t *testing.T) {
		ctx, disk := t.Context(), &tallied{Store: store.NewMemory()}
		s := openTown(t, host.Config{Store: disk, KeepEvents: 1, Interval: time.Second})
		succeed(t, s.Add(ctx, "port", nil))
		play := func(id uint64) {
			s.give("ada", id, Alarm{After: time.Hour}, game.Applied)
			s.give("ada", id+1, Pay{N: 1}, game.Applied)
			s.look(func(w *ecs.World) { game.SectorOf(w).Handoff(w.Spawn(Note{"ship"}), "port") })
			pass(time.Second)
		}
		described := func(records [][]byte) (fields []string) {
			logged := slices.Concat(records...)
			return slices.DeleteFunc([]string{"Digest", "Every", "Memo", "Root", "Text"}, func(field string) bool { return !bytes.Contains(logged, []byte(field)) })
		}
		same(t, "the first descriptions", described(s.loggedBy(func() { play(1) })), []string{"Digest", "Every", "Memo", "Root", "Text"})
		_, describing, err := disk.Bounds(ctx, town)
		succeed(t, err)
		s = s.restarted()
		s.passCheckpoints(4)
		same(t, "the later descriptions", described(s.loggedBy(func() { play(3) })), nil)
		s.look(func(w *ecs.World) { game.SectorOf(w).Emit(Rang{Player: "bob"}) })
		first, last, err := disk.Bounds(ctx, town)
		succeed(t, err)
		same(t, "whether the descriptions are pruned", first > describing, true)

		// checkpointsFor returns how many checkpoints it takes to read the recent events three times.
		checkpointsFor := func() int64 {
			before := disk.checkpoints.Load()
			for range 3 {
				events, err := s.Recent(ctx, town, 0, 10)
				succeed(t, err)
				same(t, "the first kept event", events[0].Payload, game.Event(Paid{Player: "ada", N: 1}))
			}
			return disk.checkpoints.Load() - before
		}
		same(t, "the checkpoints read while the sector runs", checkpointsFor(), 0)
		for from := first; from <= last; from++ {
			for _, err := range (&history.Log{Store: disk, Sector: town}).Records(ctx, from, last, nil) {
				succeed(t, err)
			}
		}
		succeed(t, s.Unload(ctx, town))
		same(t, "the checkpoints read once it is unloaded", checkpointsFor(), 1)
	})
}
