//go:build !wasm

package sqlite

import (
	"cmp"
	"fmt"

	codes "modernc.org/sqlite/lib"

	"github.com/orrery/orrery/store"
)

const (
	applicationID = 0x4f525259 // "ORRY"
	formatVersion = 2          // format 1 lacks the table mark

	// newPageSize is that of a new database or a backup. However small its records, a commit writes about four pages
	// whole, and one more for each further log. Smaller pages would cost more system calls, and no fewer blocks of the disk.
	newPageSize = 4 << 10
)

// A record or checkpoint has its bytes in data, or, if blob is not 0, in that blob's parts.
// Each blob is named by exactly one row of records, checkpoints or loose. A loose blob is
// being written or removed, and is garbage after a crash.
const schema = `
CREATE TABLE records (
	log TEXT NOT NULL, sequence INTEGER NOT NULL,
	size INTEGER NOT NULL, blob INTEGER NOT NULL, data BLOB,
	PRIMARY KEY (log, sequence)
) STRICT;
CREATE TABLE checkpoints (
	log TEXT NOT NULL, id TEXT NOT NULL,
	size INTEGER NOT NULL, blob INTEGER NOT NULL, data BLOB,
	PRIMARY KEY (log, id)
) STRICT;
CREATE TABLE parts (
	blob INTEGER NOT NULL, start INTEGER NOT NULL, data BLOB NOT NULL,
	PRIMARY KEY (blob, start)
) STRICT;
CREATE TABLE loose (blob INTEGER PRIMARY KEY) STRICT;`

// checkFormat refuses a database that this build cannot use. A blank one is new, or its
// maker crashed before the first commit.
func checkFormat(c connection) (blank bool, err error) {
	var id, version, objects int64
	err = c.row(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &version, &objects)
	switch {
	case hasCode(err, codes.SQLITE_NOTADB):
		return false, fmt.Errorf("%w: %s is not a SQLite file", ErrForeign, databaseName)
	case err != nil:
		return false, fmt.Errorf("read %s: %w", databaseName, err)
	case id == 0 && version == 0 && objects == 0:
		return true, nil
	case id != applicationID || version < 1:
		return false, fmt.Errorf("%w: %s has application id %#x and version %d", ErrForeign, databaseName, id, version)
	case version > formatVersion:
		return false, fmt.Errorf("%w: %s has format %d, and this build reads up to %d", store.ErrNewer, databaseName, version, formatVersion)
	}
	return false, nil
}

// prepare makes a connection the writer's, gives a blank database its tables, and marks the
// database as open.
func prepare(c connection) error {
	blank, err := checkFormat(c)
	if err != nil {
		return err
	}
	if blank {
		// SQLite ignores this for a blank database that already has a page.
		if err := c.exec(fmt.Sprint("PRAGMA page_size = ", newPageSize)); err != nil {
			return err
		}
	}
	var pageSize int64
	if err := c.row("PRAGMA page_size").Scan(&pageSize); err != nil {
		return err
	}
	err = cmp.Or(
		c.set("synchronous", 2), // FULL
		c.set("fullfsync", 1),   // on macOS a plain fsync stops at the drive's cache
		c.set("secure_delete", 1),
		c.set("journal_mode", "wal"),
		c.set("wal_autocheckpoint", walAutoCheckpoint/pageSize),
		c.set("journal_size_limit", walKept),
	)
	if err != nil {
		return err
	}
	// This commits even to an old database. That syncs whatever a killed writer wrote and
	// did not sync, which can be read and so must be durable.
	script := fmt.Sprintf("%s UPDATE mark SET open = 1; PRAGMA application_id = %d; PRAGMA user_version = %d", markSchema, applicationID, formatVersion)
	if blank {
		script = schema + script
	}
	return c.transact("BEGIN IMMEDIATE", func() error { return c.exec(script) })
}
