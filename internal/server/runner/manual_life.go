package runner

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/server"
)

// This file has a manual host make and remove sectors between its rounds, so that runs repeat.

// removeClosed removes the sectors that have closed in the last round.
func (s *Stepper) removeClosed(ctx context.Context) (err error) {
	var removing []chan error
	for _, last := range s.sent[0] {
		if !last.closed {
			continue
		}
		done := make(chan error, 1)
		answer := func(err error) { done <- err }
		if failure := last.from.post(job{steps: true, run: func(d *driver) { d.unloaded = answer }, fail: answer}); failure != nil {
			answer(failure)
		}
		removing = append(removing, done)
	}
	for _, done := range removing {
		select {
		case failure := <-done:
			if !errors.Is(failure, server.ErrNoSector) {
				err = errors.Join(err, failure)
			}
		case <-ctx.Done():
			return errors.Join(err, ctx.Err())
		}
	}
	return err
}

// serveAbsent serves the mail that has no sector to go to. It publishes listings and opens instances, and returns the
// answers to the rest as a round's.
func (s *Stepper) serveAbsent(ctx context.Context, mail map[string][]*handoff.Message) (answers roundResult, err error) {
	var openings []handoff.Message
	for _, name := range slices.Sorted(maps.Keys(mail)) {
		if s.group.Find(name) != nil {
			continue
		}
		if at := slices.IndexFunc(mail[name], func(m *handoff.Message) bool { return m.Opens }); at >= 0 {
			openings = append(openings, *mail[name][at])
			continue
		}
		for _, m := range mail[name] {
			if name == sector.Lobbies {
				s.group.Router.Send(*m)
			} else if answer, ok := m.IfAbsent(); ok && s.group.Router.IsAbsent(ctx, *m) {
				answers.mail = append(answers.mail, answer)
			}
		}
	}
	return answers, server.InParallel(ctx, len(openings), func(ctx context.Context, n int) error { return s.group.Router.Open(ctx, openings[n]) })
}
