package sector_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

var ghostSeeds = flag.Uint64("ghost-seeds", 2, "how many seeds the models of ghosts try")

// eachLand runs a test for each seed. An odd one has its corner on the seam of a map that wraps.
func eachLand(t *testing.T, test func(t *testing.T, l *land, corner geom.Vec3)) {
	for seed := range *ghostSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if seed%2 == 0 {
				test(t, newLand(t, seed, nil), geom.XY(100, 100))
			} else {
				test(t, newLand(t, seed, nil, game.Wrapping()), geom.Vec3{})
			}
		})
	}
}

// wander moves each of a cell's entities a little, and keeps it within a distance of a corner along each axis.
func (l *land) wander(c *cell, corner geom.Vec3, within float64) {
	along := func(x, corner float64) float64 {
		offset := math.Remainder(x-corner, 200)
		return x - offset + min(max(offset+l.random.Float64()*4-2, -within), within)
	}
	for _, e := range c.owned() {
		at := c.positionOf(e)
		c.move(e, along(at.X, corner.X), along(at.Y, corner.Y))
	}
}

func TestARootThatCrossesAtACornerIsAlwaysFoundOnceInEachCell(t *testing.T) {
	eachLand(t, func(t *testing.T, l *land, corner geom.Vec3) {
		const rovers = 6
		for n := range rovers {
			l.cells[0].spawn(transform.At(corner.X+0.5, corner.Y+0.5, 0), Rover{}, Badge{Number: n})
		}
		l.run(20, nil)
		l.lag, l.loseOneIn = 2, 20
		ids := map[string]bool{}
		check := func(c *cell) {
			found := c.found()
			for n := range rovers {
				if len(found[n]) != 1 {
					t.Fatalf("in tick %d, %s finds rover %d as %v", l.ticks, c.config.Name, n, found[n])
				}
				if hit := found[n][0]; !hit.Ghost {
					ids[c.config.Name+hit.Entity.String()] = true
				}
			}
		}
		for range 150 {
			for _, c := range l.cells {
				l.wander(c, corner, 4)
			}
			l.run(1, check)
		}
		if len(ids) < 3*rovers {
			t.Errorf("only %d crossings", len(ids)-rovers)
		}
	})
}

// checkGhosts compares each cell's ghosts with what its neighbours have within its reach.
func (l *land) checkGhosts() (count int) {
	for _, c := range l.cells {
		var want, got []string
		for d := range rules.Directions {
			place, shift, ok := l.grid.Neighbour(c.place, d)
			if !ok || d == rules.Centre {
				continue
			}
			owner := l.cells[place.Row*l.grid.Columns+place.Column]
			for _, e := range owner.owned() {
				at := owner.positionOf(e).Add(shift)
				if math.Abs(at.X-float64(c.place.Column*100+50)) <= 71 && math.Abs(at.Y-float64(c.place.Row*100+50)) <= 71 {
					want = append(want, fmt.Sprint(rules.GhostID(d, e), at, owner.badgeOf(e)))
				}
			}
		}
		for _, hits := range c.found() {
			for _, hit := range hits {
				if hit.Ghost {
					got = append(got, fmt.Sprint(hit.Entity, hit.Point, c.badgeOf(hit.Entity)))
				}
			}
		}
		slices.Sort(want)
		slices.Sort(got)
		if !slices.Equal(got, want) {
			l.t.Fatalf("in tick %d, %s has the ghosts\n%s\nand should have\n%s", l.ticks, c.config.Name, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
		count += len(got)
	}
	return count
}

func TestGhostsComeToMatchTheirOwnersAfterEveryFault(t *testing.T) {
	eachLand(t, func(t *testing.T, l *land, corner geom.Vec3) {
		numbers, compared := 0, 0
		named := map[string]int{}
		check := func(c *cell) {
			for number, hits := range c.found() {
				own := slices.ContainsFunc(hits, func(h spatial.Hit) bool { return !h.Ghost })
				if own && len(hits) > 1 {
					t.Fatalf("in tick %d, %s finds %d beside its ghost: %v", l.ticks, c.config.Name, number, hits)
				}
				owner, e := c.machine.Engine().OwnerOf(hits[0].Entity)
				if id := owner + " " + e.String(); owner != c.config.Name {
					if before, known := named[id]; known && before != number {
						t.Fatalf("%s has named both %d and %d", id, before, number)
					}
					named[id] = number
				}
			}
		}
		for range 3 {
			l.lag, l.loseOneIn = 3, 6
			for range 50 {
				for _, c := range l.cells {
					l.wander(c, corner, 30)
					switch owned, roll := c.owned(), l.random.IntN(40); {
					case roll < 6:
						numbers++
						c.spawn(transform.At(corner.X+l.random.Float64()*50-25, corner.Y+l.random.Float64()*50-25, 0), Rover{}, Badge{Number: numbers})
					case roll == 6:
						c.crash()
					case len(owned) == 0:
					case roll < 10:
						c.edit(func(w *ecs.World) { c.must(w.Destroy(owned[0])) })
					case roll < 20:
						c.edit(func(w *ecs.World) { ecs.Of[Badge](w).Mut(owned[len(owned)/2]).Notes = make([]string, roll-10) })
					}
				}
				l.run(1, check)
			}
			l.lag, l.loseOneIn = 0, 0
			l.run(120, nil)
			compared += l.checkGhosts()
		}
		if compared < 50 {
			t.Errorf("only %d ghosts were compared", compared)
		}
	})
}

func TestGhostsAreNotLoggedCostNothingAtRestAndExpire(t *testing.T) {
	l := newLand(t, 0, nil)
	here, there := l.cells[0], l.cells[1]
	const many = 3000 // more than one update's births
	there.edit(func(w *ecs.World) {
		for n := range many {
			w.Spawn(transform.At(110, 50, 0), Badge{Number: n})
		}
	})
	l.run(10, nil)
	l.ghostBytes = 0
	l.run(20, nil)
	if found := len(here.found()); found != many || len(here.log) != 1 || here.world().Len() != 0 || l.ghostBytes > 2000 {
		t.Fatalf("%d ghosts, %d records, %d entities, and %d bytes of mail in a second at rest", found, len(here.log), here.world().Len(), l.ghostBytes)
	}
	there.down = true
	l.run(20, nil)
	if len(here.found()) != many {
		t.Error("a second of silence has expired them")
	}
	l.run(40, nil)
	if found := len(here.found()); found != 0 {
		t.Errorf("%d are left after three seconds of silence", found)
	}
}

func TestEverySearchFindsGhosts(t *testing.T) {
	l := newLand(t, 0, nil, game.Wrapping())
	here, there := l.cells[0], l.cells[1]
	own := here.spawn(transform.At(8, 50, 0), spatial.Sphere{Radius: 1})
	far := there.spawn(transform.At(150, 10, 0))
	ball := there.spawn(transform.At(195, 50, 0), spatial.Sphere{Radius: 1}, Badge{Pal: far})
	// Only its end is within reach.
	wall := there.spawn(transform.At(160, 60, 0), transform.Bounds{Box: geom.Box{Min: geom.Vec3{X: -5, Y: -1, Z: -1}, Max: geom.Vec3{X: 38, Y: 1, Z: 1}}})
	l.run(5, nil)
	const west = rules.Centre - 1
	ball, wall = rules.GhostID(west, ball), rules.GhostID(west, wall)
	space, from := spatial.Of(here.world()).Now(), geom.XY(1, 50)
	ray, _ := space.Ray(from, geom.XY(-1, 0), 100)
	atBall := spatial.Hit{Entity: ball, Point: geom.XY(-4, 50), Distance: 5, Ghost: true}
	atOwn := spatial.Hit{Entity: own, Point: geom.XY(7, 50), Distance: 6}
	for name, search := range map[string][2][]spatial.Hit{
		"Within":   {space.Within(nil, from, 5.5), {atBall}},
		"Nearest":  {space.Nearest(nil, from, 50, 2), {atBall, atOwn}},
		"Nearest1": {space.Nearest(nil, from, 50, 1), {atBall}},
		"Ray":      {{ray.Hit}, {atBall}},
		"InBox":    {space.InBox(nil, geom.Box{Min: geom.XY(-3, 55), Max: geom.XY(0, 65)}), {{Entity: wall, Point: geom.XY(-40, 60), Ghost: true}}},
		"With":     {space.Within(nil, from, 50, spatial.With[Badge]()), {atBall}},
		"Except":   {space.Within(nil, from, 7, spatial.Except(ball)), {atOwn}},
		"NoGhosts": {space.Within(nil, from, 50, spatial.NoGhosts()), {atOwn}},
	} {
		if !reflect.DeepEqual(search[0], search[1]) {
			t.Errorf("%s finds %v, want %v", name, search[0], search[1])
		}
	}
	if pal := here.badgeOf(ball).Pal; pal != rules.GhostID(west, far) {
		t.Errorf("a ghost's field names %v", pal)
	}

	// A predictor reads a neighbour's mirror alike.
	engine := here.machine.Engine()
	want := space.Nearest(nil, from, 500, 9)
	engine.ReadAsGhosts("land-0-0", []rules.Mirror{{Sector: "land-1-0", World: there.machine.Engine().World}})
	if got := space.Nearest(nil, from, 500, 9); !slices.Equal(got, want) || here.badgeOf(ball).Pal != rules.GhostID(west, far) {
		t.Errorf("mirrors give %v, and ghosts %v", got, want)
	}
}

func TestTheHistoryAndTheSightOfACrossingRootCarryOn(t *testing.T) {
	l := newLand(t, 0, func(p *game.Plugin) {
		game.Configure[transform.Local](p, game.Replicated())
		game.Restrict[Debt](p)
		game.DefineComponent[Debt](p, "Debt")
	})
	for _, c := range l.cells {
		c.step(&sector.Watch{Watcher: c})
	}
	l.cells[0].spawn(transform.At(90, 95, 0), spatial.Sphere{Radius: 0.1}, Rover{}, Badge{})
	l.cells[1].spawn(transform.At(110, 90, 0), Debt{})
	l.run(30, nil)
	for range 22 {
		for _, c := range l.cells {
			for _, e := range c.owned() {
				c.move(e, c.positionOf(e).X+1, 95)
			}
		}
		l.run(1, nil)
		for _, c := range l.cells {
			// It was about seven back. Its ghost may be a few behind it, and it rests while it travels.
			engine, now := c.machine.Engine(), c.found()[0][0].Point.X
			then := engine.World.Clock().Time - 7*landTick
			engine.SetViewTime("ada", then)
			past := spatial.Of(c.world()).At(then).Within(nil, geom.XY(100, 95), 20, spatial.With[Badge]())
			if len(past) != 1 || now > 95 && (past[0].Point.X > now-2 || past[0].Point.X < now-9) {
				t.Fatalf("in tick %d, %s has it at %v, and before that %v", l.ticks, c.config.Name, now, past)
			}
			seen := game.SectorOf(c.world()).SpaceAsSeenBy("ada").Within(nil, geom.XY(100, 95), 20)
			if !slices.Equal(seen, past) {
				t.Fatalf("in tick %d, %s has the player see %v, want %v", l.ticks, c.config.Name, seen, past)
			}
		}
	}
	if len(l.cells[1].owned()) != 1 {
		t.Error("it has not crossed")
	}
}

type Pointed struct{ At ecs.Entity }

func (Pointed) Audience() game.Audience { return game.Everyone() }

func TestAPlayerIsNeverSentTheIDOfAGhost(t *testing.T) {
	l := newLand(t, 0, func(p *game.Plugin) { game.DefineEvent[Pointed](p, "Pointed") })
	here := l.cells[0]
	start := &sector.Watch{Watcher: here}
	start.Viewer.Backlog = 1 << 20
	here.step(start)
	here.spawn(transform.At(90, 50, 0), Badge{Number: 1})
	l.cells[1].spawn(transform.At(110, 50, 0), Badge{Number: 2})
	l.run(30, nil)
	for _, number := range []int{1, 2} {
		hit := here.found()[number][0]
		here.spawn(Badge{Pal: hit.Entity})
		here.edit(func(w *ecs.World) { game.SectorOf(w).Emit(Pointed{hit.Entity}) })
		here.step(&sector.Tick{Delta: landTick})
		times := 0
		for _, frame := range here.seal().Frames {
			times += bytes.Count(slices.Concat(frame.Head, frame.Body), binary.LittleEndian.AppendUint64(nil, uint64(hit.Entity)))
		}
		if hit.Ghost != (number == 2) || hit.Ghost && times > 0 || !hit.Ghost && times < 2 {
			t.Errorf("the frames have the id of %+v %d times", hit, times)
		}
	}
}

type Poked struct {
	Target ecs.Entity
	Writes bool
}

func (Poked) Audience() game.Audience { return game.ServerOnly() }

func TestAReactorCanNeitherReadNorWriteAGhost(t *testing.T) {
	l := newLand(t, 0, func(p *game.Plugin) {
		game.DefineEvent[Poked](p, "Poked")
		game.React(p, "poke", func(r *game.Reaction, e Poked) error {
			if e.Writes {
				game.Set(r, e.Target, Badge{})
			}
			game.Get[Badge](r, e.Target)
			return nil
		}, game.Writes[Badge]())
	})
	ghost := rules.GhostID(rules.Centre+1, l.cells[1].spawn(transform.At(110, 50, 0), Badge{}))
	l.run(5, nil)
	engine := l.cells[0].machine.Engine()
	for _, writes := range []bool{false, true} {
		event, _ := engine.Game.NewEvent(nil, Poked{ghost, writes})
		_, err := engine.ReactAt(time.Time{}, event)
		if err == nil || !strings.Contains(err.Error(), "it is a ghost") || errors.Is(err, game.ErrGhost) != writes {
			t.Errorf("writing %v: %v", writes, err)
		}
	}
	l.cells[0].edit(func(w *ecs.World) {
		if err := ecs.Of[Badge](w).Set(ghost, Badge{}); err == nil || !strings.Contains(err.Error(), "as a ghost") {
			t.Errorf("a direct write: %v", err)
		}
	})
}

func TestWhereARoamingRootEndsUp(t *testing.T) {
	refuse := func(p *game.Plugin) {
		game.AdmitTree(p, func(*game.Check, ecs.Entity, string) error { return errors.New("closed") })
	}
	for name, c := range map[string]struct {
		wraps    bool
		more     func(*game.Plugin)
		to, want geom.Vec3
		cell     int
	}{
		"within the hysteresis": {to: geom.XY(100.5, 50), want: geom.XY(100.5, 50)},
		"past it":               {to: geom.XY(102, 50), want: geom.XY(102, 50), cell: 1},
		"off the map":           {to: geom.XY(-7, 1e9), want: geom.XY(0, 300), cell: 6},
		"over the seam":         {wraps: true, to: geom.XY(-7, -2), want: geom.XY(293, 298), cell: 8},
		"round the map":         {wraps: true, to: geom.XY(650, 10), want: geom.XY(50, 10)},
		"nowhere":               {wraps: true, to: geom.XY(math.NaN(), math.Inf(1)), want: geom.XY(50, 50)},
		"refused":               {more: refuse, to: geom.XY(107, 30), want: geom.XY(100, 30)},
	} {
		options := []game.GridOption{game.Cells(3, 3, 100)}
		if c.wraps {
			options = append(options, game.Wrapping())
		}
		l := newLand(t, 0, c.more, options...)
		l.cells[0].move(l.cells[0].spawn(transform.At(50, 50, 0), Rover{}, Badge{}), c.to.X, c.to.Y)
		l.run(10, nil)
		if owner := l.cells[c.cell]; len(owner.owned()) != 1 || owner.positionOf(owner.owned()[0]) != c.want {
			t.Errorf("%s: cell %d has %v, want it at %v", name, c.cell, owner.found(), c.want)
		}
		l.checkGhosts()
	}
}

func FuzzGhostMail(f *testing.F) {
	// Each run starts from the same cells, so the mail of one is in step for the next.
	start := func(t testing.TB) *land {
		l := newLand(t, 0, nil)
		l.cells[1].spawn(transform.At(99, 50, 0), spatial.Sphere{Radius: 1}, Rover{}, Badge{Notes: []string{"a"}})
		l.run(1, nil)
		return l
	}
	var mail []byte
	for l := start(f); l.ticks < 8; l.run(1, nil) {
		for _, p := range l.posts {
			if m, ok := p.input.(*sector.Motion); ok && m.From == "land-1-0" && m.To == "land-0-0" {
				mail = append(mail, m.Data...)
				f.Add(slices.Clone(mail))
			}
		}
	}
	f.Fuzz(func(t *testing.T, mail []byte) {
		l := start(t)
		c := l.cells[0]
		c.step(&sector.Motion{From: "land-1-0", To: "land-0-0", Kind: sector.GhostMail, Data: mail})
		engine := c.machine.Engine()
		for _, hit := range spatial.Of(c.world()).At(0).Within(nil, geom.Vec3{}, math.Inf(1)) {
			if !hit.Ghost || !engine.Ghosts.Alive(hit.Entity) {
				t.Fatalf("it finds %v", hit)
			}
			for _, component := range engine.World.Components() {
				engine.Ghosts.Value(component, hit.Entity)
			}
		}
		l.run(2, nil)
	})
}
