package sim

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/home"
	"github.com/orrery/orrery/internal/server/reserve"
	"github.com/orrery/orrery/store"
)

// fullPatience is how long a record waits for room. Its sector is then reloaded, which begins with a checkpoint.
const fullPatience = 600 * time.Millisecond

// batch is a machine's, with what waits for it.
type batch struct {
	sector.Batch
	// dump is the world as it was sealed, and before as of the seal before. They are nil if the machine has sealed
	// it by itself, in the midst of an input.
	before, dump *dump
	plans        []plan
	waiters      []func()
	urgent       bool
}

// write is a record on its way to the store.
type write struct {
	author   *runner
	sequence uint64
	data     []byte
	isClaim  bool
	// before and dump are those of its batch.
	before, dump *dump
}

func (d *driver) enqueue(b *batch) {
	b.waiters, d.waiters = d.waiters, nil
	if b.Record != nil {
		d.logged += int64(len(b.Record))
		b.urgent, d.urgent = d.urgent, false
	}
	d.queue = append(d.queue, b)
	if len(d.queue) == 1 {
		d.writeNext()
	}
}

// writeNext starts on the first batch of the queue.
func (d *driver) writeNext() {
	b := d.queue[0]
	if b.Record == nil {
		d.soon(0, func() { d.writeBlobs(b.Blobs) })
		return
	}
	ctx := context.Background()
	if b.urgent {
		ctx = reserve.Allow(ctx)
	}
	w := &write{author: d.runner, sequence: b.Sequence, data: bytes.Clone(b.Record), before: b.before, dump: b.dump}
	d.append(ctx, w, d.now)
}

// append repeats an append until its outcome is known, or the store has long been full.
func (d *driver) append(ctx context.Context, w *write, began time.Duration) {
	answer := func(err error) {
		isFull := errors.Is(err, store.ErrFull)
		if isFull {
			d.makeRoom()
		}
		switch {
		case err == nil:
			d.writeBlobs(d.queue[0].Blobs)
		case errors.Is(err, store.ErrConflict) || isFull && d.now-began > fullPatience:
			d.trace("%s gives up record %d: %v", d.label, w.sequence, err)
			d.giveUp(err)
		default:
			d.soon(d.upTo(200*time.Millisecond), func() { d.append(ctx, w, began) })
		}
	}
	// The request arrives even if its host has died meanwhile.
	d.after(max(d.frozenUntil-d.now, 0)+d.upTo(d.store.latency), func() {
		err := d.store.append(ctx, w)
		if err == nil && !d.ended && d.strikes(crashAtCommit, 60) {
			d.host.crash()
		}
		d.soon(d.upTo(d.store.latency), func() { answer(err) })
	})
}

func (d *driver) giveUp(err error) {
	d.queue, d.writeFailure, d.failure = nil, err, cmp.Or(d.failure, err)
	d.turn()
}

// writeBlobs follows the append of the first batch of the queue. Like that, each request arrives even if its host has died.
func (d *driver) writeBlobs(writes []home.Write) {
	if len(writes) == 0 {
		d.written()
		return
	}
	d.after(max(d.frozenUntil-d.now, 0)+d.upTo(d.store.latency), func() {
		var err error
		if ctx, w := context.Background(), writes[0]; w.Data == nil {
			err = d.store.DeleteCheckpoint(ctx, d.name, w.Name)
		} else {
			err = d.store.PutCheckpoint(ctx, d.name, w.Name, w.Data)
		}
		d.trace("%s writes %d bytes to the blob %s: %v", d.label, len(writes[0].Data), writes[0].Name, err)
		d.soon(0, func() {
			if err == nil {
				d.writeBlobs(writes[1:])
			} else {
				d.giveUp(err)
			}
		})
	})
}

// written delivers the first batch of the queue, which is durable, and goes on to the next.
func (d *driver) written() {
	b := d.queue[0]
	d.durable = b.Sequence
	d.deliver(b)
	if b.Record != nil && !d.closed {
		sealDue := d.sealDue
		d.step(sector.Durable(b.Sequence))
		d.sealDue = sealDue
	}
	d.queue = d.queue[1:]
	if len(d.queue) > 0 {
		d.writeNext()
	}
	d.turn()
}

func (d *driver) deliver(b *batch) {
	for key, place := range b.Keys {
		d.keys[key] = place
	}
	d.scenario.delivering(d.runner, b)
	for _, waiter := range b.waiters {
		waiter()
	}
	for _, mail := range b.Mail {
		d.sendMail(mail)
	}
	for _, frame := range b.Frames {
		frame.To.(*watch).sendFrame(frame)
	}
	for _, p := range b.plans {
		p.watch.sendMarker(marker{p, b.dump, b.LastEvent})
	}
	for _, a := range b.Answers {
		a.To.(*call).answer(a.Outcome)
	}
	for _, removal := range b.Removals {
		d.scenario.removing(d.runner, removal)
		for _, player := range d.clients {
			if c := player.connections[d.name]; player.name == removal.Player && c != nil && c.runner == d.runner {
				c.toClient(c.close)
			}
		}
	}
}
