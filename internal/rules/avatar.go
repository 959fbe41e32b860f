package rules

import (
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Avatars is what game.Avatar has declared.
type Avatars struct {
	// Prefix and a player's id are the key of that player's avatar.
	Prefix string
	// Start is the sector in which avatars are made.
	Start     string
	ParkAfter time.Duration
	// Wanted returns the event whose reactor makes a player's avatar.
	Wanted func(player string) any
}

// Key returns the key of a player's avatar.
func (a *Avatars) Key(player string) string { return a.Prefix + player }

// Player returns whose avatar has a key, or false for any other key. The receiver may be nil.
func (a *Avatars) Player(key string) (player string, ok bool) {
	if a == nil {
		return "", false
	}
	player, ok = strings.CutPrefix(key, a.Prefix)
	return player, ok && player != ""
}

// Beat returns how often a host says again that a player is present.
func (a *Avatars) Beat() time.Duration { return min(a.ParkAfter/4, time.Second) }

// DeclaresAvatars reports whether a plugin, which may be nil, has called game.Avatar.
func DeclaresAvatars(p *Plugin) bool { return p != nil && len(p.Avatars) > 0 }

func (l *linker) linkAvatars(p *Plugin) {
	for _, a := range p.Avatars {
		if l.Avatars != nil {
			l.problem(p, "game.Avatar is called twice, and a player has one avatar")
		}
		l.Avatars = &a
	}
}

// Each player has a home: one of a fixed number of the engine's own sectors, chosen by a hash of the player's id. It
// knows whether they have an avatar, and keeps it while it is parked. The number and the names are stored.
const (
	homeCount  = 16
	homePrefix = Builtin + ".home."
)

// Homes returns the name of every home.
func Homes() []string {
	names := make([]string, homeCount)
	for n := range names {
		names[n] = homePrefix + strconv.Itoa(n)
	}
	return names
}

// HomeOf returns the name of a player's home.
func HomeOf(player string) string {
	return homePrefix + strconv.Itoa(int(sha256.Sum256([]byte(player))[sha256.Size-1]%homeCount))
}

// IsHome reports whether a sector is a home.
func IsHome(sector string) bool {
	return strings.HasPrefix(sector, homePrefix) && slices.Contains(Homes(), sector)
}
