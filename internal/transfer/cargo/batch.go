package cargo

import (
	"errors"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

// Entity is an entity id.
type Entity = core.Entity

// The causes of errors. Package snapshot documents them.
var (
	ErrExternal  = errors.New("refers to an entity outside the trees")
	ErrOverlap   = errors.New("entity is reached from two roots")
	ErrForbidden = errors.New("its snapshot policy is Never")
)

// Batch is some entities, its members, with their components, edges and keys. A member is named by its
// position in IDs, and an entity field holds the [Ordinal] of a member unless a field below says otherwise.
type Batch struct {
	// IDs has the id that each member had in its source. The first Roots of them are the roots.
	IDs   []Entity
	Roots int
	// Places says, for each member, which row of which group has its components.
	Places []Place
	Groups []Group
	// Captured has the components with a custom policy, ordered by Policy.Rank.
	Captured []CapturedColumn
	// Relations starts with the relation that defines the trees, if there is one.
	Relations []EdgeSet
	Keys      []Key

	// Dropped counts the references to outsiders that have been left out so far.
	Dropped int
	// LeftBehind counts, by type name, the values and edges that Gather has left out because of their
	// type. It is nil if there are none, and under GatherOptions.Stored.
	LeftBehind map[string]int
	// NeedsCompensation is set, under GatherOptions.ExternalEdges, if a member would have to be
	// compensated for the loss of an edge, as when its spatial parent is an outsider.
	NeedsCompensation bool

	// Verbatim means that the batch is built once, with the ids in IDs. Its values then go into the
	// world as they are, with no deep copy and no remapping.
	Verbatim bool
	// SourceIDs means that entity fields hold the ids in IDs, and not ordinals.
	SourceIDs bool
	// source is set while the batch points into a world. Entity fields then hold that world's ids.
	source *selection
}

// Ordinal returns the id that stands for a member in a batch that belongs to no world.
func Ordinal(member int) Entity { return entity.New(uint32(member)+1, 0) }

// Place says where a member's components are.
type Place = mem.Place

// Group holds the components of the members that have one shape.
type Group struct {
	Shape   *Shape
	Columns []*mem.Column // one for each of Shape.Stored
	// Streams has, at the position of each nil column, a reader of that component's memory in the order
	// of the members. Groups share the readers, and Build uses them up. This lets a large Verbatim batch
	// go from a file to the world with one copy.
	Streams []*wire.Reader
	// Size is the number of members, if that is known. Build then grows the table only once.
	Size int
}

// Shape is a set of components. It is never written once it is made.
type Shape struct {
	Kinds []*Kind
	// Stored has the kind of each column, or nil for a column that is not copied.
	Stored []*Kind
	// token stands for the shape in a destination's cache, which must keep nothing of the source alive.
	token *byte
	// leftBehind names the components of the source's archetype that are neither taken nor derived.
	leftBehind []string
}

// NewShape returns a shape.
func NewShape(kinds, stored []*Kind) *Shape {
	return &Shape{Kinds: kinds, Stored: stored, token: new(byte)}
}

// CapturedColumn is what a custom policy has captured of one component: a row for each of Members.
type CapturedColumn struct {
	Kind    *Kind
	Members []uint32
	Values  *mem.Column
}

// AddCaptured returns room for a member's value of a kind in Captured, valid until the next call.
func (b *Batch) AddCaptured(kind *Kind, member uint32) mem.Ptr {
	at := slices.IndexFunc(b.Captured, func(c CapturedColumn) bool { return c.Kind == kind })
	if at < 0 {
		at = len(b.Captured)
		b.Captured = append(b.Captured, CapturedColumn{Kind: kind, Values: mem.NewColumn(kind.Type, 1)})
	}
	column := &b.Captured[at]
	column.Members = append(column.Members, member)
	column.Values.Reserve(len(column.Members))
	return column.Values.At(uint32(len(column.Members) - 1))
}

// EdgeSet is the edges of one relation, ordered by source, and those of one source oldest first.
type EdgeSet struct {
	Kind *Kind
	// Rules is what the edges are known to obey, which Build need not check again.
	Rules core.Rules
	Edges []Edge
	// Sources and Targets may stand in for Edges in a Verbatim batch, if the relation is exclusive and the
	// edges need neither data nor a check. They hold entity indexes as a file does, which saves a copy.
	Sources, Targets []uint32
}

// Edge leads from one member to another.
type Edge = core.Link

// Key is a member's key.
type Key = core.MemberKey

// EachValue calls f with each component of the members, and the data of each edge among them, whose type
// is wanted. For a type with a custom policy that is what was captured.
func (b *Batch) EachValue(wanted func(reflect.Type) bool, f func(reflect.Value)) {
	members := uint32(len(b.Places))
	for g, group := range b.Groups {
		for i, kind := range group.Shape.Stored {
			if kind == nil || !wanted(kind.Type.Go) {
				continue
			}
			for _, place := range b.Places {
				if int(place.Group) == g {
					f(kind.Type.Value(group.Columns[i].At(place.Row)))
				}
			}
		}
	}
	for _, captured := range b.Captured {
		for row, member := range captured.Members {
			if member < members && wanted(captured.Kind.Type.Go) {
				f(captured.Kind.Type.Value(captured.Values.At(uint32(row))))
			}
		}
	}
	for _, set := range b.Relations {
		if !wanted(set.Kind.Type.Go) {
			continue
		}
		for _, edge := range set.Edges {
			if max(edge.Source, edge.Target) < members {
				f(set.Kind.Type.Value(edge.Data))
			}
		}
	}
}

// Sealed holds a batch and has no exported field, so that a public type can be defined as it.
type Sealed struct{ batch *Batch }

// Seal returns a Sealed.
func Seal(b *Batch) *Sealed { return &Sealed{b} }

// Batch returns what was sealed. The zero Sealed holds an empty batch.
func (s *Sealed) Batch() *Batch {
	if s.batch == nil {
		return &Batch{}
	}
	return s.batch
}
