package runner

import (
	"container/heap"
	"time"
)

// agenda is runners in the order of a time that each has. Its zero value is empty.
type agenda struct{ entries []*appointment }

// appointment is a runner's place in one agenda.
type appointment struct {
	runner *Runner
	at     time.Time
	// index is one more than its index among the entries, or 0 if it is not there.
	index int
}

// set gives an appointment a time, or with zero takes it out.
func (a *agenda) set(p *appointment, at time.Time) {
	p.at = at
	switch {
	case p.index > 0 && at.IsZero():
		heap.Remove(a, p.index-1)
	case p.index > 0:
		heap.Fix(a, p.index-1)
	case !at.IsZero():
		heap.Push(a, p)
	}
}

// first returns the earliest appointment, or nil.
func (a *agenda) first() *appointment {
	if len(a.entries) == 0 {
		return nil
	}
	return a.entries[0]
}

// The rest implements heap.Interface.

func (a *agenda) Len() int           { return len(a.entries) }
func (a *agenda) Less(i, j int) bool { return a.entries[i].at.Before(a.entries[j].at) }

func (a *agenda) Swap(i, j int) {
	a.entries[i], a.entries[j] = a.entries[j], a.entries[i]
	a.entries[i].index, a.entries[j].index = i+1, j+1
}

func (a *agenda) Push(p any) {
	a.entries = append(a.entries, p.(*appointment))
	p.(*appointment).index = len(a.entries)
}

func (a *agenda) Pop() any {
	last := len(a.entries) - 1
	p := a.entries[last]
	a.entries[last] = nil
	a.entries = a.entries[:last]
	p.index = 0
	return p
}
