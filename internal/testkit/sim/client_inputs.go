package sim

import (
	"time"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/controller"
	"github.com/orrery/orrery/internal/replication/pilot"
)

// steering is a client's hold on its ship. It drives a real controller, as that package asks.
type steering struct {
	*client
	*controller.Controller
	ship string
	// program is the release that the controller is made for. It hears nothing of the sectors of another.
	program *program
	// strokes has all that have been sampled, by their serial less one.
	strokes []stroke
	// Before hiddenUntil nothing is sampled.
	hiddenUntil time.Duration
	// alarmAt is when advance is next called for an input that is due.
	alarmAt time.Duration
	// asked counts the times that states have been asked for.
	asked uint64
	// effects has the serials of the shots that have been given as effects.
	effects map[int]bool
	voyage  voyage
}

func (c *client) startSteering(ship string) {
	c.steering = &steering{client: c, ship: ship, effects: map[int]bool{}, voyage: voyage{over: true}}
	c.steering.useProgram(firstRelease())
}

// useProgram makes a controller for the mirrors of a release. It keeps the pilot, so that its streams go on rising.
func (st *steering) useProgram(p *program) {
	old := st.Controller
	st.program = p
	st.Controller = controller.New(controller.Config{
		Game: p.client, Input: p.client.Defined("sea.Stroke"), Sample: st.sample, Random: st.random,
		Seen: func(string, time.Duration) time.Duration { return 0 },
	})
	st.Predictor.Report = func(err error) { st.must(Prediction, err) }
	if old != nil {
		st.Pilot = old.Pilot
	}
	st.reconnect()
}

func (st *steering) sample() []byte {
	in := stroke{Serial: len(st.strokes) + 1, Fire: st.oneIn(3)}
	if st.faults.stopped {
		in.To = st.voyage.destination(in.Serial)
	} else if st.oneIn(8) {
		in.To = pick(st.random, []string{east, west, east, west, shut})
	}
	in.Fire = in.Fire || in.To != ""
	st.strokes = append(st.strokes, in)
	value, err := firstRelease().client.NewInput(in)
	st.must(InputOrder, err)
	return value.Data
}

func (st *steering) isSampling() bool {
	return st.now >= st.hiddenUntil && (!st.faults.stopped || st.voyage.begun && !st.voyage.over)
}

// search has a client ask where its ship is, as a program would, and go there if it has lost that.
func (st *steering) search() {
	at, _ := st.checker.Locate(st.ship, "")
	if at == "" || !st.isSampling() {
		return
	}
	if p := st.cluster.holder(at).host.program; p != st.program {
		st.useProgram(p)
	}
	if st.Pilot.Status() == pilot.Searching {
		st.keepWatching(at)
	}
}

// advance watches the sectors that the pilot needs, and sends the inputs that are due.
func (st *steering) advance() {
	if !st.isSampling() {
		return
	}
	for _, name := range sectorNames {
		if st.Pilot.Needs(name) {
			st.keepWatching(name)
		}
	}
	if message := st.Advance(st.now); message != nil {
		if open := st.connect(message.Sector); open != nil {
			open.sendInputs(message.Append(nil))
		}
	}
	st.checker.checkEffects(st)
	if due, ok := st.Pilot.NextDue(); ok && due != st.alarmAt {
		st.alarmAt = due
		st.after(max(due-st.now, 0), st.advance)
	}
}

// receive takes a message that has been applied to its mirror.
func (st *steering) receive(m *clientMirror, frame *protocol.FrameMessage, state *protocol.ControlState) {
	if m.program != st.program {
		return
	}
	before := st.belief()
	_, err := st.Receive(st.now, m.Mirror, frame, state)
	st.must(Prediction, err)
	st.checker.checkPrediction(st, before, st.belief())
	st.advance()
}

// reconnect is a break of the client's own socket, and not only of the way from its host to one sector.
func (st *steering) reconnect() {
	st.Connect(st.program.server.Manifest, interval)
	st.asked++
}
