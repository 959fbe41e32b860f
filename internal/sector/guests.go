package sector

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/value/wire"
)

// This file is who is in an instance: whom it admits, how many places they take, and where their trees came from.

const (
	// A key under guestPrefix and a player says that a tree of theirs has arrived, and they have not left.
	guestPrefix = "guest/"
	// Under originPrefix and the big-endian id of a root that has arrived is its origin.
	originPrefix = "origin/"
)

var (
	errNoRoom      = errors.New(game.NoRoom)
	errNotAdmitted = errors.New("the player has no tree in this sector")
)

// guests is what an instance has under those keys.
type guests struct {
	players map[string]bool
	// origins may have roots that have been destroyed, until places are next counted.
	origins map[ecs.Entity]origin
}

// origin is where a tree has come from, and whose it was then.
type origin struct {
	sector  string
	players []string
}

func entityKey(prefix string, e ecs.Entity) string {
	return string(binary.BigEndian.AppendUint64([]byte(prefix), uint64(e)))
}

func (g *guests) read(ledger *record.Ledger) error {
	g.players, g.origins = map[string]bool{}, map[ecs.Entity]origin{}
	for _, p := range ledger.Under(guestPrefix) {
		g.players[p.Key] = true
	}
	for _, p := range ledger.Under(originPrefix) {
		r := wire.NewReader(p.Value)
		o := origin{r.Text(), r.Strings()}
		if len(p.Key) != 8 || r.End() != nil {
			return fmt.Errorf("%w: the origin of a tree cannot be read", wire.ErrDamaged)
		}
		g.origins[ecs.Entity(binary.BigEndian.Uint64([]byte(p.Key)))] = o
	}
	return nil
}

// ownership has the queries that find players' entities. They are made when first needed.
type ownership struct {
	owners      *ecs.Query1[game.Owner]
	controllers *ecs.Query1[game.Controller]
}

// owned returns the player of each entity that has an Owner or a Controller.
func (m *Machine) owned() map[ecs.Entity]string {
	o, w := &m.ownership, (*ecs.World)(m.world)
	if o.owners == nil {
		o.owners = ecs.NewQuery1[game.Owner](w)
		if m.engine.Game.HasInputs() {
			o.controllers = ecs.NewQuery1[game.Controller](w)
		}
	}
	owned := map[ecs.Entity]string{}
	if o.controllers != nil {
		for e, row := range o.controllers.All() {
			owned[e] = row.Get().Player
		}
	}
	for e, row := range o.owners.All() {
		if player := row.Get().Player; player != "" {
			owned[e] = player
		}
	}
	maps.DeleteFunc(owned, func(_ ecs.Entity, player string) bool { return player == "" })
	return owned
}

// owners returns the players who have any of the entities that chosen accepts, sorted.
func (m *Machine) owners(chosen func(ecs.Entity) bool) (players []string) {
	for e, player := range m.owned() {
		if chosen(e) {
			players = append(players, player)
		}
	}
	slices.Sort(players)
	return slices.Compact(players)
}

func anyEntity(ecs.Entity) bool { return true }

// placeHolders returns the guests who take a place, and how many trees that are no player's do. A guest whose tree has
// been destroyed keeps theirs for as long as they watch, or own anything.
func (m *Machine) placeHolders() (players map[string]bool, others int) {
	g := &m.instance.guests
	players = map[string]bool{}
	for _, root := range slices.Sorted(maps.Keys(g.origins)) {
		o := g.origins[root]
		if !m.carried.exists(root) {
			m.forgetOrigin(root)
			continue
		}
		for _, player := range o.players {
			players[player] = true
		}
		if len(o.players) == 0 {
			others++
		}
	}
	if len(players) >= len(g.players) {
		return players, others
	}
	owners := m.owners(anyEntity)
	for player := range g.players {
		if _, owns := slices.BinarySearch(owners, player); owns || m.watchers.present[player] > 0 {
			players[player] = true
		}
	}
	return players, others
}

// countPlaces returns how many places are taken, or would be with some more players.
func (m *Machine) countPlaces(more []string) int {
	players, others := m.placeHolders()
	for _, player := range more {
		players[player] = true
	}
	return len(players) + others
}

// checkRoom returns an error unless the sector has room for a tree that is in place, and otherwise whose that is.
func (m *Machine) checkRoom(members []ecs.Entity) (players []string, err error) {
	kind := m.instance.kind
	if kind == nil {
		return nil, nil
	}
	places := placesOf(members)
	players = m.owners(func(e ecs.Entity) bool { _, member := places[e]; return member })
	taken := m.countPlaces(players)
	if len(players) == 0 {
		taken++
	}
	if kind.Capacity > 0 && taken > kind.Capacity {
		return nil, errNoRoom
	}
	return players, nil
}

// noteArrived notes a tree that an instance has taken in.
func (m *Machine) noteArrived(root ecs.Entity, from string, players []string) {
	i := &m.instance
	if i.kind == nil {
		return
	}
	// A guest with no place may just have lost it.
	holders, _ := m.placeHolders()
	for _, player := range slices.Sorted(maps.Keys(i.guests.players)) {
		if !holders[player] && i.kind.Capacity > 0 {
			m.forgetGuest(player)
		}
	}
	// Neither a home nor a side trip that began here is a way back.
	if out := m.handoffs.Out[from]; rules.IsHome(from) || out != nil && out.Opens {
		from = i.wayBack[0]
	}
	if i.guests.origins == nil {
		i.guests = guests{map[string]bool{}, map[ecs.Entity]origin{}}
	}
	i.guests.origins[root], i.visited = origin{from, players}, true
	m.ledger.Put(entityKey(originPrefix, root), wire.AppendStrings(wire.AppendString(nil, from), players))
	for _, player := range players {
		i.guests.players[player] = true
		m.ledger.Put(guestPrefix+player, []byte{1})
	}
}

// noteGone notes that some entities have left for good. Their players are guests no more, unless they have another tree.
func (m *Machine) noteGone(members []ecs.Entity) {
	g := &m.instance.guests
	for n := 0; n < len(members) && len(g.origins) > 0; n++ {
		gone := g.origins[members[n]]
		m.forgetOrigin(members[n])
		for _, player := range gone.players {
			if !slices.ContainsFunc(slices.Collect(maps.Values(g.origins)), func(o origin) bool { return slices.Contains(o.players, player) }) {
				m.forgetGuest(player)
			}
		}
	}
}

func (m *Machine) forgetOrigin(root ecs.Entity) {
	if _, known := m.instance.guests.origins[root]; known {
		delete(m.instance.guests.origins, root)
		m.ledger.Put(entityKey(originPrefix, root), nil)
	}
}

func (m *Machine) forgetGuest(player string) {
	delete(m.instance.guests.players, player)
	m.ledger.Put(guestPrefix+player, nil)
}

// checkGuest returns an error if the sector is an instance that does not admit a player.
func (m *Machine) checkGuest(player string) error {
	i := &m.instance
	if i.kind == nil || i.kind.Public || i.guests.players[player] || slices.Contains(m.owners(anyEntity), player) {
		return nil
	}
	return errNotAdmitted
}

// AdmitPlayer returns an error unless a player may watch. That is a *rules.Rejection unless the game's code is at fault.
func (m *Machine) AdmitPlayer(player game.Player) error {
	if err := m.checkGuest(player.ID); err != nil {
		return rules.Reject(err)
	}
	return m.engine.AdmitPlayer(player)
}
