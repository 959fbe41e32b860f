package host

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/replication/replicator"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/server/runner"
	"github.com/orrery/orrery/internal/value/codec"
)

// StartWithClock is Start on a machine whose wall clock is wrong by some time.
func StartWithClock(ctx context.Context, config Config, wrong time.Duration) (*Host, error) {
	h, err := newHost(config, time.Now().Add(wrong))
	if err != nil {
		return nil, err
	}
	return h, h.cluster.Start(ctx, h.gateway)
}

type detour struct {
	runner.Router
	route func(m handoff.Message, deliver func(handoff.Message))
}

func (d detour) Send(m handoff.Message) { d.route(m, d.Router.Send) }

// HandoffStart is Start for a host whose messages go through route.
func HandoffStart(ctx context.Context, config Config, route func(m handoff.Message, deliver func(handoff.Message))) (*Host, error) {
	h, err := newHost(config, time.Now())
	if err != nil {
		return nil, err
	}
	h.group.Router = detour{h.cluster, route}
	return h, h.cluster.Start(ctx, h.gateway)
}

func (h *Host) stepper() *runner.Stepper {
	stepper, _ := h.group.Stepper()
	return stepper
}

// HandoffIntercept takes away the mail that a manual host's next round would deliver.
func (h *Host) HandoffIntercept() []handoff.Message { return h.stepper().LoseMail() }

// WakeSector does what a neighbour's wake does.
func (h *Host) WakeSector(name string) {
	h.cluster.SendMotion(sector.Motion{To: name, Kind: sector.WakeSector})
}

// HandoffPost has a manual host's next round deliver some mail.
func (h *Host) HandoffPost(mail ...handoff.Message) { h.stepper().AddMail(mail...) }

// socketless is a player's connection for tests on a fake or a manual clock, with one call or one watch.
type socketless struct {
	player  game.Player
	answers chan protocol.Outcome
	failed  func(error)
	ended   atomic.Bool
}

func newSocketless(player game.Player, failed func(error)) *socketless {
	return &socketless{player: player, answers: make(chan protocol.Outcome, 1), failed: failed}
}

func (c *socketless) Connection() any             { return c }
func (c *socketless) Player() *game.Player        { return &c.player }
func (c *socketless) Ending() <-chan struct{}     { return nil }
func (c *socketless) Answer(o protocol.Outcome)   { c.answers <- o }
func (c *socketless) Ended() bool                 { return c.ended.Load() }
func (c *socketless) Left() (game.Left, bool)     { return game.Left{Cause: game.LeftUnwatched}, true }
func (c *socketless) Refuse(*game.Player, string) { c.Interrupt() }
func (c *socketless) Interrupt()                  { c.ended.Store(true) }
func (*socketless) Control() uint64               { return 0 }
func (c *socketless) Behind() bool                { return false }
func (*socketless) Follows() bool                 { return false }
func (c *socketless) IsLarge(int) bool            { return false }
func (c *socketless) HasRoom(bool) bool           { return true }
func (c *socketless) Expect(int, bool)            {}
func (c *socketless) Reserve(sector.Frame)        {}

func (c *socketless) Fail(err error) {
	if c.failed != nil {
		c.failed(err)
	}
}

func (c *socketless) Deliver(sector.Frame, bool) {
	select {
	case c.answers <- protocol.Outcome{}:
	default:
	}
}

func (h *Host) post(c *socketless, call protocol.Call, payload any) error {
	r, err := h.cluster.Find(call.Sector)
	if err != nil {
		return err
	}
	value, err := h.game.NewCommand(payload)
	if err == nil {
		call.Kind, call.Value = protocol.Command, value.Data
		r.Call(c, c, call, value)
	}
	return err
}

// AsPlayer runs a command as if it had come over a socket.
func (h *Host) AsPlayer(ctx context.Context, id string, call protocol.Call, payload any) (game.Result, error) {
	failed := make(chan error, 1)
	c := newSocketless(game.Player{ID: id}, func(err error) { failed <- err })
	if err := h.post(c, call, payload); err != nil {
		return game.Result{}, err
	}
	select {
	case o := <-c.answers:
		result := game.Result{Status: game.Status(o.Status), Reason: o.Reason}
		if o.Schema == nil {
			return result, nil
		}
		schema, err := codec.ParseSchema(o.Schema)
		return *rules.Seal(&result, record.Value{Type: rules.ReplyType(schema), Data: o.Value}), err
	case err := <-failed:
		return game.Result{}, err
	case <-ctx.Done():
		return game.Result{}, ctx.Err()
	}
}

// PostAsPlayer is AsPlayer that does not wait. It returns the error of a command that is not queued, and gives refused
// that of one which fails later.
func (h *Host) PostAsPlayer(id string, call protocol.Call, payload any, refused func(error)) error {
	var mu sync.Mutex
	var queued bool
	var failure error
	err := h.post(newSocketless(game.Player{ID: id}, func(err error) {
		mu.Lock()
		defer mu.Unlock()
		if !queued {
			failure = err
		} else if refused != nil {
			refused(err)
		}
	}), call, payload)
	mu.Lock()
	defer mu.Unlock()
	queued = true
	return cmp.Or(err, failure)
}

// WatchOnce watches a sector until it has its snapshot or ctx ends.
func (h *Host) WatchOnce(ctx context.Context, player game.Player, name string) {
	c, r := newSocketless(player, nil), h.group.Find(name)
	r.Watch(c, c, replicator.Viewer{Backlog: 1 << 20}, func() {})
	defer r.Wake()
	defer c.Interrupt()
	select {
	case <-c.answers:
	case <-ctx.Done():
	}
}
