package rules

// HasInputs reports whether the game defines any input.
func (g *Game) HasInputs() bool { return len(g.Inputs) > 0 }

// InputEncodedAs returns the input that has a name and a layout, as [change.Type.Encoded] gives them, or nil.
func (g *Game) InputEncodedAs(encoded []byte) *Definition {
	for _, d := range g.Inputs {
		if d.Type.Encoded() == string(encoded) {
			return d
		}
	}
	return nil
}

// LikeliestInput returns the input for an entity that has yet to get one: the first whose step predicts the most of its
// components, and the fewest that it lacks. It is nil if no input has a step.
func (st *Stepper) LikeliestInput(e Entity) (likeliest *Definition) {
	best := 0
	for _, d := range st.engine.Game.Inputs {
		if d.step == nil {
			continue
		}
		fit := 0
		for _, w := range st.states[d.step.number].writes {
			if w.component.Get(e).IsNil() {
				fit--
			} else {
				fit += 2
			}
		}
		if likeliest == nil || fit > best {
			likeliest, best = d, fit
		}
	}
	return likeliest
}
