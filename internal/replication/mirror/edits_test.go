package mirror_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/testkit/arena"
	"github.com/orrery/orrery/internal/testkit/market"
	"github.com/orrery/orrery/internal/world/core"
)

func newMarket(t testing.TB) (*arena.Sector, ecs.Entity) {
	s := arena.NewSectorOf(t, market.Plugin())
	keeper, err := market.Seed(s.World, 30, 100)
	arena.Must(t, err)
	return s, keeper
}

func countEdits(p *arena.Client) (count int) {
	if p.Frame == nil {
		return 0
	}
	for _, section := range p.Frame.Sections {
		for _, row := range section.Rows {
			if section.Type.IsEdit(row.Data) {
				count++
			}
		}
	}
	return count
}

func TestMirrorsFollowRandomEdits(t *testing.T) {
	for seed := range uint64(2) {
		s, keeper := newMarket(t)
		trader := market.NewTrader(seed, keeper)
		ada, gm, slow, plain := s.Join("ada"), s.Join("gm", "gm"), s.Join("slow"), s.Join("plain")
		plain.Viewer.Edits = false
		var edits, size, plainSize int
		for round := range 150 {
			slow.Viewer.Paused = round > 0 && trader.IntN(2) == 0
			arena.Must(t, trader.Trade(s.World))
			s.Frame()
			for _, p := range s.Clients {
				want := market.Picture(s.World, keeper, p == gm)
				if got := market.Picture(p.World, keeper, true); got != want && !p.Viewer.Paused {
					t.Fatalf("seed %d, round %d: the mirror of %s differs:\n%s", seed, round, p.Player.ID, cmp.Diff(want, got))
				}
			}
			edits += countEdits(ada)
			size, plainSize = size+len(ada.Bytes), plainSize+len(plain.Bytes)
			if countEdits(plain) > 0 {
				t.Fatalf("seed %d, round %d: a client that has not asked gets an edit", seed, round)
			}
		}
		if edits < 150 || size > plainSize/5 {
			t.Errorf("seed %d: %d rows were edits, and the frames had %d bytes to the plain ones' %d", seed, edits, size, plainSize)
		}
	}
}

func TestAnEditTellsNothingOfWhatIsHidden(t *testing.T) {
	s, keeper := newMarket(t)
	ada, gm := s.Join("ada"), s.Join("gm", "gm")
	spy, other := s.World.Spawn(market.Person{}, market.Hidden{}), s.World.Spawn(market.Person{}, market.Hidden{})
	inventories, knows := ecs.Of[market.Inventory](s.World), ecs.RelationOf[market.Knows](s.World)
	s.Frame()
	for name, change := range []func(){
		func() { (*inventories.Mut(keeper))[7].Maker = spy },
		func() { (*inventories.Mut(keeper))[7].Maker = other },
		func() { ecs.Of[market.Stall](s.World).Mut(keeper).Debts[spy] = 1 },
		func() { arena.Must(t, knows.Set(keeper, spy, market.Knows{})) },
		func() { arena.Must(t, knows.Set(keeper, spy, market.Knows{Trust: 1})) },
		func() { arena.Must(t, knows.Remove(keeper, spy)) },
	} {
		change()
		s.Frame()
		if ada.Bytes != nil || gm.Bytes == nil {
			t.Errorf("change %d sends the player %x, and the master %x", name, ada.Bytes, gm.Bytes)
		}
	}
}

func TestAnEditLeavesHeldCopiesAlone(t *testing.T) {
	s, keeper := newMarket(t)
	ada, trader := s.Join("ada"), market.NewTrader(1, keeper)
	var held []any
	var texts []string
	hold := func(value any) { held, texts = append(held, value), append(texts, fmt.Sprint(value)) }
	ecs.Of[market.Stall](ada.World).OnSet(func(_ ecs.Entity, stall *market.Stall) {
		hold(stall.Shelves)
		hold(stall.Back)
	})
	for range 60 {
		arena.Must(t, trader.Trade(s.World))
		s.Frame()
		board, _ := ecs.ResourceOf[market.Board](ada.World).Get()
		hold(board)
		hold(arena.ValueIn[market.Inventory](ada.World, keeper))
	}
	for n, value := range held {
		if text := fmt.Sprint(value); text != texts[n] {
			t.Fatalf("%s has become %s", texts[n], text)
		}
	}
}

func TestAnEditAppliesToWhatTheServerSentAndNotToLocalWrites(t *testing.T) {
	s, keeper := newMarket(t)
	ada := s.Join("ada")
	s.Frame()
	people := ecs.RelationOf[market.Knows](s.World).Targets(keeper)
	*ecs.Of[market.Inventory](ada.World).Mut(keeper) = nil
	arena.Must(t, errors.Join(ecs.RelationOf[market.Knows](ada.World).Remove(keeper, people[3]), ada.World.Destroy(people[9])))
	(*ecs.Of[market.Inventory](s.World).Mut(keeper))[20].Count = -1
	arena.Must(t, ecs.RelationOf[market.Knows](s.World).Set(keeper, people[3], market.Knows{Trust: 5}))
	s.Frame()
	if diff := cmp.Diff(market.Picture(s.World, keeper, false), market.Picture(ada.World, keeper, true)); diff != "" || countEdits(ada) != 2 {
		t.Errorf("after %d edits, the mirror differs:\n%s", countEdits(ada), diff)
	}
}

func TestAnEditRunsTheHooksOfItsEdgesAlone(t *testing.T) {
	s, keeper := newMarket(t)
	ada, knows := s.Join("ada"), ecs.RelationOf[market.Knows](s.World)
	s.Frame()
	var heard []string
	hook := func(what string) func(_, _ ecs.Entity, _ *market.Knows) {
		return func(_, target ecs.Entity, _ *market.Knows) { heard = append(heard, fmt.Sprint(what, target)) }
	}
	ecs.RelationOf[market.Knows](ada.World).OnAdd(hook("add "))
	ecs.RelationOf[market.Knows](ada.World).OnRemove(hook("remove "))
	people := knows.Targets(keeper)
	arena.Must(t, errors.Join(knows.Remove(keeper, people[0]), knows.Set(keeper, people[0], market.Knows{}), knows.Set(keeper, people[9], market.Knows{Trust: 1})))
	s.Frame()
	arena.SameValue(t, "the hooks", heard, []string{fmt.Sprint("remove ", people[0]), fmt.Sprint("add ", people[0])})
	arena.SameValue(t, "the mirror", market.Picture(ada.World, keeper, true), market.Picture(s.World, keeper, false))
}

// FuzzEditFrame gives any bytes to a mirror that has elements and edges to edit.
func FuzzEditFrame(f *testing.F) {
	s, keeper := newMarket(f)
	ada, trader := s.Join("ada"), market.NewTrader(2, keeper)
	s.Frame()
	snapshot, want := ada.Bytes[1:], market.Picture(ada.World, keeper, true)
	for range 20 {
		arena.Must(f, trader.Trade(s.World))
		s.Frame()
		f.Add(ada.Bytes[1:])
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		p := (&arena.Sector{Engine: s.Engine}).Join("ada")
		arena.Must(t, p.Take(snapshot))
		if p.Take(frame) == nil {
			arena.Must(t, (*core.World)(p.World).Check())
			arena.Must(t, p.Take(snapshot))
		}
		if diff := cmp.Diff(want, market.Picture(p.World, keeper, true)); diff != "" {
			t.Fatalf("a frame has left a trace, though it was refused or a snapshot has followed:\n%s", diff)
		}
	})
}
