package game

import "github.com/orrery/orrery/internal/rules"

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
	p.rules().Require(admit != nil, "game.AdmitPlayer is given no function")
	p.rules().PlayerAdmitters = append(p.rules().PlayerAdmitters, func(s *rules.Scope) error { return admit(&Check{view{s}}) })
}

// Locatable lets players learn which sector has a key, and address commands and requests to it, if a
// function allows it. That runs on any goroutine. Without one, all that names a key is rejected.
func Locatable(p *Plugin, allows func(player Player, key string) bool) {
	p.rules().Require(allows != nil, "game.Locatable is given no function")
	p.rules().Locators = append(p.rules().Locators, allows)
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
