package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/server/history"
)

type verifyCommand struct {
	Game string    `arg:"" help:"A data folder, or the NATS URL of a stopped game."`
	JSON bool      `help:"Print what was checked as JSON."`
	NATS natsFlags `embed:""`
}

// verified is what has been checked and found undamaged. Scripts depend on the JSON names.
type verified struct {
	Sectors     int `json:"sectors"`
	Records     int `json:"records"`
	Checkpoints int `json:"checkpoints"`
	Settings    int `json:"settings"`
	InTransit   int `json:"in_transit"`
}

// Run prints what it has checked, or nothing if any of it is damaged.
func (v *verifyCommand) Run(c *console) error {
	var found verified
	if err := readGame(v.Game, v.NATS, found.check); err != nil {
		return err
	}
	if v.JSON {
		return json.NewEncoder(c.stdout).Encode(found)
	}
	_, err := fmt.Fprintf(c.stdout, "ok: sectors %d, records %d, checkpoints %d, settings %d, in transit %d\n",
		found.Sectors, found.Records, found.Checkpoints, found.Settings, found.InTransit)
	return err
}

func (v *verified) check(ctx context.Context, g storedGame) error {
	if g.running {
		return fmt.Errorf("%w, and NATS cannot show it at one moment; stop its hosts, and let the lease of any that has crashed lapse", history.ErrRunning)
	}
	inTransit, err := g.readSectors(func(h *history.Log) (*record.State, error) {
		state, records, err := h.Verify(ctx)
		if err != nil {
			return nil, err
		}
		kept, err := h.Kept(ctx, state)
		for _, k := range kept {
			if k.Sequence > 0 {
				v.Checkpoints++
			}
		}
		v.Records += records
		return state, err
	})
	if err == nil {
		v.Sectors, v.InTransit = len(g.sectors), len(inTransit.trees)
	}
	var damaged error
	for _, log := range g.settings {
		damaged = errors.Join(damaged, history.VerifySetting(ctx, g, log))
		if log != history.GameLog && log != history.RemovalLog {
			v.Settings++
		}
	}
	return errors.Join(damaged, err)
}
