package core

// FilterOp is what a filter tests.
type FilterOp uint8

// The tests.
const (
	FilterAll     FilterOp = iota // every one of Parts matches
	FilterAny                     // some one of Parts matches
	FilterNot                     // Parts[0] does not match
	FilterHas                     // the entity has Component
	FilterIs                      // the entity is Entity
	FilterRelated                 // some target of Relation matches Parts[0]
)

// Filter is a condition on an entity of one world.
type Filter struct {
	Op        FilterOp
	Component *Component
	Relation  *Relation
	Entity    Entity
	Parts     []*Filter
}

// tableMatch is what a table's components say about a filter. The order makes
// "all" a minimum and "any" a maximum.
type tableMatch uint8

const (
	never tableMatch = iota
	perRow
	always
)

func (f *Filter) matchTable(t *table) tableMatch {
	switch f.Op {
	case FilterAll:
		v := always
		for _, part := range f.Parts {
			v = min(v, part.matchTable(t))
		}
		return v
	case FilterAny:
		v := never
		for _, part := range f.Parts {
			v = max(v, part.matchTable(t))
		}
		return v
	case FilterNot:
		return always - f.Parts[0].matchTable(t)
	case FilterHas:
		v := f.Component.matchTable(t)
		for _, by := range f.Component.implementations {
			v = max(v, by.matchTable(t))
		}
		return v
	default:
		return perRow
	}
}

func (c *Component) matchTable(t *table) tableMatch {
	switch {
	case c.columns[t.id] != nil:
		return always
	case c.sparse:
		return perRow
	}
	return never
}

// requiredTags appends the sparse tags that every match has.
func (f *Filter) requiredTags(dst []*Component) []*Component {
	if f.Op == FilterHas && f.Component.sparse {
		return append(dst, f.Component)
	}
	for n := 0; n < len(f.Parts) && f.Op == FilterAll; n++ {
		dst = f.Parts[n].requiredTags(dst)
	}
	return dst
}

// anchor returns a part that every match must satisfy and that names one
// target, or nil. That target's sources are then the only candidates.
func (f *Filter) anchor() *Filter {
	if f.Op == FilterRelated && f.Parts[0].Op == FilterIs {
		return f
	}
	if f.Op == FilterAll {
		for _, part := range f.Parts {
			if anchor := part.anchor(); anchor != nil {
				return anchor
			}
		}
	}
	return nil
}
