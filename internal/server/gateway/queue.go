package gateway

import (
	"context"
	"errors"
	"slices"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/limit"
)

// This file is what waits to be sent to a player, and the bounds on its memory.

const (
	// A large frame waits while so many times Config.Backlog waits for its player, or for all players.
	playerBacklogs, hostBacklogs = 16, 64
	// leastBacklog stands in for a smaller Config.Backlog in those bounds.
	leastBacklog = 1 << 20

	// checkEvery is how often a connection's progress is looked at.
	checkEvery = protocol.HeartbeatInterval / 2
)

// message is sent as its two parts together. Either may be shared with other connections.
type message struct{ head, body []byte }

func (m message) size() int { return len(m.head) + len(m.body) }

func (m message) isFrame() bool {
	return m.head[0] == protocol.Frame || m.head[0] == protocol.Controlled || m.head[0] == protocol.Followed
}

func (m message) replyBytes() int {
	if m.isFrame() {
		return 0
	}
	return m.size()
}

// hold counts a message against the host and, if it is large, its player, until release.
func (c *connection) hold(m message) {
	c.gateway.unsent.Hold(m.head)
	c.gateway.unsent.Hold(m.body)
	c.countLarge(m, 1)
}

func (c *connection) release(m message) {
	c.countLarge(m, -1)
	c.gateway.unsent.Release(m.head)
	c.gateway.unsent.Release(m.body)
}

// countLarge leaves out what is no frame, as that is small or bounded apart.
func (c *connection) countLarge(m message, sign int) {
	if m.size() < limit.LargeBody || !m.isFrame() {
		return
	}
	if allowance := c.allowance.Load(); allowance != nil {
		allowance.Queued.Add(int64(sign * m.size()))
	}
}

func (c *connection) send(head, body []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sendLocked(head, body)
}

func (c *connection) sendLocked(head, body []byte) {
	if c.code != 0 {
		return
	}
	m := message{head, body}
	c.hold(m)
	c.queue = append(c.queue, m)
	c.backlog += m.size()
	c.replies += m.replyBytes()
	server.Signal(c.wake)
}

// backlogBytes returns how much is queued or being written.
func (c *connection) backlogBytes() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.backlog
}

// behind reports whether the connection has more waiting than it may.
func (c *connection) behind() bool { return c.backlogBytes() > c.config.Backlog }

// isLarge reports whether some bytes are more than one backlog.
func (c *connection) isLarge(size int) bool { return size > max(c.config.Backlog, leastBacklog) }

// hostIsCrowded reports whether more waits for all players together than may.
func (c *connection) hostIsCrowded() bool {
	return c.isLarge(c.gateway.unsent.Total() / hostBacklogs)
}

// hasRoom reports whether there is memory for a large frame. One that is shared takes no more of the host's.
func (c *connection) hasRoom(shared bool) bool {
	allowance := c.allowance.Load()
	if allowance != nil && c.isLarge(int(allowance.Queued.Load()/playerBacklogs)) {
		return false
	}
	return shared || !c.hostIsCrowded()
}

// wakeSectors has each sector that it watches plan a frame.
func (c *connection) wakeSectors() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range c.watches {
		if w.sector != nil {
			w.sector.Wake()
		}
	}
}

// The system takes writes in bursts, so a connection's pace is judged over so many checks. On a crowded host it
// must be enough to take the backlog within so many times Config.Idle.
const paceChecks, paceIdles = 6, 4

// progress is how a connection has stood at its last checks.
type progress struct {
	// written has the bytes that had been written at each, latest first.
	written [paceChecks]int64
	// downloading counts those in a row at which something large was waiting.
	downloading int
}

// checkProgress sends a heartbeat on a quiet connection. While the host is crowded it drops one that hardly
// reads, so that others get the memory.
func (c *connection) checkProgress(past *progress) {
	c.mu.Lock()
	written, backlog := c.raw.written.Load(), c.backlog
	c.mu.Unlock()
	if written == past.written[0] && backlog == 0 {
		c.send([]byte{protocol.Heartbeat}, nil)
	}
	if c.starved.Swap(false) {
		c.wakeSectors()
	}
	past.downloading++
	if backlog < limit.LargeBody {
		past.downloading = 0
	}
	pace := float64(written-past.written[paceChecks-1]) / (paceChecks * checkEvery).Seconds()
	if past.downloading > paceChecks && pace*paceIdles*c.config.Idle.Seconds() < float64(backlog) && c.hostIsCrowded() {
		c.drop(closeTooMuch, "too slow")
	}
	copy(past.written[1:], past.written[:])
	past.written[0] = written
}

// write gives all that is queued to transmit, until ctx ends or that fails. The connection has then been closed.
func (c *connection) write(ctx context.Context, transmit func(context.Context, []message) error) {
	defer func() {
		c.close(websocket.StatusNormalClosure, "")
		c.finishBatch(c.takeBatch(nil))
	}()
	var batch []message
	for {
		select {
		case <-c.wake:
		case <-ctx.Done():
			return
		}
		batch = c.takeBatch(batch)
		err := transmit(ctx, batch)
		c.finishBatch(batch)
		if err != nil {
			c.close(closeTooMuch, "too slow")
			return
		}
	}
}

// takeBatch returns the queue, and has it go on in the memory of an earlier batch.
func (c *connection) takeBatch(spare []message) (batch []message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	batch, c.queue = c.queue, spare[:0]
	return batch
}

// finishBatch lets go of messages that have been written, or never will be.
func (c *connection) finishBatch(batch []message) {
	size, replies := 0, 0
	for _, m := range batch {
		c.release(m)
		size += m.size()
		replies += m.replyBytes()
	}
	clear(batch)
	c.mu.Lock()
	wasBehind := c.backlog > c.config.Backlog
	c.backlog -= size
	c.replies -= replies
	if c.backlog == 0 && c.drained != nil {
		close(c.drained)
		c.drained = nil
	}
	c.mu.Unlock()
	if wasBehind {
		c.wakeSectors()
	}
}

// writeAll writes to the socket. The player has Config.Idle to take the batch, or a good part of it.
func (c *connection) writeAll(_ context.Context, batch []message) error {
	if err := c.raw.limitWriting(c.config.Idle); err != nil {
		return err
	}
	size := 0
	defer func() { c.gateway.group.Metrics.Sent.Add(float64(size)) }()
	for _, m := range batch {
		if err := c.writeMessage(m); err != nil {
			return err
		}
		size += m.size()
	}
	return c.raw.limitWriting(0)
}

// writeMessage needs no context, as the socket has a deadline, and closing it ends the write.
func (c *connection) writeMessage(m message) error {
	ctx := context.Background()
	switch {
	case m.size() > protocol.PartSize && c.login.client != "":
		return c.writeParts(ctx, m)
	case len(m.body) == 0:
		return c.socket.Write(ctx, websocket.MessageBinary, m.head)
	case m.size() < limit.LargeBody:
		whole, _ := c.gateway.buffers.Get().(*[]byte)
		if whole == nil {
			whole = new([]byte)
		}
		defer c.gateway.buffers.Put(whole)
		*whole = append(append((*whole)[:0], m.head...), m.body...)
		return c.socket.Write(ctx, websocket.MessageBinary, *whole)
	}
	// A large one goes in fragments, so that its body stays shared.
	w, err := c.socket.Writer(ctx, websocket.MessageBinary)
	if err != nil {
		return err
	}
	_, headErr := w.Write(m.head)
	_, bodyErr := w.Write(m.body)
	return errors.Join(headErr, bodyErr, w.Close())
}

// writeParts writes a large message in parts. A page hears nothing of a WebSocket message until it is whole,
// so it could not otherwise tell a slow download from a server that hangs.
func (c *connection) writeParts(ctx context.Context, m message) error {
	// The first part is filled up from the body, and the rest of that stays shared.
	joined := min(len(m.body), protocol.PartSize-len(m.head)%protocol.PartSize)
	start, rest := slices.Concat(m.head, m.body[:joined]), m.body[joined:]
	left := m.size()
	var part []byte
	for _, data := range [][]byte{start, rest} {
		for piece := range slices.Chunk(data, protocol.PartSize) {
			left -= len(piece)
			part = protocol.AppendPart(part[:0], piece, left == 0)
			if err := c.socket.Write(ctx, websocket.MessageBinary, part); err != nil {
				return err
			}
		}
	}
	return nil
}
