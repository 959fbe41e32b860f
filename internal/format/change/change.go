package change

import (
	"cmp"
	"time"

	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/entity"
)

// Change is what has become of some of a world's slots and values.
type Change struct {
	// Tick and Time are the world's clock afterwards.
	Tick uint64
	Time time.Duration
	// Slots is sorted by index. Whatever lived in one of them is gone, with its values.
	Slots []entity.SlotState
	// Columns is sorted by Compare of their types, and has no type twice.
	Columns []Column
}

// Role is what a column's values are. The numbers are stored.
type Role uint8

// The roles.
const (
	Component Role = iota
	Relation
	Resource // its one value has index 0
	Key      // the strings that are entities' keys
)

func (r Role) String() string { return [...]string{"component", "relation", "resource", "key"}[r] }

// Type describes the values of a column. It is never written once it is made.
type Type struct {
	Role    Role
	Name    string
	Version int
	Schema  *codec.Schema
	encoded string
	// fieldEnds has where each scalar of a value ends, if the type is patched by fields. Otherwise it is nil.
	fieldEnds []int
}

// NewType returns a type.
func NewType(role Role, name string, version int, schema *codec.Schema) *Type {
	encoded := wire.AppendCount(wire.AppendString([]byte{byte(role)}, name), version)
	return &Type{role, name, version, schema, string(wire.AppendString(encoded, schema.Append(nil))), fieldEndsOf(schema)}
}

// KeyType returns the type of the column of keys.
func KeyType() *Type {
	schema, _ := codec.ParseSchema([]byte{1, byte(codec.String)})
	return NewType(Key, "", 1, schema)
}

// Encoded returns the type's own encoding, which two types share only if they are alike.
func (t *Type) Encoded() string { return t.encoded }

// Compare orders types by role and name.
func Compare(a, b *Type) int { return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Name, b.Name)) }

// Column is the change to one type. Entities are named by their slot's index.
type Column struct {
	Type *Type
	// Removed ascends, and has the entities that are left with no value or edge.
	Removed []uint32
	// Indexes ascends, and has the entity of each value. In a relation it has a source
	// once for each of its edges, oldest first, and those are all that it has.
	Indexes []uint32
	// Targets has the other end of each edge.
	Targets []uint32
	Values  []byte
	// Patches is for entities that are in neither Removed nor Indexes. Only a log's changes have any.
	Patches Patches
}

// IsEmpty reports whether a column says nothing.
func (c *Column) IsEmpty() bool { return len(c.Removed)+len(c.Indexes)+len(c.Patches.Indexes) == 0 }

// Living counts the slots that have an entity.
func (c *Change) Living() (n int) {
	for _, s := range c.Slots {
		if s.State == entity.Alive {
			n++
		}
	}
	return n
}

// IsEmpty reports whether a change has nothing but its clock.
func (c *Change) IsEmpty() bool { return len(c.Slots)+len(c.Columns) == 0 }

// Keys returns the keys that a change gives.
func (c *Change) Keys() (keys []string) {
	if n := len(c.Columns) - 1; n >= 0 && c.Columns[n].Type.Role == Key {
		values := wire.NewReader(c.Columns[n].Values)
		keys = make([]string, 0, len(c.Columns[n].Indexes))
		for range c.Columns[n].Indexes {
			keys = append(keys, values.Text())
		}
	}
	return keys
}
