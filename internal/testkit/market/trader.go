package market

import (
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/orrery/orrery/ecs"
)

// Trader makes seeded random changes to the elements and edges of a keeper, and to the people whom they name.
type Trader struct {
	*rand.Rand
	keeper ecs.Entity
	world  *ecs.World
	people []ecs.Entity
}

// NewTrader returns a trader for a keeper that [Seed] has made with some people.
func NewTrader(seed uint64, keeper ecs.Entity) *Trader {
	return &Trader{Rand: rand.New(rand.NewPCG(seed, 1)), keeper: keeper}
}

// Trade makes from one to sixteen changes, and counts the round.
func (t *Trader) Trade(w *ecs.World) (err error) {
	t.world, t.people = w, slices.Sorted(ecs.NewQuery(w, ecs.With[Person]()).All())
	ecs.ResourceOf[Board](w).Mut().Round++
	for range 1 << t.IntN(5) {
		switch t.IntN(6) {
		case 0:
			items := ecs.Of[Inventory](w).Mut(t.keeper)
			*items = t.changeItems(*items)
		case 1:
			t.changeStall(ecs.Of[Stall](w).Mut(t.keeper))
		case 2:
			changeMap(t, ecs.ResourceOf[Board](w).Mut().Prices, t.name(), t.Int32N(9))
		case 3:
			err = errors.Join(err, t.changePerson())
		case 4:
			err = errors.Join(err, changeEdge(t, Knows{t.Int32N(3)}))
		default:
			err = errors.Join(err, changeEdge(t, Owes{t.Int32N(3), t.person()}))
		}
	}
	return err
}

func (t *Trader) person() ecs.Entity { return t.people[t.IntN(len(t.people))] }

// name may return either of two strings that are no UTF-8, and so are one string in a browser.
func (t *Trader) name() string {
	return []string{"", "axe", "item 1", "item 20", "rope", "zinc", "a\xfe", "a\xff"}[t.IntN(8)]
}

func (t *Trader) changeItems(items []Item) []Item {
	at := t.IntN(len(items) + 1)
	if at == len(items) || t.IntN(4) == 0 {
		return slices.Insert(items, at, Item{Name: t.name(), Maker: t.person()})
	}
	switch item := &items[at]; t.IntN(6) {
	case 0:
		return slices.Delete(items, at, at+1)
	case 1:
		*item, items[0] = items[0], *item
	case 2:
		item.Maker = t.person()
	case 3:
		item.Tags = append(item.Tags, uint16(t.IntN(3)))
	case 4:
		item.Cost++
	default:
		item.Count++
	}
	return items
}

func changeMap[K comparable, V any](t *Trader, m map[K]V, key K, value V) {
	m[key] = value
	if t.IntN(4) == 0 {
		delete(m, key)
	}
}

func (t *Trader) changeStall(s *Stall) {
	s.Cash += t.Float64() / 2
	switch choice := t.IntN(20); {
	case choice < 8:
		shelf := t.name()
		changeMap(t, s.Shelves, shelf, t.changeItems(s.Shelves[shelf]))
	case choice < 14:
		changeMap(t, s.Debts, t.person(), t.Int32N(9))
	case choice == 14:
		s.Back = nil
	case s.Back == nil:
		s.Back = &Room{Code: make([]byte, 40)}
	default:
		s.Back.Code = slices.Insert(s.Back.Code, t.IntN(40), byte(t.IntN(3)))
		s.Back.Bins[t.IntN(20)]++
	}
}

func (t *Trader) changePerson() error {
	at, hidden := t.IntN(len(t.people)), ecs.Of[Hidden](t.world)
	person := t.people[at]
	switch {
	case t.IntN(3) == 0:
		err := t.world.Destroy(person)
		t.people[at] = t.world.Spawn(Person{})
		return err
	case hidden.Has(person):
		return hidden.Remove(person)
	}
	return hidden.Set(person, Hidden{})
}

// changeEdge removes an edge, sets it, or does both, which makes it the newest.
func changeEdge[R any](t *Trader, data R) (err error) {
	relation, target, choice := ecs.RelationOf[R](t.world), t.person(), t.IntN(6)
	if choice < 2 {
		err = relation.Remove(t.keeper, target)
	}
	if choice > 0 {
		err = errors.Join(err, relation.Set(t.keeper, target, data))
	}
	return err
}
