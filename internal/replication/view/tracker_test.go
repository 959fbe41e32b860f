package view

import (
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/world/entity"
)

// These tests have twins in web/test/tracker.test.ts.

var hero, hat, troll = entity.New(1, 0), entity.New(2, 0), entity.New(3, 0)

// rig has a tracker of the cells a and b. The avatar, its hat and a troll are in a.
type rig struct {
	tracker
	t     *testing.T
	now   time.Duration
	shown map[entity.Entity]protocol.Place
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, shown: map[entity.Entity]protocol.Place{}}
	r.sectors, r.former = map[string]*sector{}, map[protocol.Place]formerPlace{}
	r.snapshot("a", hero, hero, hat, troll)
	r.snapshot("b", 0)
	return r
}

func (r *rig) pass(d time.Duration) {
	r.now += d
	for _, c := range r.settle(r.now) {
		r.shown[c.id] = c.to
	}
}

func (r *rig) snapshot(name string, avatar entity.Entity, born ...entity.Entity) {
	u := protocol.Update{Sector: name, Outlook: &protocol.Outlook{IsCell: true, Avatar: avatar}, Frame: &protocol.FrameMessage{Snapshot: true, Born: born}}
	r.apply(r.now, report{Update: u})
	r.pass(0)
}

// depart has a tree leave a. Its root is the first.
func (r *rig) depart(tree ...entity.Entity) {
	roots := map[entity.Entity]entity.Entity{}
	for _, e := range tree {
		roots[e] = tree[0]
	}
	r.apply(r.now, report{Update: protocol.Update{Sector: "a", Frame: &protocol.FrameMessage{}}, gone: tree, roots: roots})
	r.pass(0)
}

// expect is given the sector of each entity in the view, as one letter, in order.
func (r *rig) expect(want string) {
	r.t.Helper()
	var got []byte
	for _, place := range r.shown {
		got = append(got, place.Sector...)
	}
	slices.Sort(got)
	if string(got) != want {
		r.t.Errorf("at %v the view has entities of %q, and not of %q", r.now, got, want)
	}
}

func TestTreeThatLeftBeforeABreakGoesAtTheSwitch(t *testing.T) {
	r := newRig(t)
	r.depart(troll)
	r.interruptAll()
	r.snapshot("a", hero, hero, hat)
	r.snapshot("b", 0, troll)
	r.expect("aaa")
	r.pass(switchAfter)
	r.expect("aab")
}

func TestAvatarOutlastsTheSwitchAndItsTreeIsNotDoubled(t *testing.T) {
	for _, late := range []time.Duration{0, 2 * maxTransit} {
		r := newRig(t)
		r.depart(hero, hat)
		r.interruptAll()
		r.snapshot("a", 0, troll)
		r.pass(late)
		r.expect("aaa")
		r.snapshot("b", hero, hero, hat)
		r.pass(switchAfter)
		r.expect("abb")
	}
}

func TestSwitchDoesNotWaitForADroppedSector(t *testing.T) {
	r := newRig(t)
	r.interruptAll()
	r.snapshot("a", hero, hero, hat, troll, entity.New(4, 0))
	r.drop(r.now, "b")
	r.pass(0)
	r.expect("aaa")
	r.pass(switchAfter)
	r.expect("aaaa")
}
