package sim

import (
	"cmp"
	"time"

	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server/history"
)

// driver runs one machine, as package sector asks, from its load until it has closed or failed.
type driver struct {
	*runner
	machine *sector.Machine
	// failure is the first of the machine's or the store's. The machine gets no input after it.
	failure error
	// closing means that it takes no more calls, and closed that it has given its last input.
	closing, closed bool
	// started is set once the machine has had Start.
	started bool
	// ticks counts those that have gone well.
	ticks int
	// inbox has the inputs and the motion mail that have come, and steps is for the checks.
	inbox []sector.Input
	steps [len(steeredShips)]stepModel

	// queue has the batches that have yet to be delivered. The first is being written, unless writeFailure is set.
	queue        []*batch
	writeFailure error
	// waiters are called once the batch that is being filled is durable. sealDue means that that is not empty.
	waiters []func()
	sealDue bool
	// durable is the number of the last record that it knows to be.
	durable uint64
	// dumped is the world as of the last seal.
	dumped *dump

	// posted is the retention as the machine's ledger has it, and logged the Logged of a checkpoint taken now.
	posted history.Retention
	logged int64
	// checkpointAt is when the next is due. urgent means that the next record may use the store's reserve.
	checkpointAt time.Duration
	urgent       bool
}

func (r *runner) newDriver() *driver {
	return &driver{runner: r, posted: r.retention, logged: r.retention.Newest().Logged, checkpointAt: r.now + r.upTo(r.cluster.limits.CheckpointEvery)}
}

// seed makes a new sector. Its first record does for a claim.
func (r *runner) seed() (err error) {
	var random [32]byte
	_, _ = r.Read(random[:]) // it cannot fail
	d, config, seed := r.newDriver(), r.config(), r.host.program.seed
	if err := r.beginLife(config); err != nil {
		return err
	}
	if family := config.Game.Family(r.name); family != nil {
		seed = family.SeedOf(r.name, nil)
	}
	d.machine, err = sector.Seed(config, r.time(), &random, seed)
	r.must(RunsOn, err)
	r.keys = map[string]sector.Place{}
	d.whenDurable(func() { r.announce(1) })
	d.start()
	if r.invitation != nil {
		d.serve((*sector.Mail)(r.invitation))
	}
	return nil
}

func (r *runner) load(state *record.State) error {
	if err := r.host.CheckOwner(r.name, state); err != nil {
		return err
	}
	r.trace("%s loads record %d, with a lead of %v", r.label, state.Sequence, r.clock.Lead)
	r.scenario.loading(r)
	summary, err := sector.Summarize(r.name, state)
	r.must(Recovery, err)
	r.keys, r.incarnation = summary.Keys, summary.Incarnation
	state.Checkpoint = r.retention.Newest().Ref
	d := r.newDriver()
	var first *sector.Checkpoint
	d.machine, first, err = sector.Load(r.config(), state, r.time())
	r.scenario.checkLoads(r, err)
	d.dumped = d.scenario.dumpWorld(d)
	r.scenario.loaded(r, d.dumped)
	if first != nil {
		if err := d.storeCheckpoint(d.encode(first), true); err != nil {
			return err
		}
	}
	d.start()
	return nil
}

func (d *driver) start() {
	d.driver = d
	d.cluster.loads++
	d.host.Stamp(d.machine.Ledger())
	d.step(sector.Start{})
	d.started = true
	d.soon(d.upTo(interval), d.tick)
	if d.leaving {
		d.close()
	}
	d.turn()
}

// soon is after for something that only a driver which has not ended does.
func (d *driver) soon(delay time.Duration, do func()) {
	d.after(delay, func() {
		if d.driver == d {
			do()
		}
	})
}

// step gives the machine an input, and queues what that has sealed.
func (d *driver) step(input sector.Input) {
	for _, b := range d.give(input) {
		d.enqueue(&batch{Batch: b})
	}
}

func (d *driver) give(input sector.Input) []sector.Batch {
	if d.failure != nil {
		return nil
	}
	d.sealDue = true
	if err := d.machine.Step(d.time(), input); err != nil {
		d.trace("%s fails in %T: %v", d.label, input, firstLine{err})
		d.scenario.machineFailed(d.runner, err)
		d.failure = err
	} else if d.isSteered {
		_, ticked := input.(*sector.Tick)
		d.checker.checkSteps(d, ticked)
	}
	for _, mail := range d.machine.TakeMotion() {
		d.sendMotion(mail)
	}
	return d.machine.TakeBatches()
}

// serve runs an input from outside, and reports whether the machine has got it.
func (d *driver) serve(input sector.Input) bool {
	if d.closing {
		return false
	}
	d.runTimed()
	d.emptyInbox()
	served := d.failure == nil
	d.step(input)
	d.soon(d.upTo(5*time.Millisecond), d.turn) // so that other inputs may share its record
	return served
}

// runTimed does what the sector's time has brought due.
func (d *driver) runTimed() {
	due := d.machine.NextDue()
	if due.IsZero() || due.After(d.time().Game) {
		return
	}
	for more := true; more; {
		var timers sector.FireTimers
		d.step(&timers)
		more = timers.More
	}
	d.step(sector.Maintain{})
}

func (d *driver) tick() {
	if d.serve(&sector.Tick{Delta: interval}) && d.failure == nil {
		d.ticks++
	}
	d.soon(interval, d.tick)
}

// turn seals what has happened unless a record is being written, and ends a driver that has no more to do.
func (d *driver) turn() {
	if d.sealDue && !d.closed && len(d.queue) == 0 {
		if !d.closing {
			d.step(sector.ReviewWatches{})
			d.checkpointIfDue()
		}
		d.seal()
	}
	switch {
	case len(d.queue) > 0:
	case d.failure != nil || d.closed:
		d.end()
	case !d.closing && !d.sealDue && d.machine.IsClosed():
		d.closing = true
		d.soon(max(d.frozenUntil-d.now, 0)+d.upTo(d.store.latency), d.remove)
	}
}

// seal ends the record, and notes what the checks must know of this moment.
func (d *driver) seal() {
	var plans []plan
	d.plans = &plans
	sealed := d.give(sector.Seal{})
	d.plans = nil
	d.sealDue = false
	for _, b := range sealed {
		before := d.dumped
		d.dumped = d.scenario.dumpWorld(d)
		d.enqueue(&batch{Batch: b, plans: plans, before: before, dump: d.dumped})
	}
}

func (d *driver) whenDurable(f func()) { d.waiters = append(d.waiters, f) }

// close has the systems do their waiting work, and makes everything durable, with a checkpoint.
func (d *driver) close() {
	if d.closing {
		return
	}
	d.trace("%s closes", d.label)
	d.closing = true
	d.step(sector.Closing{})
	d.checkpointNow()
	d.whenDurable(func() {
		if waiting, _ := d.machine.WaitingWork(); waiting {
			d.reach("work that waits at a clean stop")
			d.step(sector.FinishWork{})
			d.checkpointNow()
		}
		d.seal()
		d.step(sector.ClearQuarantine{})
		d.closed = true
	})
	d.soon(0, d.turn)
}

// end tells the players to ask again, and the runner how the driver has ended.
func (d *driver) end() {
	for _, w := range d.machine.Watches() {
		w.Watcher.(*watch).end()
	}
	if d.failure == nil {
		d.scenario.closedCleanly(d.runner)
	}
	d.stopped(cmp.Or(d.writeFailure, d.failure))
}
