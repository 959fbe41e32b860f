package runner

import (
	"cmp"
	"context"
	"fmt"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/sector/results"
	"github.com/orrery/orrery/internal/server"
)

// This file has what a host's own methods ask of a sector. Package host documents them.

// Submission is a command that comes from the server's own code.
type Submission struct {
	Player  game.Player
	ID      uint64
	Subject string
	Payload record.Value
}

// Submit runs a command, and returns its result once that is durable.
func (r *Runner) Submit(ctx context.Context, s Submission) (game.Result, error) {
	command := &sector.Command{
		Call: sector.Call{Player: s.Player, Payload: s.Payload, Subject: s.Subject},
		ID:   results.ID{Issuer: results.Issuer{Source: results.FromSubmit, Player: s.Player.ID}, Number: s.ID},
	}
	j := job{player: s.Player.ID, size: len(s.Payload.Data) + len(s.Subject)}
	err := r.call(ctx, j, func(d *driver) error {
		d.command(command)
		return nil
	})
	if err != nil {
		return game.Result{}, err
	}
	return command.Result, nil
}

func (d *driver) command(c *sector.Command) {
	d.step(c)
	if c.Applied {
		d.want()
	}
}

// Load loads the sector, or seeds it, and waits until that is durable.
func (r *Runner) Load(ctx context.Context) error {
	return r.call(ctx, job{}, func(*driver) error { return nil })
}

// Do lends the world to f, and waits until what that has seen is durable.
func (r *Runner) Do(ctx context.Context, f func(*ecs.World) error) error {
	return r.call(ctx, job{}, func(d *driver) error {
		edit := sector.Edit{Func: f}
		d.checkpoints.stale = true
		d.want()
		d.step(&edit)
		return edit.Err
	})
}

// Peek lends the world to f if the sector is loaded, and waits for no commit.
func (r *Runner) Peek(ctx context.Context, f func(*ecs.World) error) error {
	return r.ask(ctx, job{readOnly: true}, func(d *driver, answer func(error)) {
		outcome := r.unavailable(server.ErrExited)
		defer func() { answer(outcome) }()
		peek := sector.Peek{Func: f}
		d.step(&peek)
		outcome = peek.Err
		if d.failure != nil {
			outcome = r.unavailable(d.failure)
		}
	})
}

func (r *Runner) errUnloaded() error { return fmt.Errorf("sector %q: %w", r.Name, server.ErrUnloaded) }

// Unload checkpoints the sector and frees its world.
func (r *Runner) Unload(ctx context.Context) error {
	r.mu.Lock()
	unloaded := r.state == Unloaded && !r.dozing
	r.mu.Unlock()
	if unloaded {
		return nil
	}
	done := make(chan error, 1)
	answer := func(err error) { done <- err }
	if err := r.post(job{gone: ctx.Done(), run: func(d *driver) { d.unloaded, d.idle.reason = answer, unloadedByCall }, fail: answer}); err != nil {
		return err
	}
	return r.await(ctx, done, nil, r.refusal)
}

// Deliver queues a handoff's message. One that the sector cannot take is lost, and will be repeated.
func (r *Runner) Deliver(mail handoff.Message) {
	_ = r.post(job{sender: fromSector, size: len(mail.Parcel), run: func(d *driver) { d.step((*sector.Mail)(&mail)) }})
}

// call runs f on the sector's goroutine, as the job j, and waits until all that it has done or seen is
// durable. If it returns early, f may yet be running.
func (r *Runner) call(ctx context.Context, j job, f func(*driver) error) error {
	return r.ask(ctx, j, func(d *driver, answer func(error)) {
		var outcome error
		// Last, even after a panic, so that the call's events are given out before its answer.
		defer d.whenDurable(func(err error) { answer(cmp.Or(err, outcome)) })
		outcome = f(d)
	})
}

// ask takes one of the maxCalls slots, queues f as the job j, and waits for the answer that f gives.
func (r *Runner) ask(ctx context.Context, j job, f func(d *driver, answer func(error))) error {
	r.mu.Lock()
	if r.calls == nil {
		r.calls = make(chan struct{}, maxCalls)
	}
	slots := r.calls
	r.mu.Unlock()
	if err := r.await(ctx, nil, slots, r.refusal); err != nil {
		return err
	}
	done := make(chan error, 1)
	answer := func(err error) {
		<-slots
		done <- err
	}
	j.fail, j.gone = answer, ctx.Done()
	j.run = func(d *driver) {
		if err := ctx.Err(); err != nil {
			answer(err)
			return
		}
		f(d, answer)
	}
	if err := r.post(j); err != nil {
		<-slots
		return err
	}
	return r.awaitOutcome(ctx, done)
}

// awaitOutcome returns what done gives, unless the sector fails or ctx ends first.
func (r *Runner) awaitOutcome(ctx context.Context, done <-chan error) error {
	return r.await(ctx, done, nil, func() error { return r.failure })
}

// await returns what done gives, or nil once it has taken one of slots; the channel that is not waited for is nil. It
// gives up when ctx ends, or when failed, which is called with the lock, returns an error.
func (r *Runner) await(ctx context.Context, done <-chan error, slots chan<- struct{}, failed func() error) error {
	for {
		r.mu.Lock()
		changed, failure := r.nextChange(), failed()
		r.mu.Unlock()
		if failure != nil && len(done) == 0 {
			return failure
		}
		select {
		case err := <-done:
			return err
		case slots <- struct{}{}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-changed:
		}
	}
}
