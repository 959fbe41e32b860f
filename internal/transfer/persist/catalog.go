package persist

import (
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// Entity is an entity id.
type Entity = core.Entity

// Catalog knows how one world's types are stored.
type Catalog struct {
	// Handles has types of uint64 that name something which is logged, such as a timer. A journal treats
	// them as it does entities.
	Handles []reflect.Type

	world        *core.World
	copier       *cargo.Copier
	declarations map[reflect.Type]*Declaration
	retired      map[string]bool
	setup        setup
	losses       map[string]loss // by the stored type's encoding
	// layouts and decoders keep what package codec has compiled.
	layouts  map[layoutKey]*Layout
	decoders map[decoderKey]*codec.Decoder
}

// Of returns the catalog of a world.
func Of(w *core.World) *Catalog {
	return core.Extra(w, func(c *Catalog, w *core.World) {
		*c = Catalog{
			world: w, copier: cargo.Of(w),
			declarations: map[reflect.Type]*Declaration{}, retired: map[string]bool{}, losses: map[string]loss{},
			layouts: map[layoutKey]*Layout{}, decoders: map[decoderKey]*codec.Decoder{},
		}
	})
}

// Declaration returns the declaration of a type, for the caller to read or edit.
func (c *Catalog) Declaration(t reflect.Type) *Declaration {
	if c.declarations[t] == nil {
		c.declarations[t] = &Declaration{}
	}
	return c.declarations[t]
}

// Retire makes reads drop the values that are stored under a name, unless the world has a type for them.
func (c *Catalog) Retire(name string) { c.retired[name] = true }

// Stores reports whether the values of a type are stored.
func (c *Catalog) Stores(t reflect.Type) bool {
	component := c.world.FindComponent(t)
	return !c.Declaration(t).Transient && !c.copier.Forbids(t) && (component == nil || component.Base() == nil)
}

// Layout is a stored type with the encoder of its values.
type Layout struct {
	Type    *change.Type
	Encoder *codec.Encoder
}

type layoutKey struct {
	role    change.Role
	name    string
	version int
	values  reflect.Type
}

// LayoutOf returns how the values of one of the world's kinds are written.
func (c *Catalog) LayoutOf(k *core.Kind) (*Layout, error) {
	_, values := c.custom(k)
	return c.layoutOf(roleOf(k), k.Name(), k.Type().Go, values.Go)
}

// StoredTypes returns the types that a change of the world may have, but for any that cannot be encoded.
func (c *Catalog) StoredTypes() []*change.Type {
	types := []*change.Type{change.KeyType()}
	for _, k := range c.world.Kinds() {
		if !c.hasColumn(k) {
			continue
		}
		if layout, err := c.LayoutOf(k); err == nil {
			types = append(types, layout.Type)
		}
	}
	return types
}

// hasColumn reports whether a kind's values are stored under its own name.
func (c *Catalog) hasColumn(k *core.Kind) bool {
	t := k.Type().Go
	return c.Stores(t) && !isUnknown(t) && (k.Component() == nil || !k.Component().IsAlias())
}

// CanStore returns an error if a kind is to be stored, and has no encoding.
func (c *Catalog) CanStore(k *core.Kind) error {
	if !c.hasColumn(k) {
		return nil
	}
	_, err := c.LayoutOf(k)
	return err
}

// layoutOf returns how the type t is written. values is t, or what its policy captures.
func (c *Catalog) layoutOf(role change.Role, name string, t, values reflect.Type) (*Layout, error) {
	key := layoutKey{role, name, c.Declaration(t).Version(), values}
	if l := c.layouts[key]; l != nil {
		return l, nil
	}
	encoder, err := codec.NewEncoder(values)
	if err != nil {
		return nil, err
	}
	c.layouts[key] = &Layout{change.NewType(role, name, key.version, encoder.Schema), encoder}
	return c.layouts[key], nil
}

// Kinds returns a world's components, relations or resources.
func (c *Catalog) Kinds(role change.Role) []*core.Kind {
	return slices.DeleteFunc(slices.Clone(c.world.Kinds()), func(k *core.Kind) bool { return roleOf(k) != role })
}

func roleOf(k *core.Kind) change.Role {
	switch {
	case k.Component() != nil:
		return change.Component
	case k.Relation() != nil:
		return change.Relation
	}
	return change.Resource
}

// Find returns the kind that a stored type is read as, or nil.
func (c *Catalog) Find(t *change.Type) *core.Kind {
	if k := c.find(t); k != nil && c.Stores(k.Type().Go) {
		return k
	}
	return nil
}

// find returns the kind that has, or else had, the name of a stored type, or nil.
func (c *Catalog) find(t *change.Type) *core.Kind {
	kinds := c.world.Kinds()
	at := slices.IndexFunc(kinds, func(k *core.Kind) bool { return k.Name() == t.Name && roleOf(k) == t.Role })
	if at < 0 {
		at = slices.IndexFunc(kinds, func(k *core.Kind) bool {
			return roleOf(k) == t.Role && slices.Contains(c.Declaration(k.Type().Go).Was, t.Name)
		})
	}
	if at < 0 {
		return nil
	}
	return kinds[at]
}

// custom returns the custom policy of a kind, or nil, and the type of what is stored.
func (c *Catalog) custom(k *core.Kind) (*cargo.Policy, *mem.Type) {
	if p := c.copier.Policy(k.Type().Go); p.Mode == cargo.Custom {
		return p, p.Captured
	}
	return nil, k.Type()
}

// Protect calls f, which may reach a user's code, and returns its error or its panic.
func Protect(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &core.PanicError{Value: value, Stack: debug.Stack()}
		}
	}()
	return f()
}

func failure(op string, e Entity, name string, format string, args ...any) error {
	return &core.Error{Op: op, Entity: e, Component: name, Err: fmt.Errorf(format, args...)}
}
