package runner

import (
	"context"
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/history"
)

// This file begins a sector's life, and takes one that has closed out of the store and the host.

// ErrRemoved is why a sector that has had a log cannot be loaded: that is gone.
var ErrRemoved = errors.New("it has been removed")

// Invite has the instance that an offer is for seeded with that offer, if that happens before done is called.
func (g *Group) Invite(offer handoff.Message) (done func()) {
	g.invitations.Store(offer.To, &offer)
	return func() { g.invitations.Delete(offer.To) }
}

// beginLife completes the config of a sector that is to be seeded.
func (r *Runner) beginLife(config *sector.Config) (err error) {
	g := r.group
	if g.Game.KindOf(r.Name) == nil {
		config.Incarnation, err = history.Incarnation(r.Context, g.Store)
		r.incarnation = config.Incarnation
		return err
	}
	offer, invited := g.invitations.Load(r.Name)
	if !invited {
		return fmt.Errorf("%w: that is the name of an instance, which only game.OpenSector makes", server.ErrInvalid)
	}
	config.Invitation = offer.(*handoff.Message)
	return nil
}

// resumeLife takes in what the host must know of a stored sector's life.
func (r *Runner) resumeLife(summary sector.Summary) {
	if r.group.Game.KindOf(r.Name) == nil {
		r.incarnation = summary.Incarnation
	} else {
		r.group.Listings.Set(r.Name, summary.Listing)
	}
}

// Incarnation returns that of a sector which has been recovered or seeded. An instance's is zero.
func (r *Runner) Incarnation() uint64 { return r.incarnation }

// BeginRemoval has the sector close for good, and waits until it durably has begun to. to may be empty.
func (r *Runner) BeginRemoval(ctx context.Context, to string) error {
	return r.call(ctx, job{}, func(d *driver) error {
		remove := sector.Remove{To: to}
		d.step(&remove)
		if remove.Err != nil {
			return fmt.Errorf("%w: sector %q: %w", server.ErrInvalid, r.Name, remove.Err)
		}
		return nil
	})
}

// isToRemove reports whether the sector has closed, and every cursor has had all its events.
func (d *driver) isToRemove() bool {
	if !d.machine.IsClosed() {
		return false
	}
	a := &d.runner.group.archive
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, p := range d.runner.stored.cursors {
		if p.Event < d.machine.Engine().Events {
			return false
		}
	}
	return true
}

// finishRemoval is finish for a sector that has closed. If it fails the sector is loaded again, and is then still
// closed, or else gone.
func (d *driver) finishRemoval() {
	r, g := d.runner, d.runner.group
	_ = d.finishCheckpoint(true) // nothing will be recovered from it
	d.flush()
	d.background.Wait()
	if d.failure != nil {
		return
	}
	for _, w := range d.machine.Watches() {
		w.Watcher.Refuse(w.Watcher.Player(), sector.Closed)
	}
	gone := map[string]sector.Place{}
	for _, keyed := range d.machine.Engine().World.CopyKeys() {
		gone[keyed.Key] = sector.Gone
	}
	r.tenure.KeysMoved(gone)
	if g.Game.KindOf(r.Name) == nil {
		d.fail(history.EndIncarnation(r.Context, g.Store, r.incarnation))
	}
	d.fail(r.leaveArchive())
	d.fail(r.stopped())
	if d.failure != nil {
		return
	}
	r.mu.Lock()
	last := r.durable
	r.mu.Unlock()
	if err := g.Store.Remove(r.Context, r.Name, last); err != nil {
		d.fail(fmt.Errorf("removing its log: %w", err))
	}
}

// leaveArchive is ForgetHistory, and waits for any pruning, which must not reach a later log of that name.
func (r *Runner) leaveArchive() error {
	pruning := r.group.archive.pruning
	if err := pruning.Acquire(r.Context, 1); err != nil {
		return err
	}
	defer pruning.Release(1)
	r.ForgetHistory()
	return nil
}

// forget takes a sector whose log is gone out of the host, and fails all who wait for it.
func (r *Runner) forget() {
	g := r.group
	r.ForgetHistory()
	g.tables.Forget(r.Name)
	g.Listed.Remove(r.Name)
	g.Listings.Set(r.Name, nil)
	r.tenure.Removed(r)
	r.exists.Store(false)
	gone := server.NoSector(r.Name)
	r.mu.Lock()
	jobs, last := r.jobs().removeAll(), r.durable
	r.closed, r.removed, r.awake, r.state = true, true, false, Stopped
	r.clearAlarm()
	r.announceChange()
	r.mu.Unlock()
	failAll(jobs, gone)
	r.setDurable(last) // which wakes those who follow its log
}
