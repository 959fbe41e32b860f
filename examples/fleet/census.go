package fleet

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/schedule"
)

// Census is what a fleet holds, and has done since it was seeded.
type Census struct {
	// Ships and their Entities are counted in the worlds, so a loss or a double shows.
	Ships, Entities int
	Sectors         int
	// Ticks is that of the sector that has had the fewest. Sectors differ in real time, and after
	// a crash.
	Ticks int
	// Handoffs is how many times those ships have arrived in another sector.
	Handoffs int
	// Hash is 16 hexadecimal digits that sum up which ship is in which sector, and each entity's
	// name, world pose, game values and references. It does not depend on entity ids, the
	// processor or the transform kernel.
	Hash string
}

// Census visits every entity, one sector after another. It misses ships that are in transit, so
// call [Fleet.Halt] first for an exact count. In real time on a cluster it covers only the sectors
// that this process is running.
func (f *Fleet) Census(ctx context.Context) (Census, error) {
	c, sum := Census{}, sha256.New()
	for index := range f.grid.Len() {
		err := f.host.Do(ctx, f.grid.Place(index).Name(), func(w *ecs.World) error {
			for _, row := range ecs.NewQuery1[shared.Ship](w, ecs.ReadOnly[shared.Ship]()).All() {
				c.Ships++
				c.Handoffs += row.Get().Crossings
			}
			c.Entities += w.Len() - ecs.NewQuery(w, ecs.With[shared.Berth]()).Count()
			if ticks := int(schedule.Of(w).Now().Number); c.Sectors == 0 || ticks < c.Ticks {
				c.Ticks = ticks
			}
			c.Sectors++
			hashShips(sum, w)
			return nil
		})
		absent := errors.Is(err, host.ErrElsewhere) || errors.Is(err, host.ErrUnavailable)
		if err != nil && (!absent || f.hostConfig.Manual || !f.clustered()) {
			return Census{}, err
		}
	}
	c.Hash = hex.EncodeToString(sum.Sum(nil)[:8])
	return c, nil
}
