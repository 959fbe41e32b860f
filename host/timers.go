package host

import (
	"container/heap"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/orrery/orrery/internal/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/wire"
)

// Under timerPrefix and a big-endian id are a timer's time and its event.
const timerPrefix = "timer/"

func timerKey(id uint64) string {
	return string(binary.BigEndian.AppendUint64([]byte(timerPrefix), id))
}

// timers is a heap of the timers in a ledger, soonest first and then oldest first.
type timers struct {
	heap      []timer
	positions map[uint64]int
}

type timer struct {
	at time.Time
	id uint64
}

func (t *timers) Len() int { return len(t.heap) }

func (t *timers) Less(i, j int) bool {
	a, b := t.heap[i], t.heap[j]
	return a.at.Before(b.at) || a.at.Equal(b.at) && a.id < b.id
}

func (t *timers) Swap(i, j int) {
	t.heap[i], t.heap[j] = t.heap[j], t.heap[i]
	t.positions[t.heap[i].id], t.positions[t.heap[j].id] = i, j
}

func (t *timers) Push(x any) {
	t.positions[x.(timer).id], t.heap = len(t.heap), append(t.heap, x.(timer))
}

func (t *timers) Pop() any {
	last := t.heap[len(t.heap)-1]
	t.heap = t.heap[:len(t.heap)-1]
	delete(t.positions, last.id)
	return last
}

// next returns when the first timer is due, or zero if there is none.
func (t *timers) next() time.Time {
	switch {
	case len(t.heap) == 0:
		return time.Time{}
	case t.heap[0].at.IsZero():
		return t.heap[0].at.Add(1)
	}
	return t.heap[0].at
}

func (t *timers) read(ledger *record.Ledger) error {
	t.positions = map[uint64]int{}
	for _, p := range ledger.Under(timerPrefix) {
		r := wire.NewReader(p.Value)
		at := record.ReadTime(r)
		if len(p.Key) != 8 || r.Err() != nil {
			return fmt.Errorf("%w: a timer has no id or no time", wire.ErrDamaged)
		}
		heap.Push(t, timer{at, binary.BigEndian.Uint64([]byte(p.Key))})
	}
	return nil
}

func (in *instance) timedEvent(key string) (rules.Emitted, error) {
	r := wire.NewReader(in.ledger.Get(key))
	record.ReadTime(r)
	value := record.ReadValue(&in.types, r)
	if err := r.End(); err != nil {
		return rules.Emitted{}, err
	}
	return in.revive(value)
}

// checkTimers returns an error unless the game can still emit every scheduled event.
func (in *instance) checkTimers() error {
	for _, timer := range in.timers.heap {
		if _, err := in.timedEvent(timerKey(timer.id)); err != nil {
			return fmt.Errorf("timer %d: %w", timer.id, err)
		}
	}
	return nil
}

func (in *instance) setTimer(r rules.Request) {
	in.ledger.Put(timerKey(r.Timer), r.Event.Append(record.AppendTime(nil, r.At)))
	heap.Push(&in.timers, timer{r.At.Round(0), r.Timer})
}

func (in *instance) cancelTimer(id uint64) {
	if at, ok := in.timers.positions[id]; ok {
		heap.Remove(&in.timers, at)
	}
	if in.ledger.Get(timerKey(id)) != nil {
		in.ledger.Put(timerKey(id), nil)
	}
}

// fireTimers emits the events that are due. So that it ends, one that they schedule for this very
// moment waits for the next call, as do those past maxRounds that they schedule for before it.
func (in *instance) fireTimers() {
	now, existing := in.engine.Now, in.engine.Timers
	for fired, added := 0, 0; in.timers.Len() > 0 && !in.timers.heap[0].at.After(now) && in.crash == nil; fired++ {
		if t := in.timers.heap[0]; t.id > existing {
			if added++; t.at.Equal(now) || added > maxRounds {
				return
			}
		}
		if fired == 0 {
			in.commits.ticks++
		}
		in.fire(heap.Pop(&in.timers).(timer).id)
	}
}

func (in *instance) fire(id uint64) {
	key := timerKey(id)
	event, err := in.timedEvent(key)
	in.ledger.Put(key, nil)
	if in.fail(err); err == nil && !in.attempt(key, func() { in.emit(event) }) {
		in.warn("a timer is dropped", fmt.Errorf("timer %d, for %s: %w", id, event.Definition.Name, errStruckOut))
	}
}
