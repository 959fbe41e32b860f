package history

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/sector/home"
)

// This file checks a game's sectors against each other, with none of the game's code.

// ErrAvatar is the cause of the errors of [TakeCensus] that are not those of [handoff.Audit].
var ErrAvatar = errors.New("an avatar is not accounted for")

// Holdings is what a census must know of one sector.
type Holdings struct {
	handoff.Books
	keys []string
	// Only a home has the rest. keyPrefix is empty if the game has no avatars any more.
	keyPrefix string
	entries   map[string]home.Entry
	parked    map[string]ParkedAvatar
}

// Holdings reads those of a state of the sector. It checks a home's blobs, so the state must be the latest.
func (h *Log) Holdings(ctx context.Context, state *record.State) (Holdings, error) {
	books, err := handoff.ReadBooks(state.Ledger)
	if err != nil {
		return Holdings{}, fmt.Errorf("sector %q, its handoffs: %w", h.Sector, err)
	}
	held := Holdings{Books: books, keys: state.World.Keys()}
	if !rules.IsHome(h.Sector) {
		return held, nil
	}
	held.keyPrefix, held.parked = string(state.Ledger.Get(home.KeyPrefixKey)), map[string]ParkedAvatar{}
	held.entries, err = h.eachParked(ctx, state, func(a ParkedAvatar) { held.parked[a.Player] = a })
	return held, err
}

// Census is what a game has besides the entities in its sectors' worlds.
type Census struct {
	// InTransit has the trees that have left one sector, and that no other has taken in. Messages counts the other
	// parcels of which that is true.
	InTransit []handoff.Contents
	Messages  int
	// Avatars counts them all. Parked has the trees of those that only a home has.
	Avatars int
	Parked  []handoff.Contents
	// Opening and Closing count the sectors that are in the midst of that.
	Opening, Closing int
}

// censusTaker is a census while it is taken.
type censusTaker struct {
	Census
	// places has the trees in transit and the worlds that have each key.
	places map[string][]keyPlace
	// returning and destroyed have the players about whom a letter with that purpose is in transit.
	returning, destroyed map[string]bool
}

// keyPlace is a sector's world or, if sector is empty, a tree in transit.
type keyPlace struct {
	sector string
	// closed means that the sector is sending nothing more, and is about to be removed.
	closed bool
}

func (p keyPlace) String() string {
	if p.sector == "" {
		return "in transit"
	}
	return fmt.Sprintf("in sector %q", p.sector)
}

// TakeCensus is given all of a game's sectors as they were at one moment. Its error names each handoff on which two
// disagree, and each avatar that is not in exactly one place.
func TakeCensus(types *change.TypeCache, sectors map[string]Holdings) (Census, error) {
	c := censusTaker{places: map[string][]keyPlace{}, returning: map[string]bool{}, destroyed: map[string]bool{}}
	names, books := slices.Sorted(maps.Keys(sectors)), map[string]handoff.Books{}
	hasHomes := slices.ContainsFunc(names, rules.IsHome)
	for _, name := range names {
		held := sectors[name]
		books[name] = held.Books
		switch held.Phase {
		case handoff.Invited:
			c.Opening++
		case handoff.Closing, handoff.Finishing:
			c.Closing++
		case handoff.Running:
		}
		if hasHomes {
			c.place(held.keys, keyPlace{name, held.Phase == handoff.Finishing})
		}
	}
	parcels, err := handoff.Audit(books)
	for _, parcel := range parcels {
		err = errors.Join(err, c.countParcel(types, parcel))
	}
	for _, name := range names {
		held := sectors[name]
		players := slices.AppendSeq(slices.Collect(maps.Keys(held.entries)), maps.Keys(held.parked))
		slices.Sort(players)
		for _, player := range slices.Compact(players) {
			if problem := c.countAvatar(held, player); problem != "" {
				err = errors.Join(err, fmt.Errorf("%w: player %q, of sector %q: %s", ErrAvatar, player, name, problem))
			}
		}
	}
	return c.Census, err
}

func (c *censusTaker) place(keys []string, at keyPlace) {
	for _, key := range keys {
		c.places[key] = append(c.places[key], at)
	}
}

func (c *censusTaker) countParcel(types *change.TypeCache, parcel []byte) error {
	contents, err := handoff.Open(types, parcel)
	if err != nil {
		return fmt.Errorf("a parcel in transit: %w", err)
	}
	switch l := contents.Letter; {
	case contents.Original != nil:
		c.InTransit = append(c.InTransit, contents)
		c.place(contents.Original.Change.Keys(), keyPlace{})
		return nil
	case l != nil && l.Purpose == handoff.Return:
		c.returning[l.Player] = true
	case l != nil && l.Purpose == handoff.Destroyed:
		c.destroyed[l.Player] = true
	}
	c.Messages++
	return nil
}

// countAvatar looks for the avatar of a player of whom a home knows, and returns what is wrong, if anything.
func (c *censusTaker) countAvatar(held Holdings, player string) (problem string) {
	phase := held.entries[player].Phase
	avatar, isParked := held.parked[player]
	if !isParked && (phase == home.Settling || phase == home.Returning) {
		return "it is listed as parked, and has no blob"
	}
	if phase == home.Returning && !c.returning[player] {
		// A sector has taken it, and the home has yet to hear of that.
		phase, isParked = home.Out, false
	}
	if isParked {
		c.Avatars++
		c.Parked = append(c.Parked, avatar.Chain[0].Contents)
	}
	if held.keyPrefix == "" {
		return ""
	}
	places := c.places[held.keyPrefix+player]
	switch {
	case isParked && len(places) > 0:
		return fmt.Sprintf("it is parked, and also %v", places[0])
	case len(places) > 1:
		return fmt.Sprintf("it is %v, and also %v", places[0], places[1])
	case len(places) == 1 && places[0].closed:
		return fmt.Sprintf("it is %v, which has closed", places[0])
	case len(places) == 1:
		c.Avatars++
	case phase == home.Out && !c.destroyed[player]:
		return "it is neither parked, in transit nor in any sector"
	}
	return ""
}
