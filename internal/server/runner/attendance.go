package runner

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/server"
)

// attendance is the players who are present by way of this host. It tells their homes, again and again, and never that
// one has left. So a host that dies needs no farewell, and two hosts need not agree.
type attendance struct {
	mu sync.Mutex
	// holds has what keeps each player present.
	holds map[string]map[*hold]struct{}
	// beating is set while a timer will tell the homes.
	beating bool
	// told is when a manual host last told them, or zero if a player has come since.
	told time.Time
}

// hold is one call of Attend. It has a size, so that each has an address of its own.
type hold struct{ _ byte }

// Attend has a player count as present until leave is called, which may be done twice. So their avatar is made or
// comes back, and is not parked. It does not wait, and does nothing in a game without avatars.
func (g *Group) Attend(player string) (leave func()) {
	if g.Game.Avatars == nil {
		return func() {}
	}
	a, h := &g.attendance, &hold{}
	a.mu.Lock()
	if a.holds == nil {
		a.holds = map[string]map[*hold]struct{}{}
	}
	if a.holds[player] == nil {
		a.holds[player] = map[*hold]struct{}{}
	}
	a.holds[player][h] = struct{}{}
	a.told = time.Time{}
	if !a.beating && !g.Manual {
		a.beating = true
		time.AfterFunc(g.Game.Avatars.Beat(), g.beat)
	}
	a.mu.Unlock()
	if !g.Manual {
		g.tellHomes([]string{player})
	}
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.holds[player], h)
		if len(a.holds[player]) == 0 {
			delete(a.holds, player)
		}
	}
}

// Dismiss ends all that keeps a player present on this host.
func (g *Group) Dismiss(player string) {
	g.attendance.mu.Lock()
	defer g.attendance.mu.Unlock()
	delete(g.attendance.holds, player)
}

// beat tells the homes who is present, and goes on while anybody is.
func (g *Group) beat() {
	a := &g.attendance
	a.mu.Lock()
	players := slices.Collect(maps.Keys(a.holds))
	a.beating = len(players) > 0 && !server.IsClosed(g.Closing)
	if a.beating {
		time.AfterFunc(g.Game.Avatars.Beat(), g.beat)
	}
	a.mu.Unlock()
	g.tellHomes(players)
}

// addPresence is beat for a manual host. It adds to the mail of a round, if that is due.
func (g *Group) addPresence(mail map[string][]*handoff.Message, now time.Time) {
	a := &g.attendance
	a.mu.Lock()
	var players []string
	if len(a.holds) > 0 && now.Sub(a.told) >= g.Game.Avatars.Beat() {
		players, a.told = slices.Sorted(maps.Keys(a.holds)), now
	}
	a.mu.Unlock()
	for _, m := range sector.Presence(players...) {
		mail[m.To] = append(mail[m.To], &m)
	}
}

func (g *Group) tellHomes(players []string) {
	if server.IsClosed(g.Closing) {
		return
	}
	for _, mail := range sector.Presence(players...) {
		g.Router.Send(mail)
	}
}
