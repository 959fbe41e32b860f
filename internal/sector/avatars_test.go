package sector_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/home"
)

var avatarSeeds = flag.Uint64("avatar-seeds", 4, "how many seeds the simulation of avatars plays")

var (
	adventurers = []string{"ada", "bob", "cy"}
	stormy      = realmFaults{lose: 0.08, repeat: 0.1, delay: 0.08, crash: 0.01, whim: 0.08}
)

// chronicle counts what has become durable in a realm.
type chronicle struct {
	// living has the life that each player is on. erasures counts the requests that may yet end one.
	living   map[string]uint64
	erasures map[string]int
	ended    map[uint64]bool
	// coins has how often each coin that was sent has arrived or bounced, and purses how many each life has got.
	coins  map[int]int
	purses map[uint64]int
	chimes map[Wound]int

	tipped, refunded, parkings int
	err                        error
}

func (c *chronicle) fail(format string, args ...any) {
	c.err = errors.Join(c.err, fmt.Errorf(format, args...))
}

func (c *chronicle) note(event any) {
	switch e := event.(type) {
	case Born:
		if last := c.living[e.Player]; last != 0 {
			c.ended[last] = true
			c.erasures[e.Player]--
			if c.erasures[e.Player] < 0 {
				c.fail("%s has a second avatar", e.Player)
			}
		}
		c.living[e.Player] = e.Life
	case Died:
		c.ended[e.Life] = true
		if c.living[e.Player] != e.Life {
			c.fail("%s had a second avatar", e.Player)
		}
		delete(c.living, e.Player)
	case Posted:
		c.coins[e.Coin] += 0
	case Tipped:
		c.tipped++
		c.purses[e.To.Life]++
		c.settle(e.Coin)
		if e.To.Player != e.Player || c.ended[e.To.Life] {
			c.fail("coin %d for %s has gone to %+v", e.Coin, e.Player, e.To)
		}
	case Refunded:
		c.refunded++
		c.settle(e.Coin)
	case Wound:
		c.chimes[e] += 0
	case Chimed:
		c.chimes[e.Wound]++
		if e.On != e.Life && e.On != 0 {
			c.fail("timer %d has rung on another avatar", e.Number)
		}
	case game.Completed:
		if game.Parking(e.To) {
			c.parkings++
		}
	}
}

func (c *chronicle) settle(coin int) {
	if _, sent := c.coins[coin]; !sent {
		c.fail("coin %d was never sent", coin)
	}
	c.coins[coin]++
}

func newChronicle(r *realm) *chronicle {
	c := &chronicle{
		living: map[string]uint64{}, erasures: map[string]int{}, ended: map[uint64]bool{},
		coins: map[int]int{}, purses: map[uint64]int{}, chimes: map[Wound]int{},
	}
	r.durable = c.note
	return c
}

// act has something happen to a player, in some sector.
func (c *chronicle) act(r *realm) {
	player, land, number := adventurers[r.random.IntN(len(adventurers))], lands[r.random.IntN(len(lands))], r.steps
	r.edit(land, func(w *ecs.World, s game.Sector) {
		e, here := w.Lookup("avatar/" + player)
		champion, _ := ecs.Of[Champion](w).Get(e)
		switch roll := r.random.IntN(100); {
		case roll < 12 && r.present[player]:
			delete(r.present, player)
		case roll < 12:
			r.present[player] = true
		case roll < 40:
			s.Emit(Posted{Tip: Tip{number, player}})
		case roll < 41:
			c.erasures[player]++
			s.ErasePlayer(player)
		case !here:
		case roll < 44:
			s.Emit(Slain{e})
		case roll < 60:
			s.Handoff(e, rules.HomeOf(player))
			fallthrough
		case roll < 70:
			// After a handoff this is a timer that must follow its tree.
			s.Emit(Winding{Wound{number, champion.Life}, e})
		default:
			s.Handoff(e, lands[r.random.IntN(len(lands))])
			s.Emit(Posted{Tip{number, player}, e})
		}
	})
}

// playRealm plays one seed, lets all settle with every player present, then with none, and returns what is amiss.
func playRealm(t *testing.T, seed uint64, faults realmFaults) (*chronicle, error) {
	r := newRealm(t, seed)
	c := newChronicle(r)
	r.realmFaults = faults
	for range 500 {
		c.act(r)
		r.run(1)
	}
	r.realmFaults = realmFaults{skipPuts: faults.skipPuts, skipDeletes: faults.skipDeletes}
	for range 10 {
		for _, player := range adventurers {
			r.present[player] = true
		}
		r.run(50)
	}
	c.checkAllOut(r)
	clear(r.present)
	r.run(40)
	chains, err := r.parked()
	if len(chains) != len(adventurers) {
		c.fail("%d avatars are parked", len(chains))
	}
	for _, name := range r.names() {
		if m := r.sectors[name].machine; len(r.champions(name)) > 0 || m.Unsettled() > 0 || !m.NextDue().IsZero() {
			c.fail("sector %s is not at rest", name)
		}
	}
	return c, errors.Join(r.failure, c.err, err)
}

func (c *chronicle) checkAllOut(r *realm) {
	var found []string
	for _, land := range lands {
		w := (*ecs.World)(r.sectors[land].machine.Engine().World)
		champions := r.champions(land)
		for _, champion := range champions {
			found = append(found, champion.Player)
			if champion.Life != c.living[champion.Player] || champion.Coins != c.purses[champion.Life] {
				c.fail("%+v should be the life %d, with %d coins", champion, c.living[champion.Player], c.purses[champion.Life])
			}
		}
		if w.Len() != 2*len(champions) {
			c.fail("sector %s has %d entities for %d avatars", land, w.Len(), len(champions))
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(found)), adventurers) {
		c.fail("the avatars are those of %v", found)
	}
	for coin, outcomes := range c.coins {
		if outcomes != 1 {
			c.fail("coin %d has %d outcomes", coin, outcomes)
		}
	}
	for timer, rung := range c.chimes {
		if rung > 1 || rung == 0 && !c.ended[timer.Life] {
			c.fail("timer %d has rung %d times", timer.Number, rung)
		}
	}
}

func TestEachAvatarAndEachCoinIsInExactlyOnePlace(t *testing.T) {
	t.Parallel()
	var tipped, refunded, parkings int
	for seed := range *avatarSeeds {
		c, err := playRealm(t, seed, stormy)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		tipped, refunded, parkings = tipped+c.tipped, refunded+c.refunded, parkings+c.parkings
	}
	t.Logf("%d coins have arrived and %d bounced, and avatars were parked %d times", tipped, refunded, parkings)
	if min(tipped, refunded, parkings) < 5*int(*avatarSeeds) {
		t.Error("too little has happened")
	}
}

func TestTheSimulationOfAvatarsCatchesABrokenDriver(t *testing.T) {
	t.Parallel()
	for want, breakage := range map[string]func(*realmFaults){
		"coin":                        func(f *realmFaults) { f.mailEarly, f.crash = true, 0.03 },
		"no such blob":                func(f *realmFaults) { f.skipPuts = true },
		"belongs to no parked avatar": func(f *realmFaults) { f.skipDeletes = true },
		"second avatar":               func(f *realmFaults) { f.homesForget, f.crash, f.delay = true, 0.05, 0.22 },
	} {
		faults := stormy
		breakage(&faults)
		caught := false
		for seed := uint64(0); seed < 10 && !caught; seed++ {
			_, err := playRealm(t, seed, faults)
			caught = err != nil && strings.Contains(err.Error(), want)
		}
		if !caught {
			t.Errorf("no seed has failed with %q", want)
		}
	}
}

// calmRealm returns a realm with no faults, in whose first sector Ada's avatar is.
func calmRealm(t *testing.T) (*realm, *chronicle, ecs.Entity) {
	r := newRealm(t, 1)
	c := newChronicle(r)
	r.present["ada"] = true
	r.run(10)
	t.Cleanup(func() { r.must(errors.Join(r.failure, c.err)) })
	return r, c, slices.Collect(maps.Keys(r.champions("a")))[0]
}

func TestAMessageCatchesAnAvatarThatNeverStops(t *testing.T) {
	r, c, ada := calmRealm(t)
	r.restless = true
	r.edit("a", func(_ *ecs.World, s game.Sector) { s.Handoff(ada, "b") })
	for coin := range 30 {
		r.edit(lands[coin%len(lands)], func(_ *ecs.World, s game.Sector) { s.Emit(Posted{Tip: Tip{coin, "ada"}}) })
		r.run(1)
	}
	r.run(60)
	if c.tipped != 30 {
		t.Errorf("of 30 coins %d have arrived, and %d bounced", c.tipped, c.refunded)
	}
	delete(r.present, "ada")
	r.run(100)
	if chains, err := r.parked(); len(chains) != 1 || err != nil {
		t.Errorf("%d avatars are parked: %v", len(chains), err)
	}
}

func TestAParkedAvatarKeepsSoMuchMailAndTheRestBounces(t *testing.T) {
	r, c, _ := calmRealm(t)
	delete(r.present, "ada")
	r.run(20)
	r.edit("b", func(_ *ecs.World, s game.Sector) {
		for coin := range home.MaxLetters + 3 {
			s.Emit(Posted{Tip: Tip{coin, "ada"}})
		}
		s.Emit(Posted{Tip: Tip{-1, "nobody"}})
	})
	r.run(5)
	if c.tipped != 0 || c.refunded != 4 {
		t.Fatalf("while she is parked, %d coins have arrived and %d bounced", c.tipped, c.refunded)
	}
	r.present["ada"] = true
	r.run(10)
	if c.tipped != home.MaxLetters || c.refunded != 4 {
		t.Errorf("once she is back, %d coins have arrived and %d bounced", c.tipped, c.refunded)
	}
}

func TestATimerCanBeCancelledWhileItsAvatarIsParked(t *testing.T) {
	r, c, ada := calmRealm(t)
	var cancelled game.Timer
	r.edit("a", func(_ *ecs.World, s game.Sector) {
		cancelled = s.EmitAt(s.Now().Add(3*time.Second), Chime{Wound{1, c.living["ada"]}, ada})
		s.EmitAt(s.Now().Add(3*time.Second), Chime{Wound{2, c.living["ada"]}, ada})
	})
	delete(r.present, "ada")
	r.run(50)
	r.edit("a", func(_ *ecs.World, s game.Sector) { s.Cancel(cancelled) })
	r.run(5)
	if len(c.chimes) != 0 {
		t.Fatalf("while she is parked, %v have rung", c.chimes)
	}
	r.present["ada"] = true
	r.run(10)
	if want := (map[Wound]int{{2, c.living["ada"]}: 1}); !maps.Equal(c.chimes, want) {
		t.Errorf("the timers that have rung are %v, want %v", c.chimes, want)
	}
}

func TestATimerThatIsSetAsItsAvatarIsParkedCanBeCancelled(t *testing.T) {
	r, c, ada := calmRealm(t)
	delete(r.present, "ada")
	for len(r.champions("a")) > 0 {
		r.run(1)
	}
	var cancelled game.Timer
	r.edit("a", func(_ *ecs.World, s game.Sector) {
		cancelled = s.EmitAt(s.Now().Add(3*time.Second), Chime{Wound{1, c.living["ada"]}, ada})
		s.EmitAt(s.Now().Add(3*time.Second), Chime{Wound{2, c.living["ada"]}, ada})
	})
	r.run(40)
	r.edit("a", func(_ *ecs.World, s game.Sector) { s.Cancel(cancelled) })
	r.run(5)
	r.present["ada"] = true
	r.run(10)
	if want := (map[Wound]int{{2, c.living["ada"]}: 1}); !maps.Equal(c.chimes, want) {
		t.Errorf("the timers that have rung are %v, want %v", c.chimes, want)
	}
}

func TestAnAvatarInTheTreeOfAnotherIsNeitherParkedNorErasedWithIt(t *testing.T) {
	for _, erased := range []bool{false, true} {
		r, c, ada := calmRealm(t)
		r.present["bob"] = true
		r.run(10)
		life := c.living["bob"]
		r.edit("a", func(w *ecs.World, _ game.Sector) {
			bob, _ := w.Lookup("avatar/bob")
			r.must(ecs.RelationOf[ecs.ChildOf](w).Add(bob, ada))
		})
		delete(r.present, "ada")
		if erased {
			r.give(r.sector(rules.HomeOf("ada")), sector.ErasePlayer{Player: "ada"})
		}
		r.run(30)
		if left := slices.Collect(maps.Values(r.champions("a"))); len(left) != 1 || left[0].Life != life {
			t.Errorf("with erased %v, the sector has %+v", erased, left)
		}
	}
}

func TestAnEntityThatHasAnAvatarsKeyBecomesThatAvatar(t *testing.T) {
	r, c, _ := calmRealm(t)
	r.edit("b", func(w *ecs.World, _ game.Sector) {
		r.must(w.SetKey(w.Spawn(Champion{Player: "bob", Coins: 7}), "avatar/bob"))
	})
	r.run(1)
	r.present["bob"] = true
	r.run(10)
	delete(r.present, "bob")
	r.run(30)
	if len(r.champions("b")) != 0 {
		t.Error("it has not been parked")
	}
	r.present["bob"] = true
	r.run(10)
	if back := slices.Collect(maps.Values(r.champions("b"))); len(back) != 1 || back[0].Coins != 7 || c.living["bob"] != 0 {
		t.Errorf("the sector has %+v, and the lives are %v", back, c.living)
	}
}
