//go:build !wasm

package sqlite

import (
	"context"
	"errors"
	"os"
	"runtime"
	"time"

	"github.com/orrery/orrery/internal/server/patience"
	"github.com/orrery/orrery/internal/server/reserve"
	"github.com/orrery/orrery/store"
)

const (
	groupBytes = 4 << 20 // a group takes no more appends once it has this weight
	jobBytes   = 4 << 10 // what a job weighs beside its data: about a page
	// linger is how long appends that nobody is waiting for wait for others, to share the pages that any commit writes.
	linger = 10 * time.Millisecond
)

// job is one write. Its caller may stop waiting, so run shares no memory with the caller.
type job struct {
	ctx   context.Context
	bytes int
	// run does the write, in a transaction that it shares with other jobs. It returns false if it declined and changed
	// nothing. It may be called again after a rollback.
	run  func(connection) (bool, error)
	done chan outcome
}

type outcome struct {
	changed bool
	err     error
}

// committer owns the one connection that writes, and does group commit. Each transaction takes the appends that are
// waiting, and about one part's worth of background jobs (checkpoints, parts of large values, pruning), so that
// neither kind starves the other.
type committer struct {
	conn                connection
	appends, background chan *job // unbuffered: a job that was sent gets an outcome
	stop, stopped       chan struct{}

	path    string
	wal     walBound
	reserve spaceReserve
	// deleted is set by a job that deletes the game's data, until a scrub has been planned.
	deleted  bool
	scrubber scrubber

	// appended is the last record of the open transaction. acked is the last that is committed, which ackFile has too.
	appended, acked ack
	ackFile         *os.File
}

// newCommitter connects to a database and marks it as open. The caller starts loop, and ends with disconnect.
func newCommitter(ctx context.Context, path string, reserveFile *os.File, s settings) (*committer, error) {
	crashed := fileSize(path+walSuffix) > 0 // perhaps before a scrub
	conn, err := connect(ctx, path, "rwc")
	if err != nil {
		return nil, err
	}
	c := &committer{
		conn: conn, appends: make(chan *job), background: make(chan *job),
		stop: make(chan struct{}), stopped: make(chan struct{}),
		path: path, deleted: crashed, reserve: spaceReserve{file: reserveFile, database: path},
	}
	if err := c.begin(s); err != nil {
		return nil, errors.Join(err, closeKeepingWAL(conn, path))
	}
	return c, nil
}

func (c *committer) begin(s settings) (err error) {
	if err := prepare(c.conn); err != nil {
		return err
	}
	if err := c.reserve.measure(c.conn, s); err != nil {
		return err
	}
	// The mark must be in the database file itself to outlast the WAL.
	if !c.conn.checkpointWAL() {
		c.reserve.release()
		c.conn.checkpointWAL()
	}
	c.acked, err = readAck(c.path)
	if err != nil {
		return err
	}
	c.ackFile, err = os.OpenFile(c.path+ackSuffix, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	c.writeAck()
	_ = c.reserve.fill(c.reserve.pages) // on a full disk the database does not grow until this succeeds
	return nil
}

// writeAck ignores a failure, which leaves an earlier ack in the file. The commit stands all the same.
func (c *committer) writeAck() { _ = c.acked.write(c.ackFile) }

// disconnect closes the database, once loop has ended or if it never began.
func (c *committer) disconnect() error {
	c.reserve.release()
	defer c.reserve.trim()
	return errors.Join(c.ackFile.Close(), closeMarked(c.conn, c.path, c.acked))
}

// Close finishes the open transaction and refuses the jobs that wait.
func (c *committer) Close() error {
	close(c.stop)
	<-c.stopped
	return nil
}

// do runs a job and waits until it is durable. If ctx ends first, the job may still run.
func (c *committer) do(ctx context.Context, queue chan *job, bytes int, run func(connection) (bool, error)) (bool, error) {
	j := &job{ctx: ctx, bytes: bytes + jobBytes, run: run, done: make(chan outcome, 1)}
	select {
	case queue <- j:
	case <-c.stop:
		return false, store.ErrClosed
	case <-ctx.Done():
		return false, ctx.Err()
	}
	select {
	case o := <-j.done:
		return o.changed, o.err
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

func (c *committer) loop() {
	defer close(c.stopped)
	c.scrubber.timer = time.NewTimer(scrubWithin)
	c.scrubber.timer.Stop()
	for {
		c.planScrub()
		var first *job
		appendBudget, backgroundBudget := groupBytes, partBytes
		select {
		case first = <-c.appends:
			appendBudget -= first.bytes
		case first = <-c.background:
			backgroundBudget -= first.bytes
		case <-c.scrubber.timer.C:
			c.scrub()
			continue
		case <-c.stop:
			return
		}
		group, appendBudget := c.awaitCompany(first, appendBudget)
		runtime.Gosched() // lets the callers that the last commit woke join this one
		group = gather(group, c.appends, appendBudget)
		c.commit(gather(group, c.background, backgroundBudget))
		c.boundWAL()
	}
}

// awaitCompany returns a job with the appends that come while it lingers, and what is left of their budget. The first
// job that has no patience ends the wait.
func (c *committer) awaitCompany(first *job, budget int) ([]*job, int) {
	group := []*job{first}
	if !patience.Granted(first.ctx) {
		return group, budget
	}
	timeout := time.NewTimer(linger)
	defer timeout.Stop()
	for last := first; budget > 0 && patience.Granted(last.ctx); {
		select {
		case last = <-c.appends:
			group = append(group, last)
			budget -= last.bytes
		case <-timeout.C:
			return group, budget
		}
	}
	return group, budget
}

// gather adds the jobs that wait in a queue, until they weigh a budget of bytes.
func gather(group []*job, queue chan *job, budget int) []*job {
	for budget > 0 {
		select {
		case j := <-queue:
			group = append(group, j)
			budget -= j.bytes
		default:
			return group
		}
	}
	return group
}

// commit runs a group in one transaction. If that fails it runs each job alone, so that
// one which does not fit cannot fail the others.
func (c *committer) commit(group []*job) {
	outcomes := make([]outcome, len(group))
	err := c.transact(group, outcomes)
	if len(group) == 1 && errors.Is(err, ErrFull) {
		// The disk may be full only because of the WAL, which starts again from its beginning after a checkpoint.
		c.reserve.release()
		if c.conn.checkpointWAL() {
			c.shrinkWAL()
			err = c.transactInFullStore(group, outcomes)
			c.conn.checkpointWAL()
		}
		_ = c.reserve.fill(c.reserve.pages) // it takes back as much as there is
	}
	for i, j := range group {
		switch {
		case err == nil:
			j.done <- outcomes[i]
		case len(group) == 1:
			j.done <- outcome{err: err}
		default:
			c.commit(group[i : i+1])
		}
	}
}

// transactInFullStore leaves the pages that it frees as they are if the WAL has no room to overwrite them. They are
// the only room that there is, so the next writes take them.
func (c *committer) transactInFullStore(group []*job, outcomes []outcome) error {
	err := c.transact(group, outcomes)
	if !errors.Is(err, ErrFull) || c.conn.exec("PRAGMA secure_delete = FAST") != nil {
		return err
	}
	return errors.Join(c.transact(group, outcomes), c.conn.set("secure_delete", 1))
}

func (c *committer) transact(group []*job, outcomes []outcome) error {
	var pages int64
	c.appended = c.acked
	err := c.conn.transact("BEGIN IMMEDIATE", func() (err error) {
		ordinary := false
		for i, j := range group {
			outcomes[i] = outcome{err: j.ctx.Err()}
			if outcomes[i].err != nil {
				continue
			}
			outcomes[i].changed, err = j.run(c.conn)
			if err != nil {
				return err
			}
			ordinary = ordinary || outcomes[i].changed && !reserve.Allowed(j.ctx)
		}
		pages, err = c.reserve.check(c.conn, ordinary)
		return err
	})
	if err != nil {
		return err
	}
	c.reserve.pages = pages
	if c.appended != c.acked {
		c.acked = c.appended
		c.writeAck()
	}
	return nil
}
