package client

import (
	"math/rand/v2"
	"reflect"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/controller"
	"github.com/orrery/orrery/internal/replication/pilot"
	"github.com/orrery/orrery/internal/world/mem"
)

// Controller steers the entity that has the player's game.Controller. It belongs to the goroutine that calls [Client.Update].
type Controller struct {
	client *Client
	inner  *controller.Controller
	// conn is the connection that inner has last been told of, or nil.
	conn *connection
	// timer wakes Ready when an input is due.
	timer    *time.Timer
	handlers map[reflect.Type][]func(Effect[any])
	// warned is set once a step hash that differs has been logged.
	warned bool
}

// Control starts to steer the player's entity with inputs of type I, in whichever watched sector has it or comes to have
// it. It fails with game.ErrUndeclared if I is no input of the game's. Otherwise it stops the client's earlier controller.
//
// [Client.Update] calls sample once for each tick of the server's, a little more or less often to keep the server's buffer short,
// and [Client.Ready] wakes for that. Each input is sent, and the game's step is run on it at once. If Update is called late
// it makes up for as much as 100 ms, and after a longer pause for nothing. There is no sampling while the connection is down, or
// while the server has yet to use 1.5 seconds of inputs. A break drops those that it has not used. An input that the
// server would not take, such as one with a NaN, counts as the zero input.
//
// When the entity is handed off the client watches its new sector by itself, and ends that watch soon after the entity has
// left again, unless [Client.Watch] has asked for it too. No input is lost or repeated on the way.
//
// A new controller takes the entity over from any other client of the player's, which then yields.
func Control[I any](c *Client, sample func() I) (*Controller, error) {
	input, err := c.game.InputOf(reflect.TypeFor[I]())
	if err != nil {
		return nil, err
	}
	zero, err := c.game.NewInput(*new(I))
	if err != nil {
		return nil, err
	}
	if c.controller != nil {
		c.controller.Stop()
	}
	var failed bool
	encoded := func() []byte {
		value, err := c.game.NewInput(sample())
		if err == nil {
			return value.Data
		}
		if !failed {
			failed = true
			c.config.Logger.Error("orrery: an input cannot be sent; such inputs count as the zero input", "error", err)
		}
		return zero.Data
	}
	me := &Controller{client: c, handlers: map[reflect.Type][]func(Effect[any]){}, timer: time.AfterFunc(0, func() { signal(c.ready) })}
	me.inner = controller.New(controller.Config{
		Game: c.game, Input: input, Sample: encoded, Seen: c.seen, Shown: c.shown, Crossed: c.crossed,
		Random: rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())),
	})
	me.inner.Predictor.Report = func(err error) { c.config.Logger.Error("orrery: a predicted step has failed", "error", err) }
	c.setController(me)
	return me, nil
}

// setController turns the states of every watch on, or off for nil.
func (c *Client) setController(me *Controller) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.controller = me
	c.joinMotion()
	for sector := range c.mirrors {
		c.send(protocol.Call{Kind: protocol.Control, Sector: sector, On: me != nil})
	}
}

// Stop ends the sampling and the prediction, and the server stops the entity soon after. The sector that has the entity
// stays watched until [Client.Unwatch]. Stopping again does nothing.
func (me *Controller) Stop() {
	c := me.client
	if c.controller != me {
		return
	}
	for _, m := range c.sortedMirrors() {
		if !m.inView && me.inner.Pilot.Needs(m.sector) {
			m.wanted = true
		}
		c.unwatchUnlessNeeded(m)
	}
	me.timer.Stop()
	me.inner.Break()
	c.setController(nil)
}

// ControlStatus is whether a [Controller] sends inputs.
type ControlStatus string

// The statuses.
const (
	// Searching means that there is no connection, or that no watched sector has an entity of the player's.
	Searching ControlStatus = "searching"
	// Active means that inputs are sampled and sent.
	Active ControlStatus = "active"
	// Yielded means that another client of the player's has taken the entity over. This one takes it back when that
	// has sent nothing for a moment.
	Yielded ControlStatus = "yielded"
	// Stopped means that [Controller.Stop] has been called.
	Stopped ControlStatus = "stopped"
)

// Status returns whether inputs are sent, as of the last Update.
func (me *Controller) Status() ControlStatus {
	if me.client.controller != me {
		return Stopped
	}
	switch me.inner.Pilot.Status() {
	case pilot.Searching:
		return Searching
	case pilot.Yielded:
		return Yielded
	default:
		return Active
	}
}

// PredictionStatus is whether an active [Controller] predicts. It sends inputs in any case.
type PredictionStatus string

// The statuses of prediction.
const (
	// PredictionOn is the default.
	PredictionOn PredictionStatus = "on"
	// PredictionOff is set by [Controller.SetPrediction].
	PredictionOff PredictionStatus = "off"
	// PredictionMismatched means that the server's steps are not those of this build of the game.
	PredictionMismatched PredictionStatus = "mismatched"
)

// Prediction returns whether the entity is predicted, as of the last Update.
func (me *Controller) Prediction() PredictionStatus {
	switch {
	case me.inner.Predictor.Mismatched():
		return PredictionMismatched
	case !me.inner.Predictor.Enabled():
		return PredictionOff
	default:
		return PredictionOn
	}
}

// Entity returns the player's entity and the mirror that has it, or nil and zero while the controller is searching. Both
// change with a handoff. Between two sectors they are those that it had, and the id is dead in that mirror.
func (me *Controller) Entity() (*Mirror, ecs.Entity) {
	m, e := me.inner.Home()
	if m == nil {
		return nil, 0
	}
	return me.client.mirrors[m.Sector()], e
}

// SampleNow has the next Update take an input at once, and wakes [Client.Ready] for it. Call it when a key goes down, so that
// this shows without the wait for the next tick. It gains no speed, as the input after it comes that much later, and it does
// nothing while the last input is ahead of its time.
func (me *Controller) SampleNow() {
	me.inner.Pilot.Hurry(time.Since(me.client.epoch))
	signal(me.client.ready)
}

// SetPrediction switches prediction off, or on again. Without it inputs are sent all the same, the entity is drawn like any
// other, and its effects are given when the server's events come.
func (me *Controller) SetPrediction(on bool) { me.inner.SetPrediction(me.client.now, on) }

// Predicted returns a component of the player's entity as it will be once the server has used all the inputs so far. If
// the type or the entity is not being predicted, it is the server's last value. It reports false if there is no such entity
// or that has no such component. What the value points to must not be changed.
//
// The mirror itself always has the server's values. For a pose to draw, see [Motion].
func Predicted[T any](me *Controller) (value T, ok bool) {
	var found mem.Ptr
	if hero := me.inner.Predictor.Hero(); hero != nil {
		found = hero.Value(reflect.TypeFor[T]())
	} else if m, e := me.inner.Home(); m != nil {
		if c := m.Engine.World.FindComponent(reflect.TypeFor[T]()); c != nil {
			found = c.Get(e)
		}
	}
	if found.IsNil() {
		return value, false
	}
	return *mem.As[T](found), true
}

// Effect is something to show or play once, such as a muzzle flash.
type Effect[E any] struct {
	Payload E
	// Sector is the one whose mirror the payload's entities belong to.
	Sector string
	// Predicted means that it comes from this client's own step, ahead of the server, which may yet decide otherwise.
	Predicted bool
}

// OnEffect has Update call handle once for each event of type E, for a sound or a flash. One that the controller's own step
// emits is given at once, and not again in a replay or when the server's comes. Any other is given when its frame has been
// applied. A predicted effect may turn out never to have happened, or to have had other values: for the facts, use
// [Config.OnEvent], which gets every event of the server's and no prediction.
func OnEffect[E game.Event](me *Controller, handle func(Effect[E])) {
	t := reflect.TypeFor[E]()
	me.handlers[t] = append(me.handlers[t], func(e Effect[any]) { handle(Effect[E]{e.Payload.(E), e.Sector, e.Predicted}) })
}

// Correction is a state of the server's that was not as predicted.
type Correction struct {
	// Type is the name of the first component that differed, and Field the path of its first field that did, as in
	// "Position.X". Field is empty if only one side had the component, or if that is no struct.
	Type, Field string
}

// Corrections returns how many of the server's states have differed from what was predicted, by so much as a bit, and the
// last that did. A few are normal where other entities or the server's systems act on the player's. A steady flow in lone
// movement means that the step reads something that the client does not have. Nothing counts while the server has
// stopped the entity for want of inputs.
func (me *Controller) Corrections() (count int, last Correction) {
	count, c := me.inner.Predictor.Corrections()
	return count, Correction{Type: c.Type, Field: c.Field}
}
