package protocol

import (
	"bytes"
	"math"
	"slices"
)

// This file finds few steps that turn one sequence into another, in time that is in proportion to their lengths.

// step is an action on some elements in a row, at the position from in the old sequence and to in the new.
type step struct{ action, from, to, count int }

// end returns the positions that follow the step.
func (s step) end() (from, to int) {
	switch s.action {
	case removeElements:
		return s.from + s.count, s.to
	case insertElements:
		return s.from, s.to + s.count
	}
	return s.from + s.count, s.to + s.count
}

// addStep adds to the steps that start at first, and joins a step to the one before if it continues that.
func (d *Differ) addStep(first int, st step) {
	if st.count == 0 {
		return
	}
	if len(d.steps) > first {
		last := &d.steps[len(d.steps)-1]
		from, to := last.end()
		if last.action == st.action && from == st.from && to == st.to {
			last.count += st.count
			return
		}
	}
	d.steps = append(d.steps, st)
}

// alignment is a comparison under way. The elements from i up to endI, and from j up to endJ, have no steps yet.
type alignment struct {
	from, to         *sequence
	i, j, endI, endJ int
	// first is where its steps start.
	first int
	// effort is how many more comparisons of elements the search for shifts may take.
	effort int
}

func (a *alignment) match(i, j int) int {
	same := a.from.match(i, a.endI, a.to, j, a.endJ)
	a.effort -= 1 + same/8
	return same
}

// skipAlike passes the leading elements that are alike, and reports whether both sequences have any left.
func (a *alignment) skipAlike() bool {
	same := a.match(a.i, a.j)
	a.i, a.j = a.i+same, a.j+same
	return a.i < a.endI && a.j < a.endJ
}

func (d *Differ) advance(a *alignment, action, count int) {
	st := step{action, a.i, a.j, count}
	d.addStep(a.first, st)
	a.i, a.j = st.end()
}

// align returns the steps between two sequences. It compares them position by position, and if that changes many
// elements, looks for shifts that would change fewer.
func (d *Differ) align(from, to *sequence) []step {
	a := alignment{from: from, to: to, endI: from.count, endJ: to.count, first: len(d.steps)}
	a.skipAlike()
	same := from.matchBack(a.i, a.endI, to, a.j, a.endJ)
	a.endI, a.endJ = a.endI-same, a.endJ-same
	shifted := a
	inPlace := d.alignInPlace(&a)
	// A shift shows as another length, or as runs of changed elements.
	changed := total(inPlace, changeElements)
	if changed == 0 || from.count == to.count && 2*changed < 3*len(inPlace) {
		return inPlace
	}
	shifted.first, shifted.effort = len(d.steps), 256+8*(from.count+to.count)
	for found := true; found && shifted.skipAlike() && shifted.effort > 0; {
		found = d.alignSome(&shifted) || d.skipBlock(&shifted)
	}
	if steps := d.alignInPlace(&shifted); weight(steps) < weight(inPlace) {
		return steps
	}
	return inPlace
}

// weight stands for the bytes that some steps take. A removal takes next to none.
func weight(steps []step) int {
	return len(steps) + 2*total(steps, changeElements) + 3*total(steps, insertElements)
}

// alignInPlace finishes an alignment with no shift, and returns all its steps.
func (d *Differ) alignInPlace(a *alignment) []step {
	for a.skipAlike() {
		count, most := 1, min(a.endI-a.i, a.endJ-a.j)
		for count < most && !bytes.Equal(a.from.run(a.i+count, 1), a.to.run(a.j+count, 1)) {
			count++
		}
		d.advance(a, changeElements, count)
	}
	d.advance(a, removeElements, a.endI-a.i)
	d.advance(a, insertElements, a.endJ-a.j)
	return d.steps[a.first:]
}

// maxDistance is the most elements that one round of alignSome removes, inserts or changes.
const maxDistance = 32

// alignSome is Ukkonen's search for the least edit distance, cut off at a small one. It adds the steps of the path
// that has got furthest, unless that has found hardly any elements alike, and reports whether it has.
//
// A shift is how many more new elements than old ones a path has passed. For each distance and each shift up to
// that, reach has the most old elements that a path can pass, or -1.
func (d *Differ) alignSome(a *alignment) bool {
	olds, news := a.endI-a.i, a.endJ-a.j
	most := min(maxDistance, 2+int(math.Sqrt(float64(olds+news))))
	d.reach = append(d.reach[:0], 0)
	distance, best, furthest := 0, 0, 0
	for distance < most && furthest < olds+news {
		distance++
		furthest = 0
		for shift := -distance; shift <= distance; shift++ {
			_, passed := d.lastMove(distance, shift, olds, news)
			if passed >= 0 {
				passed += a.match(a.i+passed, a.j+passed+shift)
			}
			if passed >= 0 && 2*passed+shift > furthest {
				best, furthest = shift, 2*passed+shift
			}
			d.reach = append(d.reach, int32(passed))
		}
	}
	if furthest < min(olds+news, 3*distance) {
		return false
	}
	var moves [maxDistance]step
	path := moves[:0]
	// The last moves of a path that was cut off are guesses, until alike elements follow one.
	sure, next := furthest == olds+news, furthest
	for shift := best; distance > 0; distance-- {
		st, _ := d.lastMove(distance, shift, olds, news)
		from, to := st.end()
		sure = sure || from+to < next
		if sure {
			path = append(path, st)
		}
		shift, next = st.to-st.from, st.from+st.to
	}
	i, j := a.i, a.j
	for _, st := range slices.Backward(path) {
		a.i, a.j = i+st.from, j+st.to
		d.advance(a, st.action, 1)
	}
	return true
}

// lastMove returns the step that takes a path furthest at a distance and a shift, and how many old elements it has then passed, or -1.
func (d *Differ) lastMove(distance, shift, olds, news int) (best step, passed int) {
	passed = -1
	distance--
	for action, before := range [...]int{removeElements: shift + 1, insertElements: shift - 1, changeElements: shift} {
		if before < -distance || before > distance {
			continue
		}
		reached := int(d.reach[distance*distance+distance+before])
		st := step{action, reached, reached + before, 1}
		if from, to := st.end(); reached >= 0 && from <= olds && to <= news && from >= passed {
			best, passed = st, from
		}
	}
	return best, passed
}

// skipBlock looks for a long run of elements that was removed or inserted, and reports whether it has added its step.
func (d *Differ) skipBlock(a *alignment) bool {
	removed := a.from.find(a.to.run(a.j, 1), a.i, a.endI) - a.i
	inserted := a.to.find(a.from.run(a.i, 1), a.j, a.endJ) - a.j
	a.effort -= removed + inserted
	wasRemoved, wasInserted := a.i+removed < a.endI, a.j+inserted < a.endJ
	switch {
	case wasRemoved && (!wasInserted || removed <= inserted):
		d.advance(a, removeElements, removed)
	case wasInserted:
		d.advance(a, insertElements, inserted)
	}
	return wasRemoved || wasInserted
}
