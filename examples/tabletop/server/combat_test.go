package server_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/tabletop/shared/board"
	"github.com/orrery/orrery/examples/tabletop/shared/combat"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/game/gametest"
)

func TestMonstersComeFromTheSlot(t *testing.T) {
	s, _, _ := newTable(t)
	s.When(ada, combat.Summon{Kind: "wolf"}).ThenRejected("only the game master")
	s.When(gm, combat.Summon{Kind: "dragon"}).ThenRejected("goblin, wolf, ogre")
	wolf, err := game.ReplyOf[ecs.Entity](s.When(gm, combat.Summon{Kind: "wolf"}).Result)
	if f, _ := ecs.Of[combat.Fighter](s.World()).Get(wolf); err != nil || f.Armor != 12 || f.Health < 2 || f.Health > 16 {
		t.Errorf("the wolf is %+v, %v", f, err)
	}
}

func TestTurnsGoRoundInOrder(t *testing.T) {
	s, knight, ogre := newTable(t)
	s.When(gm, combat.EndTurn{}).ThenRejected("roll initiative")
	s.Given(combat.InitiativeRolled{Token: knight, Score: 3}, combat.InitiativeRolled{Token: ogre, Score: 9}, combat.TurnStarted{Token: ogre})
	s.When(ada, combat.EndTurn{}).ThenRejected("not your turn")
	s.When(gm, combat.EndTurn{}).Then(combat.TurnStarted{Token: knight, Name: "knight"})
	s.When(ada, combat.EndTurn{}).Then(combat.TurnStarted{Token: ogre, Name: "ogre", Hidden: true})
}

// ambush has the hidden ogre, which does 20 damage or more, strike the knight.
func ambush(t *testing.T, bonus int) (s *gametest.Scenario, knight, ogre, attack ecs.Entity) {
	t.Helper()
	s, knight, ogre = newTable(t)
	s.Given(
		combat.Summoned{Token: ogre, Fighter: combat.Fighter{Health: 1, Bonus: bonus, Damage: board.Dice{Count: 20, Sides: 1}}},
		combat.InitiativeRolled{Token: ogre}, combat.TurnStarted{Token: ogre},
	)
	attack, err := game.ReplyOf[ecs.Entity](s.When(gm, combat.Strike{Attacker: ogre, Target: knight}).Result)
	if err != nil || !s.World().Alive(attack) || ecs.Of[board.Hidden](s.World()).Has(ogre) {
		t.Fatalf("the strike has made no attack, or not revealed the ogre: %v", err)
	}
	return s, knight, ogre, attack
}

func TestAnAttackSpansThreeCommands(t *testing.T) {
	s, knight, ogre, attack := ambush(t, 100)
	s.When(gm, combat.Strike{Attacker: ogre, Target: knight}).ThenRejected("has attacked")
	s.When(gm, combat.EndTurn{}).ThenRejected("under way")
	s.When(gm, combat.RollDamage{Attack: attack}).ThenRejected("waits for a defense")
	s.When(ada, combat.Defend{Attack: attack}).Then(combat.Defended{Attack: attack, Name: "knight", Hit: true})
	s.When(ada, combat.RollDamage{Attack: attack}).ThenRejected("not yours")
	s.When(gm, combat.RollDamage{Attack: attack}).Then(
		combat.Damaged{Token: knight, Name: "knight", Amount: 20},
		combat.AttackEnded{Attack: attack, Outcome: "hit"},
		board.Removed{Token: knight, Name: "knight"},
	)
	if s.World().Alive(attack) || s.World().Alive(knight) {
		t.Error("the attack or the knight lives on")
	}
	s.Wait(time.Hour).Then()
}

func TestAMissEndsAnAttack(t *testing.T) {
	s, _, _, attack := ambush(t, -100)
	s.When(ada, combat.Defend{Attack: attack}).Then(
		combat.Defended{Attack: attack, Name: "knight"},
		combat.AttackEnded{Attack: attack, Outcome: "missed"},
	)
}

func TestAnUnansweredAttackLapses(t *testing.T) {
	s, _, _, attack := ambush(t, 0)
	s.Wait(combat.Patience - 1).Then()
	s.Wait(1).Then(combat.AttackLapsed{Attack: attack}, combat.AttackEnded{Attack: attack, Outcome: "lapsed"})
	s.When(ada, combat.Defend{Attack: attack}).ThenRejected("no such attack")
}

func TestAnAttackIsBrokenOffWhenATokenGoes(t *testing.T) {
	s, _, ogre, attack := ambush(t, 0)
	s.When(gm, board.Hide{Token: ogre}).Then(board.Concealed{Token: ogre, Name: "ogre"}, combat.AttackEnded{Attack: attack, Outcome: "broken off"})
	s.Wait(time.Hour).Then()

	s, knight, _, attack := ambush(t, 0)
	s.When(ada, board.Remove{Token: knight}).Then(board.Removed{Token: knight, Name: "knight"}, combat.AttackEnded{Attack: attack, Outcome: "broken off"})
}
