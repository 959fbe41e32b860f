//go:build !wasm

package sqlite

import (
	"context"
	"os"
	"runtime"

	"github.com/orrery/orrery/store"
)

const (
	groupBytes = 4 << 20    // a group takes no more appends once it has this weight
	jobBytes   = 4 << 10    // what a job weighs beside its data: about a page
	walFolded  = 4000 << 10 // SQLite copies the write-ahead log into the database at this size
	walKept    = 8 << 20    // SQLite cuts the write-ahead log back to this when it restarts it
	walStep    = 16 << 20   // the growth of the write-ahead log between tries to force a restart
)

// job is one write. Its caller may stop waiting, so run shares no memory with the caller.
type job struct {
	ctx   context.Context
	bytes int
	// run may be called again after a rollback. It returns false if it declined and
	// changed nothing.
	run  func(connection) (bool, error)
	done chan outcome
}

type outcome struct {
	made bool
	err  error
}

// committer owns the one connection that writes. Each of its transactions takes the
// appends that are waiting and a part's worth of chores, so neither starves the other.
type committer struct {
	conn            connection
	appends, chores chan *job // unbuffered: a job that was sent gets an outcome
	stop, stopped   chan struct{}

	walPath  string
	walLimit int64 // the size at which to force a restart
}

func startCommitter(conn connection, path string) *committer {
	c := &committer{
		conn: conn, appends: make(chan *job), chores: make(chan *job),
		stop: make(chan struct{}), stopped: make(chan struct{}),
		walPath: path + "-wal", walLimit: walStep,
	}
	go c.loop()
	return c
}

// Close finishes the transaction in hand and refuses the jobs that wait.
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
		return o.made, o.err
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

func (c *committer) loop() {
	defer close(c.stopped)
	for {
		var group []*job
		var appendRoom, choreRoom = groupBytes, partBytes
		select {
		case j := <-c.appends:
			group, appendRoom = append(group, j), appendRoom-j.bytes
		case j := <-c.chores:
			group, choreRoom = append(group, j), choreRoom-j.bytes
		case <-c.stop:
			return
		}
		runtime.Gosched() // lets the callers that the last commit woke join this one
		c.commit(gather(gather(group, c.appends, appendRoom), c.chores, choreRoom))
		c.boundWAL()
	}
}

// gather adds the jobs that wait in a queue, while there is room.
func gather(group []*job, queue chan *job, room int) []*job {
	for room > 0 {
		select {
		case j := <-queue:
			group, room = append(group, j), room-j.bytes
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
	err := c.conn.transact("BEGIN IMMEDIATE", func() (err error) {
		for i, j := range group {
			if outcomes[i].err = j.ctx.Err(); outcomes[i].err != nil {
				continue
			}
			if outcomes[i].made, err = j.run(c.conn); err != nil {
				return err
			}
		}
		return nil
	})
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

// boundWAL restarts a write-ahead log that has grown. SQLite does so by itself only at a
// moment with no reader, which short reads that overlap can put off for ever. A reader
// that stays costs the appends one short wait for each walStep. Failure loses nothing.
func (c *committer) boundWAL() {
	info, err := os.Stat(c.walPath)
	if err != nil {
		return
	}
	if info.Size() < c.walLimit {
		c.walLimit = min(c.walLimit, info.Size()+walStep)
		return
	}
	c.walLimit = info.Size() + walStep
	var busy, frames, moved int
	_ = c.conn.exec("PRAGMA busy_timeout = 100")
	if c.conn.row("PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &frames, &moved) == nil && busy == 0 {
		c.walLimit = walStep
	}
	_ = c.conn.exec("PRAGMA busy_timeout = " + busyTimeout)
}
