package main

import (
	"bufio"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/orrery/orrery/internal/change"
	"github.com/orrery/orrery/internal/persist"
)

type inspectCommand struct {
	Path      string   `arg:"" help:"A save file, of a world or a snapshot."`
	Values    bool     `help:"Also print each resource and entity, with its values."`
	JSON      bool     `help:"Print one JSON object."`
	SizeLimit byteSize `default:"1GiB" placeholder:"SIZE" help:"Refuse more data, once decompressed: bytes, or a number of KiB, MiB or GiB (default: ${default})."`
}

// inspection is what a path holds.
type inspection struct {
	sectors   []storedSector
	inTransit int
}

// storedSector is one stored world.
type storedSector struct {
	name string
	// whole is a change from an empty world that has passed CheckWhole.
	whole    *change.Change
	snapshot bool
}

// Run prints what the path holds, or nothing if there is a fault in it.
func (i *inspectCommand) Run(c *console) error {
	found, err := i.open()
	if errors.Is(err, change.ErrTooLarge) {
		err = fmt.Errorf("%w; --size-limit raises it", err)
	}
	if err != nil {
		return err
	}
	for n := 0; i.Values && n < len(found.sectors); n++ {
		if err := checkValues(found.sectors[n].whole); err != nil {
			return fmt.Errorf("%s: %w", i.Path, err)
		}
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
	whole, parcel, err := persist.OpenSave(i.Path, int64(i.SizeLimit))
	return inspection{sectors: []storedSector{{filepath.Base(i.Path), whole, parcel != nil}}}, err
}
