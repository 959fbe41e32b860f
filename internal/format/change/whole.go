package change

import (
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/entity"
)

// ReadWhole is Read for a change from an empty world, which must pass [Change.CheckWhole].
func (t *TypeCache) ReadWhole(r *wire.Reader) *Change {
	c := t.Read(r)
	if r.Err() == nil {
		c.checkWhole(r)
	}
	return c
}

// CheckWhole returns an error unless a change makes sense from an empty world: its slots
// have no long gap, it removes nothing, every value and edge belongs to living entities,
// and no two keys are the same.
func (c *Change) CheckWhole() error {
	r := wire.NewReader(nil)
	c.checkWhole(r)
	return r.Err()
}

// An aliveSet is the slots that have an entity, as bits. It has no words if it is all of those from 1 to last.
type aliveSet struct {
	words []uint64
	last  uint32
}

func aliveSetOf(slots []entity.SlotState, r *wire.Reader) (set aliveSet) {
	full := true
	for n := range slots {
		i := slots[n].ID.Index()
		if i-set.last > entity.MaxGap {
			r.Damaged("there is a gap before slot %d", i)
			return aliveSet{}
		}
		full = full && i-set.last == 1 && slots[n].State == entity.Alive
		set.last = i
	}
	if full {
		return set
	}
	set.words = make([]uint64, set.last/64+1) // at most a word for each slot
	for _, s := range slots {
		if i := s.ID.Index(); s.State == entity.Alive {
			set.words[i/64] |= 1 << (i % 64)
		}
	}
	return set
}

// firstMissing returns the first of some slots that is not in the set.
func (set aliveSet) firstMissing(indexes []uint32) (slot uint32, found bool) {
	for _, i := range indexes {
		if i-1 >= set.last || set.words != nil && set.words[i/64]>>(i%64)&1 == 0 {
			return i, true
		}
	}
	return 0, false
}

func (c *Change) checkWhole(r *wire.Reader) {
	alive := aliveSetOf(c.Slots, r)
	for _, column := range c.Columns {
		t := column.Type
		if len(column.Removed)+len(column.Patches.Indexes) > 0 || len(column.Indexes) == 0 {
			r.Damaged("the %v %q is removed or has no values", t.Role, t.Name)
		}
		sources := column.Indexes
		if n := len(sources) - 1; alive.words == nil && n > 0 && sources[0] != 0 {
			sources = sources[n:] // they ascend, so in a set with no holes only the last can be missing
		}
		for _, indexes := range [...][]uint32{sources, column.Targets} {
			if i, found := alive.firstMissing(indexes); found && t.Role != Resource {
				r.Damaged("the %v %q names slot %d, where nothing lives", t.Role, t.Name, i)
				return
			}
		}
	}
	keys := c.Keys()
	seen := make(map[string]struct{}, len(keys))
	for n, key := range keys {
		seen[key] = struct{}{}
		if key == "" || len(seen) <= n {
			r.Damaged("the key %q is empty or used twice", key)
			return
		}
	}
}
