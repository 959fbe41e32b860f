package sector

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/replication/replicator"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/value/wire"
)

// This file has a cell send its players' sights to the cells that they reach, where Nearby counts them.

// SightsMail is all of a cell's sights that reach another: the sender's time, and a list of a player, a center, a range
// and whether it is fading.
const SightsMail MotionKind = 6

const (
	// Sights are sent again after renewSights, and expire after sightsLast. The cells that they reach are woken after wakeAgain.
	renewSights, sightsLast, wakeAgain = 250 * time.Millisecond, 3 * time.Second, time.Second
	// sightsOutlast is how long a player's sights are sent after their last watch, so that a break hides nothing.
	sightsOutlast = 30 * time.Second
	// repeatSights is how many frames in a row send the same sights, or the same lack of any, as mail may be lost.
	repeatSights = 4
	// farthestCell is how many cells away a sight reaches at most. So a player's watches stay within the default limit.
	farthestCell = 3
)

// sights is a cell's part in what players see across borders. In any other sector it is empty, and grid is nil.
type sights struct {
	grid *rules.Grid
	cell rules.Cell

	// seenAt has the time at which each player has last watched.
	seenAt map[string]time.Time
	// byPlayer has the sights of those players, as of the last frame.
	byPlayer map[string][]replicator.Sight
	sent     map[string]*sentSights
	wokenAt  map[string]time.Time
	// due is when all this must be reviewed again, or zero.
	due time.Time

	remote replicator.RemoteSights
	// own has those of remote that are the cell's.
	own   []replicator.Sight
	heard map[string]heardSights
}

// sentSights is the last mail for a cell.
type sentSights struct {
	list []replicator.Sight
	at   time.Time
	// times counts how often it has been sent.
	times int
}

// heardSights is when a cell's last mail was sent, by its clock, and when that expires.
type heardSights struct {
	stamp   int64
	expires time.Time
}

// setUpSights comes before any input.
func (m *Machine) setUpSights() {
	g := m.config.Game.Grid
	if cell, ok := g.CellNamed(m.config.Name); ok {
		m.sights = sights{
			grid: g, cell: cell, seenAt: map[string]time.Time{}, sent: map[string]*sentSights{},
			wokenAt: map[string]time.Time{}, heard: map[string]heardSights{},
		}
	}
}

func (m *Machine) useRemoteSights(v *replicator.Visibility) {
	if m.sights.grid != nil {
		v.UseRemoteSights(&m.sights.remote)
	}
}

// eachCellNear calls f for each cell that may own something within a radius of a point, with the point as that cell has
// it. Over the seam of a small map one cell can come several times.
func (s *sights) eachCellNear(point geom.Vec3, radius float64, f func(sector string, image geom.Vec3, isHere bool)) {
	g := s.grid
	x, y := g.Flat(point)
	radius += g.Reach() // roots stray over a border, and their members further
	gap := func(at float64, cell int) float64 { return max(float64(cell)*g.Size-at, at-float64(cell+1)*g.Size, 0) }
	for row := s.cell.Row - farthestCell; row <= s.cell.Row+farthestCell; row++ {
		dy := gap(y, row)
		for column := s.cell.Column - farthestCell; dy <= radius && column <= s.cell.Column+farthestCell; column++ {
			cell := rules.Cell{Column: column, Row: row}
			if g.Wraps {
				cell = rules.Cell{Column: (column%g.Columns + g.Columns) % g.Columns, Row: (row%g.Rows + g.Rows) % g.Rows}
			}
			if dx := gap(x, column); g.Has(cell) && dx*dx+dy*dy <= radius*radius {
				image := g.WithFlat(point, x+float64(cell.Column-column)*g.Size, y+float64(cell.Row-row)*g.Size)
				f(g.SectorName(cell), image, column == s.cell.Column && row == s.cell.Row)
			}
		}
	}
}

// reviewSights comes before each frame. It costs in proportion to the sights, and nothing while no player is about.
func (m *Machine) reviewSights() {
	m.reviewTravellers()
	s, now := &m.sights, m.engine.Now
	if s.grid == nil {
		m.gatherSights()
		return
	}
	for player := range m.watchers.present {
		s.seenAt[player] = now
	}
	maps.DeleteFunc(s.seenAt, func(_ string, at time.Time) bool { return now.Sub(at) > sightsOutlast })
	for source, heard := range s.heard {
		if !now.Before(heard.expires) {
			s.remote.Set(source, nil)
			delete(s.heard, source)
		}
	}
	m.gatherSights()
	m.sendSights()
	m.wakeNeeded()
	s.due = time.Time{}
	if len(s.sent)+len(s.wokenAt) > 0 || len(s.heard) > 0 && len(m.watchers.watches) > 0 {
		s.due = now.Add(renewSights)
	}
}

// gatherSights fills byPlayer. Outside a grid it has only those who watch, and only if somebody follows.
func (m *Machine) gatherSights() {
	s := &m.sights
	s.byPlayer = nil
	if len(s.seenAt) == 0 && !m.followers.any {
		return
	}
	s.byPlayer = map[string][]replicator.Sight{}
	for sight := range m.visibility().Sights() {
		if _, seen := s.seenAt[sight.Player]; seen || m.watchers.present[sight.Player] > 0 {
			s.byPlayer[sight.Player] = append(s.byPlayer[sight.Player], sight)
		}
	}
}

// sendSights gives each cell the sights that reach it, this one included: those that have come round the map, and
// those of trees in transit.
func (m *Machine) sendSights() {
	s, now := &m.sights, m.engine.Now
	if len(s.byPlayer)+len(s.sent)+len(m.followers.travellers) == 0 || !m.config.Game.GoesByDistance() {
		s.own = nil
		s.remote.Set(m.config.Name, nil)
		return
	}
	lists := map[string][]replicator.Sight{}
	add := func(sight replicator.Sight, inWorld bool) {
		s.eachCellNear(sight.Center, sight.Reach(), func(sector string, image geom.Vec3, isHere bool) {
			if there := sight; !isHere || !inWorld {
				there.Center = image
				lists[sector] = append(lists[sector], there)
			}
		})
	}
	for _, player := range slices.Sorted(maps.Keys(s.byPlayer)) {
		for _, sight := range s.byPlayer[player] {
			add(sight, true)
		}
	}
	for _, t := range m.followers.travellers {
		if t.sees {
			add(t.Sight, false)
		}
	}
	s.own = lists[m.config.Name]
	s.remote.Set(m.config.Name, s.own)
	delete(lists, m.config.Name)
	for sector := range lists {
		if s.sent[sector] == nil {
			s.sent[sector] = &sentSights{}
		}
	}
	for _, sector := range slices.Sorted(maps.Keys(s.sent)) {
		sent, list := s.sent[sector], lists[sector]
		if !slices.Equal(sent.list, list) {
			sent.list, sent.times = list, 0
		}
		if sent.times < repeatSights || now.Sub(sent.at) >= renewSights {
			m.sendMotion(sector, SightsMail, appendSights(nil, now.UnixMicro(), list))
			sent.at = now
			sent.times++
		}
		if list == nil && sent.times >= repeatSights {
			delete(s.sent, sector)
		}
	}
}

// wakeNeeded wakes the cells that the players who watch need.
func (m *Machine) wakeNeeded() {
	s, now := &m.sights, m.engine.Now
	needed := map[string]bool{}
	for _, w := range m.watchers.watches {
		w.cells = m.appendCellsOf(w.cells[:0], w.admitted.ID)
		cells := slices.Clip(w.cells)
		for _, e := range m.ownEntities(w.admitted.ID) {
			cells = m.appendCellsAround(cells, e)
		}
		for _, sector := range cells {
			needed[sector] = true
		}
	}
	delete(needed, m.config.Name)
	maps.DeleteFunc(s.wokenAt, func(_ string, at time.Time) bool { return now.Sub(at) >= wakeAgain })
	for _, sector := range slices.Sorted(maps.Keys(needed)) {
		if _, woken := s.wokenAt[sector]; !woken {
			s.wokenAt[sector] = now
			m.wakeSector(sector)
		}
	}
}

// appendCellsOf appends the cells that a player's sights reach.
func (m *Machine) appendCellsOf(dst []string, player string) []string {
	s := &m.sights
	for _, sight := range s.byPlayer[player] {
		dst = s.appendCellsNear(dst, sight.Center, sight.Reach())
	}
	for _, t := range m.followers.travellers {
		if t.Player == player && t.sees {
			dst = s.appendCellsNear(dst, t.Center, t.Reach())
		}
	}
	return dst
}

// appendCellsAround appends the cells from which a living entity may meet ghosts.
func (m *Machine) appendCellsAround(dst []string, e ecs.Entity) []string {
	if point, posed := m.visibility().PointOf(e); posed && m.sights.grid != nil {
		return m.sights.appendCellsNear(dst, point.Center, m.sights.grid.Margin)
	}
	return dst
}

// appendCellsNear appends those of eachCellNear that are not listed yet.
func (s *sights) appendCellsNear(dst []string, point geom.Vec3, radius float64) []string {
	s.eachCellNear(point, radius, func(sector string, _ geom.Vec3, _ bool) {
		if !slices.Contains(dst, sector) {
			dst = append(dst, sector)
		}
	})
	return dst
}

func appendSights(dst []byte, stamp int64, list []replicator.Sight) []byte {
	dst = wire.AppendCount(binary.AppendVarint(dst, stamp), len(list))
	for _, s := range list {
		dst = wire.AppendString(dst, s.Player)
		for _, x := range [...]float64{s.Center.X, s.Center.Y, s.Center.Z, s.Radius} {
			dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(x))
		}
		dst = wire.AppendBool(dst, s.Fading)
	}
	return dst
}

func readSights(r *wire.Reader) (stamp int64, list []replicator.Sight) {
	float := func() float64 { return math.Float64frombits(r.Fixed(8)) }
	stamp = r.Varint()
	for range r.Count(34) {
		s := replicator.Sight{Player: r.Text()}
		s.Center, s.Radius = geom.Vec3{X: float(), Y: float(), Z: float()}, float()
		s.Fading = r.Bool()
		if s.Player == "" || s.Radius < 0 || math.IsNaN(s.Radius) {
			r.Damaged("a sight has no player or no range")
		}
		list = append(list, s)
	}
	return stamp, list
}

// takeSights takes what appendSights has written, any number of times over.
func (m *Machine) takeSights(from string, data []byte) {
	s := &m.sights
	for r := wire.NewReader(data); r.Len() > 0 && s.grid != nil && from != m.config.Name; {
		stamp, list := readSights(r)
		if r.Err() != nil {
			m.warn("sights are not understood", fmt.Errorf("from sector %q: %w", from, r.Err()))
			return
		}
		if last, known := s.heard[from]; !known || stamp >= last.stamp {
			s.heard[from] = heardSights{stamp, m.engine.Now.Add(sightsLast)}
			s.remote.Set(from, list)
		}
	}
}
