package sim

import (
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/value/wire"
)

// For so many ticks docs/protocol.md has an entity wait for an input. After a handoff it also sits one out.
const patience, arrivalPatience = int(250 * time.Millisecond / interval), 1 + int(time.Second/interval)

// stepModel is how a steered ship stands in one machine, since it has been loaded or has arrived there.
type stepModel struct {
	id     ecs.Entity
	course course
	// patience is for how many more ticks it must wait for the next input. At 0 it may be stopped.
	patience int
}

// checkSteps is called after each input that a machine has taken.
func (c *checker) checkSteps(d *driver, ticked bool) {
	w := (*ecs.World)(d.machine.Engine().World)
	for n, ship := range steeredShips {
		m := &d.steps[n]
		id, _ := w.Lookup(ship)
		if !w.Alive(id) {
			*m = stepModel{}
			continue
		}
		now, progress := componentOf[course](w, id), componentOf[rules.InputProgress](w, id)
		if m.id != id {
			*m = stepModel{id: id, course: now}
			if d.started && progress.Stream != 0 {
				m.patience = arrivalPatience
			}
		}
		applied := now.Count - m.course.Count
		// A client may drop inputs as it starts a new stream.
		gaveUp := now.Stops != m.course.Stops || now.Skips != m.course.Skips && progress.Consumed > 1
		switch {
		case now.Disorders > 0:
			c.fail(InputOrder, "in %s, %s has had input %d again or out of turn", d.label, ship, now.Last)
		case applied > 1 || applied == 1 && !ticked:
			c.fail(InputPace, "in %s, %s has had %d inputs at once", d.label, ship, applied)
		case gaveUp && m.patience > 0:
			c.fail(InputOrder, "in %s, %s has gone from %+v to %+v, with %d ticks left to wait", d.label, ship, m.course, now, m.patience)
		case applied == 1:
			m.patience = patience
			c.checkPace(ship, now)
		case ticked && m.patience > 0:
			m.patience--
		case ticked && now.Moving:
			c.fail(InputGap, "in %s, %s has had no input for too long, and is not stopped", d.label, ship)
		}
		if now.Stops != m.course.Stops {
			c.reach("an entity that is stopped")
		}
		m.course = now
	}
}

// checkPace is shown a ship that has just had an input. On a voyage, no border may gain it time.
func (c *checker) checkPace(ship string, now course) {
	st := c.clientOf(steeredBy[ship]).steering
	v := &st.voyage
	if v.start == nil || v.over || v.loads != c.cluster.loads {
		return
	}
	if steps := now.Count - v.count; v.count > 0 && time.Duration(steps)*interval > c.now-v.steppedAt {
		c.fail(InputPace, "%s has had %d inputs in %v", ship, steps, c.now-v.steppedAt)
	}
	v.count, v.steppedAt = now.Count, c.now
}

func (c *checker) followShots(e event) {
	v, is := e.value.(fired)
	if !is {
		return
	}
	shots := c.shots[v.Key]
	if len(shots) > 0 && v.Stroke.Serial <= shots[len(shots)-1] {
		c.fail(StepOnce, "%s fires for input %d after those for %v", v.Key, v.Stroke.Serial, shots)
	}
	c.shots[v.Key] = append(shots, v.Stroke.Serial)
}

// checkShots checks that the ships of a durable or loaded world have had just those steps that fired in the logs.
func (c *checker) checkShots(l *sectorLog, d *dump) {
	for _, e := range d.entities {
		if logged := len(c.shots[e.Key]); e.Course.Shots != logged {
			c.fail(StepOnce, "in %s, %s has fired %d times, and the logs have %d shots", l.name, e.Key, e.Course.Shots, logged)
		}
	}
}

func (c *checker) checkEffects(st *steering) {
	for _, effect := range st.Predictor.TakeEffects() {
		value, err := secondRelease().server.Payload(effect.Value)
		c.must(Prediction, err)
		serial := value.(fired).Stroke.Serial
		if st.effects[serial] {
			c.fail(Prediction, "%s is given the effect of input %d again", st.name, serial)
		}
		st.effects[serial] = true
	}
}

// belief is what a client has last heard of its ship.
type belief struct {
	// state is nil unless that was of the client's own stream.
	state       *protocol.ControlState
	course      course
	corrections int
}

func (st *steering) belief() (b belief) {
	b.corrections, _ = st.Predictor.Corrections()
	_, state := st.Pilot.Home()
	if state == nil || state.Stream == 0 || state.Stream != st.Pilot.Stream() {
		return b
	}
	r := wire.NewReader(state.Values[0].Value)
	b.state, b.course = state, readCourse(r)
	st.must(Prediction, r.End())
	return b
}

func readCourse(r *wire.Reader) (c course) {
	for _, field := range []*int{&c.Last, &c.Count, &c.Shots, &c.Skips, &c.Disorders, &c.Stops} {
		*field = int(r.Fixed(8))
	}
	c.Moving = r.Bool()
	return c
}

// checkPrediction is shown what a client has believed before and after a message.
func (c *checker) checkPrediction(st *steering, before, after belief) {
	c.followVoyage(st, after)
	if after.corrections == before.corrections {
		return
	}
	c.reach("a correction")
	if before.state == nil || after.state == nil || before.state.Stream != after.state.Stream {
		return
	}
	want, used := before.course, int(after.state.Consumed-before.state.Consumed)
	for _, in := range st.strokes[max(after.course.Last-used, 0):after.course.Last] {
		want = want.after(in)
	}
	if want == after.course {
		c.fail(Prediction, "%s is corrected, though %d inputs have led from %+v to %+v", st.name, used, before.course, want)
	}
}

// A voyage follows the storm in some runs. The ship crosses borders with no fault, so it must get every input, and the
// client must predict every step.
type voyage struct {
	begun, over bool
	// loads is the cluster's count as it began. A further load, as for work that is still set aside, calls it off.
	loads int
	// start is nil until the ship has had the input with the serial first, and is under way. It ends with the serial last.
	start       *belief
	first, last int
	// count is the ship's as of its step at steppedAt, or 0.
	count     int
	steppedAt time.Duration
}

const voyageStrokes = 7

// destination returns where an input sails to, if anywhere.
func (v *voyage) destination(serial int) string {
	if left := v.last - serial; left > 0 && left%2 == 0 {
		return []string{east, west}[left/2%2]
	}
	return ""
}

func (c *checker) followVoyage(st *steering, now belief) {
	v := &st.voyage
	switch {
	case !v.begun || v.over || now.state == nil || v.loads != c.cluster.loads:
	case v.start == nil:
		if now.course.Last >= v.first && !now.state.Stopped {
			v.start, v.last = &now, len(st.strokes)+voyageStrokes
		}
	case now.course.Skips != v.start.course.Skips || now.course.Stops != v.start.course.Stops:
		c.fail(InputOrder, "with no fault, %s has gone from %+v to %+v", st.ship, v.start.course, now.course)
	case now.corrections != v.start.corrections:
		c.fail(Prediction, "with no fault, %s is corrected at %+v", st.name, now.course)
	case now.course.Last >= v.last:
		c.reach("a voyage")
		v.over = true
	}
}

// unsettledVoyages begins those that are due. It is called only while all else has settled.
func (c *checker) unsettledVoyages() *Failure {
	for _, ship := range steeredShips {
		st := c.clientOf(steeredBy[ship]).steering
		if st == nil || st.voyage.over {
			continue
		}
		v := &st.voyage
		if !v.begun && c.now > stormTime+longestPause {
			at, _ := c.Locate(ship, "")
			v.begun, v.loads, v.first = true, c.cluster.loads, len(st.strokes)+3
			v.over = at == club && !st.player.Is(admin)
		}
		v.over = v.over || v.begun && v.loads != c.cluster.loads
		return waitingFor(InputOrder, "%s has not got through its voyage: %+v", ship, *v)
	}
	return nil
}
