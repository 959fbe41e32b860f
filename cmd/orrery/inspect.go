package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/internal/transfer/persist"
)

type inspectCommand struct {
	Path      string    `arg:"" help:"A data folder, a NATS URL, or a save file of a world or a snapshot."`
	Values    bool      `help:"Also print each resource and entity, with its values."`
	JSON      bool      `help:"Print one JSON object."`
	SizeLimit byteSize  `default:"1GiB" placeholder:"SIZE" help:"Refuse a larger save file, once decompressed: bytes, or a number of KiB, MiB or GiB (default: ${default})."`
	NATS      natsFlags `embed:""`
}

// inspection is what a path holds.
type inspection struct {
	sectors []storedSector
	// census is nil for a save file, and for a game that is running on NATS.
	census  *history.Census
	running bool
}

// storedSector is one stored world.
type storedSector struct {
	name string
	// whole is a change from an empty world that has passed CheckWhole.
	whole *change.Change
	kind  string // "world" or "snapshot"
}

// Run prints what the path holds, or nothing if there is a fault in it.
func (i *inspectCommand) Run(c *console) error {
	found, err := i.open()
	if errors.Is(err, change.ErrTooLarge) {
		return fmt.Errorf("%w; --size-limit raises it", err)
	} else if err != nil {
		return err
	}
	for n := 0; i.Values && n < len(found.sectors); n++ {
		if err := checkValues(found.sectors[n].whole); err != nil {
			return fmt.Errorf("%s: %w", i.Path, err)
		}
	}
	if found.running {
		c.note("the game is running, so each sector is shown at a different moment, and a tree that crosses may be in none or two")
	}
	out := bufio.NewWriter(c.stdout)
	if i.JSON {
		found.writeJSON(out, i.Values)
	} else {
		found.writeText(out, i.Values)
	}
	return out.Flush()
}

func (i *inspectCommand) open() (inspection, error) {
	if i.Path == "" {
		return inspection{}, errors.New("the file name is empty")
	}
	if err := i.NATS.check(i.Path); err != nil {
		return inspection{}, err
	}
	info, err := os.Stat(i.Path)
	if isURL(i.Path) || err == nil && info.IsDir() {
		var found inspection
		err := readGame(i.Path, i.NATS, found.read)
		return found, err
	}
	saved, err := persist.OpenSave(i.Path, int64(i.SizeLimit))
	kind := "world"
	if saved.Parcel != nil {
		kind = "snapshot"
	}
	return inspection{sectors: []storedSector{{filepath.Base(i.Path), saved.Whole, kind}}}, err
}

func (in *inspection) read(ctx context.Context, g storedGame) (err error) {
	in.running = g.running
	in.census, err = g.readSectors(ctx, func(h *history.Log) (*record.State, error) {
		state, err := h.Latest(ctx)
		if err == nil {
			in.sectors = append(in.sectors, storedSector{name: h.Sector, whole: state.World, kind: "world"})
		}
		return state, err
	})
	return err
}
