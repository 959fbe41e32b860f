package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/store"
)

// After a failure a sector waits, twice as long each time, before it loads again. Having run
// for longestPause starts that afresh.
const (
	shortestPause = 100 * time.Millisecond
	longestPause  = 30 * time.Second
)

// loop is a sector's goroutine. It loads the world and runs it, until it is unloaded or closed.
func (r *Runner) loop() {
	returned := false
	defer func() {
		if !returned {
			r.watchdog.sector.stop()
			r.uncountLoad()
			r.mu.Lock()
			defer r.mu.Unlock()
			r.spawn(func() {
				if !r.dropUnseeded(server.ErrExited) && r.recoverFrom(server.ErrExited, shortestPause) {
					r.loop()
				}
			})
		}
	}()
	for pause := shortestPause; !returned; {
		r.watchdog.sector.activities.Pop(0)
		r.watchdog.sector.loadingOrClosing.Store(true)
		r.watchdog.sector.start()
		d, err := r.load()
		started := time.Now()
		if err == nil {
			r.setState(Running, nil)
			err = d.run()
		}
		r.watchdog.sector.stop()
		r.uncountLoad()
		var goOn bool
		switch {
		case err == nil && d.removing:
			r.forget()
			d.unloaded(nil)
		case errors.Is(err, ErrRemoved):
			r.forget()
		case err == nil:
			goOn = r.endRun(d)
		case r.dropUnseeded(err):
		default:
			if r.memory.TakeAdvance() || time.Since(started) > longestPause {
				pause = shortestPause
			}
			goOn, pause = r.recoverFrom(err, pause), min(2*pause, longestPause)
		}
		returned = !goOn
	}
}

// endRun ends a run that did not fail, and reports whether more work has come meanwhile.
func (r *Runner) endRun(d *driver) (busy bool) {
	r.mu.Lock()
	r.dozing = d.idle.reason == unloadedIdle
	if !r.closed && !r.dozing && r.jobs().allReadOnly() {
		failAll(r.jobs().removeAll(), r.errUnloaded())
	}
	busy = r.jobs().len() > 0
	switch {
	case busy:
	case r.closed:
		r.awake, r.state = false, Stopped
	default:
		r.group.tables.Forget(r.Name)
		r.awake, r.state, r.unsettled = false, Unloaded, d.machine.Unsettled() > 0
		r.waiting, r.calls = nil, nil
		r.watchdog.sector.activities.Release()
		r.watchdog.writer.activities.Release()
		r.setAlarm(d.machine.NextDue())
		r.setAwake(r.unsettled)
	}
	r.mu.Unlock()
	if d.unloaded != nil {
		d.unloaded(nil)
	}
	return busy
}

// dropUnseeded forgets a sector that has failed before it had a record, and reports whether it has.
func (r *Runner) dropUnseeded(cause error) bool {
	if r.exists.Load() {
		return false
	}
	r.group.Remove(r)
	r.mu.Lock()
	jobs := r.jobs().removeAll()
	r.failure, r.closed = cause, true
	r.mu.Unlock()
	failAll(jobs, cause)
	return true
}

// recoverFrom waits after a failure, and reports whether the sector is to be loaded again.
func (r *Runner) recoverFrom(cause error, pause time.Duration) bool {
	if r.abandoned.Load() {
		return false
	}
	r.Log(slog.LevelError, "a sector has failed", "error", cause)
	if !server.IsClosed(r.Closing) && !r.tenure.EndsOn(cause) && !errors.Is(cause, store.ErrConflict) {
		if again, stop := r.group.timing.awaitReload(r, cause, pause); !stop {
			return again
		}
	}
	if r.reloadsToClose(cause) {
		return true
	}
	r.setState(Stopped, cause)
	return false
}

// closingReloads is the loads that a sector takes to finish its Exits and events as it closes.
type closingReloads struct {
	left int
	// cause is the failure that has caused the first.
	cause error
}

const maxClosingReloads = 16

// reloadsToClose reports whether a sector that has failed as it closes is to be loaded again, so that one
// panic does not lose all the Exits and events that wait.
func (r *Runner) reloadsToClose(cause error) bool {
	_, panicked := errors.AsType[*core.PanicError](cause)
	if !server.IsClosed(r.Closing) || !panicked || IsLoadError(cause) || !r.memory.HasVolatileWork() {
		return false
	}
	if r.reloads == nil {
		r.reloads = &closingReloads{maxClosingReloads, cause}
	}
	r.reloads.left--
	return r.reloads.left >= 0
}

// spawn runs f on a goroutine that AwaitEnd waits for. The caller holds the lock.
func (r *Runner) spawn(f func()) {
	r.goroutines++
	go func() {
		defer func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.goroutines--
			r.announceChange()
		}()
		f()
	}()
}

var errAbandoned = errors.New("its host has given up waiting for it")

// AwaitEnd waits for the goroutine of a closed sector. It abandons one that hangs, or that outlasts limit.
func (r *Runner) AwaitEnd(limit context.Context) {
	for {
		r.mu.Lock()
		ended, hangs, changed := r.goroutines == 0, r.hang() != nil, r.nextChange()
		r.mu.Unlock()
		if ended || r.abandoned.Load() {
			return
		}
		if hangs || limit.Err() != nil {
			r.abandon()
			return
		}
		select {
		case <-changed:
		case <-limit.Done():
		}
	}
}

// abandon stops a sector whose goroutines may never end. Nothing that they go on to do is committed.
func (r *Runner) abandon() {
	cause := errAbandoned
	if in := r.watchdog.doing(); in != "" {
		cause = fmt.Errorf("%w, in %s", cause, in)
	}
	r.abandoned.Store(true)
	r.setState(Stopped, cause)
}

// stopped returns an error once the sector must start no further write.
func (r *Runner) stopped() error {
	if r.abandoned.Load() {
		return errAbandoned
	}
	return r.Context.Err()
}

// Abandoned reports whether AwaitEnd has given up on the sector.
func (r *Runner) Abandoned() bool { return r.abandoned.Load() }
