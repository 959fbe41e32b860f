// Package hosted has the row that runs the demo's fleet on a host.
package hosted

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orrery/orrery/bench/internal/datafolder"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/fleet"
	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/transform"
)

const shipSize, fleetSectors = 11, 4

// Ticks is the length of a round: at full size, ten seconds, and so one checkpoint.
func Ticks(size int) int { return min(10*fleet.TickRate, size/20) }

// A fleetRunner is one way to run the fleet of examples/fleet.
type fleetRunner interface {
	// run runs so many ticks. It returns when every ship is in a world, and all is durable that is to be.
	run(ticks int)
	visit(sector int, f func(*ecs.World))
}

func fleetConfig(size int) fleet.Config {
	return fleet.Config{Ships: size / shipSize, Sectors: fleetSectors, Seed: 1}
}

// OnHost times a new fleet on a manual host, with a data folder of its own, in each round.
func OnHost(size int) trial.Round {
	ctx := context.Background()
	return func(s *trial.Sample) {
		datafolder.With(func(data store.Store, _ string) {
			f := must.Get(fleet.Start(ctx, fleetConfig(size), fleet.Options{Store: data, Manual: true}))
			defer must.Close(func() error { return f.Close(ctx) })
			timeFleet(s, hostedFleet{f}, Ticks(size))
		})
	}
}

// OnBareWorlds is the baseline: the same ships and systems with no host.
func OnBareWorlds(size int) trial.Round {
	return func(s *trial.Sample) { timeFleet(s, newBareFleet(fleetConfig(size)), Ticks(size)) }
}

// timeFleet times so many ticks, after a warm-up of a tenth as many.
func timeFleet(s *trial.Sample, f fleetRunner, ticks int) {
	f.run(ticks / 10)
	before := shipStates(f)
	s.Time(func() { f.run(ticks) })
	sumTicksFlown(&s.Sum, before, shipStates(f), ticks)
}

// A shipState is a ship at one moment, with its position on the map of the whole grid.
type shipState struct {
	position, velocity  geom.Vec3
	crossings, children int
	inside              bool // its sector's borders
}

// shipStates returns every ship by its number.
func shipStates(f fleetRunner) map[int]shipState {
	ships := map[int]shipState{}
	for index := range fleetSectors {
		f.visit(index, func(w *ecs.World) {
			here := shared.NewGrid(fleetSectors).Place(index)
			roots := ecs.NewQuery3[shared.Ship, shared.Velocity, transform.Local](w,
				ecs.ReadOnly[shared.Ship](), ecs.ReadOnly[shared.Velocity](), ecs.ReadOnly[transform.Local]())
			for root, row := range roots.All() {
				ship, v, pose := row.Get()
				children := ecs.RelationOf[ecs.ChildOf](w).SourceCount(root)
				ships[ship.Number] = shipState{pose.Position, v.Vec3, ship.Crossings, children, here.Contains(pose.Position)}
			}
		})
	}
	return ships
}

// sumTicksFlown sums up how many ticks each ship has flown along its course. Positions themselves
// differ between the sides, since a hosted ship spends up to a tick in transit at each crossing.
func sumTicksFlown(sum *trial.Checksum, before, after map[int]shipState, ticks int) {
	grid := shared.NewGrid(fleetSectors)
	for _, number := range slices.Sorted(maps.Keys(after)) {
		from, to := before[number], after[number]
		short := from.position.Add(from.velocity.Scale(float64(ticks) / fleet.TickRate)).Sub(to.position)
		short.X = math.Remainder(short.X, float64(grid.Columns)*shared.SectorSize)
		short.Y = math.Remainder(short.Y, float64(grid.Rows)*shared.SectorSize)
		missed := int(math.Round(short.Length() / from.velocity.Length() * fleet.TickRate))
		sum.AddCount(number)
		sum.AddCount(to.children)
		sum.AddCount(ticks - max(0, missed-(to.crossings-from.crossings)))
		if to.inside {
			sum.AddFloats(to.velocity.X, to.velocity.Y)
		}
	}
}

type hostedFleet struct{ *fleet.Fleet }

func (h hostedFleet) run(ticks int) {
	for range ticks {
		must.Do(h.Host().Step(context.Background()))
	}
	must.Do(h.Halt(context.Background()))
}

func (h hostedFleet) visit(sector int, f func(*ecs.World)) {
	must.Do(h.Host().Do(context.Background(), h.Grid().Place(sector).Name(), func(w *ecs.World) error {
		f(w)
		return nil
	}))
}

// A bareFleet moves its ships between its worlds by itself. They tick side by side, as a host's do.
type bareFleet []bareSector

type bareSector struct {
	world   *ecs.World
	leaving *[fleetSectors][]ecs.Entity // by destination
}

func newBareFleet(config fleet.Config) (b bareFleet) {
	for index, w := range must.Get(config.Worlds(context.Background())) {
		var leaving [fleetSectors][]ecs.Entity
		here, poses := shared.NewGrid(fleetSectors).Place(index), ecs.Of[transform.Local](w)
		ships := ecs.NewQuery1[transform.Local](w, ecs.ReadOnly[transform.Local](), ecs.With[shared.Velocity]())
		schedule.Of(w).Add("bench.Leave", schedule.In(schedule.Validate)).Run(func(schedule.Tick) {
			for root, row := range ships.All() {
				if position := row.Get().Position; !here.Contains(position) {
					there := placeOf(here.Grid, position)
					leaving[there.Index()] = append(leaving[there.Index()], root)
					poses.Mut(root).Position = there.Wrap(position)
				}
			}
		})
		b = append(b, bareSector{w, &leaving})
	}
	return b
}

// placeOf returns the sector that holds a position, which may be up to one sector off the map.
func placeOf(grid shared.Grid, position geom.Vec3) shared.Place {
	along := func(x float64, cells int) int { return (int(math.Floor(x/shared.SectorSize)) + cells) % cells }
	return shared.Place{Grid: grid, Column: along(position.X, grid.Columns), Row: along(position.Y, grid.Rows)}
}

func (b bareFleet) run(ticks int) {
	for range ticks {
		var ticking errgroup.Group
		for _, s := range b {
			ticking.Go(func() error { return schedule.Of(s.world).Step(time.Second / fleet.TickRate) })
		}
		must.Do(ticking.Wait())
		for _, s := range b {
			for to, roots := range s.leaving {
				if len(roots) > 0 {
					must.Get(snapshot.Move(s.world, b[to].world, roots))
					s.leaving[to] = roots[:0]
				}
			}
		}
	}
}

func (b bareFleet) visit(sector int, f func(*ecs.World)) { f(b[sector].world) }
