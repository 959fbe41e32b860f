package runner

import (
	"cmp"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/world/core"
)

// This file notices a sector that hangs. Go cannot stop a goroutine, so all that a host can do is to say so,
// and to stop waiting for it.

const (
	// stuckAfter is how long one tick, job or commit may take before the sector is Stuck.
	stuckAfter = 2 * time.Second
	// checkEvery is how often the watchdog checks a sector that is at work. It counts its checks and reads no
	// clock, so the time for which a debugger has stopped the process does not count.
	checkEvery = 250 * time.Millisecond
)

// watchdog watches the two goroutines that a sector's callers wait for. It has no timer while both are idle.
type watchdog struct {
	sector, writer worker
	armed          atomic.Bool
	check          func()
}

// worker is one goroutine as the watchdog sees it.
type worker struct {
	watchdog *watchdog
	// task numbers its pieces of work, and is odd during one.
	task atomic.Uint64
	// activities has the game's code that it is in.
	activities core.Activities
	// loadingOrClosing is set while it loads or closes a sector, which may well take some seconds.
	loadingOrClosing atomic.Bool

	// The sector's lock guards the rest. seen is the task at the last check, and age is how long that had lasted.
	seen uint64
	age  time.Duration
	// stuckIn is what that task was found to be stuck in, or empty.
	stuckIn string
}

func (dog *watchdog) arm() {
	if !dog.armed.Load() && dog.armed.CompareAndSwap(false, true) {
		time.AfterFunc(checkEvery, dog.check)
	}
}

// doing returns what the sector is in at this moment, or nothing if that has no name.
func (dog *watchdog) doing() string {
	in := cmp.Or(dog.sector.activities.String(), dog.writer.activities.String())
	if in == "" && dog.writer.busy() {
		return "the store"
	}
	return in
}

// start begins a task, and ends any other.
func (w *worker) start() {
	w.task.Store((w.task.Load() + 1) | 1)
	w.watchdog.arm()
}

func (w *worker) stop() { w.task.Store((w.task.Load() + 1) &^ 1) }

func (w *worker) busy() bool { return w.task.Load()&1 == 1 }

// stuck reports whether it is still in a task that was found stuck.
func (w *worker) stuck() bool { return w.stuckIn != "" && w.task.Load() == w.seen }

// needsCheck reports whether a further check could find anything new.
func (w *worker) needsCheck(timeout time.Duration) bool {
	return w.busy() && (!w.stuck() || w.age < timeout)
}

// observe is one check. otherwise is what the worker is in when that is none of the game's code.
func (w *worker) observe(otherwise string, timeout time.Duration) (newlyStuck bool) {
	task := w.task.Load()
	if task != w.seen || task&1 == 0 {
		w.seen, w.age, w.stuckIn = task, 0, ""
		return false
	}
	w.age += checkEvery
	if w.age < min(stuckAfter, timeout) {
		return false
	}
	in := w.activities.String()
	if in == "" && w.loadingOrClosing.Load() && w.age < timeout {
		return false
	}
	newlyStuck = w.stuckIn == ""
	w.stuckIn = cmp.Or(in, otherwise)
	return newlyStuck
}

// stuckWorker returns a worker that is stuck, or nil. The caller holds the lock.
func (r *Runner) stuckWorker() (oldest *worker) {
	for _, w := range []*worker{&r.watchdog.sector, &r.watchdog.writer} {
		if w.stuck() && (oldest == nil || w.age > oldest.age) {
			oldest = w
		}
	}
	return oldest
}

func (w *worker) err() error {
	return fmt.Errorf("it has been stuck in %s for at least %v", w.stuckIn, w.age)
}

// hang returns an error while the sector has been stuck for Config.HangTimeout. The caller holds the lock.
func (r *Runner) hang() error {
	if w := r.stuckWorker(); w != nil && w.age >= r.group.HangTimeout {
		return r.unavailable(w.err())
	}
	return nil
}

// check is what the watchdog's timer calls.
func (r *Runner) check() {
	dog, timeout := &r.watchdog, r.group.HangTimeout
	r.mu.Lock()
	ownWork := "the host's own work"
	if dog.sector.loadingOrClosing.Load() {
		ownWork = "loading or checkpointing"
	}
	sectorStuck := dog.sector.observe(ownWork, timeout)
	writerStuck := dog.writer.observe("the store", timeout)
	var stuck error
	var refused []job
	cause := r.hang()
	if w := r.stuckWorker(); w != nil && (sectorStuck || writerStuck) {
		stuck = w.err()
	}
	if cause != nil {
		// A method of Host that is waiting has its context for a deadline.
		refused = r.jobs().remove(func(j job) bool { return j.sender != fromHost || server.IsClosed(j.gone) })
		r.announceChange()
	} else if r.stuckWorker() != nil {
		refused, cause = r.jobs().dropGone(), r.unavailable(errCallerGone)
	}
	r.mu.Unlock()

	failAll(refused, cause)
	if r.abandoned.Load() || r.Context.Err() != nil {
		return
	}
	if stuck != nil {
		r.Log(slog.LevelError, "a sector is stuck", "error", stuck)
	}
	dog.armed.Store(false)
	r.mu.Lock()
	defer r.mu.Unlock()
	if dog.sector.needsCheck(timeout) || dog.writer.needsCheck(timeout) {
		dog.arm()
	}
}
