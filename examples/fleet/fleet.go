package fleet

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/snapshot"
)

// TickRate is how many ticks make a second of the fleet's time.
const TickRate = 60

// Fleet is a grid of sectors and the ships in them. One goroutine owns it at a time.
type Fleet struct {
	grid            grid
	sectors         []*sector
	ticks, handoffs int
	departures      []departure // scratch for handOff
}

// New launches the ships and computes their poses, in time linear in their
// entities. A config that is out of range fails at once, with ecs.ErrEntityLimit
// if it has too many ships. If ctx ends first, New returns its error.
func New(ctx context.Context, config Config) (*Fleet, error) {
	design, err := newDesign(config.Model)
	if err != nil {
		return nil, err
	}
	if err := config.check(design.parts); err != nil {
		return nil, err
	}
	f := &Fleet{grid: newGrid(config.Sectors)}
	for range config.Sectors {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		f.sectors = append(f.sectors, newSector())
	}
	random := rand.New(rand.NewPCG(config.Seed, 0))
	for number := range config.Ships {
		if config.Progress != nil {
			config.Progress(number)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := f.sectors[number%config.Sectors].launch(number, design, random); err != nil {
			return nil, fmt.Errorf("launching ship %d: %w", number, err)
		}
	}
	for i, s := range f.sectors {
		if err := s.prepare(); err != nil {
			return nil, fmt.Errorf("sector %d: %w", i, err)
		}
	}
	return f, nil
}

// Step advances every sector by one tick. When it returns, each ship is whole and
// inside its sector, and every world pose is current. It fails if a system does,
// or a move between worlds; no ship is then lost, but the tick is incomplete and
// the fleet must not be stepped again.
func (f *Fleet) Step() error {
	if err := f.handOff(); err != nil {
		return err
	}
	for i, s := range f.sectors {
		if err := s.step(); err != nil {
			return fmt.Errorf("sector %d: %w", i, err)
		}
	}
	f.ticks++
	return nil
}

// departure is a ship on its way from one sector to another.
type departure struct {
	root     ecs.Entity
	from, to int
}

// handOff sends each ship that is about to cross a border to the sector beyond. It
// lists them all first, because a ship is still crossing when it gets there.
func (f *Fleet) handOff() error {
	f.departures = f.departures[:0]
	for from, s := range f.sectors {
		for root, row := range s.crossing.All() {
			// In a grid one sector across, a ship wraps into the world that it is in.
			if to := f.grid.neighbour(from, row.Get().DX, row.Get().DY); to != from {
				f.departures = append(f.departures, departure{root, from, to})
			}
		}
	}
	for _, d := range f.departures {
		from, to := f.sectors[d.from].world, f.sectors[d.to].world
		if _, err := snapshot.Move(from, to, []ecs.Entity{d.root}, snapshot.RefuseExternal()); err != nil {
			return fmt.Errorf("moving a ship from sector %d to %d: %w", d.from, d.to, err)
		}
		f.handoffs++
	}
	return nil
}

// Census is what a fleet holds and has done.
type Census struct {
	// Ships and Entities are counted in the worlds, so a loss or a double shows.
	Ships, Entities int
	Sectors, Ticks  int
	// Handoffs is how many times a ship has moved to another world.
	Handoffs int
}

// Census counts the fleet, in time linear in its sectors.
func (f *Fleet) Census() Census {
	c := Census{Sectors: len(f.sectors), Ticks: f.ticks, Handoffs: f.handoffs}
	for _, s := range f.sectors {
		c.Ships += s.ships.Count()
		c.Entities += s.world.Len()
	}
	return c
}
