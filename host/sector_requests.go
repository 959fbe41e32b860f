package host

import (
	"fmt"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/rules"
)

// maxRounds is how many times over requests may lead to further requests.
const maxRounds = 1000

// serveRequests does, in order, what the rules have asked for. It ends every job and tick, since
// a request is durable only through what it leads to.
func (in *instance) serveRequests() {
	for round := 0; len(in.engine.Requests) > 0 && in.crash == nil; round++ {
		if round == maxRounds {
			in.fail(fmt.Errorf("%w: hooks or reactors have made requests of each other %d times over", game.ErrCascade, maxRounds))
			return
		}
		requests := in.engine.Requests
		in.engine.Requests = nil
		for n := 0; n < len(requests) && in.crash == nil; n++ {
			in.serve(requests[n])
		}
		if in.engine.Requests == nil {
			in.engine.Requests = emptied(requests)
		}
	}
}

func (in *instance) serve(r rules.Request) {
	switch r.Kind {
	case rules.Emit:
		in.emit(r.Event)
	case rules.EmitAt:
		in.setTimer(r)
	case rules.Cancel:
		in.cancelTimer(r.Timer)
	case rules.Handoff:
		in.depart(r.Root, r.To)
	case rules.Send:
		in.send(r.Event, r.To)
	case rules.Remove:
		in.whenDurable(func(err error) {
			if err == nil {
				in.sector.host.RemovePlayer(r.To, r.Reason)
			}
		})
	}
}

// emit runs an event of the sector's own as a transaction.
func (in *instance) emit(event rules.Emitted) {
	if err := in.transact("", event); err != nil {
		in.warn("an event has failed", err)
	}
}

func (in *instance) transact(from string, event rules.Emitted) error {
	tx, err := in.engine.React(from, event)
	if err == nil {
		in.commit(tx)
	}
	return err
}

// announce emits one of the engine's own events. It has happened, so it is logged whatever its reactors say.
func (in *instance) announce(event game.Event) {
	emitted, err := in.engine.Game.NewEvent(nil, event)
	if err != nil {
		in.warn("an event has failed", err)
		return
	}
	if err := in.transact("", emitted); err != nil {
		in.warn("an event's reactors have failed", err)
		in.beginOutsideChange() // which keeps it from the reactors' work, for a replay
		in.commit(in.engine.Unheard(emitted))
	}
}
