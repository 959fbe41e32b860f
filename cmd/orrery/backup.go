package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/orrery/orrery/store/sqlite"
)

type backupCommand struct {
	Dir string `arg:"" help:"A data folder."`
	Out string `arg:"" help:"The data folder to make. Its parent must exist."`
}

// Run makes the whole copy or none of it, and prints nothing.
func (b *backupCommand) Run(c *console) error {
	if err := checkFolder(b.Dir); err != nil {
		return err
	}
	if err := checkFolderName(b.Out); err != nil {
		return err
	}
	if err := checkFolder(filepath.Dir(filepath.Clean(b.Out))); err != nil {
		return err
	}
	ctx, stop := c.catchInterrupt()
	defer stop()
	switch err := sqlite.Backup(ctx, b.Dir, b.Out); {
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("%w, and no backup was made", errInterrupted)
	case errors.Is(err, fs.ErrExist):
		return fmt.Errorf("%s exists, and a backup replaces nothing", b.Out)
	default:
		return err
	}
}
