package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/orrery/orrery/internal/change"
	"github.com/orrery/orrery/internal/handoff"
	"github.com/orrery/orrery/internal/history"
	"github.com/orrery/orrery/internal/record"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/sqlite"
)

var errNoFolderName = errors.New("the folder name is empty")

// dataFolder is a data folder as it was at one moment, whether or not its game is running.
type dataFolder struct {
	store.Reader
	sectors []string // sorted
}

// readFolder calls read with a data folder, which its errors then name.
func readFolder(dir string, read func(context.Context, dataFolder) error) (err error) {
	if err := checkFolder(dir); err != nil {
		return err
	}
	ctx := context.Background()
	reader, err := sqlite.OpenReader(ctx, dir)
	if err != nil {
		return err
	}
	sectors, err := history.Sectors(ctx, reader)
	if err == nil {
		err = read(ctx, dataFolder{reader, sectors})
	}
	if err = cmp.Or(err, reader.Close()); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	return nil
}

// checkFolder returns an error unless there is a folder at dir.
func checkFolder(dir string) error {
	switch info, err := os.Stat(dir); {
	case dir == "":
		return errNoFolderName
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: there is no such folder", dir)
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s: this is a file, and a data folder is needed", dir)
	}
	return nil
}

func (f dataFolder) history(sector string) *history.Log {
	return &history.Log{Store: f.Reader, Sector: sector}
}

// transit is what has left one sector and has not been taken in by another.
type transit struct {
	trees    []handoff.Contents
	entities int
	messages int
}

// survey reads each sector's last state with latest, and then checks that their handoffs agree.
// It goes on past a damaged sector, and its error names them all.
func (f dataFolder) survey(latest func(*history.Log) (*record.State, error)) (between transit, err error) {
	books := map[string]handoff.Books{}
	for _, name := range f.sectors {
		state, failure := latest(f.history(name))
		if failure == nil {
			if books[name], failure = handoff.ReadBooks(state.Ledger); failure != nil {
				failure = fmt.Errorf("sector %q, its handoffs: %w", name, failure)
			}
		}
		err = errors.Join(err, failure)
	}
	if err != nil {
		return between, err
	}
	parcels, err := handoff.Audit(books)
	var types change.Types
	for _, parcel := range parcels {
		switch contents, failure := handoff.Open(&types, parcel); {
		case failure != nil:
			err = errors.Join(err, fmt.Errorf("a parcel in transit: %w", failure))
		case contents.Home == nil:
			between.messages++
		default:
			between.trees, between.entities = append(between.trees, contents), between.entities+contents.Members
		}
	}
	return between, err
}
