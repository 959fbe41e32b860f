package runner

import (
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/replication/replicator"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/results"
)

// This file has what players' connections ask of a sector.

// Connection is a player's connection. Any goroutine may call its methods, which do not wait.
type Connection interface {
	// Player returns who it belongs to. It gives a new pointer whenever their roles change.
	Player() *game.Player
	// Ending is closed once nobody waits for its answers.
	Ending() <-chan struct{}
}

// Caller is a connection's end of a command or a request. Either Answer or Fail is called, once.
type Caller interface {
	sector.Caller
	Answer(protocol.Outcome)
	// Fail says that the outcome is unknown.
	Fail(error)
}

// Call queues a player's command or request, whose payload has been checked. It does not wait.
func (r *Runner) Call(from Connection, caller Caller, message protocol.Call, payload record.Value) {
	j := job{
		sender: fromClient, player: from.Player().ID, kind: payload.Type.Name, gone: from.Ending(), fail: caller.Fail,
		size: len(message.Value) + len(message.Key) + len(message.Sector),
	}
	j.run = func(d *driver) {
		call := sector.Call{Player: *from.Player(), Payload: payload, Subject: message.Key, Caller: caller}
		if call.Subject != "" {
			call.Barred = r.group.MayLocate(call.Player, call.Subject)
		}
		if message.Kind == protocol.Command {
			d.command(&sector.Command{Call: call, ID: results.IDOf(call.Player.ID, message), After: message.After})
			return
		}
		request := &sector.Request{Call: call}
		d.step(request)
		if request.Result.Status == game.Applied {
			d.want()
		}
	}
	if err := r.post(j); err != nil {
		caller.Fail(err)
	}
}

// Watcher is a connection's end of a watch.
type Watcher interface {
	sector.Watcher
	// Control and Follows are as [sector.Watch] has them.
	Control() uint64
	Follows() bool
	// Behind reports whether the connection has more waiting than it may.
	Behind() bool
	// IsLarge reports whether frames of some size must wait for memory.
	IsLarge(size int) bool
	// HasRoom reports whether there is memory for a large frame, which is shared or its own. If not, it has the
	// sector woken when there may be.
	HasRoom(shared bool) bool
	// Expect sets memory aside for a frame that is being written, until the next call or the end of the watch.
	Expect(size int, shared bool)
	// Reserve is given each frame as it is planned, and Deliver later. One that is not durable must not be sent.
	Reserve(sector.Frame)
	Deliver(frame sector.Frame, durable bool)
	// Interrupt ends the watch, and tells the player to ask again.
	Interrupt()
}

// Watch queues the start of a watch. It calls done once that has had its turn, or never will.
func (r *Runner) Watch(from Connection, watcher Watcher, viewer replicator.Viewer, done func()) {
	j := job{sender: fromClient, watches: true, player: from.Player().ID, gone: from.Ending()}
	j.fail = func(error) {
		watcher.Interrupt()
		done()
	}
	j.run = func(d *driver) {
		done()
		d.step(&sector.Watch{Watcher: &watch{Watcher: watcher}, Viewer: viewer, Control: watcher.Control, Follows: watcher.Follows})
	}
	if err := r.post(j); err != nil {
		j.fail(err)
	}
}
