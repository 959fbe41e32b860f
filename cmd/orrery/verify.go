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
	Avatars     int `json:"avatars"`
	Parked      int `json:"parked"`
	Opening     int `json:"opening"`
	Closing     int `json:"closing"`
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
	_, err := fmt.Fprintln(c.stdout, "ok:", found.summary())
	return err
}

func (v *verified) summary() string {
	text := fmt.Sprintf("sectors %d, records %d, checkpoints %d, settings %d, in transit %d", v.Sectors, v.Records, v.Checkpoints, v.Settings, v.InTransit)
	if v.Avatars > 0 {
		text += fmt.Sprintf(", avatars %d (parked %d)", v.Avatars, v.Parked)
	}
	if v.Opening+v.Closing > 0 {
		text += fmt.Sprintf(", sectors opening %d and closing %d", v.Opening, v.Closing)
	}
	return text
}

func (v *verified) check(ctx context.Context, g storedGame) error {
	if g.running {
		return fmt.Errorf("%w, and NATS cannot show it at one moment; stop its hosts, and let the lease of any that has crashed lapse", history.ErrRunning)
	}
	census, err := g.readSectors(ctx, func(h *history.Log) (*record.State, error) {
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
		v.Sectors, v.InTransit = len(g.sectors), len(census.InTransit)
		v.Avatars, v.Parked = census.Avatars, len(census.Parked)
		v.Opening, v.Closing = census.Opening, census.Closing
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
