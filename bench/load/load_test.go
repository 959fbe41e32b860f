package main

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

// goroutines runs the clients in the test's process.
type goroutines struct{ options }

func (g goroutines) runAbusers(ctx context.Context, url string) error {
	g.options.runAbusers(ctx, url, abuses)
	return nil
}

func TestEachTickReplacesSomeShips(t *testing.T) {
	o, ctx := options{Players: 4, Entities: 15_000, Sectors: 1}, t.Context()
	h := must.Get(host.Start(ctx, host.Config{Game: newGame(func(*schedule.Schedule) {}), Manual: true}))
	defer must.Close(func() error { return h.Close(ctx) })
	o.addSectors(ctx, h)
	var before []ecs.Entity
	for tick := range 3 {
		must.Do(h.Do(ctx, "0", func(w *ecs.World) error {
			wrecks := len(slices.DeleteFunc(before, w.Alive))
			if w.Len() != o.Entities || tick > 0 && wrecks != 2*shipSize {
				t.Errorf("tick %d has destroyed %d entities, and left %d", tick, wrecks, w.Len())
			}
			before = nil
			for e := range ecs.NewQuery1[transform.Local](w).All() {
				before = append(before, e)
			}
			return nil
		}))
		must.Do(h.Step(ctx))
	}
}

func TestASmallRunReportsEverything(t *testing.T) {
	o := options{Players: 8, Entities: 2000, Sectors: 2, For: 200 * time.Millisecond, Abusers: len(abuses), Vaults: 2}
	var out strings.Builder
	if err := must.Try(func() { o.compare(&out, goroutines{o}) }); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"commands ", "each player gets", "\nticks ", "tick to tick", "late ticks", "live heap", "data folder", "server memory"} {
		if strings.Count(out.String(), want) != 2 {
			t.Errorf("the two reports lack %q:\n%s", want, &out)
		}
	}
}
