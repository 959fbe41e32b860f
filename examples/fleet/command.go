package fleet

import (
	"context"
	"errors"
	"fmt"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
)

// Submit is host.Host.Submit in the sector that a command is for: the one that has the player's
// ship, or else their home. A ship may cross before a shared.Steer reaches it. That is then
// rejected, and can be given again with a new id.
func (f *Fleet) Submit(ctx context.Context, command host.Command) (game.Result, error) {
	sector := f.Grid().Home(command.Player.ID).Name()
	if _, launch := command.Payload.(shared.Launch); !launch {
		if at, ok := f.host.Locate(shared.ShipKey(command.Player.ID)); ok {
			sector = at.Sector
		}
	}
	return f.host.Submit(ctx, sector, command)
}

func (d design) survey(c *game.Check, _ shared.Survey) (shared.Chart, error) {
	here, _ := game.GetResource[shared.Place](c)
	return shared.Chart{
		Columns: int32(here.Grid.Columns), Rows: int32(here.Grid.Rows), SectorSize: shared.SectorSize, MaxSpeed: shared.MaxSpeed,
		Home: here.Grid.Home(c.Player().ID).Name(), ShipKey: shared.ShipKey(c.Player().ID), BuiltIn: d.builtIn,
	}, nil
}

func validateLaunch(c *game.Check, _ shared.Launch) (shared.Place, error) {
	here, _ := game.GetResource[shared.Place](c)
	if home := here.Grid.Home(c.Player().ID); home != here {
		return here, fmt.Errorf("you launch in your home sector, %s", home.Name())
	}
	if _, taken := c.Lookup(shared.BerthKey(c.Player().ID)); taken {
		return here, errors.New("you have a ship already")
	}
	return here, nil
}

func applyLaunch(d *game.Decision, _ shared.Launch, here shared.Place) error {
	position, course := randomStart(d.Rand(), here)
	d.Emit(shared.Launched{Player: d.Player().ID, Ship: d.NewID(), Berth: d.NewID(), Position: position, Course: course})
	return nil
}

func validateSteer(c *game.Check, _ shared.Steer) (ecs.Entity, error) {
	key := shared.ShipKey(c.Player().ID)
	if c.KeyInTransit(key) {
		return 0, errors.New("your ship is crossing a border")
	}
	ship, ok := c.Lookup(key)
	if !ok {
		return 0, errors.New("you have no ship in this sector")
	}
	return ship, nil
}

func applySteer(d *game.Decision, course shared.Steer, ship ecs.Entity) error {
	d.Emit(shared.Steered{Ship: ship, Course: course})
	return nil
}
