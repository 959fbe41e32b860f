package rules

import (
	"cmp"
	"reflect"
	"slices"
)

// Viewers is who may see something: those that any of its parts admits.
type Viewers struct {
	Owner, Near bool
	Roles       []string
	Predicates  []func(s *Scope, e Entity) bool
	Plugin      *Plugin
}

// Restriction hides the entities that have a component from all but some viewers.
type Restriction struct {
	Go      reflect.Type
	Viewers Viewers
}

// ApplyPredicates calls admit for each of some entities for which a player passes a predicate. One that fails
// does not admit that entity, and the first such failure is returned.
func (e *Engine) ApplyPredicates(v *Viewers, player Player, entities []Entity, admit func(Entity)) (err error) {
	for len(entities) > 0 {
		tx := e.beginFor(player)
		tx.run(&Scope{plugin: v.Plugin, isPredicate: true}, "a visibility rule of ", v.Plugin.Name, func(s *Scope) error {
			for len(entities) > 0 && s.err == nil {
				id := entities[0]
				entities = entities[1:]
				if slices.ContainsFunc(v.Predicates, func(f func(*Scope, Entity) bool) bool { return f(s, id) }) && s.err == nil {
					admit(id)
				}
			}
			return nil
		})
		err = cmp.Or(err, tx.err)
	}
	return err
}
