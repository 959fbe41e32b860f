package runner

import (
	"cmp"
	"container/heap"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server"
)

// job is work for a sector's goroutine. Exactly one of its functions is called.
type job struct {
	run  func(*driver)
	fail func(error) // may be nil
	// readOnly means that it is no reason to load the sector, or to keep it loaded.
	readOnly bool
	// steps means that it is a round of a manual host, which is no such reason either.
	steps bool
	// watches means that it starts a watch, and so leads to a snapshot.
	watches bool

	sender sender
	// player is whom it is for, or empty. One player's jobs from one sender run in order.
	player string
	// kind is the name of a player's command or request, or empty.
	kind string
	// size is the bytes that it holds while it waits.
	size int
	// gone, unless it is nil, is closed once nobody waits for the outcome. The job then runs only if the
	// sector gets to it before it needs the room.
	gone <-chan struct{}
	// ticket is its place in the order of arrival. The queue sets it.
	ticket uint64
}

// sender is where a job comes from. Each has its own room in the queue, so none can shut out another.
type sender uint8

const (
	fromHost   sender = iota // a method of Host
	fromClient               // a player's connection
	fromSector               // a handoff's message, which is repeated if it is refused
	senders
)

// volume is an amount of waiting jobs.
type volume struct{ jobs, bytes int }

func (v volume) with(j job, sign int) volume { return volume{v.jobs + sign, v.bytes + sign*j.size} }

// admits reports whether a job may join others within this limit. A job that is alone may have any size.
func (v volume) admits(j job, others volume) bool {
	return others.jobs == 0 || others.jobs < v.jobs && others.bytes+j.size <= v.bytes
}

// room returns how much may wait from a sender. Host's methods wait for one of maxCalls slots first.
func (s sender) room() volume {
	if s == fromClient {
		return volume{1 << 15, 32 << 20}
	}
	return volume{1 << 17, 64 << 20}
}

// playerRoom returns how much may wait from the connections of one player, given what does from all. Once half
// of the room is taken, the rest is kept for those who have little waiting.
func playerRoom(all volume) volume {
	if room := fromClient.room(); 2*all.jobs >= room.jobs || 2*all.bytes >= room.bytes {
		return volume{16, 16 << 10}
	}
	return volume{2048, 4 << 20}
}

var (
	errQueueFull  = errors.New("too many calls are waiting for it")
	errCallerGone = errors.New("the caller has gone")
)

const (
	// leastCost is what a job counts for however quick it is, so that equals take turns.
	leastCost = time.Microsecond
	// dropEvery is how often a full queue is searched for the jobs of callers who have gone.
	dropEvery = 100 * time.Millisecond
)

// lane is the waiting jobs of one player and sender.
type lane struct {
	jobs    []job
	waiting volume
	// used is the queue's clock at which the lane's turn comes, and ticket orders equals.
	used   time.Duration
	ticket uint64
	// costly limits the time of its costly jobs.
	costly timeBudget
	// kind is that of the job that it was last served for.
	kind string
	// listed means that it is among the queue's ready or resting lanes, or is being served.
	listed bool
}

type laneKey struct {
	sender sender
	player string
}

// jobQueue is a sector's waiting jobs. The lane that has used the least time goes next, as in fair queuing
// of packets. The sector's lock guards it, and its zero value is empty.
type jobQueue struct {
	// lanes also has idle ones, while they are ahead of the clock or their timeBudget is in use.
	lanes   map[laneKey]*lane
	sweepAt int // the number of lanes at which those are next looked through
	waiting [senders]volume

	ready laneHeap
	// resting has the lanes whose next job is held back. The first may go on at wake.
	resting []*lane
	wake    time.Time
	// serving is the lane of the job that is running, or nil.
	serving *lane
	// slowKinds limits the time of each kind's jobs that make a tick late.
	slowKinds timeBudgets

	// clock is the time that a lane would have had by now, had it always had jobs. latest is the highest used.
	clock, latest time.Duration
	tickets       uint64
	dropped       time.Time // when dropGone last ran
}

func (q *jobQueue) len() (n int) {
	for _, v := range q.waiting {
		n += v.jobs
	}
	return n
}

func (q *jobQueue) hasRoom(j job) bool {
	all := q.waiting[j.sender]
	if l := q.lanes[laneKey{j.sender, j.player}]; l != nil && j.sender == fromClient && !playerRoom(all).admits(j, l.waiting) {
		return false
	}
	return j.sender.room().admits(j, all)
}

// push adds a job if there is room. To make some it may take out others, which the caller must fail.
func (q *jobQueue) push(j job) (added bool, dropped []job) {
	if !q.hasRoom(j) && time.Since(q.dropped) >= dropEvery {
		dropped = q.dropGone()
	}
	if !q.hasRoom(j) {
		return false, dropped
	}
	l := q.lane(laneKey{j.sender, j.player})
	q.tickets++
	j.ticket = q.tickets
	l.jobs = append(l.jobs, j)
	q.count(l, j, 1)
	if !l.listed {
		l.used = max(l.used, q.clock)
		q.list(l)
	}
	return true, dropped
}

func (q *jobQueue) count(l *lane, j job, sign int) {
	l.waiting = l.waiting.with(j, sign)
	q.waiting[j.sender] = q.waiting[j.sender].with(j, sign)
}

func (q *jobQueue) lane(key laneKey) *lane {
	if l := q.lanes[key]; l != nil {
		return l
	}
	if q.lanes == nil {
		q.lanes = map[laneKey]*lane{}
	}
	if len(q.lanes) >= q.sweepAt {
		now := time.Now()
		maps.DeleteFunc(q.lanes, func(_ laneKey, l *lane) bool { return !l.listed && l.used <= q.clock && l.costly.unused(now) })
		q.sweepAt = 2*len(q.lanes) + 64
	}
	l := &lane{}
	q.lanes[key] = l
	return l
}

func (q *jobQueue) list(l *lane) {
	q.tickets++
	l.listed, l.ticket = true, q.tickets
	heap.Push(&q.ready, l)
}

// pop takes the job whose turn it is, which charge must follow. No watch starts before its player's watchesFrom.
// With hurry, no lane rests.
func (q *jobQueue) pop(now time.Time, watchesFrom func(player string) time.Time, hurry bool) (j job, found bool) {
	if len(q.resting) > 0 && (hurry || !now.Before(q.wake)) {
		for _, l := range q.resting {
			heap.Push(&q.ready, l)
		}
		q.resting, q.wake = nil, time.Time{}
	}
	for len(q.ready) > 0 {
		l := heap.Pop(&q.ready).(*lane)
		if len(l.jobs) == 0 {
			l.listed = false
			continue
		}
		from := l.costly.next(costlyShare)
		if l.jobs[0].kind != "" {
			from = latest(from, q.slowKinds[l.jobs[0].kind].next(slowKindShare))
		}
		if l.jobs[0].watches {
			from = latest(from, watchesFrom(l.jobs[0].player))
		}
		switch {
		case !hurry && now.Before(from):
			q.resting, q.wake = append(q.resting, l), sector.Earliest(q.wake, from)
		case q.followsHost(l.jobs[0]):
			heap.Push(&q.ready, l)
			return q.shift(q.lanes[laneKey{}]), true
		default:
			q.serving, q.clock = l, max(q.clock, l.used)
			l.kind = l.jobs[0].kind
			return q.shift(l), true
		}
	}
	q.clock = max(q.clock, q.latest) // nobody is kept waiting, so nobody owes time
	return j, false
}

// followsHost reports whether a job is a Submit that has come after a Do, or the like, which is still waiting.
// It must not overtake that, as both are the server's.
func (q *jobQueue) followsHost(j job) bool {
	if j.sender != fromHost {
		return false
	}
	own := q.lanes[laneKey{}]
	return own != nil && len(own.jobs) > 0 && own.jobs[0].ticket < j.ticket
}

// shift takes the first job of a lane.
func (q *jobQueue) shift(l *lane) job {
	j := l.jobs[0]
	l.jobs[0] = job{}
	l.jobs = l.jobs[1:]
	q.count(l, j, -1)
	return j
}

// charge counts the time of the job that pop last gave, unless that has been done. weight is what it
// counts for against costlyShare.
func (q *jobQueue) charge(now time.Time, cost, weight time.Duration) {
	l := q.serving
	if l == nil {
		return
	}
	if weight > 0 {
		l.costly.spend(costlyShare, now, weight)
	}
	cost = max(cost, leastCost)
	l.used += cost
	q.latest = max(q.latest, l.used)
	q.clock += cost / time.Duration(len(q.ready)+1)
	q.serving, l.listed = nil, false
	if len(l.jobs) > 0 {
		q.list(l)
	} else {
		l.jobs = nil
	}
}

// chargeKind counts a job that pop has given, and that has made a tick late, against all of its kind.
func (q *jobQueue) chargeKind(now time.Time, cost time.Duration) {
	if q.serving != nil {
		q.slowKinds.spend(q.serving.kind, slowKindShare, now, cost)
	}
}

// remove takes out the jobs that f chooses.
func (q *jobQueue) remove(f func(job) bool) (removed []job) {
	for _, l := range q.lanes {
		l.jobs = slices.DeleteFunc(l.jobs, func(j job) bool {
			if !f(j) {
				return false
			}
			q.count(l, j, -1)
			removed = append(removed, j)
			return true
		})
	}
	// A lane that stayed listed while nothing is popped would never be forgotten.
	emptied := func(l *lane) bool {
		l.listed = len(l.jobs) > 0
		return !l.listed
	}
	q.ready = slices.DeleteFunc(q.ready, emptied)
	heap.Init(&q.ready)
	q.resting = slices.DeleteFunc(q.resting, emptied)
	if len(q.resting) == 0 {
		q.wake = time.Time{}
	}
	return removed
}

func (q *jobQueue) removeAll() []job { return q.remove(func(job) bool { return true }) }

func (q *jobQueue) dropGone() []job {
	q.dropped = time.Now()
	return q.remove(func(j job) bool { return server.IsClosed(j.gone) })
}

// allReadOnly reports whether every job that waits, if any, only looks.
func (q *jobQueue) allReadOnly() bool {
	for _, l := range q.lanes {
		if slices.ContainsFunc(l.jobs, func(j job) bool { return !j.readOnly }) {
			return false
		}
	}
	return true
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// laneHeap implements heap.Interface, with the lane whose turn it is on top.
type laneHeap []*lane

func (h laneHeap) Len() int      { return len(h) }
func (h laneHeap) Swap(a, b int) { h[a], h[b] = h[b], h[a] }
func (h *laneHeap) Push(l any)   { *h = append(*h, l.(*lane)) }

func (h laneHeap) Less(a, b int) bool {
	return cmp.Or(cmp.Compare(h[a].used, h[b].used), cmp.Compare(h[a].ticket, h[b].ticket)) < 0
}

func (h *laneHeap) Pop() any {
	last := len(*h) - 1
	l := (*h)[last]
	*h = slices.Delete(*h, last, last+1)
	return l
}
