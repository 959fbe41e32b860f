package core

// Reason is why entities are coming or going. Package ecs documents it.
type Reason uint8

// The reasons.
const (
	Ordinary Reason = iota
	Loading
	Arriving
	Departing
)

// Reason returns the reason for the change that is being made or heard of.
func (w *World) Reason() Reason { return w.scope.reason }

// SetReason sets the reason for the changes that follow, and returns the last.
func (w *World) SetReason(reason Reason) (last Reason) {
	last, w.scope.reason = w.scope.reason, reason
	return last
}

// SetOrigin names the system that makes the changes that follow, for their errors, and returns the
// last name. An empty one means none.
func (w *World) SetOrigin(name string) (last string) {
	last, w.scope.origin = w.scope.origin, name
	w.queue.origin = 0
	return last
}
