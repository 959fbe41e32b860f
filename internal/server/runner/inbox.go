package runner

import (
	"sync"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/inputs"
)

// Inputs and motion mail are many and small, nobody waits for their outcome, and they matter only at the next tick. So
// they are no jobs. They gather in an inbox, and wake the sector only if it is not ticking.

const (
	// itemSize is about what an input or a piece of mail takes besides its data.
	itemSize = 96
	// An inbox wakes its sector once it has wakeAt bytes, and drops what comes past maxInbox.
	wakeAt, maxInbox = 1 << 20, 16 << 20
)

// inbox is what has come for a loaded sector. Any goroutine may use it.
type inbox struct {
	mu      sync.Mutex
	filling delivery
	// asleep means that the sector has no tick to come.
	asleep bool
}

// delivery is the contents of an inbox.
type delivery struct {
	inputs sector.Inputs
	motion []sector.Motion
	// values has the memory of the inputs' values.
	values []byte
	size   int
}

// admit counts some bytes if there is room, and says whether the sector must be woken. The caller holds the lock.
func (in *inbox) admit(size int) (admitted, wake bool) {
	before := in.filling.size
	if before+size > maxInbox {
		return false, false
	}
	in.filling.size += size
	wake = in.asleep || before < wakeAt && in.filling.size >= wakeAt
	in.asleep = false
	return true, wake
}

// Inputs gives the sector some inputs of a player, whose type and values have been checked, and which it copies.
// They are dropped if it is not loaded, or is far behind. It does not wait.
func (r *Runner) Inputs(player string, m *protocol.InputsMessage) {
	in := r.inbox.Load()
	if in == nil {
		r.group.Metrics.InputsDropped.Add(float64(len(m.Inputs)))
		return
	}
	size := 0
	for _, input := range m.Inputs {
		size += itemSize + len(input.Value)
	}
	in.mu.Lock()
	admitted, wake := in.admit(size)
	for n, d := 0, &in.filling; admitted && n < len(m.Inputs); n++ {
		input, start := m.Inputs[n], len(d.values)
		d.values = append(d.values, input.Value...)
		d.inputs.List = append(d.inputs.List, sector.PlayerInput{Player: player, Input: inputs.Input{
			Position: inputs.Position{Stream: m.Stream, Number: m.First + uint64(n)}, Type: m.Type, ViewTime: input.ViewTime, Value: d.values[start:],
		}})
	}
	in.mu.Unlock()
	if !admitted {
		r.group.Metrics.InputsDropped.Add(float64(len(m.Inputs)))
	}
	if wake {
		r.Wake()
	}
}

// DeliverMotion is Inputs for motion mail, which it keeps.
func (r *Runner) DeliverMotion(mail sector.Motion) {
	if mail.Kind == sector.WakeSector {
		r.Want()
		return
	}
	in := r.inbox.Load()
	if in == nil {
		return
	}
	in.mu.Lock()
	admitted, wake := in.admit(itemSize + len(mail.Data))
	if admitted {
		in.filling.motion = append(in.filling.motion, mail)
	}
	in.mu.Unlock()
	if wake {
		r.Wake()
	}
}

// openInbox gives the sector an inbox, if its game has a use for one.
func (d *driver) openInbox() {
	if g := d.runner.group.Game; g.HasInputs() || g.Grid != nil {
		d.spare = &delivery{}
		d.runner.inbox.Store(&inbox{})
	}
}

// emptyInbox gives the machine all that has come.
func (d *driver) emptyInbox() {
	in, taken := d.runner.inbox.Load(), d.spare
	if in == nil {
		return
	}
	in.mu.Lock()
	in.filling, *taken, in.asleep = *taken, in.filling, false
	in.mu.Unlock()
	for n := range taken.motion {
		d.step(&taken.motion[n])
	}
	if len(taken.inputs.List) > 0 {
		d.step(&taken.inputs)
	}
	if taken.size >= wakeAt {
		*taken = delivery{} // a burst is not worth keeping memory for
	}
	taken.inputs.List, taken.motion, taken.values, taken.size = taken.inputs.List[:0], nil, taken.values[:0], 0
}

// sleepUntilInput has whatever comes to the inbox wake a sector that has no tick to come.
func (d *driver) sleepUntilInput() {
	in := d.runner.inbox.Load()
	if in == nil {
		return
	}
	in.mu.Lock()
	empty := in.filling.size == 0
	in.asleep = empty
	in.mu.Unlock()
	if !empty {
		d.runner.Wake()
	}
}

// measureInputs adds what has become of inputs to the metrics.
func (d *driver) measureInputs() {
	counts, m := d.machine.TakeInputCounts(), d.runner.group.Metrics
	if counts != (sector.InputCounts{}) {
		m.InputsApplied.Add(float64(counts.Applied))
		m.InputsDropped.Add(float64(counts.Dropped))
		m.InputWaits.Add(float64(counts.Waits))
	}
}
