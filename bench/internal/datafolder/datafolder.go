// Package datafolder lends a run a SQLite store that is removed afterwards.
package datafolder

import (
	"context"
	"os"

	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/sqlite"
)

// With calls use with a SQLite store in a new temporary folder, and removes that afterwards.
func With(use func(data store.Store, folder string)) {
	folder := must.Get(os.MkdirTemp("", "orrery-bench-"))
	defer must.Close(func() error { return os.RemoveAll(folder) })
	data := must.Get(sqlite.Open(context.Background(), folder))
	defer must.Close(data.Close)
	use(data, folder)
}
