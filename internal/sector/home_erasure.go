package sector

import (
	"slices"
	"time"

	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/sector/home"
)

// This file is how a home erases a player: first their connections, then their avatar, and then their results.

const (
	// Erased is the reason that an erased player's connections and the mail of their avatar are given.
	Erased = "the player has been erased"
	// forgetsPerReview bounds how fast an erasure loads the sectors of a large game.
	forgetsPerReview = 256
	// lateBeats is for how many beats after an erasure the home takes the player's presence for old news.
	lateBeats = 3
)

// ErasePlayer begins to erase a player. It is for that player's home, which sees it through.
type ErasePlayer struct{ Player string }

func (e ErasePlayer) run(m *Machine) { m.beginErasing(e.Player) }

func (m *Machine) beginErasing(player string) {
	p := m.homePlayer(player)
	m.update(p, func(e *home.Entry) { e.Erasing = true })
	m.next.Removals = append(m.next.Removals, Removal{player, Erased})
	p.succeed()
	if p.Phase == home.Settling {
		m.handoffs.AskFloor(p.From, p.Number)
	}
	m.tend(p)
}

func (m *Machine) eraseParked(p *homePlayer) {
	chain, err := m.home.vault.Chain(p.id)
	if err != nil {
		m.postponeTending(p, err)
		return
	}
	m.home.vault.Drop(chain, true)
	for _, l := range mailOf(chain) {
		m.bounce(l, Erased)
	}
	m.finishErasing(p)
}

// finishErasing follows the end of a player's avatar.
func (m *Machine) finishErasing(p *homePlayer) {
	m.update(p, func(e *home.Entry) { e.Erasing, e.Forgetting, e.Forgotten = false, true, "" })
	m.next.Removals = append(m.next.Removals, Removal{p.id, Erased}) // the first may have been lost in a crash
	p.seen, p.retryAt = time.Time{}, m.engine.Now.Add(lateBeats*m.beat())
	m.forgetFurther(p)
}

// forgetFurther asks the next sectors to remove the results of a player who has been erased.
func (m *Machine) forgetFurther(p *homePlayer) {
	if !p.Forgetting {
		return
	}
	var names []string
	if m.config.Sectors != nil {
		names = slices.DeleteFunc(m.config.Sectors(), func(name string) bool { return name <= p.Forgotten || rules.IsHome(name) })
	}
	next := names[:min(len(names), forgetsPerReview)]
	for _, name := range next {
		m.sendNotice(name, &handoff.Letter{Purpose: handoff.Forget, Player: p.id})
	}
	m.update(p, func(e *home.Entry) {
		e.Forgetting, e.Forgotten = false, ""
		if len(next) < len(names) {
			e.Forgetting, e.Forgotten = true, next[len(next)-1]
		}
	})
}

// unsettledLetters counts the waiting letters, and the erasures that have sectors left to ask.
func (m *Machine) unsettledLetters() int {
	if m.home != nil {
		return m.letters.count + m.home.forgetting
	}
	return m.letters.count
}
