package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/orrery/orrery/internal/history"
	"github.com/orrery/orrery/internal/record"
	"github.com/orrery/orrery/internal/wire"
)

type verifyCommand struct {
	Dir  string `arg:"" help:"A data folder."`
	JSON bool   `help:"Print what was checked as JSON."`
}

// verified is what has been found sound. Scripts depend on the JSON names.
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
	if err := readFolder(v.Dir, found.check); err != nil {
		return err
	}
	if v.JSON {
		return json.NewEncoder(c.stdout).Encode(found)
	}
	_, err := fmt.Fprintf(c.stdout, "ok: sectors %d, records %d, checkpoints %d, settings %d, in transit %d\n",
		found.Sectors, found.Records, found.Checkpoints, found.Settings, found.InTransit)
	return err
}

func (v *verified) check(ctx context.Context, f dataFolder) error {
	between, err := f.survey(func(h *history.Log) (*record.State, error) {
		state, records, err := h.Verify(ctx)
		if err != nil {
			return nil, err
		}
		kept, err := state.Ledger.Kept()
		for _, k := range kept {
			if k.Sequence > 0 {
				v.Checkpoints++
			}
		}
		v.Records += records
		return state, err
	})
	v.Sectors, v.InTransit = len(f.sectors), len(between.trees)
	return errors.Join(v.checkSettings(ctx, f), err)
}

func (v *verified) checkSettings(ctx context.Context, f dataFolder) error {
	logs, err := f.Logs(ctx)
	for _, log := range logs {
		name, isSetting := strings.CutPrefix(log, history.SettingPrefix)
		if !isSetting {
			continue
		}
		first, last, failure := f.Bounds(ctx, log)
		if failure == nil && (first != 1 || last != 1) {
			failure = fmt.Errorf("setting %q: %w: it has records %d to %d, and must have only record 1", name, wire.ErrDamaged, first, last)
		} else if failure == nil {
			_, failure = history.Setting(ctx, f, name)
		}
		v.Settings, err = v.Settings+1, errors.Join(err, failure)
	}
	return err
}
