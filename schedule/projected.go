package schedule

import (
	"iter"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
)

// Projected is a projection from the member that a system's callback is called for.
type Projected[P any] struct {
	inbox *inbox
	parts core.Parts[P]
	log   pathLog
}

// Project has a system record where a projection leads as each member enters and
// leaves.
func Project[R, P any](m *Members[R], projection *ecs.Projection[P]) *Projected[P] {
	parts, path := (*core.Projection[P])(projection).Parts()
	m.System().mustOwn("projection", parts.Query)
	b := m.getInbox()
	p := &Projected[P]{b, parts, pathLog{path: path, exitRows: newExitCopies(parts.Query)}}
	if len(b.pathLogs) > 0 {
		p.log.records = make([]pathRecord, len(b.pathLogs[0].records))
	}
	// Messages that are waiting, as for the members that Enter found, get the edges
	// as they are.
	for n := range b.messages {
		if msg := &b.messages[n]; msg.kind != updated {
			if at := p.log.record(*msg); len(b.pathLogs) == 0 {
				msg.record = at
			} else {
				p.log.records[msg.record], p.log.records = p.log.records[at], p.log.records[:at]
			}
		}
	}
	b.pathLogs = append(b.pathLogs, &p.log)
	b.audience.refresh()
	return p
}

// All yields each entity that the projection reaches from the current member, with
// a nil pointer for each component that it lacks.
//
//   - In Enter, those are the entities reached when the member entered, with their
//     live components. One that has died since has none. An edge made after the
//     spawn counts only if the filter waits for it, with [ecs.Related].
//   - In Exit, they are those reached when it left, with copies made then.
//   - In Update and Each, the edges and the components are live.
//
// It panics anywhere else.
func (p *Projected[P]) All() iter.Seq2[ecs.Entity, P] {
	return func(yield func(ecs.Entity, P) bool) {
		switch msg := p.inbox.current; {
		case msg.entity == 0:
			panic("schedule: a projection is read outside Enter, Update, Exit and Each of its system; use Projection.From")
		case msg.kind == entered || msg.kind == exited:
			p.recorded(msg, yield)
		default:
			p.parts.Each(p.parts.Query.OpenAlong(p.log.path, msg.entity), yield)
		}
	}
}

func (p *Projected[P]) recorded(msg message, yield func(ecs.Entity, P) bool) {
	t, q := &p.log, p.parts.Query
	at := t.records[msg.record]
	for n, e := range t.reached[at.first:at.end] {
		var more bool
		switch {
		case msg.kind == exited:
			more = yield(e, p.parts.Row(t.exitRows.row(at.row+uint32(n)), 0))
		case q.World().Alive(e):
			more = p.parts.Each(q.OpenAmong(e), yield)
		default:
			more = yield(e, *new(P))
		}
		if !more {
			return
		}
	}
}

// pathLog records where a path led at each entry and exit. All the pathLogs of an
// inbox have the same number of records.
type pathLog struct {
	path     core.Path
	records  []pathRecord
	reached  []ecs.Entity
	exitRows exitCopies
	scratch  []uint32
}

// pathRecord is a range of pathLog.reached and, for an exit, its first row in pathLog.exitRows.
type pathRecord struct{ first, end, row uint32 }

// record adds a record for a message, and returns its position.
func (t *pathLog) record(msg message) uint32 {
	at := pathRecord{first: uint32(len(t.reached)), row: uint32(len(t.exitRows.present))}
	t.scratch = t.path.Append(t.scratch[:0], msg.entity)
	for _, i := range t.scratch {
		e := t.path.Relation.World().EntityAt(i)
		t.reached = append(t.reached, e)
		if msg.kind == exited {
			t.exitRows.keep(e)
		}
	}
	at.end = uint32(len(t.reached))
	t.records = append(t.records, at)
	return uint32(len(t.records) - 1)
}

func (t *pathLog) reset() {
	t.records, t.reached = t.records[:0], t.reached[:0]
	t.exitRows.reset()
}
