package physics_test

import (
	"path/filepath"
	"testing"

	"github.com/orrery/orrery/save"
)

func TestASavedCarDrivesOn(t *testing.T) {
	old, loaded := newRoad(t), newSim(t, -10)
	car, path := old.movingCar(), filepath.Join(t.TempDir(), "road.save")
	file, err := save.Capture(old.World)
	old.must(err)
	old.must(file.WriteFile(path, save.Compress()))

	file, err = save.ReadFile(path)
	loaded.must(err)
	report, err := file.Load(loaded.World)
	if loaded.must(err); len(report) > 0 {
		t.Errorf("the report is %v", report)
	}
	for _, e := range car {
		loaded.unchanged(e, old.state(e))
	}
	loaded.holds(4, 2)

	start := loaded.state(car[0]).Position.X
	loaded.run(120)
	old.run(120)
	if gone := loaded.state(car[0]).Position.X - start; gone < 8 {
		t.Errorf("the car went only %v", gone)
	}
	for _, e := range car {
		got, want := loaded.state(e), old.state(e)
		loaded.near("x", got.Position.X, want.Position.X, 0.02)
		loaded.near("y", got.Position.Y, want.Position.Y, 0.02)
		loaded.inStep(e)
	}
}
