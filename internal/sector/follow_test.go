package sector_test

import (
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/value/wire"
)

// follow starts Ada's watch with outlooks, and returns the first.
func (f *field) follow() *protocol.Outlook {
	w := &sector.Watch{Watcher: f.driver, Unannounced: true, Follows: func() bool { return true }}
	w.Viewer.Backlog = 1 << 20
	f.step(w)
	return f.outlook()
}

// outlook seals, and returns the last outlook that this sends, or an empty one.
func (f *field) outlook() *protocol.Outlook {
	b, outlook := f.seal(), &protocol.Outlook{}
	for _, mail := range b.Mail {
		f.mail = append(f.mail, sector.Mail(mail))
	}
	for _, frame := range b.Frames {
		r := wire.NewReader(slices.Concat(frame.Head, frame.Body))
		if u := protocol.ReadUpdate(r.Byte(), r, f.config.Game.Manifest); u.Outlook != nil {
			outlook = u.Outlook
		}
		f.must(r.End())
	}
	return outlook
}

func TestAHiddenEntityLeavesWithoutAWordToItsController(t *testing.T) {
	for _, hidden := range []bool{false, true} {
		west := newField(t, walk(t), "west", func(w *ecs.World) {
			if e := w.Spawn(game.Controller{Player: "ada"}, Walker{}); hidden {
				if err := ecs.Of[Hidden](w).Set(e, Hidden{}); err != nil {
					t.Fatal(err)
				}
			}
		})
		west.watch()
		west.handOff(newField(t, west.config.Game, "east", nil))
		for _, when := range []string{"as it leaves", "after a crash"} {
			if state := west.state(); (state.To == "east") == hidden {
				t.Errorf("%s, hidden being %v, the state is %+v", when, hidden, state)
			}
			west.reload()
			west.watch()
		}
	}
}

func TestAnOutlookNamesOnlyWhatThePlayerCouldSee(t *testing.T) {
	for _, hidden := range []bool{false, true} {
		var root, child ecs.Entity
		west := newField(t, walk(t), "west", func(w *ecs.World) {
			root, child = w.Spawn(game.Controller{Player: "ada"}, Walker{}), w.Spawn(Falling{}, Hidden{})
			if err := w.SetParent(child, root); err != nil {
				t.Fatal(err)
			}
			if hidden {
				if err := ecs.Of[Hidden](w).Set(root, Hidden{}); err != nil {
					t.Fatal(err)
				}
			}
		})
		east := newField(t, west.config.Game, "east", nil)
		west.follow()
		west.edit(func(w *ecs.World) error {
			game.SectorOf(w).Handoff(root, "east")
			return nil
		})
		if needs := west.outlook().Needs; slices.Contains(needs, "east") == hidden {
			t.Errorf("hidden being %v, the player needs %v", hidden, needs)
		}
		west.mailTo(east)
		east.edit(func(w *ecs.World) error {
			for _, e := range east.machine.Engine().World.Entities() {
				if err := ecs.Of[Hidden](w).Remove(e); err != nil {
					t.Fatal(err)
				}
			}
			return nil
		})
		// A snapshot tells of the root, but not of the child that was hidden in the west.
		var former []protocol.Place
		for _, a := range east.follow().Arrivals {
			former = append(former, a.Former...)
		}
		if want := []protocol.Place{{Sector: "west", Entity: root}}; hidden && former != nil || !hidden && !slices.Equal(former, want) {
			t.Errorf("hidden being %v, the former places are %v", hidden, former)
		}
	}
}
