package runner

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server"
)

// maxCalls is how many calls may be waiting in one sector. Further callers wait outside.
const maxCalls = 4096

// Runner is the part of a sector that other goroutines see, and that outlives its world.
type Runner struct {
	Name string
	*Lifetime
	group  *Group
	tenure Tenure
	// exists means that its first record is durable.
	exists atomic.Bool
	// abandoned means that the host has stopped waiting for its goroutines.
	abandoned atomic.Bool
	// seed gives it its contents, if it has no record. It may be nil.
	seed func(*ecs.World) error
	// recovered is the driver that Recover has loaded, until the goroutine takes it.
	recovered *driver
	// clock is set before it first runs.
	clock sector.Clock
	// incarnation is too.
	incarnation uint64
	// loadedFor, which the lock of the group's playerLoads guards, is the player for whom it counts there, or empty.
	loadedFor string
	stored    storedHistory // which the archive's lock guards

	// Only its goroutine uses these. reloads is nil unless it has been loaded again since it was told to close.
	memory  sector.Memory
	reloads *closingReloads

	// unconfirmedKeys has the keys that were moved by records whose appends have failed, and which may be in the log all
	// the same. The writer sets it, and the next load reads it.
	unconfirmedKeys map[string]sector.Place

	watchdog watchdog
	// inbox is nil unless it is loaded, and its game has inputs.
	inbox atomic.Pointer[inbox]

	wake chan struct{}

	mu sync.Mutex
	// waiting is nil while it is unloaded. See jobs.
	waiting *jobQueue
	// calls has a value for each of the maxCalls slots that is taken. It too is nil while it is unloaded.
	calls chan struct{}
	// goroutines counts those that spawn has started, until they end.
	goroutines int
	// awake means that it has a goroutine, and closed that it will get no other.
	awake, closed bool
	removed       bool // its log is gone
	unsettled     bool // it was unloaded with a parcel waiting
	dozing        bool // it has unloaded by itself, so even a job that only reads loads it
	state         State
	failure       error
	faults        sector.Faults
	// changed, if not nil, is closed when it fails or hangs, or a goroutine ends.
	changed chan struct{}
	// alarm is the sector's time at which it is next needed while it is unloaded, or zero.
	alarm time.Time
	// appointment, which the lock of the group's alarms guards, is its place among those.
	appointment appointment
	// durable is its last committed record. committed, if not nil, is closed at the next.
	durable   uint64
	committed chan struct{}
}

// New returns the runner of a sector, which is not loaded and not yet among the group's.
func (g *Group) New(name string, lifetime *Lifetime, tenure Tenure, seed func(*ecs.World) error) *Runner {
	r := &Runner{
		Name: name, Lifetime: lifetime, group: g, tenure: tenure, seed: seed, state: Unloaded,
		wake: make(chan struct{}, 1),
	}
	r.watchdog.sector.watchdog, r.watchdog.writer.watchdog = &r.watchdog, &r.watchdog
	r.watchdog.check = r.check
	return r
}

// jobs returns the queue. The caller holds the lock.
func (r *Runner) jobs() *jobQueue {
	if r.waiting == nil {
		r.waiting = &jobQueue{}
	}
	return r.waiting
}

// Wake has a loaded sector take a turn, in which it looks at its watches.
func (r *Runner) Wake() { server.Signal(r.wake) }

// now returns the time that the sector's world catches up with.
func (r *Runner) now() time.Time { return r.group.timing.now().Add(r.clock.Lead) }

func (r *Runner) unavailable(cause error) error { return server.Unavailable(r.Name, cause) }

// post queues a job, and loads the sector if need be. It never waits: a full queue is server.ErrUnavailable.
func (r *Runner) post(j job) error {
	var dropped []job
	r.mu.Lock()
	err := r.admit(j)
	if err == nil {
		var added bool
		added, dropped = r.jobs().push(j)
		if !added {
			r.group.Metrics.Refused.Inc()
			err = r.unavailable(errQueueFull)
		}
		r.Wake()
	}
	r.mu.Unlock()
	if len(dropped) > 0 {
		failAll(dropped, r.unavailable(errCallerGone))
	}
	return err
}

// admit sees to it that a goroutine will take a job, or returns why none will. A job that only reads leaves a sector
// that was told to unload as it is. The caller holds the lock.
func (r *Runner) admit(j job) error {
	switch err := r.refusal(); {
	case err != nil:
		return err
	case r.removed:
		return server.NoSector(r.Name)
	case r.closed:
		return r.errClosed()
	case j.readOnly && !r.awake && !r.dozing:
		return r.errUnloaded()
	case !r.awake && j.sender == fromClient && !r.countLoad(j.player):
		return r.unavailable(errTooManyLoads)
	case (!j.readOnly || !r.awake) && !r.launch():
		return r.errClosed()
	}
	return nil
}

// refusal returns why calls fail at once, or nil. The caller holds the lock.
func (r *Runner) refusal() error {
	if r.failure != nil {
		return r.failure
	}
	return r.hang()
}

// announceChange wakes all who wait on changed. The caller holds the lock.
func (r *Runner) announceChange() {
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}

// nextChange returns a channel that announceChange closes. The caller holds the lock.
func (r *Runner) nextChange() <-chan struct{} {
	if r.changed == nil {
		r.changed = make(chan struct{})
	}
	return r.changed
}

// launch gives the sector a goroutine unless it is closed. The caller holds the lock.
func (r *Runner) launch() bool {
	if r.closed || server.IsClosed(r.Closing) {
		return false
	}
	if !r.awake {
		r.awake, r.state = true, Running
		r.clearAlarm()
		r.setAwake(true)
		r.spawn(r.loop)
	}
	return true
}

// Resume runs a sector that has been recovered, or sets the alarm of one that it has not.
func (r *Runner) Resume() {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.awake:
	case r.recovered != nil:
		r.launch()
	default:
		r.setAlarm(r.alarm)
	}
}

// Close has the sector finish its jobs and store a last checkpoint. It does not wait.
func (r *Runner) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A manual host's sector that has failed, and has had no call since, is loaded if it has Exits or events to finish.
	if !r.awake && !r.closed && r.state == Reloading && r.memory.HasVolatileWork() {
		r.awake = true
		r.spawn(r.loop)
	}
	r.closed = true
	if !r.awake {
		r.state = Stopped
	}
	r.clearAlarm()
	r.Wake()
}

// take returns the job whose turn it is, if any, and whether no more will come. charge must follow a job.
func (r *Runner) take(now time.Time, watchesFrom func(player string) time.Time, hurry bool) (next job, found, closed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	next, found = r.jobs().pop(now, watchesFrom, r.closed || hurry)
	return next, found, r.closed
}

// charge counts the time that a job has taken against its player.
func (r *Runner) charge(now time.Time, cost, weight time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if weight > 0 && cost > r.group.Interval/2 {
		r.jobs().chargeKind(now, cost)
	}
	r.jobs().charge(now, cost, weight)
}

// jobsDue returns when a job that is held back may run, or zero.
func (r *Runner) jobsDue() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.jobs().wake
}

func failAll(jobs []job, err error) {
	for _, j := range jobs {
		if j.fail != nil {
			j.fail(err)
		}
	}
}

// setState changes the state. With a cause, calls fail until there is none.
func (r *Runner) setState(state State, cause error) {
	r.mu.Lock()
	if r.abandoned.Load() && !errors.Is(cause, errAbandoned) {
		r.mu.Unlock()
		return
	}
	var refused []job
	r.state, r.failure = state, nil
	if cause != nil {
		r.failure, refused = r.unavailable(cause), r.jobs().removeAll()
		r.announceChange()
	}
	failure := r.failure
	r.mu.Unlock()
	failAll(refused, failure)
}

// setDurable announces a commit.
func (r *Runner) setDurable(sequence uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.durable = sequence
	if r.committed != nil {
		close(r.committed)
		r.committed = nil
	}
}

// Progress returns the last committed record, and a channel that is closed at the next.
func (r *Runner) Progress() (uint64, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.committed == nil {
		r.committed = make(chan struct{})
	}
	return r.durable, r.committed
}
