package fleet

import (
	"fmt"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/scene"
)

const (
	// MaxSectors is the most sectors that a fleet may have.
	MaxSectors = 1 << 16
	// maxEntities limits each sector, and also the whole fleet, because all its
	// ships may meet in one sector.
	maxEntities = 16_000_000
)

// Config describes a fleet. Equal configs give equal fleets, tick for tick.
type Config struct {
	// Ships is the number of ships in all, dealt out evenly among the sectors.
	// Together they may have up to 16,000,000 entities.
	Ships int
	// Sectors is from 1 to [MaxSectors]. They form the squarest grid that they
	// fill, so a prime number makes one row.
	Sectors int
	// Seed decides where ships start, their courses and how their turrets turn.
	Seed uint64
	// Model, if not nil, makes each ship a root above the model's nodes, in place
	// of the built-in ship with its turrets and crew. Load one that has keys with
	// scene.WithoutKeys, since every ship is made from it.
	Model *scene.Scene
	// Progress, if not nil, is called by [New] before each ship is launched, with
	// the number launched so far.
	Progress func(launched int)
}

func (c Config) check(parts *scene.Scene) error {
	for _, name := range parts.Components() {
		if name == "ship" || name == "velocity" || name == "crossing" {
			return fmt.Errorf("the model has the component %q, which only the root above it may have", name)
		}
	}
	each := 1 + parts.Len()
	switch {
	case c.Sectors < 1 || c.Sectors > MaxSectors:
		return fmt.Errorf("the number of sectors must be from 1 to %d, not %d", MaxSectors, c.Sectors)
	case c.Ships < 0:
		return fmt.Errorf("the number of ships must be 0 or more, not %d", c.Ships)
	case c.Ships > maxEntities/each:
		return fmt.Errorf("%w: %d ships of %d entities each are more than %d entities; at most %d such ships fit",
			ecs.ErrEntityLimit, c.Ships, each, maxEntities, maxEntities/each)
	}
	return nil
}
