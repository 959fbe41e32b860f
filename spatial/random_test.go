package spatial_test

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

var seeds = flag.Uint64("seeds", 4, "how many random worlds to compare with brute force")

const (
	span      = 120 * time.Millisecond
	tolerance = 1e-7
)

type Stunned struct{}

// scenario changes a world and a model of it at random.
type scenario struct {
	*testing.T
	*rand.Rand
	world      *ecs.World
	entities   []ecs.Entity
	bodies     map[ecs.Entity]body
	velocities map[ecs.Entity]geom.Vec3
	past       model
	// clusters are where things gather, and found counts the hits of each kind of search.
	clusters []geom.Vec3
	found    map[string]int
}

func TestSearchesAgreeWithBruteForce(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := &scenario{
				T: t, Rand: rand.New(rand.NewPCG(seed, 20)), world: ecs.NewWorld(ecs.OnError(func(err error) { t.Error(err) })),
				bodies: map[ecs.Entity]body{}, velocities: map[ecs.Entity]geom.Vec3{}, past: model{{}}, found: map[string]int{},
				clusters: []geom.Vec3{{}, {}, {}, {X: 300}},
			}
			if seed%2 == 1 {
				s.clusters = append(s.clusters, geom.Vec3{X: -1e15, Y: 1e9}, geom.Vec3{Y: 1e300})
			}
			s.run(seed%4 < 3)
		})
	}
}

func (s *scenario) run(history bool) {
	ecs.Of[Stunned](s.world, ecs.Sparse())
	systems, reach := schedule.Of(s.world), time.Duration(0)
	if history {
		reach = span
	}
	systems.Load(spatial.Module(spatial.History(reach)))
	inSystem := false
	systems.Add("change").Run(func(schedule.Tick) {
		if inSystem {
			s.change()
		}
	})
	for range 40 {
		kind := s.IntN(5) // the first is a tick in which nothing happens
		inSystem = kind > 2
		if kind == 1 || kind == 2 {
			s.change()
		}
		check(s.T, systems.Step(time.Duration(10e6+s.IntN(20e6)))) // no round ratio, or a move could lie just on the limit of a jump
		now := systems.Now().Time
		s.remember(now)
		s.compare(spatial.Of(s.world).Now(), s.past.at(now))
		then := now - time.Duration(s.Int64N(int64(span*3/2))) + span/8
		if s.IntN(4) == 0 {
			then = s.past[max(0, len(s.past)-1-s.IntN(8))].time
		}
		s.compare(spatial.Of(s.world).At(then), s.past.at(min(max(then, now-reach, 0), now)))
	}
	for _, kind := range []string{"Within", "InBox", "Ray"} {
		if s.found[kind] < 30 {
			s.Errorf("%s has had only %d hits", kind, s.found[kind])
		}
	}
}

func (s *scenario) remember(now time.Duration) {
	bodies := map[ecs.Entity]body{}
	for e, b := range s.bodies {
		if length := b.Position.Length(); math.IsNaN(length) || math.IsInf(length, 0) {
			s.past.forget(e)
		} else {
			bodies[e] = b
		}
	}
	s.past = append(s.past, moment{now, bodies})
}

func (s *scenario) offset(size float64) geom.Vec3 {
	return geom.Vec3{X: s.NormFloat64(), Y: s.NormFloat64(), Z: s.NormFloat64() / 4}.Scale(size)
}

func (s *scenario) place() geom.Vec3 {
	cluster := s.clusters[s.IntN(len(s.clusters))]
	if s.IntN(6) == 0 {
		return cluster // a crowd
	}
	return cluster.Add(s.offset(20))
}

func (s *scenario) size() float64 { return math.Exp2(s.Float64()*7 - 3) }

func (s *scenario) reshape(b *body) {
	b.radius, b.box = 0, nil
	if s.IntN(4) == 0 {
		b.radius = s.size() / 2
	}
	if s.IntN(3) == 0 {
		corner := s.offset(3)
		b.box = &geom.Box{Min: corner, Max: corner.Add(geom.Vec3{X: s.size(), Y: s.size(), Z: s.size()})}
	}
}

func (s *scenario) change() {
	kept := s.entities[:0]
	for _, e := range s.entities {
		b, velocity := s.bodies[e], s.velocities[e]
		switch s.IntN(40) {
		case 0:
			check(s.T, s.world.Destroy(e))
			s.drop(e)
			continue
		case 1:
			check(s.T, ecs.Of[transform.Local](s.world).Remove(e))
			s.drop(e)
			continue
		case 2, 3:
			b.Position = s.place()
		case 4:
			if s.IntN(3) == 0 {
				b.Position.Y = []float64{math.NaN(), math.Inf(1), math.Inf(-1)}[s.IntN(3)]
			}
		case 5:
			s.reshape(&b)
		case 6, 7:
			b.Rotation = geom.AxisAngle(s.offset(1), s.NormFloat64())
		case 8:
			b.Scale = geom.Vec3{X: 0.5 + s.Float64(), Y: 0.5 + s.Float64(), Z: 0.5 + s.Float64()}
		case 9, 10, 11:
			s.velocities[e] = s.offset([]float64{0, 0.3, 4}[s.IntN(3)])
		case 12:
			check(s.T, ecs.Of[Stunned](s.world).Set(e, Stunned{}))
		case 13:
			check(s.T, ecs.Of[Monster](s.world).Set(e, Monster{}))
		}
		b.Position = b.Position.Add(velocity)
		s.write(e, b)
		kept = append(kept, e)
	}
	s.entities = kept
	for range max(5, 120-len(kept)) {
		e, b := s.world.Spawn(), body{Local: transform.At(0, 0, 0)}
		b.Position = s.place()
		s.reshape(&b)
		s.write(e, b)
		s.entities = append(s.entities, e)
	}
}

func (s *scenario) drop(e ecs.Entity) {
	delete(s.bodies, e)
	s.past.forget(e)
}

// write sets only what has changed, so that each kind of change has to be noticed by itself.
func (s *scenario) write(e ecs.Entity, b body) {
	old := s.bodies[e]
	s.bodies[e] = b
	if b.Local != old.Local {
		check(s.T, ecs.Of[transform.Local](s.world).Set(e, b.Local))
	}
	switch spheres := ecs.Of[spatial.Sphere](s.world); b.radius {
	case old.radius:
	case 0:
		check(s.T, spheres.Remove(e))
	default:
		check(s.T, spheres.Set(e, spatial.Sphere{Radius: b.radius}))
	}
	switch bounds := ecs.Of[transform.Bounds](s.world); b.box {
	case old.box:
	case nil:
		check(s.T, bounds.Remove(e))
	default:
		check(s.T, bounds.Set(e, transform.Bounds{Box: *b.box}))
	}
}

func (s *scenario) compare(view spatial.View, all map[ecs.Entity]body) {
	for range 3 {
		filters, bodies := s.filter(all)
		at, size := s.place(), []float64{0, s.size(), 4 * s.size(), 500, math.Inf(1)}[s.IntN(5)]
		s.compareWithin(view, bodies, at, size, filters)
		s.compareInBox(view, bodies, geom.Box{Min: at, Max: at.Add(geom.Vec3{X: s.size(), Y: min(size, 1e3), Z: s.size()})}, filters)
		s.compareRay(view, bodies, at, s.offset(s.size()), size, filters)
		s.compareRay(view, bodies, at, []geom.Vec3{{X: 1}, {Y: -2}, s.offset(1)}[s.IntN(3)], 100, filters)
	}
}

// filter returns some random filters, and the bodies that pass them.
func (s *scenario) filter(all map[ecs.Entity]body) (filters []spatial.Filter, passed map[ecs.Entity]body) {
	monsters, unstunned, except := s.IntN(6) == 0, s.IntN(3) == 0, ecs.Entity(0)
	if monsters {
		filters = append(filters, spatial.With[Monster]())
	}
	if unstunned {
		filters = append(filters, spatial.Without[Stunned]())
	}
	if len(s.entities) > 0 && s.IntN(3) == 0 {
		except = s.entities[s.IntN(len(s.entities))]
		filters = append(filters, spatial.Except(except))
	}
	passed = map[ecs.Entity]body{}
	isMonster, isStunned := ecs.Of[Monster](s.world).Has, ecs.Of[Stunned](s.world).Has
	for e, b := range all {
		if e != except && (!monsters || isMonster(e)) && (!unstunned || !isStunned(e)) {
			passed[e] = b
		}
	}
	return filters, passed
}

// expect checks that the hits are different bodies, and that the test, which takes an amount to grow one by, agrees on each body.
func (s *scenario) expect(kind string, hits []spatial.Hit, bodies map[ecs.Entity]body, test func(body, float64) bool) {
	s.found[kind] += len(hits)
	found := map[ecs.Entity]bool{}
	for _, hit := range hits {
		if b, known := bodies[hit.Entity]; !known || found[hit.Entity] || !test(b, tolerance) {
			s.Fatalf("%s has wrongly found %+v, which is %+v", kind, hit, b)
		}
		found[hit.Entity] = true
	}
	for e, b := range bodies {
		if !found[e] && test(b, -tolerance) {
			s.Fatalf("%s has missed %v, which is %+v", kind, e, b)
		}
	}
}

func (s *scenario) compareWithin(view spatial.View, bodies map[ecs.Entity]body, center geom.Vec3, radius float64, filters []spatial.Filter) {
	hits := view.Within(make([]spatial.Hit, 0, s.IntN(150)), center, radius, filters...)
	s.expect("Within", hits, bodies, func(b body, grown float64) bool { return b.distance(center) <= max(0, radius+grown) })
	for _, hit := range hits {
		b := bodies[hit.Entity]
		rounding := tolerance + 1e-14*max(center.Length(), b.Position.Length())
		if errors := max(math.Abs(hit.Distance-b.distance(center)), b.distance(hit.Point),
			math.Abs(hit.Distance-hit.Point.Sub(center).Length())); !(errors <= rounding) {
			s.Fatalf("Within(%v) gives %+v for %+v", center, hit, b)
		}
	}
	slices.SortFunc(hits, func(a, b spatial.Hit) int {
		return cmp.Or(cmp.Compare(a.Distance, b.Distance), cmp.Compare(a.Entity, b.Entity))
	})
	count, earlier := 1+s.IntN(12), spatial.Hit{Distance: 1e9}
	got, want := view.Nearest([]spatial.Hit{earlier}, center, radius, count, filters...), hits[:min(count, len(hits))]
	if got[0] != earlier || !slices.Equal(got[1:], want) {
		s.Fatalf("Nearest(%v, %v, %d) = %v, want %v after the first", center, radius, count, got, want)
	}
}

func (s *scenario) compareInBox(view spatial.View, bodies map[ecs.Entity]body, box geom.Box, filters []spatial.Filter) {
	s.expect("InBox", view.InBox(nil, box, filters...), bodies, func(b body, grown float64) bool { return b.overlaps(box, grown) })
}

func (s *scenario) compareRay(view spatial.View, bodies map[ecs.Entity]body, from, direction geom.Vec3, length float64, filters []spatial.Filter) {
	hit, ok := view.Ray(from, direction, length, filters...)
	direction = direction.Normalize()
	if ok {
		s.found["Ray"]++
		b, known := bodies[hit.Entity]
		length = min(length, hit.Distance)
		rounding := tolerance + 1e-14*length
		if !known || hit.Distance > length || b.cast(from, direction, rounding) > length+rounding ||
			math.Abs(hit.Normal.Length()-1) > tolerance || hit.Normal.Dot(direction) > tolerance {
			s.Fatalf("Ray(%v, %v) has wrongly hit %+v, which is %+v", from, direction, hit, b)
		}
	}
	for e, b := range bodies {
		distance := b.cast(from, direction, -tolerance)
		if distance < length-tolerance && distance < 1e8 || ok && distance == 0 && e < hit.Entity {
			s.Fatalf("Ray(%v, %v) gives %+v, and has missed %v at %v, which is %+v", from, direction, hit, e, distance, b)
		}
	}
}
