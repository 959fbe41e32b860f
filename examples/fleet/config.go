package fleet

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/scene"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

const (
	// MaxSectors is the most sectors that a fleet may have.
	MaxSectors = 1 << 16
	// maxEntities limits each sector, and also the whole fleet, because all its
	// ships may meet in one sector.
	maxEntities = 16_000_000
)

// Config describes how a fleet begins. Equal configs give equal fleets, tick for tick.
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
}

// Check returns an error unless a fleet can be made from the config. It is ecs.ErrEntityLimit for
// too many ships, and a *scene.Error for a model that does not suit the fleet's types.
func (c Config) Check() error {
	_, err := c.design()
	return err
}

func (c Config) design() (design, error) {
	d, err := newDesign(c.Model)
	if err != nil {
		return d, err
	}
	for _, name := range d.parts.Components() {
		if slices.Contains([]string{"fleet.Ship", "fleet.Velocity", "fleet.Owner", "fleet.Unfitted", "fleet.Berth"}, name) {
			return d, fmt.Errorf("the model has the component %q, which only the root above it may have", name)
		}
	}
	each := 1 + d.parts.Len()
	switch {
	case c.Sectors < 1 || c.Sectors > MaxSectors:
		return d, fmt.Errorf("the number of sectors must be from 1 to %d, not %d", MaxSectors, c.Sectors)
	case c.Ships < 0:
		return d, fmt.Errorf("the number of ships must be 0 or more, not %d", c.Ships)
	case c.Ships > maxEntities/each:
		return d, fmt.Errorf("%w: %d ships of %d entities each are more than %d entities; at most %d such ships fit",
			ecs.ErrEntityLimit, c.Ships, each, maxEntities, maxEntities/each)
	}
	w := NewWorld()
	_, err = d.parts.Spawn(w, w.Spawn())
	return d, err
}

// NewWorld returns an empty world with the types of a ship and the systems that fly it. It has no
// host, so nothing in it minds the borders.
func NewWorld() *ecs.World {
	w := ecs.NewWorld(ecs.EntityLimit(maxEntities))
	scene.Register(w)
	ecs.Of[shared.Ship](w, ecs.Named("fleet.Ship"))
	ecs.Of[shared.Velocity](w, ecs.Named("fleet.Velocity"))
	ecs.Of[shared.Turret](w, ecs.Named("fleet.Turret"))
	ecs.Of[shared.Crew](w, ecs.Named("fleet.Crew"))
	ecs.RelationOf[shared.ReportsTo](w, ecs.Named("fleet.ReportsTo"), ecs.Exclusive())
	schedule.Of(w).Load(flight(TickRate))
	return w
}

// Worlds returns the sectors as they begin, in the order of the grid, each as from [NewWorld].
// It is for comparing a hosted fleet with one that moves its own ships.
func (c Config) Worlds(ctx context.Context) ([]*ecs.World, error) {
	d, err := c.design()
	if err != nil {
		return nil, err
	}
	worlds := make([]*ecs.World, c.Sectors)
	for index := range worlds {
		worlds[index] = NewWorld()
		if err := c.seed(ctx, worlds[index], index, d, func() {}); err != nil {
			return nil, err
		}
	}
	return worlds, nil
}

// seed gives a sector its first contents. They depend on no other sector's, so it does not matter
// how many were seeded before a crash.
func (c Config) seed(ctx context.Context, w *ecs.World, index int, d design, launching func()) error {
	here := shared.NewGrid(c.Sectors).Place(index)
	ecs.ResourceOf[shared.Place](w).Set(here)
	random := rand.New(rand.NewPCG(c.Seed, uint64(index)))
	for number := index; number < c.Ships; number += c.Sectors {
		launching()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := d.spawn(w, here, number, random); err != nil {
			return fmt.Errorf("launching ship %d: %w", number, err)
		}
	}
	transform.Of(w).Propagate()
	return nil
}
