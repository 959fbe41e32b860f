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
	// restricted means that some component may be refused, as a trait is outside a reactor.
	restricted bool
	spawner    Spawner // which names no component
	live       []*mem.Column
	staged     []*mem.Column
	next       *recipe // in the same bucket
}

// recipeCache is a hash table of recipes. Its key is the type words of some interface values, which a Go map
// could only take after they had been copied into a string.
type recipeCache struct {
	buckets *[1 << recipeBits]*recipe
	count   int
	recent  *recipe
}

const (
	recipeBits = 7
	maxRecipes = 4096 // a full cache starts afresh
)

func bucketOf(values []any) uint64 {
	var hash uint64
	for _, value := range values {
		hash = (hash + uint64(mem.TypeWordOf(value))) * 0x9e3779b97f4a7c15
	}
	return hash >> (64 - recipeBits)
}

func (cache *recipeCache) find(values []any, batch bool) *recipe {
	if cache.buckets == nil {
		return nil
	}
	r := cache.buckets[bucketOf(values)]
	for r != nil && !r.fits(values, batch) {
		r = r.next
	}
	return r
}

func (cache *recipeCache) add(values []any, r *recipe) {
	if cache.buckets == nil || cache.count == maxRecipes {
		*cache = recipeCache{buckets: new([1 << recipeBits]*recipe)}
	}
	bucket := &cache.buckets[bucketOf(values)]
	r.next, *bucket = *bucket, r
	cache.count++
}

// recipeFor returns the recipe for some values, and checks that they may be written.
func (w *World) recipeFor(op string, e Entity, values []any, batch bool) (*recipe, error) {
	r := w.recipes.find(values, batch)
	if r == nil {
		return w.newRecipe(op, e, values, batch)
	}
	for n := 0; r.restricted && n < len(r.components); n++ {
		if err := r.components[n].checkSpawn(op, e); err != nil {
			return nil, err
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
		r.restricted = r.restricted || c.protected || c.afterSetup
		r.types, r.components = append(r.types, mem.TypeWordOf(value)), append(r.components, c)
	}
	if err := Compatible(r.components); err != nil {
		return nil, failure(op, e, nil, err)
	}
	a := w.ArchetypeOf(slices.Clone(r.components))
	r.spawner = w.spawnerOf(a)
	for _, c := range r.components {
		r.live = append(r.live, a.table.columnOf(c))
		r.staged = append(r.staged, a.table.stagingOf(c))
	}
	w.recipes.add(values, r)
	return r, nil
}

// columns returns where the values of a spawn go, between beginSpawn and endSpawn.
func (r *recipe) columns(w *World) []*mem.Column {
	if w.scope.depth > 1 {
		return r.staged
	}
	return r.live
}
