package core

import (
	"fmt"
	"strings"
	"sync"
)

// Activities is the callbacks of a world that have been called and have not returned, outermost first.
// Another goroutine can read it, to name the one that hangs. A nil one records nothing.
type Activities struct {
	mu    sync.Mutex
	stack []activity
}

type activity struct{ kind, name string }

// Push notes a callback, such as "system " and "move", and returns the argument for Pop.
func (a *Activities) Push(kind, name string) (depth int) {
	if a == nil {
		return 0
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.stack = append(a.stack, activity{kind, name})
	return len(a.stack) - 1
}

// Pop undoes a Push, and any later one that a panic has left.
func (a *Activities) Pop(depth int) {
	if a == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.stack = a.stack[:min(depth, len(a.stack))]
}

// String lists the callbacks, or is empty.
func (a *Activities) String() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	var parts []string
	for _, running := range a.stack {
		if running.name == "" {
			parts = append(parts, running.kind)
		} else {
			parts = append(parts, fmt.Sprintf("%s%q", running.kind, running.name))
		}
	}
	return strings.Join(parts, ", ")
}

// RecordActivities has the world's callbacks noted in a.
func (w *World) RecordActivities(a *Activities) { w.scope.activities = a }

// Activities returns what RecordActivities was given, or nil.
func (w *World) Activities() *Activities { return w.scope.activities }

const hookActivity = "a hook of "

// guardHook is Guard for a hook of a type.
func (w *World) guardHook(of *Kind, f func()) error {
	depth := w.scope.activities.Push(hookActivity, of.name)
	err := w.Guard(f)
	w.scope.activities.Pop(depth)
	return err
}

// Release frees the memory of activities that have all ended.
func (a *Activities) Release() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.stack = nil
}
