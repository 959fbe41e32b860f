package schedule_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/schedule"
)

func TestZeroOptionsSetNothing(t *testing.T) {
	w := ecs.NewWorld()
	s, updates := schedule.Of(w), 0
	system := s.Add("radar", schedule.Option{})
	schedule.OnUpdate[Hull](schedule.Match(system, ecs.NewQuery1[Hull](w)), func(ecs.Entity, hullRow) { updates++ }, schedule.UpdateOption{})
	equal(t, "phase", system.Phase(), schedule.Update)

	e := w.Spawn(Hull(1))
	must(t, s.Step(time.Second))
	equal(t, "updates after an entry", updates, 0)
	must(t, ecs.Of[Hull](w).Set(e, 2), s.Step(time.Second))
	equal(t, "updates after a write", updates, 1)
}
