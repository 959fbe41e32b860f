package host_test

import (
	"testing"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store"
)

// Otherwise a player who has seen a roll could get it again after a crash.
func TestRandomNumbersGoOnWhereTheyWere(t *testing.T) {
	type Roll struct{}
	dice := func(p *game.Plugin) {
		game.DefineCommand[Roll](p, "Roll")
		game.Handle(p, unchecked, func(d *game.Decision, _ Roll, _ struct{}) error { d.Reply(d.Rand().Uint64()); return nil })
	}
	bubble(t, "after a crash and after a stop", func(t *testing.T) {
		roll := func(s *site, id uint64) uint64 { return replyOf[uint64](t, s.give("ada", id, Roll{}, game.Applied)) }
		live := openTown(t, host.Config{Game: till(t, dice), Store: store.NewMemory()})
		if roll(live, 1) == roll(live, 2) {
			t.Error("two rolls are the same")
		}
		crashed, stopped := live.crashed(), live.crashed().restarted()
		want := roll(live, 3)
		same(t, "the roll after a crash", roll(crashed, 3), want)
		same(t, "the roll after a stop", roll(stopped, 3), want)
	})
}
