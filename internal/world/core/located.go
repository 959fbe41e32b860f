package core

import (
	"iter"
	"slices"

	"github.com/orrery/orrery/internal/world/mem"
)

// Located is where the values of a list of entities are. It is valid until the next structural change is
// applied, and can be filled again without allocating.
type Located struct {
	// Groups has each archetype that occurs.
	Groups []Group
	// Places says, for each entity, which row of which group's columns has its values.
	Places []mem.Place

	flags uint32 // the union of the entities' slot flags
}

// Group is the entities of a Located that have one archetype.
type Group struct {
	*Archetype
	First Entity
	// Columns has one for each of the archetype's components that takes space. They may have other entities' rows too.
	Columns []*mem.Column
}

// Locate fills l for the living entities in some slots, and stores their ids in ids.
func (w *World) Locate(l *Located, indexes []uint32, ids []Entity) {
	l.Groups, l.Places = l.Groups[:0], slices.Grow(l.Places[:0], len(indexes))[:len(indexes)]
	slots, places, ids := w.index.Slots(), l.Places[:len(indexes)], ids[:len(indexes)]
	var flags uint32
	for n := 0; n < len(indexes); {
		first := &slots[indexes[n]]
		archetype := &w.tables.list[first.Table].archetype
		if first.Flags&flagTagged != 0 {
			archetype = w.archetypeAt(indexes[n])
		}
		group := l.group(archetype, first.ID(indexes[n]))
		start := n
		for slot := first; ; {
			flags |= slot.Flags
			ids[n], places[n] = slot.ID(indexes[n]), mem.Place{Group: group, Row: slot.Row}
			n++
			if n == len(indexes) {
				break
			}
			slot = &slots[indexes[n]]
			if slot.Table != first.Table || (slot.Flags|first.Flags)&flagTagged != 0 {
				break
			}
		}
		archetype.table.fetchRows(int(first.Row), n-start)
	}
	l.flags = flags
}

// group returns the position of an archetype's group, which it adds for e if need be.
func (l *Located) group(a *Archetype, e Entity) uint32 {
	if int(a.group) >= len(l.Groups) || l.Groups[a.group].Archetype != a {
		a.group = uint32(len(l.Groups))
		l.Groups = append(l.Groups, Group{a, e, a.table.columns})
	}
	return a.group
}

// MemberKey is the key of an entity in a list.
type MemberKey struct {
	Member uint32 // the entity's position
	Key    string
}

// AppendKeys appends the keys of the entities, given the slots that l was filled for.
func (l *Located) AppendKeys(dst []MemberKey, w *World, indexes []uint32) []MemberKey {
	if l.flags&flagKeyed == 0 {
		return dst
	}
	slots := w.index.Slots()
	for n, i := range indexes {
		if slots[i].Flags&flagKeyed != 0 {
			dst = append(dst, MemberKey{uint32(n), w.keys.keyAt(i)})
			w.keys.fetch(i)
		}
	}
	return dst
}

// Relations is World.RelationsOf for all of the entities.
func (l *Located) Relations(w *World) iter.Seq[*Relation] { return w.relationsAt(l.flags) }

// Cascades reports whether anything but their descendants may die with the entities.
func (l *Located) Cascades(w *World) bool { return l.flags&w.cascading != 0 }
