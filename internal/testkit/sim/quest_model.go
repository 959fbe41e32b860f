package sim

import (
	"maps"
	"slices"
	"strings"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/handoff"
)

// questModel is what the quest's durable events say there must be.
type questModel struct {
	// living has the coins of each tree, by the name of its root. current has that name by player, or by mule.
	living  map[string]int
	current map[string]string
	// erasures has, by player, how many more of their heroes may vanish. doomed has the heroes that must.
	erasures map[string]int
	doomed   map[string]bool
	// coins has those that are on their way, and clocks the timers that have yet to fire, by their numbers.
	coins, clocks map[int]questNews
}

func newQuestModel() questModel {
	return questModel{map[string]int{}, map[string]string{}, map[string]int{}, map[string]bool{}, map[int]questNews{}, map[int]questNews{}}
}

func playerOf(name string) string {
	player, _, _ := strings.Cut(name, "#")
	return player
}

func (m *questModel) forget(name string) {
	delete(m.living, name)
	delete(m.doomed, name)
	delete(m.current, playerOf(name))
}

// follow brings the model past an event of a sector.
func (q *quest) follow(at string, event any) {
	switch e := event.(type) {
	case questNews:
		q.followNews(e)
	case game.Returned:
		switch e.Reason {
		case game.NoRoom:
			q.reach("a join that loses a race")
		case handoff.NoSuchSector:
			q.reach("a tree that finds its sector gone")
		}
	case game.Arrived:
		if rules.IsHome(e.From) {
			q.reach("an avatar that returns")
		} else if slices.Contains(questCells, e.From) && slices.Contains(questCells, at) {
			q.reach("a tree that roams")
		}
	case game.Closing:
		if slices.ContainsFunc(q.logs[at].tokens, func(t token) bool { return isHero(t.Name) }) {
			q.reach("a sector that closes with an avatar in it")
		}
	case game.Departed:
		if q.logs[at].holdings.Phase == handoff.Closing && rules.IsHome(e.To) {
			q.reach("an avatar that a closing sector parks")
		}
	case game.EventFailed:
		q.fail(RunsOn, "an event has failed in %s: %s", at, e.Reason)
	}
}

func (q *quest) followNews(e questNews) {
	m := &q.model
	switch e.What {
	case born:
		if other := m.current[e.Player]; other != "" {
			q.fail(AvatarOnce, "%s is born while %s lives", e.Name, other)
		}
		m.living[e.Name], m.current[e.Player] = 0, e.Name
	case slain:
		m.forget(e.Name)
	case banished:
		m.erasures[e.Player]++
		if name := m.current[e.Player]; name != "" {
			m.doomed[name] = true
		}
	case coinSent:
		m.coins[e.Number] = e
	case coinReceived, coinRefunded:
		q.followCoin(e)
	case clockWound:
		m.clocks[e.Number] = e
	case clockChimed:
		wound, waits := m.clocks[e.Number]
		_, lives := m.living[wound.Name]
		// An erasure has no event, and may have come earlier in this record.
		mayBeDead := !lives || m.erasures[playerOf(wound.Name)] > 0
		if !waits || e.Name != wound.Name && (e.Name != "" || !mayBeDead) {
			q.fail(TimerOnce, "timer %d fires for %q, and what waits is %+v", e.Number, e.Name, wound)
		}
		delete(m.clocks, e.Number)
	}
}

func (q *quest) followCoin(e questNews) {
	m := &q.model
	sent, waits := m.coins[e.Number]
	if !waits {
		q.fail(LetterOnce, "coin %d is %s, and was not on its way", e.Number, e.What)
	}
	delete(m.coins, e.Number)
	q.reach("a coin that is " + string(e.What))
	if e.What == coinRefunded {
		return
	}
	isAddressee := playerOf(e.Name) == strings.TrimPrefix(sent.Player, heroKey)
	if sent.Player == "" {
		// An id that has been parked stands for the key, which the player's next hero has.
		isAddressee = playerOf(e.Name) == playerOf(sent.Name)
	}
	if _, lives := m.living[e.Name]; !lives || !isAddressee {
		q.fail(LetterOnce, "%s has received the coin %+v", e.Name, sent)
	}
	m.living[e.Name]++
}

func (m *questModel) unsettled() *Failure {
	for _, player := range questPlayers {
		if name := m.current[player]; name == "" {
			return waitingFor(AvatarOnce, "%s has no avatar", player)
		} else if m.doomed[name] {
			return waitingFor(Erasure, "%s has not been erased", name)
		}
	}
	if numbers := slices.Sorted(maps.Keys(m.coins)); len(numbers) > 0 {
		return waitingFor(LetterOnce, "the coins %v are neither received nor refunded", numbers)
	}
	for _, number := range slices.Sorted(maps.Keys(m.clocks)) {
		if _, lives := m.living[m.clocks[number].Name]; lives {
			return waitingFor(TimerOnce, "timer %d of %s has not fired", number, m.clocks[number].Name)
		}
	}
	return nil
}
