package view_test

import (
	"encoding/hex"
	"maps"
	"slices"

	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/replication/motion"
	"github.com/orrery/orrery/internal/replication/pilot"
	"github.com/orrery/orrery/internal/replication/view"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
)

// A client drives a view and a scene as package client does.
type client struct {
	t       *testing.T
	game    *rules.Game
	now     time.Duration
	view    *view.View
	scene   motion.Scene
	mirrors map[string]*mirror.Mirror
	heads   map[string]*pilot.Playhead
	// onWatch, if it is set, is told of each watch that starts or ends.
	onWatch func(sector string, on bool)
}

func newClient(t *testing.T, g *rules.Game) *client {
	c := &client{t: t, game: g, mirrors: map[string]*mirror.Mirror{}, heads: map[string]*pilot.Playhead{}, onWatch: func(string, bool) {}}
	c.view = view.New(g, c.config())
	c.scene.View = c.view
	return c
}

func (c *client) config() core.Config {
	return core.Config{OnError: func(err error) { c.t.Error(err) }}
}
func (c *client) world() *ecs.World { return (*ecs.World)(c.view.Merged.Engine.World) }

func (c *client) receive(message []byte) (u protocol.Update) {
	defer c.review()
	r := wire.NewReader(message)
	if kind := r.Byte(); kind == protocol.Avatar {
		c.view.SetAvatarSector(r.Text())
		return u
	}
	u = protocol.ReadUpdate(message[0], r, c.game.Manifest)
	must(c.t, r.End())
	m := c.mirrors[u.Sector]
	c.view.Prepare(m, u)
	if u.Frame == nil {
		c.view.Apply(c.now)
		return u
	}
	step, err := m.Prepare(u.Frame)
	must(c.t, err)
	c.scene.Prepare(c.now, m, u.Frame)
	step.Apply()
	c.heads[u.Sector].Observe(c.now, u.Frame.Time)
	c.scene.Record(c.now, m, u.Frame, c.view.Apply(c.now)...)
	return u
}

func (c *client) review() {
	c.view.Advance(c.now)
	needed := c.view.Needed(c.now)
	for _, name := range needed {
		if c.mirrors[name] == nil {
			c.mirrors[name], c.heads[name] = mirror.New(c.game, name, c.config()), pilot.NewPlayhead(tick)
			c.scene.Add(c.mirrors[name], c.heads[name])
			c.onWatch(name, true)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.mirrors)) {
		if !slices.Contains(needed, name) {
			c.scene.Remove(c.mirrors[name])
			c.view.Drop(c.now, name)
			delete(c.mirrors, name)
			c.onWatch(name, false)
		}
	}
}

// player is Ada's client and her connection, on which each sector's messages keep their order and have their own delay.
type player struct {
	*client
	world   *world
	who     game.Player
	online  bool
	watches map[string]*watch
	// toldSector is that of the last Avatar message.
	toldSector string
	// heard has this tick's messages, for the trace.
	heard   []string
	onHeard func(protocol.Update)
}

type watch struct {
	player *player
	ended  bool
	// last is the tick at which its last message comes.
	last int
}

func (w *watch) Connection() any           { return w.player }
func (w *watch) Player() *game.Player      { return &w.player.who }
func (w *watch) Ended() bool               { return w.ended }
func (*watch) Left() (game.Left, bool)     { return game.Left{}, true }
func (*watch) Refuse(*game.Player, string) {}

func (w *watch) deliver(message []byte) {
	p := w.player
	w.last = max(w.last, p.world.ticks+1+p.world.random.IntN(2))
	if p.world.random.IntN(30) == 0 {
		w.last = max(w.last, p.world.ticks+8)
	}
	p.world.after(w.last-p.world.ticks, func() {
		if !w.ended {
			p.hear(message)
		}
	})
}

func newPlayer(w *world) *player {
	p := &player{client: newClient(w.t, w.game), world: w, who: game.Player{ID: "ada"}, online: true, watches: map[string]*watch{}}
	p.onWatch = p.setWatch
	return p
}

func (p *player) hear(message []byte) {
	p.heard = append(p.heard, hex.EncodeToString(message))
	p.onHeard(p.receive(message))
}

func (p *player) setWatch(name string, on bool) {
	if old := p.watches[name]; old != nil {
		old.ended = true
	}
	if !on || !p.online {
		return
	}
	w := &watch{player: p}
	p.watches[name] = w
	p.world.after(1+p.world.random.IntN(3), func() {
		start := &sector.Watch{Watcher: w, Follows: func() bool { return true }}
		start.Viewer.Backlog = 1 << 20
		p.world.step(p.world.cells[name], start)
	})
}

func (p *player) setOnline(online bool) {
	p.online, p.toldSector = online, ""
	if !online {
		p.view.Break()
	}
	for _, name := range slices.Sorted(maps.Keys(p.mirrors)) {
		p.setWatch(name, online)
	}
}

// tellOfAvatar does as a gateway.
func (p *player) tellOfAvatar() {
	key := p.game.Avatars.Key("ada")
	for name, m := range p.world.cells {
		if p.online && name != p.toldSector && m.Engine().World.Lookup(key) != 0 {
			p.toldSector = name
			p.hear(protocol.AppendAvatar(nil, name, key))
		}
	}
}
