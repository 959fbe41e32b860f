//go:build !linux && !wasm

package sqlite

import "os"

// allocate would give a file further blocks without writing them, and reports that it has not.
func allocate(*os.File, int64, int64) bool { return false }
