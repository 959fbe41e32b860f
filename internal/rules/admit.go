package rules

import (
	"slices"

	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/transfer/persist"
)

// AdmitPlayer returns an error unless the game lets a player watch the sector. That is a *Rejection
// unless a function is at fault.
func (e *Engine) AdmitPlayer(player Player) error {
	for _, p := range e.Game.Plugins {
		for _, admit := range p.PlayerAdmitters {
			if err := e.beginFor(player).check(p, "AdmitPlayer of ", p.Name, admit); err != nil {
				return err
			}
		}
	}
	return nil
}

// Reject returns a refusal by the engine itself as one by the game.
func Reject(reason error) error { return &Rejection{reason} }

// AdmitTree is AdmitPlayer for a tree that has arrived from another sector, and is in place.
func (e *Engine) AdmitTree(root Entity, from string) error {
	for _, p := range e.Game.Plugins {
		for _, admit := range p.TreeAdmitters {
			tx := e.begin(record.Cause{From: from})
			if err := tx.check(p, "AdmitTree of ", p.Name, func(s *Scope) error { return admit(s, root, from) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// HasLocators reports whether the game has any function that may let a player locate a key.
func (g *Game) HasLocators() bool { return len(g.locators) > 0 || g.Avatars != nil }

// MayLocate reports whether the game lets a player learn which sector has a key.
func (g *Game) MayLocate(player Player, key string) (may bool) {
	if owner, isAvatar := g.Avatars.Player(key); isAvatar && owner == player.ID {
		return true
	}
	_ = persist.Protect(func() error { // one that panics has allowed nothing
		may = slices.ContainsFunc(g.locators, func(allows func(Player, string) bool) bool { return allows(player, key) })
		return nil
	})
	return may
}
