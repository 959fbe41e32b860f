package mirror

import (
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/value/wire"
)

// This file checks a frame's state, and works out the mirror's new rows.

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", wire.ErrDamaged, fmt.Sprintf(format, args...))
}

func (s *Step) stageEntities(d *protocol.FrameMessage) error {
	m := s.mirror
	for _, i := range d.Gone {
		i = m.partition.Slot(i)
		if m.ids[i] != 0 {
			s.gone[i] = true
		}
	}
	if d.Snapshot {
		s.gone[0] = true // the resources
		for i := range m.ids {
			s.gone[i] = true
		}
	}
	for _, e := range d.Born {
		if e.Index() > m.maxIndex {
			return damaged("%v is past the limit on entities", e)
		}
		e = m.ID(e)
		if holder := s.idAt(e.Index()); holder != 0 {
			return damaged("%v takes the index of %v", e, holder)
		}
		s.born[e.Index()] = e
	}
	return nil
}

// idAt returns the entity that a slot will have, or zero.
func (s *Step) idAt(i uint32) Entity {
	if e := s.born[i]; e != 0 || s.gone[i] {
		return e
	}
	return s.mirror.ids[i]
}

func (s *Step) stageSection(section protocol.Section) error {
	t, columns := section.Type, s.mirror.columns
	at := slices.IndexFunc(columns, func(c *column) bool { return c.Kind == t.Kind && c.Name == t.Name })
	if at < 0 {
		return nil
	}
	c := columns[at]
	if t.Kind == protocol.KindKey && t.Schema.Kind != c.Schema.Kind {
		return damaged("they are no strings")
	}
	c.sent = t
	if s.rows[c] == nil {
		s.rows[c] = make(map[uint32][]byte, len(section.Rows))
	}
	staged := s.rows[c]
	fits := func(i uint32) bool {
		return c.target.Resource != nil && i == 0 || c.target.Resource == nil && s.idAt(i) != 0
	}
	for _, i := range section.Lost {
		i = s.mirror.partition.Slot(i)
		if fits(i) {
			staged[i] = nil
			delete(s.edits, source{c, i})
		}
	}
	for _, row := range section.Rows {
		row.Index = s.mirror.partition.Slot(row.Index)
		if !fits(row.Index) {
			return damaged("it is given to the index %d, which cannot have it", row.Index)
		}
		old, restaged := staged[row.Index]
		if !restaged && !s.gone[row.Index] {
			old = c.rows[row.Index]
		}
		var err error
		if c.target.Relation != nil {
			staged[row.Index], err = s.stageEdges(source{c, row.Index}, old, row.Data, restaged)
		} else {
			r := wire.NewReader(row.Data)
			staged[row.Index] = t.ApplyPatch(make([]byte, 0, len(old)), old, r)
			err = r.End()
			if err == nil {
				err = c.check(staged[row.Index])
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// commit gives the mirror the staged entities and rows. It leaves the world to sync.
func (s *Step) commit() {
	m := s.mirror
	for i := range s.gone {
		delete(m.ids, i)
		m.changedSlots.Add(i)
		for _, c := range m.columns {
			if c.rows[i] != nil {
				delete(c.rows, i)
				c.Touched.Add(i)
			}
		}
	}
	for i, e := range s.born {
		m.ids[i] = e
		m.changedSlots.Add(i)
	}
	for c, staged := range s.rows {
		for i, row := range staged {
			c.Touched.Add(i)
			if row == nil {
				delete(c.rows, i)
			} else {
				c.rows[i] = row
			}
		}
	}
}
