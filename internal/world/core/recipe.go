package core

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/world/mem"
)

// recipe is what a spawn from boxed values needs to know of their types. Working that out takes several look-ups,
// so a world keeps the recipe of each list of types.
type recipe struct {
	types []mem.TypeWord
	// batch means that each type is that of a slice of the component.
	batch      bool
	components []*Component // in the order of types, as are the columns
	archetype  *Archetype
	live       []*mem.Column
	staged     []*mem.Column
	next       *recipe // in the same bucket
}

// recipeCache is a hash table of recipes. Its key is the type words of some interface values, which a Go map
// could only take after they had been copied into a string.
type recipeCache struct {
	buckets *[1 << recipeBits]*recipe
	count   int
}

const (
	recipeBits = 7
	maxRecipes = 4096 // a full cache starts afresh
)

// recipeFor returns the recipe for some values, and checks that they may be written.
func (w *World) recipeFor(op string, e Entity, values []any, batch bool) (*recipe, error) {
	var hash uint64
	for _, value := range values {
		hash = (hash + uint64(mem.TypeWordOf(value))) * 0x9e3779b97f4a7c15
	}
	cache := &w.recipes
	bucket := hash >> (64 - recipeBits)
	var r *recipe
	if cache.buckets != nil {
		for r = cache.buckets[bucket]; r != nil && !r.fits(values, batch); {
			r = r.next
		}
	}
	if r == nil {
		var err error
		r, err = w.newRecipe(op, e, values, batch)
		if err != nil {
			return nil, err
		}
		if cache.buckets == nil || cache.count == maxRecipes {
			*cache = recipeCache{buckets: new([1 << recipeBits]*recipe)}
		}
		r.next, cache.buckets[bucket] = cache.buckets[bucket], r
		cache.count++
	}
	for _, c := range r.components {
		if c.readOnly || c.afterSetup {
			if err := c.checkSpawn(op, e); err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}

func (r *recipe) fits(values []any, batch bool) bool {
	if len(values) != len(r.types) || batch != r.batch {
		return false
	}
	for i, value := range values {
		if mem.TypeWordOf(value) != r.types[i] {
			return false
		}
	}
	return true
}

func (c *Component) checkSpawn(op string, e Entity) error {
	if c.readOnly {
		return failure(op, e, &c.Kind, c.readOnlyCause())
	}
	return c.checkWrite()
}

func (w *World) newRecipe(op string, e Entity, values []any, batch bool) (*recipe, error) {
	r := &recipe{batch: batch}
	for i, value := range values {
		t := reflect.TypeOf(value)
		switch {
		case t == nil:
			return nil, failure(op, e, nil, fmt.Errorf("%w: component %d is nil", ErrValue, i+1))
		case batch && t.Kind() != reflect.Slice:
			return nil, failure(op, e, nil, fmt.Errorf("%w: component %d is a %v; give a slice, which may have one value for all", ErrValue, i+1, t))
		case batch && t.Name() != "":
			return nil, failure(op, e, nil, fmt.Errorf("%w: component %d is a %v; give a []%[3]v or a []%v", ErrValue, i+1, t, t.Elem()))
		case batch:
			t = t.Elem()
		}
		c := w.RegisterComponent(t, "")
		if err := c.checkSpawn(op, e); err != nil {
			return nil, err
		}
		if slices.Contains(r.components, c) {
			return nil, failure(op, e, &c.Kind, fmt.Errorf("%w: the component is given twice", ErrValue))
		}
		r.types, r.components = append(r.types, mem.TypeWordOf(value)), append(r.components, c)
	}
	if err := Compatible(r.components); err != nil {
		return nil, failure(op, e, nil, err)
	}
	r.archetype = w.ArchetypeOf(slices.Clone(r.components))
	for _, c := range r.components {
		r.live = append(r.live, r.archetype.table.columnOf(c))
		r.staged = append(r.staged, r.archetype.table.stagingOf(c))
	}
	return r, nil
}

// columns returns where the values of a spawn go, between beginSpawn and endSpawn.
func (r *recipe) columns(w *World) []*mem.Column {
	if w.scope.depth > 1 {
		return r.staged
	}
	return r.live
}
