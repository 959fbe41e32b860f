package handoff

import (
	"slices"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/sector/timer"
	"github.com/orrery/orrery/internal/transfer/persist"
	"github.com/orrery/orrery/internal/value/wire"
)

// Contents is what a host puts in a parcel: a message, a tree with its timers, timers alone, a
// cancellation or a letter.
type Contents struct {
	Message record.Value
	// WayBack is set if the parcel opens an instance, whose parameters the message then is. It has the sectors to
	// which that may send trees back.
	WayBack []string
	// Original is the tree as it was, with its own ids in its entity fields. Its first Members
	// entities are the tree, and the rest the outsiders that it had edges with.
	Original *persist.Parcel
	Members  int
	// Detached is the tree as the destination gets it, if that needs more than to drop the
	// outsiders, as when its root must keep its world pose.
	Detached *persist.Parcel

	// Timers are due by the source's time, which the destination's may differ from. Those of a tree name
	// entities by the ids of the source, and those that follow one by the ids of the destination.
	Timers []timer.Timer
	// Cancel is the id of a timer that has gone to the destination, and is to be cancelled.
	Cancel uint64

	// Letter is only ever read. It has its own Encode.
	Letter *Letter
}

// The first byte of a parcel.
const (
	message = iota
	tree
	treeWithDetached
	treeWithTimers
	treeWithBoth
	timersAlone
	cancellation
	opening
)

// Encode returns the parcel.
func (c Contents) Encode() []byte {
	switch {
	case c.Original != nil:
		return c.encodeTree()
	case c.WayBack != nil:
		return wire.AppendStrings(c.Message.Append([]byte{opening}), c.WayBack)
	case c.Cancel != 0:
		return wire.AppendUvarint([]byte{cancellation}, c.Cancel)
	case len(c.Timers) > 0:
		return c.appendTimers([]byte{timersAlone})
	}
	return c.Message.Append([]byte{message})
}

func (c Contents) encodeTree() []byte {
	parcel := wire.AppendCount(c.Original.Append([]byte{tree}), c.Members)
	if c.Detached != nil {
		parcel[0] = treeWithDetached
		parcel = c.Detached.Append(parcel)
	}
	if len(c.Timers) > 0 {
		parcel[0] += treeWithTimers - tree
		parcel = c.appendTimers(parcel)
	}
	return parcel
}

func (c Contents) appendTimers(dst []byte) []byte {
	dst = wire.AppendCount(dst, len(c.Timers))
	for n := range c.Timers {
		dst = c.Timers[n].Append(dst)
	}
	return dst
}

func readTimers(types *change.TypeCache, r *wire.Reader) (timers []timer.Timer) {
	for n := r.Count(1); n > 0 && r.Err() == nil; n-- {
		timers = append(timers, timer.Read(types, r))
	}
	if len(timers) == 0 {
		r.Damaged("a parcel of timers has none")
	}
	return timers
}

// Events returns the message, or the events of the timers.
func (c Contents) Events() (events []record.Value) {
	if c.Message.Type != nil {
		events = append(events, c.Message)
	}
	if c.Letter != nil && c.Letter.Message.Type != nil {
		events = append(events, c.Letter.Message)
	}
	for _, t := range c.Timers {
		events = append(events, t.Event)
	}
	return events
}

// Types returns the types of the values in the parcel.
func (c Contents) Types() (types []*change.Type) {
	for _, event := range c.Events() {
		types = append(types, event.Type)
	}
	if c.Original != nil {
		for _, column := range c.Original.Change.Columns {
			types = append(types, column.Type)
		}
	}
	return types
}

// IsTree reports whether a parcel holds a tree.
func IsTree(parcel []byte) bool {
	return len(parcel) > 0 && tree <= parcel[0] && parcel[0] <= treeWithBoth
}

// IsOpening reports whether a parcel opens an instance.
func IsOpening(parcel []byte) bool { return len(parcel) > 0 && parcel[0] == opening }

// Open reads what Contents.Encode returned.
func Open(types *change.TypeCache, parcel []byte) (c Contents, err error) {
	if IsLetter(parcel) {
		return openLetter(types, parcel)
	}
	r := wire.NewReader(parcel)
	kind := r.UpTo(opening)
	switch kind {
	case message:
		c.Message = record.ReadValue(types, r)
		return c, r.End()
	case opening:
		c.Message, c.WayBack = record.ReadValue(types, r), r.Strings()
		if len(c.WayBack) == 0 {
			r.Damaged("an opening has no way back")
		}
		return c, r.End()
	case timersAlone:
		c.Timers = readTimers(types, r)
		return c, r.End()
	case cancellation:
		c.Cancel = r.Uvarint()
		if c.Cancel == 0 {
			r.Damaged("a cancellation names no timer")
		}
		return c, r.End()
	}
	c.Original = persist.ReadParcel(types, r)
	c.Members = int(r.UpTo(uint64(len(c.Original.IDs))))
	if kind == treeWithDetached || kind == treeWithBoth {
		c.Detached = persist.ReadParcel(types, r)
	}
	if kind >= treeWithTimers {
		c.Timers = readTimers(types, r)
	}
	if c.Members == 0 || c.Detached != nil && len(c.Detached.IDs) != c.Members {
		r.Damaged("a tree has the wrong number of entities")
	}
	for _, column := range c.Original.Change.Columns {
		if r.Err() == nil && column.Type.Role == change.Key && int(slices.Max(column.Indexes)) > c.Members {
			r.Damaged("an entity outside a tree has a key")
		}
	}
	return c, r.End()
}
