package sector

import (
	"errors"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/replicator"
	"github.com/orrery/orrery/internal/rules"
)

// A key under presentPrefix and a player says that Joined has been emitted, and Left has not.
const presentPrefix = "present/"

// frameSlice is the [replicator.Planner.Slice] of a sector, which takes a few milliseconds. A snapshot of some
// thousands of entities fits in one.
const frameSlice = 1 << 15

// Watcher is the driver's end of a watch. A change that another goroutine makes to it takes effect by the next frame.
type Watcher interface {
	// Connection identifies the connection that it belongs to.
	Connection() any
	// Player returns who is watching. It gives a new pointer whenever their roles change.
	Player() *game.Player
	// Ended reports whether nothing more may be sent for the watch.
	Ended() bool
	// Left returns why the player has left, once the watch has ended. With ok unset they stay present, as they
	// are about to watch anew.
	Left() (left game.Left, ok bool)
	// Refuse ends the watch, because the game does not admit the player as it was asked about them. If asked
	// is not the player as they are now, they are told to ask again.
	Refuse(asked *game.Player, reason string)
}

// Watch starts a watch, if the game admits its player. It lasts until its watcher has ended, or the machine has.
type Watch struct {
	Watcher Watcher
	// Viewer has the settings by which its frames are planned.
	Viewer replicator.Viewer
	// Unannounced has the game neither asked about the player nor told of them.
	Unannounced bool
	// Control, which may be nil, returns 0 unless the player has asked for Controlled messages, and another number each
	// time that they ask.
	Control func() uint64
	// Follows, which may be nil, reports whether the player has asked for Followed messages.
	Follows func() bool

	// outlook is nil unless they have. wrapBoth is then the viewer's wrapper.
	outlook  *outlookSender
	wrapBoth replicator.Wrapper
	// cells has those that the player's sights in this sector reach.
	cells []string
	// sender is nil while they have not asked for Controlled messages.
	sender  *stateSender
	machine *Machine
	// admitted is the player as the game last let them watch.
	admitted *game.Player
}

// watchers is the players who watch a sector, and those who wait for its answers.
type watchers struct {
	planner *replicator.Planner // nil until the first watch
	watches []*Watch
	present map[string]int // how many watches each player has
	answers []*Call
	// sawArrive, unless it is nil, reports whether a player has seen an entity since a time before it came over a border.
	sawArrive func(player string, since time.Duration, e ecs.Entity) bool

	// frame counts the times that frames have been planned, and ticks the ticks since.
	frame uint64
	ticks int
	// hurried means that something has happened since which must not wait for the frame interval.
	hurried bool
	scratch stateScratch
}

func (w *Watch) run(m *Machine) {
	ws := &m.watchers
	w.machine = m
	if m.isUnseeded() {
		w.Watcher.Refuse(nil, "the sector is not open yet")
		return
	}
	if w.Watcher.Ended() || !w.isAdmitted() {
		return
	}
	if ws.planner == nil {
		ws.planner, ws.present = replicator.New(m.engine, m.warnOfReplication), map[string]int{}
		ws.planner.Slice = frameSlice
		m.engine.Sees = ws.hasSeen
		m.useRemoteSights(ws.planner.Visibility())
	}
	m.followers.any = m.followers.any || w.follows()
	ws.planner.Register(&w.Viewer)
	ws.planner.SkipOwnEvents(&w.Viewer)
	ws.watches = append(ws.watches, w)
	player := w.admitted
	ws.present[player.ID]++
	if ws.present[player.ID] == 1 && !w.Unannounced {
		m.ledger.Put(presentPrefix+player.ID, []byte{1})
		m.announcePresence(game.Joined{Player: player.ID, Roles: player.Roles})
	}
}

// isAdmitted reports whether the game lets the player watch, and ends the watch if not. It asks whenever their roles have changed.
func (w *Watch) isAdmitted() bool {
	player := w.Watcher.Player()
	if player == w.admitted {
		return true
	}
	w.admitted = player
	w.Viewer.SetPlayer(*player)
	if w.Unannounced {
		return true
	}
	err := w.machine.AdmitPlayer(*player)
	if _, rejected := errors.AsType[*rules.Rejection](err); rejected {
		w.Watcher.Refuse(player, rules.Summary(err))
	} else if err != nil {
		w.machine.warn("admitting a player has failed", err)
		w.Watcher.Refuse(player, "the server has failed")
	}
	return err == nil
}

// ReviewWatches takes out the watches that have ended, or whose player may watch no longer, and emits Left.
type ReviewWatches struct{}

func (ReviewWatches) run(m *Machine) {
	ws := &m.watchers
	var events []game.Left
	ws.watches = slices.DeleteFunc(ws.watches, func(w *Watch) bool {
		if !w.Watcher.Ended() && w.isAdmitted() {
			return false
		}
		left, gone := w.Watcher.Left()
		if !gone {
			return false
		}
		left.Player = w.admitted.ID
		ws.present[left.Player]--
		if ws.present[left.Player] == 0 {
			events = append(events, left)
		}
		return true
	})
	for _, left := range events {
		delete(ws.present, left.Player)
		m.ledger.Put(presentPrefix+left.Player, nil)
		m.announcePresence(left)
	}
}

// emitLeft emits Left for those who were watching when the sector last stopped.
func (m *Machine) emitLeft() {
	for _, p := range m.ledger.Under(presentPrefix) {
		m.ledger.Put(presentPrefix+p.Key, nil)
		m.announcePresence(game.Left{Player: p.Key, Cause: game.LeftInterrupted})
	}
}

// Watches returns the watches that have started and not been taken out.
func (m *Machine) Watches() []*Watch { return m.watchers.watches }

// Players returns how many players watch.
func (m *Machine) Players() int { return len(m.watchers.present) }

func (m *Machine) warnOfReplication(err error) { m.warn("replication has failed", err) }

// Frame is a message for a watch, in two parts. Either may be shared with other watches. With no Head there is none.
type Frame struct {
	To         Watcher
	Head, Body []byte
	// Later has the frames that have waited for this one, as it took several batches to write. A batch lists them
	// behind it.
	Later []Frame
}

// Size returns its bytes.
func (f Frame) Size() int { return len(f.Head) + len(f.Body) }

// Caller is the driver's end of a call that has come over a connection.
type Caller interface {
	// Connection is as that of a [Watcher]. The answer follows the frames of that connection's watch.
	Connection() any
}

// Answer is the result of a call, as its player may see it.
type Answer struct {
	To      Caller
	Outcome protocol.Outcome
}

// Plan returns the watch's next frame. It is for [Config.Plan] to call, once. A paused watch gets none, and its
// next frame makes up for that. If its viewer then has work, the driver should seal again soon, even with no input.
func (w *Watch) Plan(paused bool) Frame {
	w.Viewer.Paused = paused
	head, body := w.machine.watchers.planner.Frame(&w.Viewer)
	frame := Frame{To: w.Watcher, Head: head, Body: body}
	for head, body = w.Viewer.Next(); head != nil; head, body = w.Viewer.Next() {
		frame.Later = append(frame.Later, Frame{To: w.Watcher, Head: head, Body: body})
	}
	return frame
}

// IsOwed reports whether the snapshot or the merged frame that the watch needs would be large, by some test of its bytes.
func (w *Watch) IsOwed(isLarge func(size int) bool) bool {
	return isLarge(w.machine.watchers.planner.Owed(&w.Viewer, isLarge))
}

// SharesSnapshot reports whether the watch needs a snapshot that another has been given in this batch, and which
// therefore costs nothing more.
func (w *Watch) SharesSnapshot() bool { return w.machine.watchers.planner.HasSnapshotFor(&w.Viewer) }

// IsLast reports whether this batch removes the watch's player, so that no later frame can reach them.
func (w *Watch) IsLast() bool {
	return slices.ContainsFunc(w.machine.next.Removals, func(r Removal) bool { return r.Player == w.admitted.ID })
}

// awaitResult has a batch answer a call, if that has come over a connection.
func (ws *watchers) awaitResult(c *Call) {
	ws.hurry()
	if c.Caller != nil {
		ws.answers = append(ws.answers, c)
	}
}

// Unanswered returns the callers whose answers are in no batch that has been handed out.
func (m *Machine) Unanswered() (callers []Caller) {
	for _, c := range m.watchers.answers {
		callers = append(callers, c.Caller)
	}
	for _, a := range m.next.Answers {
		callers = append(callers, a.To)
	}
	return callers
}

// planFrames adds to a batch the frames and answers that go out once the world as it is now is durable.
func (ws *watchers) planFrames(b *Batch, plan func(*Watch) Frame) {
	ws.frame++
	ws.ticks, ws.hurried = 0, false
	if ws.planner == nil && len(ws.answers) == 0 {
		return
	}
	if plan == nil {
		plan = func(w *Watch) Frame { return w.Plan(false) }
	}
	// viewers has those of the connections that wait for an answer.
	viewers := map[any]*replicator.Viewer{}
	for _, c := range ws.answers {
		viewers[c.Caller.Connection()] = nil
	}
	if ws.planner != nil {
		ws.planner.Advance()
	}
	for _, w := range ws.watches {
		if w.Watcher.Ended() || !w.isAdmitted() {
			continue
		}
		connection := w.Watcher.Connection()
		if _, waits := viewers[connection]; waits {
			viewers[connection] = &w.Viewer
		}
		w.prepareState()
		w.prepareOutlook()
		if frame := plan(w); frame.Head != nil {
			b.Frames = append(append(b.Frames, frame), frame.Later...)
		}
	}
	ws.answers = slices.DeleteFunc(ws.answers, func(c *Call) bool {
		v := viewers[c.Caller.Connection()]
		if v != nil && !v.IsCurrent() {
			return false
		}
		sees := func(e ecs.Entity) bool { return v != nil && ws.planner.Sees(v, e) }
		b.Answers = append(b.Answers, Answer{c.Caller, outcomeOf(c.Result, sees)})
		return true
	})
}

// outcomeOf returns a result as a player may see it.
func outcomeOf(result game.Result, sees func(ecs.Entity) bool) protocol.Outcome {
	outcome := protocol.Outcome{Status: byte(result.Status), Reason: result.Reason}
	if result.Status == game.Failed {
		outcome.Reason = "the server has failed"
	}
	if reply := rules.Open(result); reply.Type != nil {
		outcome.Schema, outcome.Value = reply.Type.Schema.Append(nil), replicator.Mask(reply.Type.Schema, reply.Data, sees)
	}
	return outcome
}
