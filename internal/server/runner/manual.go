package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/server"
)

// Stepper is the clock and the mail carrier of a manual host. A message is delivered two rounds after it
// was sent, whenever its record became durable. So runs repeat exactly, and a commit still overlaps
// the next tick.
type Stepper struct {
	group       *Group
	nanoseconds atomic.Int64 // since 1970

	mu sync.Mutex // held for a whole Step or Settle
	// sent has what the last two rounds sent, the older first, in the order of the sectors.
	sent [2][]roundResult
}

// roundResult is what one sector did in a round.
type roundResult struct {
	from *Runner
	mail []handoff.Message
	// motion is delivered in the next round, as it waits for no record.
	motion  []sector.Motion
	waiting int  // parcels in its outboxes
	closed  bool // it is to be removed
	ran     chan error
	durable chan error
}

// awaitDurable waits until the mail may be delivered. That of no sector waits for nothing.
func (d *roundResult) awaitDurable(ctx context.Context) error {
	if d.from == nil {
		return nil
	}
	return d.from.awaitOutcome(ctx, d.durable)
}

// Stepper returns what steps a manual group.
func (g *Group) Stepper() (*Stepper, error) {
	s, manual := g.timing.(*Stepper)
	if !manual {
		return nil, fmt.Errorf("%w: only a manual host can be stepped", server.ErrInvalid)
	}
	return s, nil
}

// Step moves the time on by one interval, and has every loaded sector take its mail, fire its timers and tick.
func (s *Stepper) Step(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.nanoseconds.Add(int64(s.group.Interval))
	return s.round(ctx, true)
}

// Settle runs rounds with no ticks until no mail is left.
func (s *Stepper) Settle(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		if err := s.round(ctx, false); err != nil {
			return err
		}
		mail, waiting := 0, 0
		for _, d := range s.sent[0] {
			mail += len(d.mail)
		}
		for _, d := range s.sent[1] {
			mail, waiting = mail+len(d.mail), waiting+d.waiting
			if d.closed {
				mail++ // it takes another round, and no time
			}
		}
		if mail+waiting == 0 {
			_, older := s.collect(ctx)
			_, newer := s.collect(ctx)
			return errors.Join(older, newer)
		} else if mail == 0 {
			s.nanoseconds.Add(int64(time.Second))
		}
	}
}

// LoseMail takes away the mail that the next round would deliver. It is for tests that lose or delay some.
func (s *Stepper) LoseMail() (mail []handoff.Message) {
	for _, d := range s.sent[0] {
		if d.from == nil || <-d.durable == nil {
			mail = append(mail, d.mail...)
		}
	}
	s.sent[0] = nil
	return mail
}

// AddMail has the next round deliver some mail.
func (s *Stepper) AddMail(mail ...handoff.Message) {
	s.sent[0] = append(s.sent[0], roundResult{mail: mail})
}

// collect returns the older round's mail, by destination, once its records are durable. Mail that
// it gives up on is as good as lost on the way.
func (s *Stepper) collect(ctx context.Context) (mail map[string][]*handoff.Message, err error) {
	mail = map[string][]*handoff.Message{}
	for _, d := range s.sent[0] {
		if failure := d.awaitDurable(ctx); failure != nil {
			err = errors.Join(err, failure)
			continue
		}
		for n, m := range d.mail {
			mail[m.To] = append(mail[m.To], &d.mail[n])
		}
	}
	s.sent = [2][]roundResult{s.sent[1], nil}
	return mail, err
}

// deliverMotion delivers the last round's motion. It waits for the sectors that this wakes, so that runs repeat.
func (s *Stepper) deliverMotion(ctx context.Context) (err error) {
	var others []sector.Motion
	for _, d := range s.sent[1] {
		for _, m := range d.motion {
			if m.Kind == sector.WakeSector {
				err = errors.Join(err, s.wake(ctx, m.To))
			} else {
				others = append(others, m)
			}
		}
	}
	for _, m := range others {
		s.group.Router.SendMotion(m)
	}
	return err
}

func (s *Stepper) wake(ctx context.Context, name string) error {
	err := s.group.Router.Make(ctx, name, true)
	r := s.group.Find(name)
	if r == nil {
		return err
	}
	return r.ask(ctx, job{}, func(d *driver, answer func(error)) {
		d.want()
		answer(nil)
	})
}

// makeDestinations makes the declared sectors to which some mail has the first offer.
func (s *Stepper) makeDestinations(ctx context.Context, mail map[string][]*handoff.Message) (err error) {
	isOffer := func(m *handoff.Message) bool { return m.Verdict == nil && m.Signal == 0 && m.Ask == 0 }
	for _, name := range slices.Sorted(maps.Keys(mail)) {
		if slices.ContainsFunc(mail[name], isOffer) {
			err = errors.Join(err, s.group.Router.Make(ctx, name, false))
		}
	}
	return err
}

func (s *Stepper) round(ctx context.Context, tick bool) error {
	unwoken := s.deliverMotion(ctx)
	mail, err := s.collect(ctx)
	s.group.addPresence(mail, s.now())
	err = errors.Join(unwoken, err, s.removeClosed(ctx), s.makeDestinations(ctx, mail))
	answers, unopened := s.serveAbsent(ctx, mail)
	err = errors.Join(err, unopened)
	s.sent[1] = append(s.sent[1], answers)
	var round []*roundResult
	for _, r := range s.candidates(mail) {
		if !r.needed(tick, len(mail[r.Name]) > 0) {
			continue
		}
		sent := &roundResult{from: r, ran: make(chan error, 1), durable: make(chan error, 1)}
		j := job{steps: true, run: func(d *driver) { d.runRound(sent, mail[r.Name], tick) }, fail: func(err error) { sent.ran <- err }}
		if failure := r.post(j); failure != nil {
			j.fail(failure)
		}
		round = append(round, sent)
	}
	for _, d := range round {
		if failure := d.from.awaitOutcome(ctx, d.ran); failure != nil {
			err = errors.Join(err, failure)
		} else {
			s.sent[1] = append(s.sent[1], *d)
		}
	}
	return err
}

// candidates returns, by name, the sectors that a round may have something for. The rest cost it nothing.
func (s *Stepper) candidates(mail map[string][]*handoff.Message) []*Runner {
	g := s.group
	runners := slices.DeleteFunc(g.awakeOrDue(), func(r *Runner) bool {
		if g.Find(r.Name) == r {
			return false
		}
		if r.exists.Load() { // it has left the group
			r.setAwake(false)
		}
		return true
	})
	for name := range mail {
		if r := g.Find(name); r != nil {
			runners = append(runners, r)
		}
	}
	slices.SortFunc(runners, func(a, b *Runner) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(runners)
}

// needed reports whether a round has anything for the sector. Settling needs one that is unloaded
// with a parcel waiting, however far off its alarm is.
func (r *Runner) needed(tick, mail bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if mail || r.state != Unloaded || !tick && r.unsettled || r.alarmIsDue() {
		return true
	}
	r.setAlarm(r.alarm) // which may have been taken out early
	return false
}

// runRound is one sector's part in a round.
func (d *driver) runRound(sent *roundResult, mail []*handoff.Message, tick bool) {
	d.keepIfDue()
	if len(mail) > 0 {
		d.keepLoaded()
		d.idle.busy = d.now.Game
	}
	// The round waits for the unload, or the next would find the sector still running and load it again.
	if d.isToUnload() {
		d.unloaded = func(err error) {
			sent.durable <- err
			sent.ran <- err
		}
		return
	}
	outcome := server.ErrExited
	defer func() {
		if outcome != nil {
			outcome = d.runner.unavailable(outcome)
			d.runner.setState(Reloading, nil) // so that whoever is told of the failure finds it in the status
		}
		sent.ran <- outcome
	}()
	d.emptyInbox()
	for _, m := range mail {
		d.step((*sector.Mail)(m))
	}
	d.runTimed()
	if tick && !d.paused() {
		d.tick(false)
	}
	d.tendGhosts()
	var taken sector.TakeMail
	d.step(&taken)
	outcome = d.failure
	if outcome != nil {
		return
	}
	sent.mail, sent.waiting = taken.Mail, d.machine.Unsettled()
	sent.closed = d.isToRemove()
	sent.motion, d.heldMotion = d.heldMotion, nil
	if len(d.heldMail) > 0 {
		sent.mail, d.heldMail = append(d.heldMail, sent.mail...), nil
	}
	d.whenDurable(func(err error) { sent.durable <- err })
	d.roundUnsealed = true
}

// The methods below make a Stepper the timing of its group.

func (s *Stepper) now() time.Time { return time.Unix(0, s.nanoseconds.Load()).UTC() }

func (*Stepper) newClock() sector.Clock { return sector.Clock{} }

func (s *Stepper) resumeClock(_ *Runner, summary sector.Summary, last time.Time) sector.Clock {
	// The host's time is that of the sector which has come furthest. Sectors are recovered side by side.
	to := last.Add(-summary.Clock.Lead).UnixNano()
	for old := s.nanoseconds.Load(); old < to && !s.nanoseconds.CompareAndSwap(old, to); {
		old = s.nanoseconds.Load()
	}
	return sector.Clock{Lead: summary.Clock.Lead}
}

// uptime keeps any one leap of time from ageing the whole history, as a step may be of any length.
func (s *Stepper) uptime(elapsed time.Duration) time.Duration {
	g := s.group
	if longest := max(g.KeepEvents/2, g.CheckpointEvery); g.Interval > longest {
		return elapsed / g.Interval * longest
	}
	return elapsed
}

// afterFunc sets no timer. Each round takes the alarms that are due.
func (*Stepper) afterFunc(time.Duration, func()) *time.Timer { return nil }

// awaitReload leaves it to the next call to load the sector. If it was a load that failed, the calls that were
// waiting for it fail too.
func (*Stepper) awaitReload(r *Runner, cause error, _ time.Duration) (again, stop bool) {
	r.mu.Lock()
	var refused []job
	if IsLoadError(cause) || errors.Is(cause, sector.ErrStarting) {
		refused = r.jobs().removeAll()
	}
	again = r.jobs().len() > 0
	if !again {
		r.awake, r.state, r.alarm = false, Reloading, r.now()
	}
	r.mu.Unlock()
	failAll(refused, r.unavailable(cause))
	return again, false
}

// nextJob reads the time only once it has a job, as a Step moves the time just before it queues its own.
func (*Stepper) nextJob(d *driver, now time.Time) (next job, found, closed bool) {
	next, found, closed = d.runner.take(now, d.watchesFrom, true)
	if !found {
		return next, false, closed
	}
	// Whether a round outlives the panic of a later call must not depend on how busy the writer is.
	if d.roundUnsealed && !next.steps {
		d.seal()
	}
	if d.failure != nil {
		failAll([]job{next}, d.runner.unavailable(d.failure))
		return job{}, false, false
	}
	d.catchUp()
	return next, true, closed
}

func (*Stepper) runDue(*driver) {}

func (*Stepper) untilDue(*driver) time.Duration { return math.MaxInt64 }

// holdMail keeps mail for the end of the round, since which batch has it depends on the speed of the store.
func (*Stepper) holdMail(d *driver, b *sector.Batch) {
	d.heldMail = append(d.heldMail, b.Mail...)
	b.Mail = nil
}

func (*Stepper) sendMotion(d *driver, mail []sector.Motion) {
	d.heldMotion = append(d.heldMotion, mail...)
}

func (*Stepper) isLockstep() bool { return true }

func (*Stepper) limitsSnapshots() bool { return false }
