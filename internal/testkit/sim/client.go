package sim

import (
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
)

// client is a player's program. It has a connection for each sector that it watches or gives commands to.
type client struct {
	*sim
	name string
	// player is replaced when their roles change.
	player      *game.Player
	connections map[string]*connection
	// watched has the sectors that it mirrors.
	watched []string
	mirrors map[string]*clientMirror
	session
	// steering is nil unless it sends inputs.
	steering *steering
}

// clientMirror outlives connections, for as long as the hosts have the release that it was made for.
type clientMirror struct {
	*mirror.Mirror
	program *program
	// resume is 0, or one more than the last event that it knows of.
	resume uint64
	// own is an entity of the client's, or zero.
	own ecs.Entity
}

func (m *clientMirror) world() *ecs.World { return (*ecs.World)(m.Engine.World) }

func (s *sim) startClients() {
	for _, name := range playerNames {
		c := &client{sim: s, name: name, player: &game.Player{ID: name}, connections: map[string]*connection{}, mirrors: map[string]*clientMirror{}}
		c.watched = slices.Compact([]string{pick(s.random, []string{east, west}), pick(s.random, []string{east, west, club})})
		s.clients = append(s.clients, c)
		s.every(300*time.Millisecond, c.turn)
	}
	s.isSteered = s.oneIn(2)
	if s.isSteered {
		for _, ship := range steeredShips {
			s.clientOf(steeredBy[ship]).startSteering(ship)
		}
		s.clientOf(ada).steering.voyage.over = !s.oneIn(3)
	}
}

func (s *sim) clientOf(player string) *client { return s.clients[slices.Index(playerNames, player)] }

func (c *client) turn() {
	for _, name := range c.watched {
		c.keepWatching(name)
	}
	if st := c.steering; st != nil {
		for _, name := range sectorNames {
			if open := c.connections[name]; (open == nil || open.watch == nil) && !st.Pilot.Needs(name) {
				c.forget(name)
			}
		}
		st.search()
		st.advance()
	}
	c.giveCommands()
	c.sendCommands()
}

func (c *client) keepWatching(name string) {
	if open := c.connect(name); open != nil && open.watch == nil {
		open.startWatch(c.mirrorFor(open.runner).resume)
	}
}

// forget tells the controller, if there is one, that a sector's mirror follows that no more.
func (c *client) forget(name string) {
	if m := c.mirrors[name]; m != nil && c.steering != nil {
		c.steering.Forget(c.now, m.Mirror)
	}
}

// connect returns a connection to a sector, or nil if no host has that. One that exists may lead to a deposed host.
func (c *client) connect(name string) *connection {
	if r := c.cluster.holder(name); r != nil && c.connections[name] == nil {
		c.connections[name] = &connection{sim: c.sim, client: c, runner: r}
	}
	return c.connections[name]
}

func (c *client) toggleRole() {
	if c.name == guest {
		return
	}
	wasAdmin := c.player.Is(admin)
	c.player = &game.Player{ID: c.name}
	if !wasAdmin {
		c.player.Roles = []string{admin}
	}
	c.trace("%s has the roles %v", c.name, c.player.Roles)
}

func (c *client) mirrorFor(r *runner) *clientMirror {
	m, p := c.mirrors[r.name], r.host.program
	if m == nil || m.program != p {
		c.forget(r.name)
		c.must(MirrorView, mirror.Fits(p.client, p.server.Manifest))
		report := func(err error) { c.must(MirrorView, err) }
		m = &clientMirror{Mirror: mirror.New(p.client, r.name, core.Config{OnError: report}), program: p}
		if c.oneIn(30) { // it is rare because the first takes megabytes
			c.reach("an entity of a client's own")
			m.own = m.world().Spawn(glow{true})
		}
		c.mirrors[r.name] = m
	}
	return m
}

func (c *client) receiveFrame(w *watch, data []byte) {
	r := w.connection.runner
	m, reader := c.mirrors[r.name], wire.NewReader(data[1:])
	var frame *protocol.FrameMessage
	var state *protocol.ControlState
	if manifest := r.host.program.server.Manifest; data[0] == protocol.Controlled {
		message := protocol.ReadControlled(reader, manifest)
		frame, state = message.Frame, &message.State
	} else {
		frame = protocol.ReadFrame(reader, manifest)
	}
	c.must(MirrorView, reader.End())
	if frame != nil {
		c.applyFrame(w, m, frame)
	}
	if c.steering != nil {
		c.steering.receive(m, frame, state)
	}
}

func (c *client) applyFrame(w *watch, m *clientMirror, frame *protocol.FrameMessage) {
	step, err := m.Prepare(frame)
	c.must(MirrorView, err)
	step.Apply()
	c.checker.received(w, frame, step.Events)
	m.resume = frame.LastEvent + 1
}
