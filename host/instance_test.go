package host_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/store"
)

var (
	caveSeeds   = flag.Int("cave-seeds", 2, "how many runs TestInstancesComeAndGoUnderFaults makes")
	manualCaves = host.Config{Manual: true, Interval: time.Second}
)

func TestAnInstanceOpensWithItsTransactionAndLeavesNothing(t *testing.T) {
	c := startCaving(t, manualCaves, "ada", "bo", "cy")
	_, err := c.order(town, CaveOrder{Verb: "open and fail", Heroes: []string{"ada"}})
	succeed(t, err, c.Settle(t.Context()))
	c.hasOnly(town)

	c.settled(town, CaveOrder{Verb: "open", Depth: 3, Heroes: []string{"ada", "bo", "cy"}})
	cave := c.where("ada")
	same(t, "the places", []string{c.where("bo"), c.where("cy"), c.where("floor of " + cave)}, []string{cave, town, cave})
	same(t, "the refusal", eventsOfType[game.Returned](c.events.take())[0].Reason, game.NoRoom)
	c.settled(cave, CaveOrder{Verb: "publish", Depth: 4})
	c.site = c.restarted()
	same(t, "the listing", c.listed(), []game.Listing[Cave]{{Name: cave, Players: 2, Published: Cave{4}}})
	for _, name := range c.names() {
		_, err := host.Replay(t.Context(), c.config.Game, c.config.Store, name)
		succeed(t, err)
	}
	for player, want := range map[string]game.Status{"ada": game.Applied, "cy": game.Rejected} {
		result, err := c.AsPlayer(t.Context(), player, protocol.Call{Sector: cave, ID: 1}, CaveOrder{})
		succeed(t, err)
		same(t, "the command of "+player, result.Status, want)
	}

	c.settled(cave, CaveOrder{Verb: "alarm", Heroes: []string{"ada"}})
	c.settled(cave, CaveOrder{Verb: "close"})
	c.hasOnly(town)
	same(t, "the places", []string{c.where("ada"), c.where("bo"), c.where("floor of " + cave)}, []string{town, town, ""})
	same(t, "the listings", len(c.listed()), 0)
	same(t, "the times that it has closed", len(eventsOfType[game.Closing](c.events.take())), 1)
	c.steps(6)
	same(t, "the hero", valueOf[Caver](c.site, "ada"), Caver{1, 1})

	c.settled(town, CaveOrder{Verb: "write", To: cave, Heroes: []string{"bo"}})
	late := c.events.take()
	same(t, "the late mail that is back", len(eventsOfType[game.Bounced](late))+len(eventsOfType[game.Returned](late)), 2)
	c.hasOnly(town)
	failsWith(t, c.Add(t.Context(), cave, nil), host.ErrInvalid, "instance")
}

func TestAnInstanceWhoseSeedFailsReturnsItsTrees(t *testing.T) {
	for depth, want := range map[int]string{-1: "above ground", -2: "fallen in"} {
		for _, verb := range []string{"open", "join"} {
			c := startCaving(t, manualCaves, "ada")
			c.settled(town, CaveOrder{Verb: verb, Depth: depth, Heroes: []string{"ada"}})
			c.hasOnly(town)
			if returned := eventsOfType[game.Returned](c.events.take()); len(returned) != 1 || !strings.Contains(returned[0].Reason, want) {
				t.Errorf("%s at depth %d gives %v", verb, depth, returned)
			}
		}
	}
}

func TestAnEmptyInstanceClosesEvenIfItIsUnloaded(t *testing.T) {
	c := startCaving(t, manualCaves, "ada")
	c.settled(town, CaveOrder{Verb: "open", Heroes: []string{"ada"}})
	cave := c.where("ada")
	c.steps(15)
	c.settled(cave, CaveOrder{})
	succeed(t, c.Unload(t.Context(), cave))
	c.site = c.restarted()
	c.steps(19)
	same(t, "the hero's place", c.where("ada"), cave)
	c.steps(2)
	succeed(t, c.Settle(t.Context()))
	same(t, "the hero's place", c.where("ada"), town)
	c.hasOnly(town)
}

func TestAClosingInstanceNeverLosesATree(t *testing.T) {
	c := startCaving(t, manualCaves, "ada")
	ctx := t.Context()
	succeed(t, c.Add(ctx, "farm", seedCavers("bo")), c.Add(ctx, "port", nil))
	c.settled(town, CaveOrder{Verb: "open", Heroes: []string{"ada"}})
	outer := c.where("ada")
	c.settled(outer, CaveOrder{Verb: "open", Heroes: []string{"ada"}})
	inner := c.where("ada")
	c.settled("farm", CaveOrder{To: inner, Heroes: []string{"bo"}})
	succeed(t, c.Remove(ctx, outer, ""))
	c.setGate(town, true)
	failsWith(t, c.Remove(ctx, inner, ""), host.ErrUnavailable, "no sector takes its trees")
	same(t, "the places", []string{c.where("ada"), c.where("bo")}, []string{inner, "farm"})
	result, err := c.order(inner, CaveOrder{})
	succeed(t, err)
	same(t, "a command's refusal", result.Reason, sector.Closed)

	c.site = c.restarted()
	succeed(t, c.Settle(ctx))
	c.setGate(town, false)
	c.steps(10)
	succeed(t, c.Settle(ctx))
	same(t, "the place of one whose way back is gone", c.where("ada"), town)

	c.settled(town, CaveOrder{Verb: "open", Heroes: []string{"ada"}})
	c.setGate(town, true)
	succeed(t, c.Remove(ctx, c.where("ada"), "port"))
	same(t, "the place of one who is sent elsewhere", c.where("ada"), "port")
	c.hasOnly("farm", "port", town)
}

func TestASectorOfAnOldNameInheritsNothing(t *testing.T) {
	c := startCaving(t, manualCaves, "ada", "bo")
	ctx := t.Context()
	var sent []handoff.Message
	recorded := func(from string, o CaveOrder) {
		_, err := c.order(from, o)
		succeed(t, err)
		for range 10 {
			mail := c.HandoffIntercept()
			sent = append(sent, mail...)
			c.HandoffPost(mail...)
			c.steps(1)
		}
	}
	for life := range 3 {
		succeed(t, c.Add(ctx, "inn", func(w *ecs.World) error { return w.SetKey(w.Spawn(), fmt.Sprint("sign", life)) }))
		c.HandoffPost(sent...)
		succeed(t, c.Settle(ctx))
		same(t, "the place after old mail", c.where("ada")+c.where("bo"), town+town)
		c.do("inn", func(w *ecs.World) error { same(t, "the inn's entities", w.Len(), 1); return nil })
		c.look(func(w *ecs.World) { same(t, "the town's entities", w.Len(), 2) })

		c.orders = uint64(100 * life)
		recorded(town, CaveOrder{To: "inn", Heroes: []string{"ada", "bo"}})
		c.orders = 0 // an id that the last inn has seen
		recorded("inn", CaveOrder{To: town, Heroes: []string{"bo"}})
		same(t, "the places", c.where("ada")+c.where("bo"), "inn"+town)

		failsWith(t, c.Remove(ctx, "inn", ""), host.ErrInvalid, "no sector to send them to")
		failsWith(t, c.Remove(ctx, "inn", "inn"), host.ErrInvalid)
		failsWith(t, c.Remove(ctx, "inn", "towm"), host.ErrNoSector, "town")
		succeed(t, c.Remove(ctx, "inn", town))
		failsWith(t, c.Remove(ctx, "inn", town), host.ErrNoSector)
		same(t, "the sign's place", c.where(fmt.Sprint("sign", life)), "")
		c.hasOnly(town)
	}
	first, last, err := c.config.Store.Bounds(ctx, history.RemovalLog)
	succeed(t, err, c.Close(ctx), host.Copy(ctx, c.config.Store, store.NewMemory()))
	same(t, "the records that count the removals", []uint64{first, last}, []uint64{3, 3})
}

func TestARemovalWaitsForCursors(t *testing.T) {
	t.Parallel()
	stop := errors.New("stop")
	// closed returns a host with a cave that has closed, and has a cursor which has had none of its events.
	closed := func(t *testing.T) (c *caving, cave string) {
		c = startCaving(t, host.Config{}, "ada")
		_, err := c.order(town, CaveOrder{Verb: "open", Heroes: []string{"ada"}})
		succeed(t, err)
		pass(time.Second)
		cave = c.where("ada")
		failsWith(t, c.Follow(t.Context(), cave, "scores", func(host.Event) error { return stop }), stop)
		pass(5 * time.Minute)
		same(t, "the hero's place", c.where("ada"), town)
		same(t, "the sectors", c.names(), []string{cave, town})
		c.site = c.restarted()
		pass(5 * time.Minute)
		return c, cave
	}
	bubble(t, "one that is read", func(t *testing.T) {
		c, cave := closed(t)
		var names []string
		failsWith(t, c.Follow(t.Context(), cave, "scores", func(e host.Event) error {
			names = append(names, e.Name)
			return nil
		}), host.ErrNoSector)
		same(t, "its events", strings.Join(names, " "), "orrery.Arrived orrery.Closing orrery.Departed orrery.Completed")
		pass(time.Second)
		c.hasOnly(town)
	})
	bubble(t, "one that is dropped", func(t *testing.T) {
		c, cave := closed(t)
		succeed(t, c.DropCursor(t.Context(), cave, "scores"))
		pass(time.Second)
		c.hasOnly(town)
	})
}

func TestPlayersWhoRaceToJoinOverfillNothing(t *testing.T) {
	heroes := caverNames(21)
	c := startCaving(t, manualCaves, heroes[:11]...)
	succeed(t, c.Add(t.Context(), "farm", seedCavers(heroes[11:]...)))
	c.settled(town, CaveOrder{Verb: "join", Heroes: heroes[:1]})
	_, err := c.order("farm", CaveOrder{Verb: "join", Heroes: heroes})
	succeed(t, err)
	c.settled(town, CaveOrder{Verb: "join", Heroes: heroes})
	if len(eventsOfType[game.Returned](c.events.take())) == 0 {
		t.Error("nobody has lost a race")
	}
	players := map[string]int{}
	for _, hero := range heroes {
		players[c.where(hero)]++
	}
	same(t, "the players in each", slices.Sorted(maps.Values(players)), append([]int{1}, slices.Repeat([]int{2}, 10)...))
	for _, l := range c.listed() {
		same(t, "the players of "+l.Name, l.Players, players[l.Name])
	}
}

// Mail is lost, and comes again at any later time. The host crashes.
func TestInstancesComeAndGoUnderFaults(t *testing.T) {
	for seed := range uint64(*caveSeeds) {
		bubble(t, fmt.Sprint(seed), func(t *testing.T) {
			random, heroes := rand.New(rand.NewPCG(seed, 21)), caverNames(6)
			c := startCaving(t, host.Config{Manual: true, Interval: 400 * time.Millisecond, HandoffTimeout: 4 * time.Second}, heroes[:3]...)
			succeed(t, c.Add(t.Context(), "farm", seedCavers(heroes[3:]...)))
			var ever []handoff.Message
			for range 250 {
				hero, other := heroes[random.IntN(6)], heroes[random.IntN(6)]
				verb := []string{"open", "join", "join", "close", "alarm", "write", "go"}[random.IntN(7)]
				if at := c.where(hero); at != "" && random.IntN(2) == 0 {
					_, err := c.order(at, CaveOrder{Verb: verb, To: c.where(other), Heroes: []string{hero, other}})
					succeed(t, err)
				}
				for _, m := range c.HandoffIntercept() {
					if m.To != sector.Lobbies {
						ever = append(ever, m)
					}
					if m.To == sector.Lobbies || random.IntN(8) > 0 {
						c.HandoffPost(m)
					}
				}
				if len(ever) > 0 {
					c.HandoffPost(ever[random.IntN(len(ever))])
				}
				c.steps(1)
				synctest.Wait()
				if random.IntN(40) == 0 {
					old := c.site
					c.site = c.crashed()
					succeed(t, old.Close(t.Context()))
				}
				c.checkCavers(heroes, false)
			}
			for range 3 {
				succeed(t, c.Settle(t.Context()))
				c.steps(60)
			}
			c.checkCavers(heroes, true)
			c.hasOnly("farm", town)
			if closed := len(eventsOfType[game.Closing](c.events.take())); closed < 5 {
				t.Errorf("only %d have closed", closed)
			}
		})
	}
}

// checkCavers checks that no hero is in two places, and no cave overfull. At the end each must be somewhere, and have heard each alarm.
func (c *caving) checkCavers(heroes []string, isEnd bool) {
	c.t.Helper()
	places := map[string]int{}
	for _, name := range c.names() {
		err := c.Peek(c.t.Context(), name, func(w *ecs.World) error {
			here := 0
			for _, hero := range heroes {
				e, _ := w.Lookup(hero)
				if caver, found := ecs.Of[Caver](w).Get(e); found {
					here++
					places[hero]++
					if caver.Heard > caver.Set || isEnd && caver.Heard < caver.Set {
						return fmt.Errorf("%s has %+v", hero, caver)
					}
				}
			}
			if strings.HasPrefix(name, "cave") && here > 2 {
				return fmt.Errorf("%s has %d heroes", name, here)
			}
			return nil
		})
		succeed(c.t, err)
	}
	for _, hero := range heroes {
		if places[hero] > 1 || isEnd && places[hero] == 0 {
			c.t.Fatalf("%s is in %d places", hero, places[hero])
		}
	}
}

func TestALiveHostFinishesARemovalThatItsStoreHasFailed(t *testing.T) {
	for _, lands := range []bool{false, true} {
		bubble(t, fmt.Sprint("it lands: ", lands), func(t *testing.T) {
			data := &unsureRemover{faulty: newFaulty(), lands: lands}
			c := startCaving(t, host.Config{Store: data}, "ada")
			_, err := c.order(town, CaveOrder{Verb: "open", Heroes: []string{"ada"}})
			succeed(t, err)
			pass(time.Second)
			same(t, "the sectors", len(c.names()), 2)
			pass(caveEmptyFor + 2*time.Second)
			same(t, "the hero's place", c.where("ada"), town)
			same(t, "a removal has failed", data.failed, true)
			c.hasOnly(town)
		})
	}
}

// unsureRemover fails its first removal, which may have been made.
type unsureRemover struct {
	*faulty
	lands, failed bool
}

func (s *unsureRemover) Remove(ctx context.Context, log string, last uint64) (err error) {
	if s.failed || s.lands {
		err = s.faulty.Remove(ctx, log, last)
	}
	if !s.failed {
		s.failed = true
		return errors.Join(err, errBroken)
	}
	return err
}
