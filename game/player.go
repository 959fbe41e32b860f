package game

import (
	"reflect"

	"github.com/orrery/orrery/internal/rules"
)

// Joined is emitted when a player starts to watch a sector, before the first frame. A second
// connection of the same player does not count.
type Joined struct {
	Player string
	Roles  []string
}

// Left is emitted when a player has stopped watching a sector, also by way of a restart.
type Left struct{ Player string }

// Audience is [ServerOnly].
func (Joined) Audience() Audience { return ServerOnly() }

// Audience is [ServerOnly].
func (Left) Audience() Audience { return ServerOnly() }

// AdmitPlayer adds a function that is asked when a player wants to watch a sector, and when a
// watcher's roles change. Its error refuses, and the player is given the text.
func AdmitPlayer(p *Plugin, admit func(*Check) error) {
	p.rules().Doormen = append(p.rules().Doormen, func(s *rules.Scope) error { return admit(&Check{view{s}}) })
}

// Locatable lets players learn which sector has a key, and address commands and requests to it, if a
// function allows it. That runs on any goroutine. Without one, all that names a key is rejected.
func Locatable(p *Plugin, allows func(player Player, key string) bool) {
	p.rules().Locators = append(p.rules().Locators, allows)
}

// DefineRequest publishes a question Q with the answer A, of up to 1 MiB. A request is checked like a
// command, changes nothing, and is not logged.
func DefineRequest[Q, A any](p *Plugin, name string) {
	define[Q, any](p, rules.Question, name, []Option{{func(d *definition) { d.Answer = reflect.TypeFor[A]() }}}, nil)
}

// Answer gives a request its handler. Its error rejects the request, and the player is given the text.
func Answer[Q, A any](p *Plugin, answer func(*Check, Q) (A, error)) {
	p.rules().Handlers = append(p.rules().Handlers, rules.Handler{
		Go:     reflect.TypeFor[Q](),
		Answer: reflect.TypeFor[A](),
		Validate: func(s *rules.Scope, request any) (any, error) {
			a, err := answer(&Check{view{s}}, *request.(*Q))
			return &a, err
		},
	})
}

// RemovePlayer closes a player's connections, with a reason, once the transaction is durable. To keep
// the player out, refuse in the authenticator or in [AdmitPlayer].
func (r *Reaction) RemovePlayer(id, reason string) {
	r.s.Request("RemovePlayer", rules.Request{Kind: rules.Remove, To: id, Reason: reason}, nil)
}

// RemovePlayer is [Reaction.RemovePlayer].
func (s Sector) RemovePlayer(id, reason string) {
	s.engine.Request("RemovePlayer", rules.Request{Kind: rules.Remove, To: id, Reason: reason}, nil)
}
