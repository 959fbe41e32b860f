package sim

import (
	"cmp"
	"fmt"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/sector/handoff"
)

// checker is the scenario of the sea. It knows what is durable, as it is shown each record at the moment of its commit. From the records' events it
// keeps a model of the game, which the dumps, the answers and the mirrors must agree with.
type checker struct {
	*sim
	logs  map[string]*sectorLog
	types change.TypeCache

	trees    treeModel
	payments map[string]*paymentModel
	commands commandModel
	timers   timerModel
	drones   map[string]*droneModel
	// floors has, by key, the position behind which an entity must not be rewound.
	floors map[string]int
	// shots has, by ship, the serials of the inputs that have fired.
	shots map[string][]int
}

// sectorLog is what a sector has committed.
type sectorLog struct {
	name   string
	head   record.Head
	ledger record.Ledger
	table  record.Table
	// owner is the runner that has seeded or last claimed it, and release the newest that has written to it.
	owner   *runner
	release uint64
	// dumps has the world after each record, by its number. It lacks those that the machine has sealed by itself.
	dumps map[uint64]*dump
	// checkpoints has the world of each one that has been taken.
	checkpoints map[record.Ref]*dump
	// events has all of them, and the first is number 1.
	events []event

	coins int
	// keys has the key of every id that has been in a dump, and present the players who have joined.
	keys    map[ecs.Entity]string
	present map[string]bool
	// quarantined means that some runner has had enough panics to set work aside.
	quarantined bool
}

// event is one that is durable.
type event struct {
	// value is in the types of the second release.
	value       any
	transaction *record.Transaction
	log         *sectorLog
	author      *runner
}

func newChecker(s *sim) *checker {
	c := &checker{
		sim: s, logs: map[string]*sectorLog{}, trees: newTreeModel(), payments: map[string]*paymentModel{}, commands: newCommandModel(),
		timers: newTimerModel(), drones: map[string]*droneModel{}, floors: map[string]int{}, shots: map[string][]int{},
	}
	for _, name := range sectorNames {
		c.logs[name] = &sectorLog{
			name: name, dumps: map[uint64]*dump{}, checkpoints: map[record.Ref]*dump{}, keys: map[ecs.Entity]string{}, present: map[string]bool{},
		}
	}
	return c
}

func (*checker) releases() [2]*program { return [2]*program{firstRelease(), secondRelease()} }
func (c *checker) start()              { c.startClients() }
func (*checker) sectors() []string     { return sectorNames }
func (c *checker) removed(name string) {
	c.fail(Removal, "%s is removed, and has not been closed", name)
}

func (*checker) dumpWorld(d *driver) *dump {
	return dumpOf((*ecs.World)(d.machine.Engine().World), d.host.program)
}

func (c *checker) checkpointed(r *runner, ref record.Ref, d *dump) {
	c.logs[r.name].checkpoints[ref] = d
}

// latest returns the world after the last record, or nil.
func (l *sectorLog) latest() *dump { return l.dumps[l.head.Sequence] }

// committed follows a record that the store has just taken.
func (c *checker) committed(w *write) {
	l := c.logs[w.author.name]
	rec, err := record.Decode(&c.types, &l.table, w.data)
	c.must(SoundLog, err)
	c.trace("%s commits record %d", w.author.label, rec.Sequence)
	c.checkAuthor(l, w)
	for t, stored := range rec.AllEvents() {
		if stored.Number != uint64(len(l.events)+1) {
			c.fail(SoundLog, "%s has event %d after event %d", l.name, stored.Number, len(l.events))
		}
		value, err := secondRelease().server.Payload(stored.Value)
		c.must(ChangedTypes, err)
		c.trace("    event %d: %T%+[2]v", stored.Number, printable(value))
		e := event{value, t, l, w.author}
		l.events = append(l.events, e)
		c.follow(e)
	}
	for _, entry := range rec.Entries {
		l.ledger.Apply(entry.Postings)
		for _, p := range entry.Postings {
			if handoff.IsParcelKey(p.Key) && p.Value != nil {
				c.openParcel(p.Value)
			}
		}
	}
	c.raiseFloors(l, w, rec)
	l.dumps[rec.Sequence] = w.dump
	if w.isClaim {
		l.dumps[rec.Sequence] = l.latest()
	}
	l.head = rec.Head
	if w.dump != nil {
		c.checkDump(l, w.dump)
	}
	c.takeCensus(l, rec)
}

// printable returns an event without the bytes of the one that it encloses.
func printable(value any) any {
	switch e := value.(type) {
	case game.Bounced:
		e.Message = nil
		return e
	case game.EventFailed:
		e.Message = nil
		return e
	}
	return value
}

// follow brings the model past an event.
func (c *checker) follow(e event) {
	if v, is := e.value.(undone); is {
		c.fail(Atomicity, "%s has an event of %s that has failed", e.log.name, v.By)
	}
	c.followTrees(e)
	c.followPayments(e)
	c.followCommands(e)
	c.followTimers(e)
	c.followDrones(e)
	c.followPresence(e)
	c.followShots(e)
}

// checkDump compares the world after a sector's last record with the model.
func (c *checker) checkDump(l *sectorLog, d *dump) {
	c.checkTrees(l, d)
	c.checkCoins(l, d)
	c.checkCounts(l, d)
	c.checkDeltas(l, d)
	c.checkShots(l, d)
}

// unsettled returns something that has yet to come to an end, or nil.
func (c *checker) unsettled() *Failure {
	if waiting := c.unsettledSectors(); waiting != nil {
		return waiting
	}
	waiting := cmp.Or(c.unsettledTrees(), c.unsettledPayments(), c.unsettledCommands(), c.unsettledAlarms(), c.unsettledDrones())
	if waiting != nil {
		return waiting
	}
	return c.unsettledVoyages()
}

func waitingFor(promise Promise, format string, args ...any) *Failure {
	return &Failure{promise, fmt.Sprintf(format, args...)}
}

// checkEnd is called once all has settled.
func (c *checker) checkEnd() {
	for _, name := range sectorNames {
		c.checkTimersLeft(c.logs[name])
		c.checkHistory(c.logs[name])
	}
	c.checkDamageIsRefused(c.logs[pick(c.random, sectorNames)])
}
