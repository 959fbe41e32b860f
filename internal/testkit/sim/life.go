package sim

import (
	"context"
	"errors"
	"slices"

	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/server/history"
)

// This file makes the sectors that mail asks for, and removes those that have closed.

var errRemoved = errors.New("the sector has been removed")

// serveAbsent serves mail for a sector that has no log.
func (s *sim) serveAbsent(mail handoff.Message) {
	family := s.cluster.newest.server.Family(mail.To)
	answer, answerable := mail.IfAbsent()
	switch {
	case mail.Opens:
		s.makeSector(mail.To, &mail)
	case family != nil && family.Kind == nil && (mail.IsOffer() || mail.From == ""):
		s.makeSector(mail.To, nil)
	case answerable:
		s.trace("%s is told that there is no %s", mail.From, mail.To)
		s.reach("mail for a sector that is gone")
		s.sendMail(answer)
	}
}

// makeSector has some host make a sector, and give it the offer that opens it, if any. Two hosts may do so at once.
func (s *sim) makeSector(name string, invitation *handoff.Message) {
	h := pick(s.random, s.cluster.hosts)
	if r := h.take(name); r != nil {
		r.invitation = invitation
	}
}

// beginLife completes the config of a sector that is to be seeded.
func (r *runner) beginLife(config *sector.Config) (err error) {
	if config.Game.KindOf(r.name) == nil {
		r.incarnation, err = history.Incarnation(context.Background(), r.store)
	} else if r.invitation == nil {
		err = errRemoved
	}
	config.Incarnation, config.Invitation = r.incarnation, r.invitation
	return err
}

// isOutlived reports whether the log has been removed since the runner began. A store then takes no write of its.
func (r *runner) isOutlived() bool { return r.store.removals[r.name] != r.removals }

// remove takes a sector that has closed out of the store. If that fails it is loaded again, and is still closed or gone.
func (d *driver) remove() {
	ctx := context.Background()
	var err error
	if d.host.program.server.KindOf(d.name) == nil {
		err = d.store.perhaps(failedRemoval, func() error { return history.EndIncarnation(ctx, d.store, d.incarnation) })
	}
	if d.isOutlived() {
		err = errRemoved
	}
	if err == nil {
		err = d.store.perhaps(failedRemoval, func() error { return d.store.Remove(ctx, d.name, d.durable) })
	}
	d.trace("%s removes its log: %v", d.label, err)
	if err == nil {
		d.runner.end(errRemoved)
		return
	}
	d.failure = err
	d.turn()
}

// sendListing carries an instance's listing to each host by itself.
func (s *sim) sendListing(instance string, listing []byte) {
	listing = slices.Clone(listing)
	for _, h := range s.cluster.hosts {
		s.carry(func() { h.listings.Set(instance, listing) })
	}
}
