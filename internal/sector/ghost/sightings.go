package ghost

import (
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/core"
)

// This file is how a cell learns which players see a ghost. Only its owner can tell.

// Frames is what a cell's last frames have shown. The replicator's planner documents it.
type Frames interface {
	PosesSeenBy(player string, word uint32) uint64
	InFrame(e core.Entity) bool
}

// sighting says that a player has seen a ghost ever since a time of the world's clock.
type sighting struct {
	player string
	since  time.Duration
}

func sawSince(seen []sighting, player string, since time.Duration) bool {
	return slices.ContainsFunc(seen, func(s sighting) bool { return s.player == player && s.since <= since })
}

// inherit has each sighting go back as far as the same player's among some earlier ones.
func inherit(seen, earlier []sighting) {
	for n := range seen {
		if at := slices.IndexFunc(earlier, func(s sighting) bool { return s.player == seen[n].player }); at >= 0 {
			seen[n].since = min(seen[n].since, earlier[at].since)
		}
	}
}

// gatherSightings tells a subscriber how the members that some players see have changed. Other players see none.
// It costs a word for each player and 64 slots that have a member.
func (p *publisher) gatherSightings(s *subscriber, players []string, frames Frames) {
	for _, player := range players {
		if s.shown[player] == nil {
			s.shown[player] = &bitset.Set{}
		}
	}
	if len(s.shown) > len(players) {
		p.forgetPlayers(s, players)
	}
	for _, player := range players {
		shown := s.shown[player]
		for word, ok := s.members.NextWord(0); ok; word, ok = s.members.NextWord(word + 1) {
			changed := frames.PosesSeenBy(player, word) & s.members.Words()[word]
			if int(word) < len(shown.Words()) {
				changed ^= shown.Words()[word]
			}
			for ; changed != 0; changed &= changed - 1 {
				e := p.world.EntityAt(word<<6 + uint32(bits.TrailingZeros64(changed)))
				if shown.Has(e.Index()) {
					shown.Remove(e.Index())
					s.ops = wire.AppendString(appendOp(s.ops, opHidden, e), player)
				} else if frames.InFrame(e) {
					shown.Add(e.Index())
					s.ops = wire.AppendString(appendOp(s.ops, opShown, e), player)
				}
			}
		}
	}
}

// forgetPlayers hides all from those who are not among some sorted players.
func (p *publisher) forgetPlayers(s *subscriber, players []string) {
	for _, player := range slices.Sorted(maps.Keys(s.shown)) {
		if _, stays := slices.BinarySearch(players, player); stays {
			continue
		}
		for slot := range s.shown[player].All() {
			s.ops = wire.AppendString(appendOp(s.ops, opHidden, p.world.EntityAt(slot)), player)
		}
		delete(s.shown, player)
	}
}
