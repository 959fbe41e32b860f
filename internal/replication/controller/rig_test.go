package controller_test

import (
	"log/slog"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/controller"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/replication/motion"
	"github.com/orrery/orrery/internal/replication/pilot"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/inputs"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
)

// These tests drive the pilot, the predictor and the scene together, against real sectors on virtual time.

const (
	tick = 20 * time.Millisecond
	// grain is how far time moves at once.
	grain = 4 * time.Millisecond
)

// A wireLink delivers in order, after a delay.
type wireLink struct {
	queue []delivery
}

type delivery struct {
	due time.Duration
	do  func()
}

func (l *wireLink) send(due time.Duration, do func()) { l.queue = append(l.queue, delivery{due, do}) }

func (l *wireLink) deliver(now time.Duration) {
	for len(l.queue) > 0 && l.queue[0].due <= now {
		next := l.queue[0]
		l.queue = l.queue[1:]
		next.do()
	}
}

// rig is some sectors, of which "west" starts with Ada's hero, and her clients.
type rig struct {
	t       *testing.T
	game    *rules.Game
	random  *rand.Rand
	now     time.Duration
	names   []string
	sectors map[string]*sector.Machine
	mail    wireLink
	tabs    []*tab
	// tripping means that steps are meant to fail.
	tripping bool
}

func (*rig) CheckExists(string) error             { return nil }
func (*rig) Locate(string, string) (string, bool) { return "", false }
func (*rig) Log(slog.Level, string, ...any)       {}
func (*rig) CountCommand(game.Status)             {}
func (*rig) CountHandoff(byte)                    {}
func (*rig) CountPanic(string)                    {}
func (*rig) ShowFaults(sector.Faults)             {}

func (r *rig) Warn(what string, err error) {
	if !r.tripping {
		r.t.Errorf("%s: %v", what, err)
	}
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	return newRigOf(t, newGame(t, 1), "west", "east", "closed")
}

// newRigOf returns a rig whose first sector has the hero.
func newRigOf(t *testing.T, g *rules.Game, names ...string) *rig {
	r := &rig{t: t, game: g, random: rand.New(rand.NewPCG(1, 2)), names: names, sectors: map[string]*sector.Machine{}}
	for _, name := range r.names {
		config := &sector.Config{
			Name: name, Game: r.game, Memory: &sector.Memory{}, Peers: r, Monitor: r, Entropy: rand.NewChaCha8([32]byte{}),
			Limits: sector.Limits{Interval: tick, HandoffTimeout: time.Minute, KeepResults: 10},
		}
		machine, err := sector.Seed(config, r.time(), nil, func(*ecs.World) error { return nil })
		must(t, err)
		r.sectors[name] = machine
		r.step(name, sector.Start{})
	}
	r.edit(names[0], spawnHero)
	return r
}

func (r *rig) time() sector.Time { return sector.Time{Game: time.Unix(100, 0).Add(r.now).UTC()} }

func (r *rig) step(name string, input sector.Input) {
	must(r.t, r.sectors[name].Step(r.time(), input))
	for _, mail := range r.sectors[name].TakeMotion() {
		if r.sectors[mail.To] != nil {
			r.step(mail.To, &mail)
		}
	}
}

// seal sends a sector's frames and mail. Mail takes as long as a commit might.
func (r *rig) seal(name string) {
	r.step(name, sector.Seal{})
	for _, batch := range r.sectors[name].TakeBatches() {
		r.step(name, sector.Durable(batch.Sequence))
		for _, mail := range batch.Mail {
			r.mail.send(r.now+2*grain, func() {
				r.step(mail.To, (*sector.Mail)(&mail))
				r.seal(mail.To)
			})
		}
		for _, frame := range batch.Frames {
			w, message := frame.To.(*watch), slices.Concat(frame.Head, frame.Body)
			w.down.send(r.now+w.tab.delay()+w.tab.lateNews[name], func() { w.receive(message) })
		}
	}
}

func (r *rig) edit(name string, edit func(*ecs.World) error) {
	input := &sector.Edit{Func: edit}
	r.step(name, input)
	must(r.t, input.Err)
	r.seal(name)
}

// hero returns where the server has Ada's entity.
func (r *rig) hero() (name string, w *ecs.World, e ecs.Entity) {
	for _, name := range r.names {
		w := r.sectors[name].Engine().World
		for e := range core.ComponentOf[game.Controller](w).Holders {
			return name, (*ecs.World)(w), e
		}
	}
	r.t.Fatal("no sector has the hero")
	return "", nil, 0
}

func (r *rig) editHero(edit func(*ecs.World, ecs.Entity) error) {
	name, _, e := r.hero()
	r.edit(name, func(w *ecs.World) error { return edit(w, e) })
}

func (r *rig) handOff(to string) {
	r.editHero(func(w *ecs.World, e ecs.Entity) error {
		game.SectorOf(w).Handoff(e, to)
		return nil
	})
}

// run passes time. Sectors send a frame every second tick. Each function is called whenever the clients have been updated.
func (r *rig) run(length time.Duration, each ...func()) {
	for end := r.now + length; r.now < end; {
		r.now += grain
		r.mail.deliver(r.now)
		for _, name := range r.names {
			if r.now%tick == 0 {
				r.step(name, &sector.Tick{Delta: tick})
			}
			if r.now%(2*tick) == 0 {
				r.seal(name)
			}
		}
		for _, c := range r.tabs {
			c.update()
		}
		for _, f := range each {
			f()
		}
	}
}

// A tab is a client of Ada's, behind a round trip of 100 ms with 20 ms of jitter.
type tab struct {
	*controller.Controller
	rig     *rig
	game    *rules.Game
	scene   motion.Scene
	watches []*watch
	up      wireLink

	// rate is how fast its clock runs. lateNews holds back all that some sectors send.
	rate     float64
	jitter   time.Duration
	lateNews map[string]time.Duration
	// paused stops its sampling, and stalled its link.
	paused, stalled bool

	// next is sampled, with a number, and its Fire and Throw are then unset. trail is what all the samples should lead to.
	next  Move
	trail Trail
	// shots has the number of each effect, in the order given.
	shots []uint32
}

type watch struct {
	tab      *tab
	player   game.Player
	mirror   *mirror.Mirror
	playhead *pilot.Playhead
	down     wireLink
	ended    bool
}

func (w *watch) Connection() any           { return w.tab }
func (w *watch) Player() *game.Player      { return &w.player }
func (w *watch) Ended() bool               { return w.ended }
func (*watch) Left() (game.Left, bool)     { return game.Left{}, true }
func (*watch) Refuse(*game.Player, string) {}

func (r *rig) open(g *rules.Game, sectors ...string) *tab {
	c := &tab{rig: r, game: g, rate: 1, jitter: 20 * time.Millisecond, lateNews: map[string]time.Duration{}, next: Move{Way: 1}}
	c.Controller = controller.New(controller.Config{
		Game: g, Input: g.Defined("walk.Move"), Sample: c.sample, Random: r.random,
		Seen: func(name string, at time.Duration) time.Duration { return c.watch(name).playhead.At(at) },
		Crossed: func(from *mirror.Mirror, old ecs.Entity, to *mirror.Mirror, e ecs.Entity) {
			c.scene.Carry(c.now(), from, old, to, e)
		},
	})
	c.Predictor.Report = func(err error) { r.t.Error(err) }
	c.scene.Predictor = c.Predictor
	c.Connect(r.game.Manifest, tick)
	for _, name := range sectors {
		c.watch(name)
	}
	r.tabs = append(r.tabs, c)
	return c
}

// play returns a rig whose one client has been walking for a second.
func play(t *testing.T, sectors ...string) (*rig, *tab) {
	r := newRig(t)
	c := r.open(r.game, append(sectors, "west")...)
	r.run(time.Second)
	return r, c
}

func (c *tab) now() time.Duration { return time.Duration(float64(c.rig.now) * c.rate) }

func (c *tab) delay() time.Duration {
	return 50*time.Millisecond + time.Duration((c.rig.random.Float64()-0.5)*float64(c.jitter))
}

func (c *tab) sample() []byte {
	c.next.N++
	c.trail = c.trail.after(c.next.N)
	value, err := c.game.NewInput(c.next)
	must(c.rig.t, err)
	c.next.Fire, c.next.Throw = false, false
	return value.Data
}

func (c *tab) watch(name string) *watch {
	for _, w := range c.watches {
		if w.mirror.Sector() == name {
			return w
		}
	}
	w := &watch{tab: c, mirror: mirror.New(c.game, name, core.Config{}), playhead: pilot.NewPlayhead(tick)}
	c.scene.Add(w.mirror, w.playhead)
	return c.startWatch(w)
}

func (c *tab) startWatch(w *watch) *watch {
	w.player.ID = "ada"
	c.watches = append(c.watches, w)
	c.up.send(c.rig.now+c.delay(), func() {
		input := &sector.Watch{Watcher: w, Unannounced: true, Control: func() uint64 { return 1 }}
		input.Viewer.Backlog = 1 << 20
		c.rig.step(w.mirror.Sector(), input)
		c.rig.seal(w.mirror.Sector())
	})
	return w
}

// reconnect loses all that is under way.
func (c *tab) reconnect() {
	old := c.watches
	c.watches, c.up = nil, wireLink{}
	c.Connect(c.rig.game.Manifest, tick)
	for _, w := range old {
		w.ended = true
		c.rig.step(w.mirror.Sector(), sector.ReviewWatches{})
		c.startWatch(&watch{tab: c, mirror: w.mirror, playhead: w.playhead})
	}
}

func (w *watch) receive(message []byte) {
	c, t := w.tab, w.tab.rig.t
	var frame *protocol.FrameMessage
	var state *protocol.ControlState
	r := wire.NewReader(message)
	if r.Byte() == protocol.Frame {
		frame = protocol.ReadFrame(r, c.rig.game.Manifest)
	} else {
		m := protocol.ReadControlled(r, c.rig.game.Manifest)
		frame, state = m.Frame, &m.State
		w.playhead.Observe(c.now(), state.Time)
	}
	must(t, r.End())
	var events []mirror.Event
	if frame != nil {
		step, err := w.mirror.Prepare(frame)
		must(t, err)
		c.scene.Prepare(c.now(), w.mirror, frame)
		step.Apply()
		w.playhead.Observe(c.now(), frame.Time)
		c.scene.Record(c.now(), w.mirror, frame)
		events = step.Events
	}
	repeats, err := c.Receive(c.now(), w.mirror, frame, state)
	must(t, err)
	for _, e := range events {
		if !slices.Contains(repeats, e.Position) {
			c.shots = append(c.shots, e.Value.(Shot).N)
		}
	}
}

func (c *tab) update() {
	if !c.stalled {
		c.up.deliver(c.rig.now)
		for _, w := range c.watches {
			w.down.deliver(c.rig.now)
		}
	}
	if bound := c.Pilot.Bound(); bound != "" {
		c.watch(bound)
	}
	if c.paused {
		return
	}
	if m := c.Advance(c.now()); m != nil {
		var list sector.Inputs
		for i, in := range m.Inputs {
			position := inputs.Position{Stream: m.Stream, Number: m.First + uint64(i)}
			list.List = append(list.List, sector.PlayerInput{Player: "ada", Input: inputs.Input{Position: position, Type: m.Type, Value: in.Value}})
		}
		to := m.Sector
		c.up.send(c.rig.now+c.delay(), func() { c.rig.step(to, &list) })
	}
	for _, effect := range c.Predictor.TakeEffects() {
		shot, err := c.game.Payload(effect.Value)
		must(c.rig.t, err)
		c.shots = append(c.shots, shot.(Shot).N)
	}
}

// drawn returns where the tab draws each entity that has a T.
func drawn[T any](c *tab) (positions []geom.Vec3) {
	for b := range c.scene.Bodies(c.now(), reflect.TypeFor[T]()) {
		positions = append(positions, b.Pose.Translation())
	}
	return positions
}

// glide returns a check that the tab draws one hero, with its hat on, which never goes back or more than some times
// faster than it walks.
func (c *tab) glide(times float64) func() {
	t, last := c.rig.t, drawn[Trail](c)[0]
	return func() {
		t.Helper()
		heroes, hats := drawn[Trail](c), drawn[Hat](c)
		if len(heroes) != 1 || len(hats) != 1 || hats[0].Sub(heroes[0]).Sub(geom.Vec3{Z: 1}).Length() > 1e-9 {
			t.Fatalf("at %v the heroes are at %v, and the hats at %v", c.rig.now, heroes, hats)
		}
		if pace := (heroes[0].X - last.X) / grain.Seconds() / speed; pace < -1e-9 || pace > times {
			t.Fatalf("at %v the hero moves at %.2f times its speed", c.rig.now, pace)
		}
		last = heroes[0]
	}
}

func (c *tab) expectCorrections(want int) {
	c.rig.t.Helper()
	if got, last := c.Predictor.Corrections(); got != want {
		c.rig.t.Fatalf("there are %d corrections, want %d; the last is %+v", got, want, last)
	}
}

// expectEveryInput lets the server catch up, and checks that it has applied each of the tab's samples once, in order.
func (c *tab) expectEveryInput() {
	c.rig.t.Helper()
	c.paused = true
	c.rig.run(time.Second)
	_, w, e := c.rig.hero()
	if got, _ := ecs.Of[Trail](w).Get(e); got != c.trail {
		c.rig.t.Fatalf("the server's trail is %v, and the client's %v", got, c.trail)
	}
}
