package spatial

import (
	"fmt"
	"time"

	"github.com/orrery/orrery/internal/world/search"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

// Option is a setting for [Module]. The zero Option sets nothing.
type Option struct {
	name  string
	apply func(*search.Index)
}

// History has the index remember where entities were for a span of the world's time, and at most 1,024 ticks, for [Index.At].
// An entity costs about 170 bytes for each tick of that in which it has moved. The history is not saved, and starts
// again after a load. History panics if the span is negative or over five seconds.
func History(span time.Duration) Option {
	if span < 0 || span > search.MaxHistory {
		panic(fmt.Sprintf("spatial: a history of %v is not between 0 and %v", span, search.MaxHistory))
	}
	return Option{fmt.Sprintf(".History(%v)", span), func(x *search.Index) { x.KeepHistory(span) }}
}

// JumpSpeed sets the speed, in units a second, above which the history takes a sudden move for a teleport. The default is 100.
// A move is sudden if its velocity differs from that of the tick before by more than half, so a bullet in flight does
// not jump. Until the end of a jump the entity is where it started, and no search finds it on the way.
// JumpSpeed panics if the speed is negative or NaN.
func JumpSpeed(speed float64) Option {
	if !(speed >= 0) {
		panic(fmt.Sprintf("spatial: a jump speed of %v is not zero or more", speed))
	}
	return Option{fmt.Sprintf(".JumpSpeed(%v)", speed), func(x *search.Index) { x.SetJumpSpeed(speed) }}
}

// Module returns a module that loads transform.Module and keeps the world's index up. Its two systems call [Index.Update] if
// anything has changed: "spatial.Refresh" in the Load phase, for what has happened between ticks, and "spatial.Update"
// in PostUpdate, after the pass. So the systems in between all see the places that entities had as the tick began.
//
// It may be loaded several times with different options. The longest history counts.
func Module(options ...Option) schedule.Module {
	plain := schedule.Module{Name: "spatial", Requires: []schedule.Module{transform.Module()}, Setup: addSystems}
	// A schedule loads a name once. With a name of their own, options count though another module has required the plain one.
	name := plain.Name
	for _, option := range options {
		name += option.name
	}
	if name == plain.Name {
		return plain
	}
	return schedule.Module{Name: name, Requires: []schedule.Module{plain}, Setup: func(s *schedule.Schedule) {
		for _, option := range options {
			if option.apply != nil {
				option.apply((*search.Index)(Of(s.World())))
			}
		}
	}}
}

func addSystems(s *schedule.Schedule) {
	index := (*search.Index)(Of(s.World()))
	update, stale := func(schedule.Tick) { index.Update() }, schedule.When(index.Stale)
	s.Add("spatial.Refresh", schedule.In(schedule.Load), stale).Run(update)
	s.Add("spatial.Update", schedule.In(schedule.PostUpdate), schedule.After("transform.Propagate"), stale).Run(update)
}
