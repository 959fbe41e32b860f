package rules

import (
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/persist"
	"github.com/orrery/orrery/internal/record"
)

// AnswerSchema returns the schema of the answers to a request, or nil.
func (g *Game) AnswerSchema(request string) *codec.Schema {
	if d := g.byName[request]; d != nil && d.answer != nil {
		return d.answer.Type.Schema
	}
	return nil
}

// Ask answers a request, and changes nothing.
func (e *Engine) Ask(player Player, payload record.Value) Result {
	d, request, err := e.open(payload, Question)
	if err != nil {
		return ResultOf(nil, err)
	}
	tx := e.begin(record.Cause{Player: player.ID})
	tx.player = player
	var rejection error
	tx.run(&Scope{plugin: d.handler.plugin}, "Answer of ", d.Name, func(s *Scope) (err error) {
		var answer any
		if rejection = checkSchema(request); rejection == nil {
			answer, rejection = d.handler.Validate(s, request)
		}
		if rejection = settled(rejection); rejection == nil {
			tx.Reply, err = d.answer.encode(reflect.ValueOf(answer).Elem().Interface(), MaxEvent)
		}
		return err
	})
	if tx.err == nil && rejection != nil {
		return ResultOf(nil, &Rejection{rejection})
	}
	return ResultOf(tx, tx.err)
}

func checkSchema(payload any) error {
	if schema, ok := payload.(interface{ Check() error }); ok {
		return schema.Check()
	}
	return nil
}

// MayWatch returns an error unless the game lets a player watch the sector.
func (e *Engine) MayWatch(player Player) error {
	tx := e.begin(record.Cause{Player: player.ID})
	tx.player = player
	var refusal error
	for _, p := range e.Game.Plugins {
		for n := 0; n < len(p.Doormen) && refusal == nil; n++ {
			tx.run(&Scope{plugin: p}, "AdmitPlayer of ", p.Name, func(s *Scope) error {
				refusal = settled(p.Doormen[n](s))
				return nil
			})
		}
	}
	if tx.err == nil && refusal != nil {
		return &Rejection{refusal}
	}
	return tx.err
}

// HasLocators reports whether the game has any function that may let a player locate a key.
func (g *Game) HasLocators() bool {
	return slices.ContainsFunc(g.Plugins, func(p *Plugin) bool { return len(p.Locators) > 0 })
}

// MayLocate reports whether the game lets a player learn which sector has a key.
func (g *Game) MayLocate(player Player, key string) (may bool) {
	_ = persist.Protect(func() error { // one that panics has allowed nothing
		for _, p := range g.Plugins {
			for _, allows := range p.Locators {
				may = may || allows(player, key)
			}
		}
		return nil
	})
	return may
}
