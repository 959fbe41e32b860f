package systems

import (
	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/trial"
)

// InboxLists is the baseline of [Inbox].
func InboxLists(size int) trial.Round {
	w := &listWorld{
		Motion: input.NewMotion(size),
		rows:   make([]int32, size),
		owners: make([]int32, size),
		dirty:  make([]bool, size),
	}
	ids := make([]int32, size)
	for i := range int32(size) {
		ids[i], w.rows[i], w.owners[i] = i, i, i
	}
	var tallies [inboxSystems]tally
	return churning(size, &tallies, func(c churn) { w.tick(ids, c, &tallies) })
}

// A listWorld keeps its components packed, and a list for each kind of change that all systems share.
type listWorld struct {
	input.Motion
	rows   []int32 // by id
	owners []int32 // the id of each row
	free   []int32
	dirty  []bool // by id: whether it is in updated

	entered, updated []int32
	exited           []input.Position
}

func (w *listWorld) destroy(id int32) {
	row, last := w.rows[id], len(w.owners)-1
	w.exited = append(w.exited, w.Positions[row])
	w.Positions[row], w.Velocities[row], w.owners[row] = w.Positions[last], w.Velocities[last], w.owners[last]
	w.rows[w.owners[row]] = row
	w.Positions, w.Velocities, w.owners = w.Positions[:last], w.Velocities[:last], w.owners[:last]
	w.free = append(w.free, id)
}

// spawn needs an id that destroy has freed.
func (w *listWorld) spawn(p input.Position, v input.Velocity) int32 {
	id := w.free[len(w.free)-1]
	w.free = w.free[:len(w.free)-1]
	w.rows[id] = int32(len(w.owners))
	w.Positions = append(w.Positions, p)
	w.Velocities = append(w.Velocities, v)
	w.owners = append(w.owners, id)
	w.entered = append(w.entered, id)
	return id
}

func (w *listWorld) change(id int32) *input.Position {
	if !w.dirty[id] {
		w.dirty[id] = true
		w.updated = append(w.updated, id)
	}
	return &w.Positions[w.rows[id]]
}

//go:noinline
func (w *listWorld) tick(ids []int32, c churn, tallies *[inboxSystems]tally) {
	for _, place := range c.replaced {
		w.destroy(ids[place])
	}
	for n, place := range c.replaced {
		ids[place] = w.spawn(c.born.Positions[n], c.born.Velocities[n])
	}
	for _, place := range c.changed {
		w.change(ids[place]).X++
	}

	for n := range tallies {
		t := &tallies[n]
		for i := range w.exited {
			t.exited += weigh(&w.exited[i])
		}
		for _, id := range w.entered {
			t.entered += weigh(&w.Positions[w.rows[id]])
		}
		for _, id := range w.updated {
			t.updated += weigh(&w.Positions[w.rows[id]])
		}
	}

	for _, id := range w.updated {
		w.dirty[id] = false
	}
	w.entered, w.updated, w.exited = w.entered[:0], w.updated[:0], w.exited[:0]
}
