package handoff

import (
	"slices"

	"github.com/orrery/orrery/internal/change"
	"github.com/orrery/orrery/internal/persist"
	"github.com/orrery/orrery/internal/record"
	"github.com/orrery/orrery/internal/wire"
)

// Contents is what a host puts in a parcel: a message, or else a tree.
type Contents struct {
	Message record.Value
	// Home is the tree as it was, with its own ids in its entity fields. Its first Members
	// entities are the tree, and the rest the outsiders that it had edges with.
	Home    *persist.Parcel
	Members int
	// Abroad is the tree as the destination gets it, if that needs more than to drop the
	// outsiders, as when its root must keep its world pose.
	Abroad *persist.Parcel
}

// The first byte of a parcel.
const (
	message = iota
	tree
	treeWithAbroad
)

// Encode returns the parcel.
func (c Contents) Encode() []byte {
	switch {
	case c.Home == nil:
		return c.Message.Append([]byte{message})
	case c.Abroad == nil:
		return wire.AppendCount(c.Home.Append([]byte{tree}), c.Members)
	}
	return c.Abroad.Append(wire.AppendCount(c.Home.Append([]byte{treeWithAbroad}), c.Members))
}

// Types returns the types of the values in the parcel.
func (c Contents) Types() (types []*change.Type) {
	if c.Home == nil {
		return []*change.Type{c.Message.Type}
	}
	for _, column := range c.Home.Change.Columns {
		types = append(types, column.Type)
	}
	return types
}

// IsTree reports whether a parcel holds a tree.
func IsTree(parcel []byte) bool { return len(parcel) > 0 && parcel[0] != message }

// Open reads what Contents.Encode returned.
func Open(types *change.Types, parcel []byte) (Contents, error) {
	return open(types, parcel, persist.ReadParcel)
}

// Opener opens many parcels, of which most are built alike. The zero value is ready.
type Opener struct{ homes persist.ParcelReader }

// Open is the function Open for contents that are valid until the next call.
func (o *Opener) Open(types *change.Types, parcel []byte) (Contents, error) {
	return open(types, parcel, o.homes.Read)
}

func open(types *change.Types, parcel []byte, readHome func(*change.Types, *wire.Reader) *persist.Parcel) (c Contents, err error) {
	r := wire.NewReader(parcel)
	kind := r.UpTo(treeWithAbroad)
	if kind == message {
		c.Message = record.ReadValue(types, r)
		return c, r.End()
	}
	c.Home = readHome(types, r)
	if c.Members = int(r.UpTo(uint64(len(c.Home.IDs)))); kind == treeWithAbroad {
		c.Abroad = persist.ReadParcel(types, r)
	}
	if c.Members == 0 || c.Abroad != nil && len(c.Abroad.IDs) != c.Members {
		r.Damaged("a tree has the wrong number of entities")
	}
	for _, column := range c.Home.Change.Columns {
		if r.Err() == nil && column.Type.Role == change.Key && int(slices.Max(column.Indexes)) > c.Members {
			r.Damaged("an entity outside a tree has a key")
		}
	}
	return c, r.End()
}
