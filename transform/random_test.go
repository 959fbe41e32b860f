package transform_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

// shuffler makes random changes to a rig.
type shuffler struct {
	*rig
	*rand.Rand
}

func (s shuffler) pick() ecs.Entity { return s.e[s.IntN(len(s.e))] }

func (s shuffler) somewhere() transform.Local {
	l := transform.At(s.NormFloat64(), s.NormFloat64(), s.NormFloat64())
	l.Rotation = geom.AxisAngle(l.Position, s.NormFloat64())
	l.Scale.X = 0.8 + s.Float64()/2
	return l
}

func (s shuffler) change() error {
	e, keep, socket := s.pick(), transform.Keep(s.IntN(2)), fmt.Sprint(s.IntN(2))
	switch s.IntN(16) {
	case 0:
		return s.local.Remove(e)
	case 1:
		return s.offset.Set(e, transform.Offset{Affine: s.somewhere().Matrix()})
	case 2:
		return s.offset.Remove(e)
	case 3:
		return s.Destroy(e)
	case 4:
		return s.attached.Add(e, s.pick())
	case 5:
		return s.space.Reparent(e, s.pick(), keep)
	case 6:
		return s.space.Attach(e, s.pick(), keep)
	case 7:
		return s.space.Detach(e, keep)
	case 8:
		parent := s.pick()
		return errors.Join(s.sockets.Set(parent, transform.Sockets{socket: s.somewhere()}), s.space.AttachToSocket(e, parent, socket, keep))
	case 9:
		return s.sockets.Set(e, transform.Sockets{socket: s.somewhere()})
	case 10:
		return s.sockets.Remove(e)
	case 11:
		return ecs.Of[transform.Bounds](s.World).Set(e, transform.Bounds{}) // another table
	case 12:
		return s.space.SetPose(e, s.somewhere().Matrix())
	}
	return s.local.Set(e, s.somewhere())
}

// Rounds of few changes are walked and rounds of many are swept.
func TestIncrementalPosesEqualAFullRecompute(t *testing.T) {
	for seed, size := range []int{3, 20, 63, 64, 65, 130, 400, 400, 1500, 1500} {
		s := shuffler{Rand: rand.New(rand.NewPCG(uint64(seed), 2))}
		parents := make([]int, size)
		for i := range parents {
			parents[i] = max(s.IntN(i+1)-1-i/8, -1)
		}
		s.rig = newRig(t, parents...)
		var watcher *ecs.Watcher
		for round := range 60 {
			if round == 40 {
				watcher = s.pose.Watch()
			}
			for range 1 + s.IntN([]int{2, 2, 10, size}[s.IntN(4)]) {
				if err := s.change(); !errors.Is(err, ecs.ErrCycle) && !errors.Is(err, ecs.ErrDead) {
					must(t, err)
				}
			}
			var changed []ecs.Entity
			for i, e := range s.e {
				if !s.Alive(e) && s.IntN(2) == 0 {
					s.e[i] = s.Spawn(s.somewhere())
				}
				if pose, ok := s.pose.Get(s.e[i]); ok && bitsOf(pose.Affine) != bitsOf(s.recompute(s.e[i])) {
					changed = append(changed, s.e[i])
				}
			}
			if watcher != nil {
				watcher.Drain(nil)
			}
			s.space.Propagate()
			if slices.Sort(changed); watcher != nil {
				equal(t, "heard of", watcher.Drain(nil), changed)
			}
			if s.checkPoses(t); t.Failed() {
				t.Fatalf("with seed %d, in round %d", seed, round)
			}
		}
	}
}

func TestSweepSkipsFreeSlots(t *testing.T) {
	parents := make([]int, 500)
	for i := range parents {
		parents[i] = i%5 - 1
	}
	r := newRig(t, parents...)
	for _, e := range r.e[100:400] {
		must(t, r.local.Modified(e), r.Destroy(e))
	}
	r.local.Mut(r.e[0]).Position.X++
	equal(t, "computed", r.space.Propagate(), 161)
	r.checkPoses(t)
}
