package sim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector"
)

// quest is the scenario of the game in quest_game.go: its players, and an operator who removes sectors.
type quest struct {
	*sim
	// tabs has two for each player.
	tabs []*tab
	// errands counts them.
	errands   int
	directory directory

	logs  map[string]*questLog
	types change.TypeCache
	model questModel
}

// tab is a connection on which a player is present, while it has a host that runs.
type tab struct {
	player string
	host   *host
}

func (t *tab) isOpen() bool { return t.host != nil && !t.host.stopping }

func newQuest(s *sim) *quest {
	return &quest{sim: s, logs: map[string]*questLog{}, model: newQuestModel(), directory: directory{sectors: map[string]keyNews{}}}
}

func (*quest) releases() [2]*program { return questReleases() }

func (q *quest) start() {
	q.cluster.limits.EntityLimit = 1000 // a town that is full would keep instances from closing
	for _, player := range questPlayers {
		q.tabs = append(q.tabs, &tab{player: player}, &tab{player: player})
		q.visit(player)
	}
	q.every(2*time.Second, q.removeSector)
	q.beat()
}

// visit has a player come, perhaps with two tabs at once, and later go for long enough to be parked, or not.
func (q *quest) visit(player string) {
	tabs := slices.DeleteFunc(slices.Clone(q.tabs), func(t *tab) bool { return t.player != player })
	for _, t := range tabs[:1+q.random.IntN(2)] {
		t.host = pick(q.random, q.cluster.hosts)
	}
	q.trace("%s comes", player)
	q.after(q.upTo(5*time.Second), func() {
		q.trace("%s goes", player)
		q.closeTabs(player)
		q.after(q.upTo(6*parkAfter), func() {
			if !q.faults.stopped {
				q.visit(player)
			}
		})
	})
}

func (q *quest) closeTabs(player string) {
	for _, t := range q.tabs {
		if t.player == player {
			t.host = nil
		}
	}
}

// beat has each host tell the homes who is present. Once the faults have stopped, everybody is.
func (q *quest) beat() {
	for n, t := range q.tabs {
		if q.faults.stopped && n%2 == 0 && !t.isOpen() {
			t.host = pick(q.random, q.cluster.hosts)
		}
		if !t.isOpen() {
			continue
		}
		if n%2 == 1 && q.tabs[n-1].isOpen() && q.tabs[n-1].host != t.host {
			q.reach("two tabs on two hosts")
		}
		for _, mail := range sector.Presence(t.player) {
			q.sendMail(mail)
		}
	}
	q.after(q.cluster.newest.server.Avatars.Beat(), q.beat)
}

func (q *quest) removing(_ *runner, removal sector.Removal) { q.closeTabs(removal.Player) }

// sectors has the inn only at times while that is absent, so that mail finds it gone before it is added again.
func (q *quest) sectors() []string {
	names := slices.AppendSeq([]string{town}, maps.Keys(q.logs))
	if q.faults.stopped || q.now/time.Second%2 == 0 {
		names = append(names, inn)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// removeSector is the operator's call of Host.Remove.
func (q *quest) removeSector() {
	name := pick(q.random, append(q.sectors(), inn, inn))
	if r := q.cluster.holder(name); r != nil && name != town && !rules.IsHome(name) && !q.faults.stopped {
		q.trace("%s is told to close for good", r.label)
		r.post(&sector.Remove{To: town})
	}
}

var deeds = []deed{travel, travel, walk, delve, delve, joinMatch, closeInstance, tipKey, tipKey, tipKey, tipEntity, windClock, windClock}

// stir gives errands to some of the trees of a sector that has any. At times all of them race to join a match.
func (q *quest) stir(r *runner) {
	peopled := slices.DeleteFunc(q.sectors(), func(name string) bool { return q.logs[name] == nil || len(q.logs[name].tokens) == 0 })
	if len(peopled) > 0 {
		r = cmp.Or(q.cluster.holder(pick(q.random, peopled)), r)
	}
	r.edit("errands", func(w *ecs.World) {
		race := q.oneIn(8)
		for _, e := range entitiesWith[token](w) {
			name := componentOf[token](w, e).Name
			if strings.HasSuffix(name, packName) || !race && q.oneIn(3) {
				continue
			}
			next := q.newErrand(r, e, name)
			if race {
				next.Deed = joinMatch
			}
			game.SectorOf(w).Emit(next)
			if next.Deed == windClock && q.oneIn(2) {
				game.SectorOf(w).Emit(errand{Root: e, Deed: travel, To: inn})
			}
		}
	})
}

func (q *quest) newErrand(r *runner, root ecs.Entity, name string) errand {
	q.errands++
	e := errand{Root: root, Deed: pick(q.random, deeds), To: pick(q.random, slices.Concat([]string{town, inn, inn}, questCells)), Number: q.errands}
	switch {
	case q.oneIn(20) && isHero(name):
		e.Deed = slay
	case q.oneIn(8) && isHero(name):
		// Faults leave a home little time to park it by itself. A sector that closes hands it over in the same way.
		e.Deed, e.To = travel, rules.HomeOf(playerOf(name))
	case q.oneIn(12):
		e.Deed, e.To = banish, pick(q.random, questPlayers)
	case e.Deed == tipKey && q.oneIn(4):
		e.To = pick(q.random, mules)
	case e.Deed == tipKey:
		e.To = heroKey + pick(q.random, questPlayers)
	case e.Deed == closeInstance && r.host.program.server.KindOf(r.name) == nil:
		e.Deed = travel
	}
	return e
}

// The quest's checks read the store, and need no dumps.

func (*quest) loading(*runner)                         {}
func (*quest) dumpWorld(*driver) *dump                 { return nil }
func (*quest) checkpointed(*runner, record.Ref, *dump) {}
func (*quest) closedCleanly(*runner)                   {}

func (q *quest) checkLoads(_ *runner, err error) { q.must(ChangedTypes, err) }

func (q *quest) machineFailed(r *runner, err error) {
	q.fail(RunsOn, "%s has failed for no reason that was injected: %v", r.label, err)
}
