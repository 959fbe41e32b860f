package change

import (
	"github.com/orrery/orrery/internal/entity"
	"github.com/orrery/orrery/internal/wire"
)

// ReadWhole is Read for a change from an empty world.
func (t *Types) ReadWhole(r *wire.Reader) *Change {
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

func (c *Change) checkWhole(r *wire.Reader) {
	var last uint32
	for _, s := range c.Slots {
		if s.ID.Index()-last > entity.MaxGap {
			r.Damaged("there is a gap before slot %d", s.ID.Index())
			return
		}
		last = s.ID.Index()
	}
	alive := make([]uint64, last/64+1) // at most a word for each slot
	var word uint64
	for n, s := range c.Slots {
		i := s.ID.Index()
		if s.State == entity.Alive {
			word |= 1 << (i % 64)
		}
		if n+1 == len(c.Slots) || c.Slots[n+1].ID.Index()/64 != i/64 {
			alive[i/64], word = word, 0
		}
	}
	for _, column := range c.Columns {
		t := column.Type
		if len(column.Removed) > 0 || len(column.Indexes) == 0 {
			r.Damaged("the %v %q is removed or has no values", t.Role, t.Name)
		}
		for _, indexes := range [][]uint32{column.Indexes, column.Targets} {
			for _, i := range indexes {
				if t.Role != Resource && (i > last || alive[i/64]>>(i%64)&1 == 0) {
					r.Damaged("the %v %q names slot %d, where nothing lives", t.Role, t.Name, i)
					return
				}
			}
		}
		if t.Role == Key {
			seen, keys := map[string]bool{"": true}, wire.NewReader(column.Values)
			for range column.Indexes {
				key := keys.Text()
				if seen[key] {
					r.Damaged("the key %q is empty or used twice", key)
				}
				seen[key] = true
			}
		}
	}
}
