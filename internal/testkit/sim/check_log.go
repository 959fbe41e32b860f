package sim

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/save"
)

// This file checks who writes to a log, what a load makes of it, and that nothing is given out ahead of it.

func (c *checker) checkAuthor(l *sectorLog, w *write) {
	release := w.author.host.Release.Number
	if release < l.release {
		c.fail(ChangedTypes, "%s, of release %d, writes to a log that release %d has had", w.author.label, release, l.release)
	}
	// A claim may be committed so late that it stands for its host's next tenure, so only the hosts are compared.
	if !w.isClaim && w.sequence > 1 && l.owner.host != w.author.host {
		c.fail(Fencing, "%s writes to a log that %s has claimed", w.author.label, l.owner.label)
	}
	l.owner = w.author
	if !w.isClaim {
		l.release = release
	}
}

// delivering is shown a batch just before its contents are given out.
func (c *checker) delivering(r *runner, b *batch) {
	l := c.logs[r.name]
	if b.Sequence > l.head.Sequence || b.LastEvent > uint64(len(l.events)) {
		c.fail(DurableFirst, "%s delivers as of record %d and event %d, which are not in the log", r.label, b.Sequence, b.LastEvent)
	}
	for _, ship := range ships {
		if at, unsure := c.Locate(ship, ""); at == "" && !unsure {
			c.fail(CommandAnswered, "after a batch of %s, the directory lacks %s", r.label, ship)
		}
	}
	if b.dump == nil {
		c.reach("a record that the machine seals by itself")
		return
	}
	if durable := l.dumps[b.Sequence]; durable != nil && b.Record == nil {
		if differs := b.dump.logged().difference(durable.logged()); differs != "" {
			c.fail(DurableFirst, "%s has changed since record %d, and delivers a batch with no record: %s", r.label, b.Sequence, differs)
		}
	}
	listed := maps.Clone(r.keys)
	maps.DeleteFunc(listed, func(_ string, place sector.Place) bool { return place != sector.Here })
	if len(listed) != len(b.dump.entities) || slices.ContainsFunc(b.dump.entities, func(e entity) bool { return listed[e.Key] != sector.Here }) {
		c.fail(CommandAnswered, "%s has %d entities, and the directory lists %v", r.label, len(b.dump.entities), listed)
	}
}

// raiseFloors notes the checkpointed values that a record has made safe.
func (c *checker) raiseFloors(l *sectorLog, w *write, rec *record.Record) {
	raise := func(key string, x int) { c.floors[key] = max(c.floors[key], x) }
	if rec.Checkpoint != l.head.Checkpoint {
		for _, e := range l.checkpoints[rec.Checkpoint].entities {
			raise(e.Key, e.Position.X)
		}
	}
	for _, e := range l.events[l.head.Events:] {
		if read, isRead := e.value.(hailed); isRead {
			raise(read.Key, read.X)
		}
	}
	if w.before == nil || w.dump == nil {
		return
	}
	for _, e := range w.dump.entities {
		// It has been logged at some moment between the two dumps.
		if before := w.before.find(e.ID); before != nil && before.logged() != e.logged() {
			raise(e.Key, before.Position.X)
		}
	}
}

// checkLoads is given the error of a load.
func (c *checker) checkLoads(r *runner, err error) {
	if release := c.logs[r.name].release; release != r.host.Release.Number {
		c.reach("a load with changed types")
		c.must(ChangedTypes, err)
	}
	c.must(Recovery, err)
}

// loaded is shown the world that a runner has just loaded from the end of its log.
func (c *checker) loaded(r *runner, got *dump) {
	l := c.logs[r.name]
	if want := l.latest(); want != nil {
		if differs := got.logged().difference(want.logged()); differs != "" {
			c.fail(Recovery, "%s has loaded another world than that of record %d: %s", r.label, l.head.Sequence, differs)
		}
	}
	c.checkShots(l, got)
	for _, e := range got.entities {
		if e.Glow.On {
			c.fail(Recovery, "%s has loaded a transient component of %s", r.label, e.Key)
		}
		if e.Position.X < c.floors[e.Key] {
			c.fail(BoundedRewind, "%s has loaded %s at %d, and it was safely at %d", r.label, e.Key, e.Position.X, c.floors[e.Key])
		}
	}
}

// loading at times tries a sector's log with a program that would lose a field of its ships.
func (c *checker) loading(r *runner) {
	l := c.logs[r.name]
	if l.latest() == nil || !slices.ContainsFunc(l.latest().entities, entity.isShip) || !c.oneIn(10) {
		return
	}
	config := r.config()
	config.Memory, config.Game = &sector.Memory{}, untaggedRelease().server
	if l.release == secondRelease().release.Number {
		config.Game = firstRelease().server
	}
	state, err := r.log().Latest(context.Background())
	c.must(SoundLog, err)
	if _, _, err := sector.Load(config, state, r.time()); !errors.Is(err, save.ErrMismatch) {
		c.fail(ChangedTypes, "a program that lacks a stored field loads %s, with the error %v", r.name, err)
	}
	c.reach("a program that is refused")
}

// machineFailed is given the error of a Step.
func (c *checker) machineFailed(r *runner, err error) {
	if !strings.Contains(err.Error(), errInjected.Error()) {
		c.fail(RunsOn, "%s has failed for no reason that was injected: %v", r.label, err)
	}
	const leastToSetAside = 3
	r.panics++
	if r.panics >= leastToSetAside {
		c.logs[r.name].quarantined = true
	}
}

func (c *checker) unsettledSectors() *Failure {
	const enoughTicks = 3
	for _, name := range sectorNames {
		r := c.cluster.holder(name)
		if r == nil || r != c.logs[name].owner || r.driver == nil || r.driver.ticks < enoughTicks || c.logs[name].latest() == nil {
			return waitingFor(RunsOn, "%s does not run", name)
		}
	}
	return nil
}

// checkHistory verifies all that a sector has kept, and replays it.
func (c *checker) checkHistory(l *sectorLog) {
	ctx, log := context.Background(), &history.Log{Store: c.store, Sector: l.name}
	latest, _, err := log.Verify(ctx)
	c.must(SoundLog, err)
	kept, err := log.Kept(ctx, latest)
	c.must(SoundLog, err)
	start, err := log.Checkpoint(ctx, kept[0].Ref)
	c.must(SoundLog, err)
	if start.Sequence > 0 {
		c.reach("a replay of a pruned log")
	}
	records := log.Records(ctx, start.Sequence+1, latest.Sequence, &start.Hash)
	events, err := sector.Replay(c.cluster.newest.server, l.name, start, records)
	if diverges, is := errors.AsType[*sector.Divergence](err); is {
		c.fail(Replay, "%+v", *diverges)
	}
	c.must(Replay, err)
	if want := len(l.events) - int(start.Events); events != want {
		c.fail(Replay, "the replay of %s has gone through %d events of %d", l.name, events, want)
	}
}

// checkDamageIsRefused reads a log in which one bit is wrong, in a record that recovery needs.
func (c *checker) checkDamageIsRefused(l *sectorLog) {
	damaged := damagedLog{c.store, l.head.Sequence - c.random.Uint64N(l.head.Sequence-l.head.Checkpoint.Sequence), c.random.Uint()}
	log := &history.Log{Store: damaged, Sector: l.name}
	if _, err := log.Latest(context.Background()); err == nil {
		c.fail(SoundLog, "%s is read with a wrong bit in record %d", l.name, damaged.record)
	}
}
