package sector

// Motion is a message between sectors that is worth nothing once it is late. It is not logged, waits for no record, and
// is never repeated. It may be lost, and loads no sector.
type Motion struct {
	From, To string
	Kind     MotionKind
	Data     []byte
}

// MotionKind says what the data of a [Motion] is. A sector passes over the kinds that it does not know.
type MotionKind byte

// ForwardedInputs is inputs that follow an entity which has left.
const ForwardedInputs MotionKind = 1

func (mail *Motion) run(m *Machine) {
	switch mail.Kind {
	case GhostMail:
		m.takeGhostMail(mail.From, mail.Data)
	case ForwardedInputs:
		m.takeForwarded(mail.From, mail.Data)
	case SightsMail:
		m.takeSights(mail.From, mail.Data)
	}
}

// sendMotion adds to the motion mail of a kind for a sector. The data of one kind can be joined.
func (m *Machine) sendMotion(to string, kind MotionKind, data []byte) {
	for n := range m.motion {
		if mail := &m.motion[n]; mail.To == to && mail.Kind == kind {
			mail.Data = append(mail.Data, data...)
			return
		}
	}
	m.motion = append(m.motion, Motion{m.config.Name, to, kind, append([]byte(nil), data...)})
}

// TakeMotion returns the motion mail that has been sent since the last call. The driver delivers it at once.
func (m *Machine) TakeMotion() []Motion {
	mail := m.motion
	m.motion = nil
	return mail
}
