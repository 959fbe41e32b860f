package core

import (
	"slices"

	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/edge"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

// This file adds and deletes edges in a relation's index, and publishes that. It leaves rules, hooks
// and trackers to its callers.

// LinkAll adds an edge with zero data from each of some slots to its target. The edges must be new, and
// a source must have no other if the relation is exclusive.
func (r *Relation) LinkAll(sources, targets []uint32) {
	if len(sources) == 0 {
		return
	}
	r.used = true
	slots := r.world.index.Slots()
	var lastID, lastTarget uint32
	for n, source := range sources {
		lastID, lastTarget = max(lastID, source), max(lastTarget, targets[n])
		slots[source].Flags |= r.flag
		slots[targets[n]].Flags |= r.flag
	}
	if r.graph == nil {
		r.tree.Cover(int(max(lastID, lastTarget)) + 1)
		for n, source := range sources {
			r.tree.Attach(source, targets[n])
		}
	} else {
		lastID = 0
		for n, source := range sources {
			lastID = max(lastID, r.graph.Link(source, targets[n]))
		}
	}
	if r.mem.Size != 0 {
		r.data.Reserve(int(lastID) + 1)
	}
	for n := 0; n < len(sources) && r.feed.wants(Added); n++ {
		r.feed.publishEdge(Added, r.world.index.At(sources[n]), targets[n])
	}
}

// Link is an edge between two entities of a list, by their positions, with the address of its data.
type Link struct {
	Source, Target uint32
	Data           mem.Ptr
}

// AppendLinks appends the edges among a list of slots. positions has, by slot, one more than the position in
// the list, or 0. Edges that lead out of the list are skipped, and all start in list[:leaving].
func (r *Relation) AppendLinks(dst []Link, list, positions []uint32) (links []Link, leaving int) {
	if r.graph == nil {
		return r.appendTreeLinks(dst, list, positions)
	}
	for n, source := range list {
		for id, target := r.firstEdge(source); target != 0; id, target = r.nextEdge(id) {
			if position := positions[target]; position != 0 {
				dst = append(dst, Link{uint32(n), position - 1, r.data.At(id)})
			} else {
				leaving = n + 1
			}
		}
	}
	return dst, leaving
}

// appendTreeLinks is AppendLinks for an exclusive relation.
func (r *Relation) appendTreeLinks(dst []Link, list, positions []uint32) (links []Link, leaving int) {
	first, nodes, data := len(dst), r.tree.Nodes(), r.data.Array()
	dst = slices.Grow(dst, len(list))
	added, count := dst[first:first+len(list)], 0
	for n, source := range list {
		if int(source) >= len(nodes) {
			continue
		}
		target := nodes[source].Target
		if position := positions[target]; position != 0 {
			added[count] = Link{uint32(n), position - 1, data.At(source)}
			count++
		} else if target != 0 {
			leaving = n + 1
		}
	}
	return dst[:first+count], leaving
}

// LinkAmong is LinkAll for edges among the entities of an Arrival.
func (r *Relation) LinkAmong(ids []Entity, links []Link) {
	if len(links) == 0 {
		return
	}
	if r.graph != nil {
		for _, l := range links {
			r.LinkAll([]uint32{ids[l.Source].Index()}, []uint32{ids[l.Target].Index()})
		}
		return
	}
	r.used = true
	r.tree.Cover(int(slices.Max(ids).Index()) + 1)
	attachAll(r.tree, r.world.index.Slots(), r.flag, ids, links)
	if r.mem.Size != 0 {
		r.data.Reserve(len(r.tree.Nodes()))
	}
	r.feed.publishLinks(ids, links)
}

// attachAll links edges in a tree that covers their ends, and flags those. It makes no call, so it keeps its registers.
func attachAll(tree edge.Tree, slots []entity.Slot, flag uint32, ids []Entity, links []Link) {
	for n := range links {
		source, target := ids[links[n].Source].Index(), ids[links[n].Target].Index()
		slots[source].Flags |= flag
		slots[target].Flags |= flag
		tree.Attach(source, target)
	}
}

// publishLinks is publishEdge of Added for each of some edges among a list of entities.
func (f *feed) publishLinks(ids []Entity, links []Link) {
	for _, watcher := range f.watchers {
		switch {
		case watcher.events&Added == 0:
		case watcher.Notify != nil:
			for _, l := range links {
				watcher.Notify(Change{Event: Added, Entity: ids[l.Source], Target: ids[l.Target].Index()})
			}
		default:
			markSources(&watcher.Touched, ids, links)
		}
	}
}

// markSources adds the slot of each edge's source, in the manner of markRows. There must be an edge.
func markSources(set *bitset.Set, ids []Entity, links []Link) {
	word, mask := ids[links[0].Source].Index()>>6, uint64(0)
	for _, l := range links {
		i := ids[l.Source].Index()
		if i>>6 != word {
			set.AddWord(word, mask)
			word, mask = i>>6, 0
		}
		mask |= 1 << (i & 63)
	}
	set.AddWord(word, mask)
}

// deleteEdge removes an existing edge.
func (r *Relation) deleteEdge(source, target uint32) {
	r.freeEdge(r.find(source, target))
	r.feed.publishEdge(Removed, r.world.index.At(source), target)
}

func (r *Relation) freeEdge(id uint32) {
	if r.graph == nil {
		r.tree.Unlink(id)
	} else {
		r.graph.Unlink(id)
	}
	if r.mem.Size != 0 {
		r.data.Zero(id, 1)
	}
}

// deleteEdgesAt removes every edge to or from the entities that are being destroyed.
func (r *Relation) deleteEdgesAt(marked []uint32) {
	if r.graph != nil {
		for _, i := range marked {
			for id, _ := r.graph.Out(i); id != 0; id, _ = r.graph.Out(i) {
				r.freeEdge(id)
			}
			for id, _ := r.graph.In(i); id != 0; id, _ = r.graph.In(i) {
				r.deleteEdge(r.graph.Ends(id))
			}
		}
		return
	}
	// Only an edge with a surviving end needs unlinking. The rest go wholesale.
	nodes, slots := r.tree.Nodes(), r.world.index.Slots()
	if r.hasOrphans(marked) {
		for _, source := range r.orphans(marked) {
			r.deleteEdge(source.Index(), nodes[source.Index()].Target)
		}
	}
	for n := 0; r.mem.Size != 0 && n < len(marked); n++ {
		if r.tree.Target(marked[n]) != 0 {
			r.data.Zero(marked[n], 1)
		}
	}
	for _, i := range marked {
		if int(i) >= len(nodes) {
			continue
		}
		node := &nodes[i]
		if node.Target != 0 && slots[node.Target].Flags&flagDestroying == 0 {
			r.tree.Unlink(i)
		}
		*node = edge.Node{}
	}
}

// hasOrphans reports whether an exclusive relation has an edge from a survivor to one of the entities that are
// being destroyed. It counts the edges at both ends, which is quicker than to follow the lists of sources.
func (r *Relation) hasOrphans(marked []uint32) bool {
	if r.rules&DestroySources != 0 {
		return false
	}
	nodes, slots := r.tree.Nodes(), r.world.index.Slots()
	var orphans uint32
	for _, i := range marked {
		if int(i) < len(nodes) {
			node := &nodes[i]
			orphans += node.Count - slots[node.Target].Flags&flagDestroying/flagDestroying
		}
	}
	return orphans != 0
}

// orphans returns the sources of those edges, until the next call.
func (r *Relation) orphans(marked []uint32) []Entity {
	w := r.world
	w.orphans = w.orphans[:0]
	for _, i := range marked {
		for source := range r.Sources(i) {
			if !w.isDestroying(source) {
				w.orphans = append(w.orphans, w.index.At(source))
			}
		}
	}
	return w.orphans
}
