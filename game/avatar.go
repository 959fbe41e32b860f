package game

import (
	"fmt"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/rules"
)

// AvatarOption is a setting of [Avatar]: [ParkAfter], [KeyPrefix], or an [Access] that its function needs.
type AvatarOption interface{ applyToAvatar(*avatarSettings) }

type avatarSettings struct {
	rules.Avatars
	access []Access
}

type avatarOption func(*avatarSettings)

func (o avatarOption) applyToAvatar(s *avatarSettings) { o(s) }

func (a Access) applyToAvatar(s *avatarSettings) { s.access = append(s.access, a) }

// leastParkAfter keeps the hosts' news of who is present from taking much of their time.
const leastParkAfter = 100 * time.Millisecond

// ParkAfter says for how long an avatar stays in the world once its player has no connection. It is 30 seconds
// unless this is given, and at least 100 milliseconds.
func ParkAfter(d time.Duration) AvatarOption {
	return avatarOption(func(s *avatarSettings) { s.ParkAfter = d })
}

// KeyPrefix says what comes before a player's id in the key of their avatar. It is "avatar/" unless this is given.
// The keys are stored, so it must not change once the game has players. Nothing else may have such a key.
func KeyPrefix(prefix string) AvatarOption {
	return avatarOption(func(s *avatarSettings) { s.Prefix = prefix })
}

// Avatar gives each player exactly one tree in the whole game. At their first visit, and again if the game destroys
// it, spawn runs as a reactor in the sector start and returns the root. That gets its key and its [Owner]. If spawn
// fails, it is tried again for as long as the player is present. To begin elsewhere, it can hand the tree off.
//
// When the player has been away for [ParkAfter], the avatar is parked: it leaves as in a handoff, and is stored with
// its timers and the messages that are sent to it. When they come back it arrives where it was or, if that sector is
// gone or refuses it, in start. See [Parking].
func Avatar(p *Plugin, start string, spawn func(r *Reaction, player string) (ecs.Entity, error), options ...AvatarOption) {
	s := avatarSettings{access: []Access{Spawns(), Writes[Owner]()}}
	s.Avatars = rules.Avatars{Prefix: "avatar/", Start: start, ParkAfter: 30 * time.Second}
	s.Wanted = func(player string) any { return avatarWanted{player} }
	for _, option := range options {
		if option != nil {
			option.applyToAvatar(&s)
		}
	}
	p.rules.Require(spawn != nil, "game.Avatar is given no function")
	p.rules.Require(start != "", "game.Avatar is given no sector to start in")
	p.rules.Require(s.Prefix != "", "game.KeyPrefix is empty, so every key would be an avatar's")
	p.rules.Require(s.ParkAfter >= leastParkAfter, fmt.Sprintf("game.ParkAfter is %v, and must be at least %v", s.ParkAfter, leastParkAfter))
	p.rules.Avatars = append(p.rules.Avatars, s.Avatars)
	React(p, "Avatar", func(r *Reaction, e avatarWanted) error {
		root, err := spawn(r, e.Player)
		if err != nil {
			return err
		}
		if !r.Alive(root) {
			return fmt.Errorf("its function has returned %v, which is %w; return the avatar's root", root, ecs.ErrDead)
		}
		r.SetKey(root, s.Key(e.Player))
		Set(r, root, Owner(e))
		return nil
	}, s.access...)
}

// avatarWanted is the event orrery.AvatarWanted, which only a host makes.
type avatarWanted struct{ Player string }

// Audience is [ServerOnly].
func (avatarWanted) Audience() Audience { return ServerOnly() }

// AvatarOf returns a player's avatar, if it is in this sector.
func AvatarOf(v View, player string) (ecs.Entity, bool) {
	avatars := v.scope().Engine().Game.Avatars
	if avatars == nil {
		return 0, false
	}
	return v.Lookup(avatars.Key(player))
}

// Parking reports whether a sector's name stands for parking: in the To of [Departed] and [Completed] for an avatar
// that is parked, and in the From of [Arrived] and [AdmitTree] for one that returns where it was. One that must
// return elsewhere is From the sector that it was parked from, whose pose it has.
func Parking(sector string) bool { return rules.IsHome(sector) }

// ErasePlayer removes a player from the game, once the transaction is durable: their connections, their avatar with its
// mail, wherever it is, and the results of their commands in every sector. If they come back they start afresh.
func (r *Reaction) ErasePlayer(id string) {
	r.s.AddEffect("ErasePlayer", rules.Effect{Kind: rules.ErasePlayer, To: id}, nil)
}

// ErasePlayer is [Reaction.ErasePlayer].
func (s Sector) ErasePlayer(id string) {
	s.engine.AddEffect("ErasePlayer", rules.Effect{Kind: rules.ErasePlayer, To: id}, nil)
}
