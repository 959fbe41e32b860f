package replicator

import (
	"cmp"
	"errors"
	"slices"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/value/wire"
)

// Observers is who sees a tree at one end of its handoff. The other end tells only them of the id that the
// tree has there. The zero value is nobody.
type Observers struct {
	// Anyone means that the sector hides the tree from no player, watching or not.
	Anyone bool
	// Players is sorted by id.
	Players []game.Player
	// Former is the sector's own note of where the tree's members have been, and who could see them there.
	Former []byte
}

func byID(a, b game.Player) int { return cmp.Compare(a.ID, b.ID) }

func (o Observers) include(id string) bool {
	_, listed := slices.BinarySearchFunc(o.Players, game.Player{ID: id}, byID)
	return o.Anyone || listed
}

// Encode returns the bytes that go with a handoff's mail. Those of nobody are nil.
func (o Observers) Encode() []byte {
	if !o.Anyone && len(o.Players)+len(o.Former) == 0 {
		return nil
	}
	data := wire.AppendCount(wire.AppendBool(nil, o.Anyone), len(o.Players))
	for _, player := range o.Players {
		data = wire.AppendStrings(wire.AppendString(data, player.ID), player.Roles)
	}
	if len(o.Former) > 0 {
		data = wire.AppendString(data, o.Former)
	}
	return data
}

// DecodeObservers reads what Encode returned. What it cannot read is nobody.
func DecodeObservers(data []byte) Observers {
	if len(data) == 0 {
		return Observers{}
	}
	r := wire.NewReader(data)
	o := Observers{Anyone: r.Bool()}
	for range r.Count(2) {
		o.Players = append(o.Players, game.Player{ID: r.Text(), Roles: r.Strings()})
	}
	if r.Len() > 0 {
		o.Former = r.Bytes()
	}
	if r.End() != nil {
		return Observers{}
	}
	return o
}

// Watching returns the players whom the last frame has shown an entity, sorted by id.
func (p *Planner) Watching(e Entity) (players []game.Player) {
	if !p.shows(e) {
		return nil
	}
	pg, viewers := p.pages[e.Index()>>6], p.viewers
	guarded := pg.now.guarded&bitOf(e.Index()) != 0
	if guarded {
		viewers = pg.viewers
	}
	for _, v := range viewers {
		if v.preparedAt == p.frame && v.settled && (!guarded || v.passes(e.Index())) {
			players = append(players, v.entry.player)
		}
	}
	slices.SortFunc(players, byID)
	return slices.CompactFunc(players, func(a, b game.Player) bool { return a.ID == b.ID })
}

// ShowsAnyone reports whether any player at all could watch the sector, and would see an entity.
func (s *Visibility) ShowsAnyone(e Entity) bool {
	if s.engine.Game.AdmitsPlayers() {
		return false
	}
	s.begin()
	return s.accessList(e, slices.Values([]game.Player{})).admitsAnyone()
}

// WouldSee returns those of some players who could watch the sector, and would see an entity.
func (s *Visibility) WouldSee(e Entity, players []game.Player) (seeing []game.Player) {
	s.begin()
	c := s.accessList(e, slices.Values(players))
	for _, player := range players {
		if !c.admits(player) {
			continue
		}
		err := s.engine.AdmitPlayer(player)
		if err == nil {
			seeing = append(seeing, player)
		} else if _, refused := errors.AsType[*rules.Rejection](err); !refused {
			s.report(err)
		}
	}
	return seeing
}
