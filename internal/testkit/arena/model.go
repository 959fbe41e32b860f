package arena

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

// This file is the slow and obvious account of what a player sees. It uses only the public API.

// Picture has a line for each entity, value and row of edges.
type Picture map[string]string

// Differences returns "" for two equal pictures.
func (p Picture) Differences(want Picture) string {
	if maps.Equal(p, want) {
		return ""
	}
	all := maps.Clone(p)
	maps.Copy(all, want)
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if p[key] != want[key] {
			fmt.Fprintf(&text, "\n%s: got %q, want %q", key, p[key], want[key])
		}
	}
	return text.String()
}

// Marker matches the texts that a Churn writes. Each is used once, so it shows whether a value was sent.
var Marker = regexp.MustCompile(`<<\d+>>`)

// AddMarkers adds the markers in the picture to a set.
func (p Picture) AddMarkers(to map[string]bool) {
	for _, line := range p {
		for ; strings.Contains(line, "<<"); _, line, _ = strings.Cut(line, ">>") {
			to[line[strings.Index(line, "<<"):strings.Index(line, ">>")+2]] = true
		}
	}
}

// Entities returns those of a world, lowest id first.
func Entities(w *ecs.World) []ecs.Entity { return slices.Sorted(ecs.NewQuery(w).All()) }

// Has reports whether an entity has a component.
func Has[T any](w *ecs.World, e ecs.Entity) bool { return ecs.Of[T](w).Has(e) }

// View filters a world for a player or, with none, takes a mirror as it is.
type View struct {
	Seen    map[ecs.Entity]bool
	Picture Picture
	// Detached has the exact poses of the entities that are attached to what the player does not see.
	Detached Picture

	w       *ecs.World
	variant Variant
	player  *game.Player
	// wasNear has the entities that were near the player in the last frame.
	wasNear map[ecs.Entity]bool
}

// SightMargin is the part of its range by which a sight keeps hold of what has been near.
const SightMargin = 0.05

// PictureOf returns all that a mirror has.
func PictureOf(mirror *ecs.World) Picture { return ViewOf(mirror, 0, nil).Picture }

// ViewOf returns what a player who has just come should see of a world.
func ViewOf(w *ecs.World, v Variant, player *game.Player) *View { return viewAfter(w, v, player, nil) }

// findNear returns the entities under a rule of distance that are near a player, to whom some were in the last frame.
func findNear(w *ecs.World, v Variant, player *game.Player, wasNear map[ecs.Entity]bool) map[ecs.Entity]bool {
	l, near := &View{w: w, variant: v, player: player, wasNear: wasNear}, map[ecs.Entity]bool{}
	for _, e := range Entities(w) {
		ruled := Has[Aura](w, e) || v != Unrestricted && Has[Fog](w, e) || v == PrivatePoses && Has[transform.Local](w, e)
		if ruled && l.near(e) {
			near[e] = true
		}
	}
	return near
}

func viewAfter(w *ecs.World, v Variant, player *game.Player, wasNear map[ecs.Entity]bool) *View {
	l := &View{w: w, variant: v, player: player, wasNear: wasNear, Seen: map[ecs.Entity]bool{}, Picture: Picture{}, Detached: Picture{}}
	for _, e := range Entities(w) {
		if player == nil || l.replicated(e) && l.admits(e) {
			l.Seen[e] = true
		}
	}
	for e := range l.Seen {
		l.draw(e)
	}
	if board, ok := ecs.ResourceOf[Board](w).Get(); ok {
		l.Picture["Board"] = fmt.Sprint(l.mask(board.Leader), board.Round)
	}
	return l
}

func (l *View) replicated(e ecs.Entity) bool {
	return slices.ContainsFunc([]func(*ecs.World, ecs.Entity) bool{
		Has[Label], Has[Stats], Has[Refs], Has[Red], Has[Blue], Has[Lit], Has[Diary], Has[Aura], Has[Omen], Has[Purse],
		Has[transform.Local], Has[transform.Offset], Has[transform.Socket], Has[transform.Sockets],
	}, func(has func(*ecs.World, ecs.Entity) bool) bool { return has(l.w, e) })
}

// lineage returns e and its ancestors, and those of them that go round in a cycle.
func (l *View) lineage(e ecs.Entity) (all, cycle []ecs.Entity) {
	for ; e != 0; e, _ = ecs.RelationOf[ecs.ChildOf](l.w).Target(e) {
		if at := slices.Index(all, e); at >= 0 {
			return all, all[at:]
		}
		all = append(all, e)
	}
	return all, nil
}

func (l *View) admits(e ecs.Entity) bool {
	if l.variant == Unrestricted {
		return true
	}
	all, cycle := l.lineage(e)
	riddles := l.variant != NoPredicates
	return !slices.ContainsFunc(cycle, func(e ecs.Entity) bool {
		return Has[Private](l.w, e) || Has[Secret](l.w, e) || Has[Fog](l.w, e) || riddles && Has[Riddle](l.w, e)
	}) && !slices.ContainsFunc(all, func(e ecs.Entity) bool {
		riddle, _ := ecs.Of[Riddle](l.w).Get(e)
		return Has[Private](l.w, e) && !l.owns(e) || Has[Secret](l.w, e) && !l.player.Is("gm") ||
			Has[Fog](l.w, e) && !l.near(e) && !l.owns(e) || riddles && riddle.Not == l.player.ID
	})
}

func (l *View) owns(e ecs.Entity) bool {
	all, _ := l.lineage(e)
	for _, e := range all {
		if owner, ok := ecs.Of[game.Owner](l.w).Get(e); ok {
			return owner.Player == l.player.ID
		}
	}
	return false
}

func (l *View) pose(e ecs.Entity) geom.Affine {
	pose, _ := transform.Of(l.w).Pose(e)
	return pose
}

func (l *View) distance(a, b ecs.Entity) float64 {
	return l.pose(a).Translation().Sub(l.pose(b).Translation()).Length()
}

func (l *View) near(e ecs.Entity) (near bool) {
	for eye, row := range ecs.NewQuery1[game.Sight](l.w, ecs.ReadOnly[game.Sight]()).All() {
		if Has[transform.Local](l.w, e) && Has[transform.Local](l.w, eye) && l.owns(eye) {
			reach := row.Get().Range
			if l.wasNear[e] {
				reach *= 1 + SightMargin
			}
			near = near || l.distance(eye, e) <= reach
		}
	}
	return near
}

func (l *View) mask(e ecs.Entity) ecs.Entity {
	if l.player == nil || l.Seen[e] {
		return e
	}
	return 0
}

func (l *View) round(x, step float64) float64 {
	if l.player == nil {
		return x
	}
	return math.RoundToEven(x/step)*step + 0 // which makes -0 plain 0
}

func (l *View) put(e ecs.Entity, value any) {
	l.Picture[fmt.Sprintf("%v %T", e, value)] = fmt.Sprint("=", value)
}

// draw adds e's component, if it has one and edit, which may be nil, lets it through.
func draw[T any](l *View, e ecs.Entity, edit func(*T) bool) {
	if value, ok := ecs.Of[T](l.w).Get(e); ok && (l.player == nil || edit == nil || edit(&value)) {
		l.put(e, value)
	}
}

func drawEdges[R any](l *View, e ecs.Entity, edit func(*R)) {
	relation := ecs.RelationOf[R](l.w)
	for _, target := range relation.Targets(e) {
		if data, _ := relation.Get(e, target); l.Seen[target] {
			if edit != nil {
				edit(&data)
			}
			l.Picture[fmt.Sprintf("%v %T", e, data)] += fmt.Sprint(target, data, ";")
		}
	}
}

func (l *View) draw(e ecs.Entity) {
	key, _ := l.w.Key(e)
	l.Picture[e.String()] = "key " + key
	draw[Label](l, e, nil)
	draw[Red](l, e, nil)
	draw[Blue](l, e, nil)
	draw[Lit](l, e, nil)
	draw[Purse](l, e, nil)
	draw[transform.Sockets](l, e, nil)
	draw(l, e, func(*Vault) bool { return false })
	draw(l, e, func(*game.Owner) bool { return false })
	draw(l, e, func(*Diary) bool { return l.owns(e) || l.player.Is("gm") })
	draw(l, e, func(*Aura) bool { return l.near(e) })
	draw(l, e, func(o *Omen) bool {
		if l.variant == NoPredicates {
			return l.owns(e)
		}
		return o.For == l.player.ID
	})
	draw(l, e, func(s *Stats) bool { s.Speed = float32(l.round(float64(s.Speed), speedStep)); return true })
	draw(l, e, func(r *Refs) bool { *r = l.maskRefs(*r); return true })
	drawEdges[ecs.ChildOf](l, e, nil)
	drawEdges[Follows](l, e, nil)
	drawEdges[transform.AttachedTo](l, e, nil)
	drawEdges(l, e, func(likes *Likes) { likes.Via = l.mask(likes.Via) })
	l.drawPose(e)
}

func (l *View) maskRefs(r Refs) Refs {
	masked := Refs{One: l.mask(r.One), Round: r.Round, ByID: map[ecs.Entity]int8{}, ByName: map[string]ecs.Entity{}}
	for _, e := range r.Many {
		masked.Many = append(masked.Many, l.mask(e))
	}
	for e, n := range r.ByID {
		if l.mask(e) == e {
			masked.ByID[e] = n
		}
	}
	for name, e := range r.ByName {
		masked.ByName[name] = l.mask(e)
	}
	return masked
}

func (l *View) showsPose(e ecs.Entity) bool {
	return l.player == nil || l.variant != PrivatePoses || Has[transform.Local](l.w, e) && (l.player.Is("gm") || l.near(e))
}

func (l *View) drawPose(e ecs.Entity) {
	local, posed := ecs.Of[transform.Local](l.w).Get(e)
	allowed := l.showsPose(e)
	parent, attached := ecs.RelationOf[transform.AttachedTo](l.w).Target(e)
	unplaced := allowed && Has[transform.Local](l.w, parent) && !l.showsPose(parent)
	if posed && attached && (!l.Seen[parent] || unplaced) {
		var offset transform.Offset
		var sheared bool
		local, offset, sheared = transform.Split(l.pose(e))
		if sheared && allowed {
			l.put(e, offset)
		}
		l.Detached[e.String()] = fmt.Sprint(l.pose(e))
	} else {
		draw(l, e, func(*transform.Offset) bool { return allowed })
		draw[transform.Socket](l, e, nil)
	}
	if at := local.Position; posed && allowed {
		local.Position = geom.Vec3{X: l.round(at.X, positionStep), Y: l.round(at.Y, positionStep), Z: l.round(at.Z, positionStep)}
		l.put(e, local)
	}
}
