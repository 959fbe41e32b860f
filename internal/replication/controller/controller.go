// Package controller joins a pilot and a predictor into all that a client does to steer an entity. It has no
// goroutine, socket or clock, so the Go client and the simulator drive the same code. A driver
//
//  1. calls [Controller.Connect] for each connection, and [Controller.Break] when that has gone;
//  2. turns Control on for every watch, and watches the sectors that the pilot needs;
//  3. applies each Frame or Controlled message to its mirror, and then gives it to [Controller.Receive];
//  4. calls [Controller.Advance] after that and whenever the pilot's next input is due, and sends what it returns.
package controller

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/replication/pilot"
	"github.com/orrery/orrery/internal/replication/predict"
	"github.com/orrery/orrery/internal/rules"
)

// Config is what a controller is made of. All but Shown and Crossed must be set.
type Config struct {
	Game *rules.Game
	// Input is the type of the inputs, and Sample returns the next one, encoded, in memory of its own.
	Input  *rules.Definition
	Sample func() []byte
	// Seen returns the time of a sector that the player was being shown at a time of the client's.
	Seen func(sector string, at time.Duration) time.Duration
	// Shown returns when the picture that the player has was drawn. Without it that is when an input is sampled.
	Shown  func() time.Duration
	Random *rand.Rand
	// Crossed is told of the entity's ids on both sides of a handoff, which a snapshot of the new sector does not show.
	Crossed func(from *mirror.Mirror, old mirror.Entity, to *mirror.Mirror, e mirror.Entity)
}

// Controller is one client's hold on its player's entity. Its two parts are for reading.
type Controller struct {
	Pilot     *pilot.Pilot
	Predictor *predict.Predictor

	config   Config
	manifest []*protocol.Type
	// position is that of the input's type in the manifest.
	position int
	// mirrors has those of the sectors that have sent a state.
	mirrors map[string]*mirror.Mirror
	// state and stream are what the predictor was last reconciled with. state is nil while it is stopped.
	state  *protocol.ControlState
	stream uint64
}

// New returns a controller that has no connection.
func New(config Config) *Controller {
	return &Controller{
		Pilot: pilot.New(time.Second, config.Random), Predictor: predict.New(config.Game, time.Second),
		config: config, mirrors: map[string]*mirror.Mirror{},
	}
}

// Connect is told of a new connection, whose manifest fits the game.
func (c *Controller) Connect(manifest []*protocol.Type, tick time.Duration) {
	c.Break()
	c.manifest = manifest
	c.position = slices.IndexFunc(manifest, func(t *protocol.Type) bool {
		return t.Kind == protocol.KindInput && t.Name == c.config.Input.Name
	})
	c.Pilot.SetTick(tick)
	c.Predictor.Tick = tick
}

// Break is told that the connection has gone.
func (c *Controller) Break() {
	c.Pilot.Break()
	c.Predictor.Stop()
	c.state = nil
}

// Home returns the mirror that the pilot goes by, and its id for the player's entity, or nil and zero.
func (c *Controller) Home() (*mirror.Mirror, mirror.Entity) {
	sector, state := c.Pilot.Home()
	if state == nil {
		return nil, 0
	}
	m := c.mirrors[sector]
	return m, m.ID(state.Entity)
}

// Receive takes a message that has been applied to its mirror. Its frame or its state may be nil. It returns the
// positions of the frame's events that have been given as effects. It fails if a value of the state is damaged.
func (c *Controller) Receive(now time.Duration, m *mirror.Mirror, frame *protocol.FrameMessage, state *protocol.ControlState) (repeats []int, err error) {
	repeats = c.Predictor.Receive(now, m, frame, state)
	if state == nil {
		return repeats, nil
	}
	c.mirrors[m.Sector()] = m
	if home, last := c.Pilot.Home(); frame != nil && last != nil {
		if frame.Snapshot && home == m.Sector() {
			c.Pilot.Resend()
		}
		arrived := protocol.Move{Kind: protocol.Arrived, Root: state.Entity, Sector: home, There: last.Entity}
		if slices.Contains(frame.Moves, arrived) {
			c.Pilot.Departed(now, m.Sector())
		}
	}
	from, old := c.Home()
	_, before := c.Pilot.Home()
	left := c.Pilot.Bound() != ""
	c.Pilot.Observe(now, m.Sector(), state)
	to, e := c.Home()
	_, after := c.Pilot.Home()
	changed := from != nil && to != nil && (to != from || e != old)
	if changed && (left || after.Stream == before.Stream) && c.config.Crossed != nil {
		c.config.Crossed(from, old, to, e)
	}
	return repeats, c.reconcile(now)
}

// reconcile brings the predictor into line with the pilot.
func (c *Controller) reconcile(now time.Duration) error {
	sector, state := c.Pilot.Home()
	stream := c.Pilot.Stream()
	if stream == 0 {
		c.Predictor.Stop()
		c.state = nil
		return nil
	}
	if state == c.state && stream == c.stream {
		return nil
	}
	c.state, c.stream = state, stream
	return c.Predictor.Reconcile(now, c.mirrors[sector], c.manifest, state, stream)
}

// catchUp is reconcile for when no state has come. One that is damaged leaves the entity unpredicted until the next.
func (c *Controller) catchUp(now time.Duration) { _ = c.reconcile(now) }

// SetPrediction switches prediction on or off.
func (c *Controller) SetPrediction(now time.Duration, on bool) {
	if on != c.Predictor.Enabled() {
		c.Predictor.SetEnabled(on)
		c.state = nil
		c.catchUp(now)
	}
}

// Forget is told that a mirror is watched no more.
func (c *Controller) Forget(now time.Duration, m *mirror.Mirror) {
	c.Pilot.Forget(now, m.Sector())
	c.Predictor.Forget(m)
	delete(c.mirrors, m.Sector())
	c.catchUp(now)
}

// Advance samples and predicts the inputs that are due. It returns what is to be sent, which is good until the next call, or nil.
func (c *Controller) Advance(now time.Duration) *protocol.InputsMessage {
	for c.Pilot.Due(now) {
		value := c.config.Sample()
		if c.Pilot.Status() != pilot.Active {
			break // the function has ended the control
		}
		c.catchUp(now)
		home, _ := c.Pilot.Home()
		shown := now
		if c.config.Shown != nil {
			shown = c.config.Shown()
		}
		number, at, until := c.Pilot.Add(now, shown, value)
		c.Predictor.Step(predict.Input{Number: number, Type: c.config.Input, Value: value, Seen: c.config.Seen(home, shown), At: at, Until: until})
	}
	c.catchUp(now)
	home, _ := c.Pilot.Home()
	message := c.Pilot.Take(func(shown time.Duration) uint64 { return protocol.ViewTime(c.config.Seen(home, shown)) })
	if message != nil {
		message.Type = c.position
	}
	return message
}
