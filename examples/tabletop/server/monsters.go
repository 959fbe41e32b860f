package server

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/orrery/orrery/examples/tabletop/shared/board"
	"github.com/orrery/orrery/examples/tabletop/shared/combat"
	"github.com/orrery/orrery/game"
)

// bestiary knows nothing of combat but its slot.
func bestiary() *game.Plugin {
	p := game.NewPlugin("bestiary", "1.0.0", game.Needs("combat", "1.0.0"))
	game.Fill(p, monster("goblin", board.Dice{Count: 2, Sides: 4}, 10, 2, board.Dice{Count: 1, Sides: 4}))
	game.Fill(p, monster("wolf", board.Dice{Count: 2, Sides: 8}, 12, 3, board.Dice{Count: 1, Sides: 6}))
	game.Fill(p, monster("ogre", board.Dice{Count: 5, Sides: 10}, 9, 5, board.Dice{Count: 2, Sides: 8}))
	return p
}

// monster makes a kind whose members each roll their own health.
func monster(kind string, health board.Dice, armor, bonus int, damage board.Dice) combat.Monster {
	return combat.Monster{Kind: kind, Make: func(random *rand.Rand) combat.Fighter {
		full, _ := roll(random, health)
		return combat.Fighter{Health: full, MaxHealth: full, Armor: armor, Bonus: bonus, Damage: damage}
	}}
}

func kinds(c *game.Check) (all []string) {
	for _, m := range game.Fills[combat.Monster](c.Game()) {
		all = append(all, m.Kind)
	}
	return all
}

func monsterRules(p *game.Plugin) {
	game.Answer(p, func(c *game.Check, _ combat.Bestiary) ([]string, error) {
		if err := mustBeGM(c); err != nil {
			return nil, err
		}
		return kinds(c), nil
	})

	game.React(p, "arm", func(r *game.Reaction, e board.Placed) error {
		game.Set(r, e.Token, combat.Fighter{Health: 20, MaxHealth: 20, Armor: 13, Bonus: 4, Damage: board.Dice{Count: 1, Sides: 8}})
		return nil
	}, game.Writes[combat.Fighter]())

	game.Handle(p, func(c *game.Check, summon combat.Summon) (combat.Monster, error) {
		if err := mustBeGM(c); err != nil {
			return combat.Monster{}, err
		}
		for _, m := range game.Fills[combat.Monster](c.Game()) {
			if m.Kind == summon.Kind {
				return m, nil
			}
		}
		return combat.Monster{}, fmt.Errorf("there is no such monster; try %s", strings.Join(kinds(c), ", "))
	}, func(d *game.Decision, summon combat.Summon, m combat.Monster) error {
		id := d.NewID()
		d.Emit(board.Placed{Token: id, Name: m.Kind, Owner: d.Player().ID, At: summon.At, Hidden: summon.Hidden})
		d.Emit(combat.Summoned{Token: id, Fighter: m.Make(d.Rand())})
		d.Reply(id)
		return nil
	})
	game.React(p, "summon", func(r *game.Reaction, e combat.Summoned) error {
		game.Set(r, e.Token, e.Fighter)
		return nil
	}, game.Writes[combat.Fighter]())
}
