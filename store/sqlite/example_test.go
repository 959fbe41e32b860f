//go:build !wasm

package sqlite_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/orrery/orrery/store/sqlite"
)

func ExampleOpen() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "data")
	if err != nil {
		log.Fatal(err)
	}
	s, err := sqlite.Open(ctx, dir)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("append:", s.Append(ctx, "sol", 1, []byte("launch")))

	_, err = sqlite.Open(ctx, dir)
	fmt.Println("locked:", errors.Is(err, sqlite.ErrLocked))

	if err := errors.Join(s.Close(), os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
	// Output:
	// append: <nil>
	// locked: true
}

func ExampleBackup() {
	ctx := context.Background()
	root, err := os.MkdirTemp("", "game")
	if err != nil {
		log.Fatal(err)
	}
	live, copied := filepath.Join(root, "live"), filepath.Join(root, "copy")
	s, err := sqlite.Open(ctx, live)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("append:", s.Append(ctx, "sol", 1, []byte("launch")))
	fmt.Println("backup:", sqlite.Backup(ctx, live, copied))
	fmt.Println("append:", s.Append(ctx, "sol", 2, []byte("dock")))

	r, err := sqlite.OpenReader(ctx, copied)
	if err != nil {
		log.Fatal(err)
	}
	for record, err := range r.Read(ctx, "sol", 1) {
		fmt.Println(record.Sequence, string(record.Data), err)
	}

	if err := errors.Join(r.Close(), s.Close(), os.RemoveAll(root)); err != nil {
		log.Fatal(err)
	}
	// Output:
	// append: <nil>
	// backup: <nil>
	// append: <nil>
	// 1 launch <nil>
}
