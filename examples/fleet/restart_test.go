package fleet

import (
	"bytes"
	"context"
	"errors"
	"math"
	"sync"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store"
)

// diary is a store that notes its records and checkpoints, so that a test can crash after any one.
type diary struct {
	store.Store
	mu     sync.Mutex
	writes []func(context.Context, store.Store) error
}

func (d *diary) note(ctx context.Context, write func(context.Context, store.Store) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	err := write(ctx, d.Store)
	if err == nil {
		d.writes = append(d.writes, write)
	}
	return err
}

func (d *diary) Append(ctx context.Context, log string, sequence uint64, data []byte) error {
	data = bytes.Clone(data)
	return d.note(ctx, func(ctx context.Context, s store.Store) error { return s.Append(ctx, log, sequence, data) })
}

func (d *diary) PutCheckpoint(ctx context.Context, log, id string, data []byte) error {
	data = bytes.Clone(data)
	return d.note(ctx, func(ctx context.Context, s store.Store) error { return s.PutCheckpoint(ctx, log, id, data) })
}

func (d *diary) len() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.writes)
}

func TestACrashAfterAnyWriteLosesAndDoublesNothing(t *testing.T) {
	const ticks = 250
	config, written := Config{Ships: 8, Sectors: 4, Seed: 3}, &diary{Store: store.NewMemory()}
	// One sector refuses everything, so some ships return.
	blockade := game.NewPlugin("blockade", "1.0.0")
	game.AdmitTree(blockade, func(c *game.Check, _ ecs.Entity, _ string) error {
		if c.Sector() == "1-1" {
			return errors.New("the border is closed")
		}
		return nil
	})
	plugins := []*game.Plugin{blockade}
	first := start(t, config, Options{Store: written, Plugins: plugins})
	began := first.courses()
	first.fly(ticks/2).give("ann", shared.Launch{})
	acknowledged := written.len()
	var crossed, rebounded int
	for number, c := range first.fly(ticks / 2).courses() {
		if crossed += c.crossings; number >= 0 && c.velocity != began[number].velocity {
			rebounded++
		}
	}
	if must(t, first.Close(t.Context())); crossed == 0 || rebounded == 0 {
		t.Fatalf("%d crossings, and %d ships rebounded", crossed, rebounded)
	}

	for survived := range written.len() + 1 {
		left := store.NewMemory()
		for _, write := range written.writes[:survived] {
			must(t, write(t.Context(), left))
		}
		f := start(t, config, Options{Store: left, Plugins: plugins}).fly(0)
		for number, c := range f.courses() {
			if number >= 0 && c.velocity == began[number].velocity && c.crossings <= 1 {
				// It may have been rewound, along its own course.
				short, astray := ticksShort(f.Grid(), began[number], c, ticks/2)
				if astray > 1e-6 || math.Abs(short) > ticks/2+1e-6 {
					t.Errorf("after write %d: ship %d is %g ticks short and %g astray", survived, number, short, astray)
				}
			}
		}
		if _, launched := f.Host().Locate(shared.ShipKey("ann")); !launched && survived >= acknowledged {
			t.Errorf("after write %d: the launch is lost", survived)
		}
		if got := f.give("ann", shared.Launch{}); got.Status != game.Applied { // with the same id
			t.Errorf("after write %d: the launch gave %+v", survived, got)
		}
		if c := f.fly(2).census(); c.Ships != 9 || c.Entities != 9*builtInEntities || len(f.courses()) != 9 {
			t.Errorf("after write %d: %+v", survived, c)
		}
		f.eachShip(func(w *ecs.World, root ecs.Entity) { checkCrew(t, w, root) })
		must(t, f.Close(t.Context()))
	}
}

func TestSeedingThatWasCutShortEndsTheSame(t *testing.T) {
	config, data := Config{Ships: 10, Sectors: 4}, store.NewMemory()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Start(ctx, config, Options{Store: data, Progress: func(launched int) {
		if launched == 7 {
			cancel()
		}
	}})
	if logs, _ := data.Logs(t.Context()); !errors.Is(err, context.Canceled) || len(logs) != 2 {
		t.Fatalf("got %v, and the logs %q", err, logs)
	}
	if got, want := start(t, config, Options{Store: data}).fly(100).census(), flown(t, config, 100).census(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestTheFirstConfigIsFixed(t *testing.T) {
	first, data := Config{Ships: 3, Sectors: 2, Seed: math.MaxUint64, Model: loadModel(t)}, store.NewMemory()
	if _, _, err := (Config{}).Fix(t.Context(), data); err == nil {
		t.Fatal("a fleet with no sectors was fixed")
	}
	want := flown(t, first, 50).census()
	for _, given := range []Config{first, {Sectors: 9}, {Sectors: 1, Model: loadModel(t)}} {
		fixed, sameModel, err := given.Fix(t.Context(), data)
		must(t, err)
		if got := flown(t, fixed, 50).census(); got != want || sameModel != (given.Model != nil) {
			t.Errorf("%+v gave %+v, want %+v; the same model: %v", given, got, want, sameModel)
		}
	}
	other := store.NewMemory()
	_, err := host.StoreOnce(t.Context(), other, "chess", nil)
	must(t, err)
	if _, _, err := first.Fix(t.Context(), other); !errors.Is(err, ErrOtherGame) {
		t.Errorf("another game's store: %v", err)
	}
}

func TestStartRefuses(t *testing.T) {
	for _, config := range []Config{{}, {Sectors: -1}, {Sectors: MaxSectors + 1}, {Sectors: 1, Ships: -1}} {
		if _, err := Start(t.Context(), config, Options{}); err == nil {
			t.Errorf("%+v was accepted", config)
		}
	}
	if _, err := Start(t.Context(), Config{Sectors: 1, Ships: math.MaxInt}, Options{}); !errors.Is(err, ecs.ErrEntityLimit) {
		t.Errorf("too many ships: %v", err)
	}
}
