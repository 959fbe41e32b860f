package ecs_test

import (
	"testing"

	"github.com/orrery/orrery/ecs"
)

type Pusher interface{ Push() float64 }

func (p *Position) Push() float64 { p.X++; return p.X }
func (v *Velocity) Push() float64 { v.X += 10; return v.X }
func (Docked) Push() float64      { return -1 }

func TestAliasReadsAndWritesTheFirstImplementation(t *testing.T) {
	w := newWorld(t)
	q := ecs.NewQuery1[Pusher](w)
	ecs.Implement[Pusher, Position](w)
	both, moving, docked, neither := w.Spawn(Position{}, Velocity{}), w.Spawn(Velocity{}), w.Spawn(Docked{}), w.Spawn()
	equal(t, "matches", q.Count(), 1)
	ecs.Implement[Pusher, Velocity](w)
	ecs.Implement[Pusher, Docked](w)
	pusher, watcher := ecs.AliasOf[Pusher](w), ecs.Of[Velocity](w).Watch()
	watcher.Drain(nil)

	var pushed []float64
	for _, row := range q.All() {
		pushed = append(pushed, (*row.Get()).Push())
	}
	same(t, "pushed", pushed, 1, 10, -1)
	same(t, "written by the loop", watcher.Drain(nil), moving)

	first(pusher.Get(both)).Push()
	equal(t, "Get gives a copy", first(ecs.Of[Position](w).Get(both)).X, 1)
	equal(t, "Mut", pusher.Mut(moving).Push(), 20)
	same(t, "written by Mut", watcher.Drain(nil), moving)
	same(t, "presence", []bool{pusher.Has(docked), pusher.Has(neither), second(pusher.Get(neither)), pusher.Mut(neither) != nil}, true, false, false, false)
}

func TestAliasMistakes(t *testing.T) {
	w := newWorld(t)
	panicsWith(t, "give an interface type", func() { ecs.AliasOf[Position](w) })
	panicsWith(t, "does not implement", func() { ecs.Implement[Pusher, Health](w) })
	panicsWith(t, "at set-up", func() { w.Defer(func() { ecs.Implement[Pusher, Position](w) }) })
	refused(t, ecs.Of[Pusher](w).Set(w.Spawn(), &Position{}), ecs.ErrValue)
}

func TestAnAliasCanBeWatchedAndReadByName(t *testing.T) {
	w := newWorld(t)
	ecs.Implement[Pusher, Position](w)
	e, watcher := w.Spawn(Position{X: 1}), ecs.Of[Pusher](w).Watch()
	ecs.Of[Position](w).Mut(e).X++
	same(t, "changed", watcher.Drain(nil), e)

	value, err := w.Read(e, "Pusher")
	must(t, err)
	equal(t, "the copy, pushed", value.(Pusher).Push(), 3)
	equal(t, "the component", first(ecs.Of[Position](w).Get(e)).X, 2)
	refused(t, second(w.Read(w.Spawn(), "Pusher")), ecs.ErrMissing)
}
