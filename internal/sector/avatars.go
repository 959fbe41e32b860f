package sector

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/sector/timer"
	"github.com/orrery/orrery/transform"
)

// This file is what a sector does for the avatars in it. Their homes do not follow them from sector to sector. So a
// home's orders are letters to an avatar's key, and all that a sector must tell is that an avatar has been destroyed.

// residents is the avatars that a sector has.
type residents struct {
	// keys has those that it had when it last looked, or has got since. changed has the keys to look at.
	keys, changed map[string]bool
}

func (m *Machine) isAvatarKey(key string) bool {
	_, is := m.engine.Game.Avatars.Player(key)
	return is
}

// findResidents is called at the start.
func (m *Machine) findResidents() {
	if m.engine.Game.Avatars == nil || m.config.Intercept != nil {
		return
	}
	m.residents = residents{map[string]bool{}, map[string]bool{}}
	for _, keyed := range m.world.CopyKeys() {
		m.noteResidents(keyed.Key)
	}
}

// noteResidents is given the keys that have come to the sector, even if the game has already destroyed their entities.
func (m *Machine) noteResidents(keys ...string) {
	for _, key := range keys {
		if m.residents.keys != nil && m.isAvatarKey(key) {
			m.residents.keys[key], m.residents.changed[key] = true, true
		}
	}
}

// noteTree is noteResidents for a tree that has arrived or returned.
func (m *Machine) noteTree(tree handoff.Contents) {
	if m.residents.keys != nil {
		m.noteResidents(tree.Original.Change.Keys()...)
	}
}

// keyChanged is told of every key that comes or goes.
func (m *Machine) keyChanged(key string) {
	m.letters.stir(handoff.Address{Key: key})
	if m.residents.keys != nil && m.isAvatarKey(key) {
		m.residents.changed[key] = true
	}
}

// reportDestroyed tells the homes of the avatars that have been destroyed. It ends every input and comes before
// every record, so that the notice is durable together with the destruction.
func (m *Machine) reportDestroyed() {
	r := &m.residents
	if len(r.changed) == 0 {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(r.changed)) {
		if m.world.Lookup(key) != 0 {
			r.keys[key] = true
			continue
		}
		if player, _ := m.engine.Game.Avatars.Player(key); r.keys[key] && !m.world.KeyInTransit(key) {
			m.sendNotice(rules.HomeOf(player), &handoff.Letter{Purpose: handoff.Destroyed, Player: player})
		}
		delete(r.keys, key)
	}
	clear(r.changed)
}

// MakeAvatar makes a player's avatar in this sector, unless that has it, for a driver with no homes.
type MakeAvatar struct {
	Player string
	// Err is why there is none.
	Err error
}

func (a *MakeAvatar) run(m *Machine) { a.Err = m.makeAvatar(a.Player) }

var errNoAvatars = errors.New("the game has no game.Avatar")

func (m *Machine) makeAvatar(player string) error {
	avatars := m.engine.Game.Avatars
	if avatars == nil {
		return errNoAvatars
	}
	key := avatars.Key(player)
	if m.world.Lookup(key) != 0 {
		return nil
	}
	event, err := m.engine.Game.NewEvent(nil, avatars.Wanted(player))
	if err != nil {
		return err
	}
	tx, err := m.engine.ReactFor(player, event)
	if err != nil {
		return err
	}
	m.commit(tx)
	m.noteResidents(key)
	return nil
}

// obey carries out a home's order about an avatar.
func (m *Machine) obey(order *handoff.Letter, avatar ecs.Entity) {
	switch order.Purpose {
	case handoff.Park:
		// It goes first, or an avatar that the game hands on as it arrives would never be parked.
		m.engine.Effects = slices.Insert(m.engine.Effects, 0, rules.Effect{Kind: rules.Handoff, Root: avatar, To: rules.HomeOf(order.Player)})
	case handoff.Destroy:
		m.setDownRiders(avatar)
		m.changeWorld(func() { m.world.DestroyNow(avatar) })
	default:
	}
}

// cameFrom returns where an avatar that is parked from this sector is to return if that is gone by then, or "".
func (m *Machine) cameFrom(avatar ecs.Entity) string {
	if ways := m.waysBack(avatar, ""); len(ways) > 0 {
		return ways[0]
	}
	return ""
}

// setDownRiders makes a root of each other avatar in a tree that is about to be parked or erased.
func (m *Machine) setDownRiders(root ecs.Entity) {
	if !m.world.Alive(root) {
		return
	}
	childOf := m.world.ChildOf()
	for below := childOf.AppendSourceIDs(nil, root.Index()); len(below) > 0; below = below[1:] {
		switch e := below[0]; {
		case !m.world.Alive(e): // a hook has destroyed it
		case m.isAvatarKey(m.world.Key(e)):
			m.changeWorld(func() { m.setDown(e) })
		default:
			below = childOf.AppendSourceIDs(below, e.Index())
		}
	}
}

func (m *Machine) setDown(rider ecs.Entity) {
	var err error
	if m.schedule.Loaded(transform.Module().Name) && ecs.Of[transform.Local]((*ecs.World)(m.world)).Has(rider) {
		err = transform.Of((*ecs.World)(m.world)).Reparent(rider, 0, transform.KeepWorld)
	} else {
		err = m.world.ChildOf().RemoveAll(rider)
	}
	if err != nil {
		m.warn("an avatar could not be taken out of another's tree", err)
	}
}

// parkedKey returns the key of the avatar in a tree that has gone to a sector, if that is a home.
func (m *Machine) parkedKey(d departure, to string) string {
	if !rules.IsHome(to) {
		return ""
	}
	if at := slices.IndexFunc(d.keys, m.isAvatarKey); at >= 0 {
		return d.keys[at]
	}
	return ""
}

// noteParked has the next batch say so of the keys of a tree, if that has gone to a home.
func (m *Machine) noteParked(d departure, to string) {
	if !rules.IsHome(to) {
		return
	}
	for _, key := range d.keys {
		m.noteKey(key)
		m.next.Keys[key] = Parked
	}
}

// followsKey starts the forwarding address of a timer that has been parked. The avatar's key follows, as the avatar
// may have returned to any sector by the time that the timer is cancelled.
const followsKey = "\x00"

// forwardingAddress returns where to send the cancellation of a timer that has gone with a tree.
func (m *Machine) forwardingAddress(d departure, to string) string {
	if key := m.parkedKey(d, to); key != "" {
		return followsKey + key
	}
	return to
}

// addressOfTrail is forwardingAddress for a timer that follows a trail.
func (m *Machine) addressOfTrail(trail *timer.Trail) string {
	l := handoff.Letter{Address: handoff.Address{Entity: trail.Old[0]}}
	if rules.IsHome(trail.To) && m.letters.moves.follow(&l) && l.Key != "" {
		return followsKey + l.Key
	}
	return trail.To
}

// forgetPlayer removes all that names a player who has been erased.
func (m *Machine) forgetPlayer(player string) {
	m.results.Erase(player)
	if key := m.avatarKey(player); key != "" {
		m.timers.ForgetAddress(followsKey + key)
	}
	if m.instance.guests.players[player] {
		m.forgetGuest(player)
	}
}

// cancelParked sends a cancellation after an avatar, and reports whether a forwarding address is such.
func (m *Machine) cancelParked(id uint64, address string) bool {
	key, parked := strings.CutPrefix(address, followsKey)
	if parked {
		m.post(&handoff.Letter{Purpose: handoff.CancelTimer, Address: handoff.Address{Key: key}, Timer: id})
	}
	return parked
}
