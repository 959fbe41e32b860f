package fleet

import (
	"errors"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

func TestModuleAloneWrapsIntoItself(t *testing.T) {
	w := ecs.NewWorld(ecs.OnError(func(err error) { t.Error(err) }))
	s := schedule.Of(w)
	s.Load(Module())
	// It passes one border in the second tick, and another in the third.
	root := w.Spawn(transform.At(sectorSize-6, 10, 0), velocity{geom.XY(4*TickRate, -4*TickRate)})
	for _, want := range []geom.Vec3{geom.XY(sectorSize-2, 6), geom.XY(2, 2), geom.XY(6, sectorSize-2), geom.XY(10, sectorSize-6)} {
		if err := s.Step(time.Second / TickRate); err != nil {
			t.Fatal(err)
		}
		if got, _ := ecs.Of[transform.WorldPose](w).Get(root); got.Translation().Sub(want).Length() > 1e-9 {
			t.Fatalf("tick %d: the ship is at %v, want %v", s.Now().Number, got.Translation(), want)
		}
	}
	if ecs.Of[crossing](w).Has(root) {
		t.Error("the ship is still crossing")
	}
}

func TestEveryTickEndsWithShipsInsideTheirSectors(t *testing.T) {
	f := flown(t, Config{Ships: 1000, Sectors: 6}, 0)
	for tick := 1; tick <= 20; tick++ {
		before := f.Census().Handoffs
		if err := f.Step(); err != nil {
			t.Fatal(err)
		}
		if tick == 1 && f.Census().Handoffs == before {
			t.Fatal("no ship crossed in the first tick")
		}
		for _, s := range f.sectors {
			for root := range s.ships.All() {
				pose, _ := ecs.Of[transform.WorldPose](s.world).Get(root)
				if dx, dy := beyond(pose.Translation()); dx != 0 || dy != 0 {
					t.Fatalf("tick %d: a ship is at %v", tick, pose.Translation())
				}
			}
		}
	}
}

func TestStepReturnsTheFailureOfASystem(t *testing.T) {
	f := flown(t, Config{Ships: 2, Sectors: 2}, 1)
	f.sectors[1].schedule.Add("mutiny").Run(func(schedule.Tick) { panic("all hands") })
	err := f.Step()
	if failed, ok := errors.AsType[*ecs.Error](err); !ok || failed.System != "mutiny" {
		t.Errorf("got %v, want the failure of the system", err)
	}
}
