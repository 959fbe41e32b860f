package persist

import (
	"errors"
	"reflect"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/world/core"
)

// A host sets a world up in the same way at every start, and that world must be able to read the log. So the
// log may hold only the types that set-up has declared, in the form that it has declared.

// setup is how a world's types were stored at EndSetup.
type setup struct {
	versions map[typeName]int
	// types has an element for each of the world's first kinds. Those that were registered later are as they
	// were when CheckUnchanged first saw them.
	types []setupType
}

type typeName struct {
	role change.Role
	name string
}

type setupType struct {
	kind        *core.Kind
	declaration *Declaration
	first       storedAs
}

// storedAs is zero for a type that is not stored.
type storedAs struct {
	name    string
	version int
	values  reflect.Type // the type itself, or what its policy captures
}

var errChangedLate = errors.New("its policy, name or declaration has changed after set-up, and a restart would not know; " +
	"make that call in a module's Setup")

// EndSetup takes note of the world's types as they are, for the checks in this file and for strict reads.
func (c *Catalog) EndSetup() {
	c.setup = setup{versions: map[typeName]int{}}
	for _, k := range c.world.Kinds() {
		c.setup.versions[typeName{roleOf(k), k.Name()}] = c.Declaration(k.Type().Go).Version()
	}
	c.noteNewTypes()
}

func (c *Catalog) noteNewTypes() {
	for _, kind := range c.world.Kinds()[len(c.setup.types):] {
		declaration := c.Declaration(kind.Type().Go)
		c.setup.types = append(c.setup.types, setupType{kind, declaration, c.storedAs(kind, declaration)})
	}
}

func (c *Catalog) storedAs(k *core.Kind, d *Declaration) storedAs {
	if d.Transient || c.copier.Forbids(k.Type().Go) {
		return storedAs{}
	}
	_, values := c.custom(k)
	return storedAs{k.Name(), d.Version(), values.Go}
}

// CheckUnchanged returns an error if a type would be stored in another way than at first.
func (c *Catalog) CheckUnchanged(op string) error {
	for n := range c.setup.types {
		if t := &c.setup.types[n]; c.storedAs(t.kind, t.declaration) != t.first {
			return &core.Error{Op: op, Component: t.kind.Name(), Err: errChangedLate}
		}
	}
	c.noteNewTypes()
	return nil
}

// CheckLoadable returns an error if a change has values of a type that has been registered, named or
// given a migration since EndSetup.
func (c *Catalog) CheckLoadable(op string, next *change.Change) error {
	for n := range next.Columns {
		column := &next.Columns[n]
		t := column.Type
		if t.Role != change.Key && len(column.Indexes)+len(column.Patches.Indexes) > 0 && c.setup.versions[typeName{t.Role, t.Name}] < t.Version {
			return lateType(op, t)
		}
	}
	return nil
}

// CheckLate returns an error if a kind, which has been registered since EndSetup, is stored.
func (c *Catalog) CheckLate(k *core.Kind) error {
	if !c.Stores(k.Type().Go) {
		return nil
	}
	return lateType("writing", &change.Type{Role: roleOf(k), Name: k.Name()})
}

// isLate reports whether EndSetup has been called, and a kind has been registered since.
func (c *Catalog) isLate(k *core.Kind) bool {
	return c.setup.versions != nil && c.setup.versions[typeName{roleOf(k), k.Name()}] == 0
}

func lateType(op string, t *change.Type) error {
	return failure(op, 0, "", "the %v %q is %w when a sector is loaded, so its values cannot be stored; "+
		"define it in a plugin, register it in a module's Setup, or declare it transient", t.Role, t.Name, core.ErrUnknown)
}
