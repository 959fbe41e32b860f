//go:build !wasm

package sqlite

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
)

const (
	// reserveShare is the part of a database's size, or of its limit, that is kept in reserve.
	reserveShare = 8
	// minReservePages is the least reserve under a limit: enough for a small checkpoint and a record.
	minReservePages = 4
	// workingBytes is the disk that one transaction takes in the WAL, with its index.
	workingBytes = 2 * partBytes
	// maxReserveBytes bounds the reserve on disk, apart from what the WAL has yet to add to the database.
	maxReserveBytes = 64 << 20
	// reserveStep is how much the reserve on disk grows by at a time.
	reserveStep = 64 << 10
)

// spaceReserve keeps back the space that it takes to open a full store and to prune it. Under a [SizeLimit] that is the
// last pages below the limit. On the disk it is the bytes of a file, which no other program can take. An ordinary
// write is one that may not use the reserve.
type spaceReserve struct {
	file     *os.File
	database string
	pageSize int64
	// usable is how many pages ordinary writes may fill, or 0 if there is no limit.
	usable int64
	// pages is the size of the database at the last commit, counting what is only in the WAL.
	pages int64
}

// measure reads the database's size, and sets its limit.
func (r *spaceReserve) measure(c connection, s settings) error {
	err := c.row("SELECT page_size, page_count FROM pragma_page_size, pragma_page_count").Scan(&r.pageSize, &r.pages)
	if err != nil || !s.limited {
		return err
	}
	const maxPages = 1<<32 - 2 // SQLite's own limit
	limit := min(max(r.pages, s.sizeLimit/r.pageSize), maxPages)
	r.usable = max(limit-max(limit/reserveShare, minReservePages), 1)
	return c.set("max_page_count", limit)
}

// check returns the size of the database as the open transaction would leave it. If the transaction
// is an ordinary write, it fails with [ErrFull] unless the reserve is left whole.
func (r *spaceReserve) check(c connection, ordinary bool) (pages int64, err error) {
	if err := c.row("PRAGMA page_count").Scan(&pages); err != nil {
		return 0, err
	}
	if ordinary && r.usable > 0 && pages > r.usable {
		var free int64
		if err := c.row("PRAGMA freelist_count").Scan(&free); err != nil {
			return 0, err
		}
		if pages-free > r.usable {
			return 0, fmt.Errorf("%w: what is left of its SizeLimit is kept for pruning", ErrFull)
		}
	}
	switch {
	case pages <= r.pages:
		return pages, nil
	case ordinary:
		return pages, r.fill(pages)
	}
	// There must still be space to checkpoint the WAL, or it could not start again and nothing more could be pruned.
	return pages, r.grow(r.pendingGrowth(pages))
}

// pendingGrowth returns by how much the database file has yet to grow, to have that many pages.
func (r *spaceReserve) pendingGrowth(pages int64) int64 {
	return max(pages*r.pageSize-fileSize(r.database), 0)
}

// wanted returns the reserve on disk for a database of that many pages.
func (r *spaceReserve) wanted(pages int64) int64 {
	return workingBytes + min(pages*r.pageSize/reserveShare, maxReserveBytes) + r.pendingGrowth(pages)
}

func (r *spaceReserve) fill(pages int64) error { return r.grow(r.wanted(pages)) }

// grow extends the reserve on disk to at least that many bytes, or as far as it can. Where they must be
// written they are random, since zeros take no room on a file system that compresses.
func (r *spaceReserve) grow(bytes int64) error {
	size, err := r.file.Seek(0, io.SeekEnd)
	if err == nil && size < bytes {
		more := ((bytes-size)/reserveStep + 1) * reserveStep
		if !allocate(r.file, size, more) {
			_, err = io.CopyN(r.file, rand.NewChaCha8([32]byte{}), more)
		}
	}
	if err != nil {
		return fmt.Errorf("%w: what is left of the disk is kept for pruning: %w", ErrFull, err)
	}
	return nil
}

// release gives the disk back what it takes to checkpoint the WAL and to commit once more.
// If that fails, so does the commit, with the cause that matters.
func (r *spaceReserve) release() {
	if size, err := r.file.Seek(0, io.SeekEnd); err == nil {
		_ = r.file.Truncate(max(size-workingBytes-r.pendingGrowth(r.pages), 0))
	}
}

// trim leaves a closed folder with the reserve that its next opening needs, and no more.
func (r *spaceReserve) trim() {
	if r.fill(r.pages) == nil {
		_ = r.file.Truncate(r.wanted(r.pages)) // too large a reserve harms nothing
	}
}
