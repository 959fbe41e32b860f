//go:build !js

package host_test

import (
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/save"
)

func TestClusterHostWithAnUntaggedRenameLeavesTheSector(t *testing.T) {
	r := newRing(t, patient)
	old := r.join("old", lampGame[oilLamp](t))
	succeed(t, old.Add(t.Context(), town, func(w *ecs.World) error { return w.SetKey(w.Spawn(oilLamp{1, 7}), "lamp") }), old.Close(t.Context()))
	bad := r.join("bad", lampGame[fuelLamp](t))
	same(t, "the state", bad.state(), host.Unplaced)
	failsWith(t, bad.Sectors()[0].Err, save.ErrMismatch, "was=Oil")
	old = r.join("old", old.config.Game)
	bad.sees(map[string]int{"old": 1})
	same(t, "the lamp", valueOf[oilLamp](old, "lamp"), oilLamp{1, 7})
}
