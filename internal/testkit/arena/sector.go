package arena

import (
	"reflect"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/replication/replicator"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
)

// Sector joins a planner to mirrors with no network.
type Sector struct {
	Variant Variant
	Engine  *rules.Engine
	World   *ecs.World
	Planner *replicator.Planner // nil until the first frame or event
	Slice   int                 // is given to the planner
	Clients []*Client

	t testing.TB
	// modelled means that the game is the arena's, which the model knows.
	modelled bool
}

// Client is a player's mirror, with what the last frame brought.
type Client struct {
	Player   game.Player
	Viewer   *replicator.Viewer // nil while the player is offline
	World    *ecs.World
	Failures []error

	// A frame may bring several messages. Bytes and Events have those of all, and Frame is the last.
	Bytes  []byte
	Frame  *protocol.FrameMessage
	Events []mirror.Event
	// OnMessage, unless it is nil, is called after each has been applied.
	OnMessage func(message []byte)

	mirror *mirror.Mirror
	resume uint64
	// near has the entities that were near the player in the last frame of the viewer nearOf.
	near   map[ecs.Entity]bool
	nearOf *replicator.Viewer
}

// NewSector returns an empty sector of the arena.
func NewSector(t testing.TB, v Variant) *Sector {
	s := NewSectorOf(t, Plugin(v))
	s.Variant, s.modelled = v, true
	return s
}

// NewSectorOf returns an empty sector of another game. Any failure in its world fails the test.
func NewSectorOf(t testing.TB, p *game.Plugin) *Sector {
	s := &Sector{t: t, World: ecs.NewWorld(ecs.OnError(func(err error) { t.Error(err) }))}
	s.Engine = rules.Open(NewGame(t, p)).Install((*core.World)(s.World), "north")
	return s
}

// Join adds a player, who watches from the next frame.
func (s *Sector) Join(id string, roles ...string) *Client {
	p := &Client{Player: game.Player{ID: id, Roles: roles}}
	p.mirror = mirror.New(s.Engine.Game, "north", core.Config{EntityLimit: 4096, OnError: func(err error) { p.Failures = append(p.Failures, err) }})
	p.World, s.Clients = (*ecs.World)(p.mirror.Engine.World), append(s.Clients, p)
	p.Connect()
	return p
}

// Connect starts a new watch, which resumes after the last frame.
func (p *Client) Connect() { p.Viewer = &replicator.Viewer{Resume: p.resume, Edits: true, Backlog: 80} }

// start makes the planner, as a host does for its first watcher.
func (s *Sector) start() {
	if s.Planner == nil {
		s.Planner = replicator.New(s.Engine, func(err error) { s.t.Error(err) })
		s.Planner.Slice = s.Slice
	}
}

// Emit tells the players of an event, and runs no reactor on the server.
func (s *Sector) Emit(event game.Event) (number uint64) {
	s.start()
	e, err := s.Engine.Game.NewEvent(nil, event)
	Must(s.t, err)
	s.Engine.Events++
	e.Number = s.Engine.Events
	s.Planner.AfterCommit(e)
	return e.Number
}

// Frame plans a frame, and gives it to each client that is online.
func (s *Sector) Frame() {
	s.t.Helper()
	s.start()
	s.Planner.Advance()
	for _, p := range s.Clients {
		p.Bytes, p.Frame, p.Events = nil, nil, nil
		if p.Viewer == nil {
			continue
		}
		p.Viewer.SetPlayer(p.Player)
		if s.modelled && s.Planner.IsReady() {
			p.near, p.nearOf = findNear(s.World, s.Variant, &p.Player, p.wasNear()), p.Viewer
		}
		var events []mirror.Event
		for head, body := s.Planner.Frame(p.Viewer); head != nil; head, body = p.Viewer.Next() {
			message := slices.Concat(head, body)
			Must(s.t, p.Take(message[1:]))
			p.Bytes, events = append(p.Bytes, message...), append(events, p.Events...)
			if p.OnMessage != nil {
				p.OnMessage(message)
			}
		}
		p.Events = events
	}
}

func (p *Client) wasNear() map[ecs.Entity]bool {
	if p.nearOf != p.Viewer {
		return nil
	}
	return p.near
}

// ViewOf returns what a client should see at this moment.
func (s *Sector) ViewOf(p *Client) *View {
	return viewAfter(s.World, s.Variant, &p.Player, p.wasNear())
}

// Take applies a frame that lacks its first byte.
func (p *Client) Take(frame []byte) error {
	r := wire.NewReader(frame)
	p.Frame = protocol.ReadFrame(r, p.mirror.Engine.Game.Manifest)
	if r.End() != nil {
		return r.Err()
	}
	step, err := p.mirror.Prepare(p.Frame)
	if err == nil {
		step.Apply()
		p.Events, p.resume = step.Events, p.Frame.LastEvent+1
	}
	return err
}

// Agree plans a frame, and fails unless each mirror that is served is the model's picture.
func (s *Sector) Agree() {
	s.t.Helper()
	s.Frame()
	for _, p := range s.Clients {
		if p.Viewer == nil || p.Viewer.Paused {
			continue
		}
		if d := PictureOf(p.World).Differences(s.ViewOf(p).Picture); d != "" {
			s.t.Fatalf("the mirror of %s differs:%s", p.Player.ID, d)
		}
	}
}

// Transact is Emit for an event whose transaction makes a change.
func (s *Sector) Transact(event game.Event, change func()) {
	s.start()
	e, err := s.Engine.Game.NewEvent(nil, event)
	Must(s.t, err)
	s.Planner.BeforeCommit(e)
	change()
	s.Emit(event)
}

// Heard returns the events of a client's last frame.
func (p *Client) Heard() (events []any) {
	for _, e := range p.Events {
		events = append(events, e.Value)
	}
	return events
}

// Expect fails the test unless the last frame brought just these events.
func (p *Client) Expect(t *testing.T, want ...any) {
	t.Helper()
	if got := p.Heard(); !slices.Equal(got, want) {
		t.Errorf("%s has heard %v, want %v", p.Player.ID, got, want)
	}
}

// SameValue fails the test unless two values are deeply equal.
func SameValue[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

// ValueIn returns an entity's component, or zero.
func ValueIn[T any](w *ecs.World, e ecs.Entity) T {
	value, _ := ecs.Of[T](w).Get(e)
	return value
}
