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
	crossings       []crossing // scratch for handOff
}

// New launches the ships and computes their poses, in time linear in their
// entities. A config that is out of range fails at once, with ecs.ErrEntityLimit
// if it has too many ships. If ctx ends first, New returns its error.
func New(ctx context.Context, config Config) (*Fleet, error) {
	if err := config.check(); err != nil {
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
		if err := f.sectors[number%config.Sectors].launch(number, config.Model, random); err != nil {
			return nil, fmt.Errorf("launching ship %d: %w", number, err)
		}
	}
	f.propagate()
	return f, nil
}

// Step advances every sector by one tick. When it returns, each ship is whole and
// inside its sector, and every world pose is current. It fails only if a move
// between worlds does, which leaves that ship where it was.
func (f *Fleet) Step() error {
	const seconds = 1.0 / TickRate
	for _, s := range f.sectors {
		s.fly(seconds)
		s.turnTurrets(seconds)
	}
	// Ships change sectors only once all have flown, so that none flies twice.
	for i := range f.sectors {
		if err := f.handOff(i); err != nil {
			return err
		}
	}
	f.propagate()
	f.ticks++
	return nil
}

// handOff sends each ship that has left a sector to the one that it is now in.
func (f *Fleet) handOff(sector int) error {
	from := f.sectors[sector]
	f.crossings = from.appendCrossings(f.crossings[:0])
	for _, c := range f.crossings {
		root, next := c.root, f.grid.neighbour(sector, c.dx, c.dy)
		// In a grid one sector across, a ship wraps into the world that it is in.
		if next != sector {
			moved, err := snapshot.Move(from.world, f.sectors[next].world, []ecs.Entity{root}, snapshot.RefuseExternal())
			if err != nil {
				return fmt.Errorf("moving a ship from sector %d to %d: %w", sector, next, err)
			}
			root = moved.Entity(root)
			f.handoffs++
		}
		f.sectors[next].arrive(root)
	}
	return nil
}

func (f *Fleet) propagate() {
	for _, s := range f.sectors {
		s.space.Propagate()
	}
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
