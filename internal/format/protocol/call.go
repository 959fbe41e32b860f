package protocol

import "github.com/orrery/orrery/internal/value/wire"

// MaxNumber is the most that JavaScript holds exactly.
const MaxNumber = 1<<53 - 1

// Call is a message from a client. Each kind has only some of the fields.
type Call struct {
	Kind        byte
	Token       string
	ID          uint64
	Sector, Key string
	// Resume is 0, or one more than the last event that the client knows of.
	Resume uint64
	// Edits means that the frames of a Watch may have rows that are edits.
	Edits bool
	// On means that a Control or a Follow asks for its messages, and not for their end.
	On    bool
	Type  int // the position in the manifest of the type of Value
	Value []byte
	// Session, unless it is 0, sets a Command's id apart from those of the player's other clients. After is
	// then 0, or the id of the session's command that must have run in the sector before this one.
	Session, After uint64
	// Client, unless it is empty, is a random secret that a Hello's sender keeps through reconnections. Since
	// is then 0, or the number in the first Login message that the sender got.
	Client string
	Since  uint64
}

// Append appends the message.
func (c Call) Append(dst []byte) []byte {
	if c.Kind == Hello && c.Client != "" {
		dst = wire.AppendString(append(dst, clientHello), c.Token)
		return wire.AppendUvarint(wire.AppendString(dst, c.Client), c.Since)
	}
	switch {
	case c.Kind == Command && c.Session != 0:
		dst = wire.AppendUvarint(wire.AppendUvarint(append(dst, sessionCommand), c.Session), c.After)
	case c.Kind == Watch && c.Edits:
		dst = append(dst, editsWatch)
	default:
		dst = append(dst, c.Kind)
	}
	switch c.Kind {
	case Hello, Renew:
		return wire.AppendString(dst, c.Token)
	case Watch:
		return wire.AppendUvarint(wire.AppendString(dst, c.Sector), c.Resume)
	case Unwatch:
		return wire.AppendString(dst, c.Sector)
	case Control:
		return wire.AppendBool(wire.AppendString(dst, c.Sector), c.On)
	case Follow:
		return wire.AppendBool(dst, c.On)
	case Locate:
		return wire.AppendString(wire.AppendUvarint(dst, c.ID), c.Key)
	}
	dst = wire.AppendString(wire.AppendString(wire.AppendUvarint(dst, c.ID), c.Sector), c.Key)
	return wire.AppendString(wire.AppendCount(dst, c.Type), c.Value)
}

// ReadCall reads a message. The call's Value shares the memory of data.
func ReadCall(data []byte) (c Call, err error) {
	r := wire.NewReader(data)
	c.Kind = r.Byte()
	switch c.Kind {
	case Hello, Renew:
		c.Token = r.Text()
	case clientHello:
		c.Kind, c.Token, c.Client, c.Since = Hello, r.Text(), r.Text(), r.UpTo(MaxNumber)
		if len(c.Client) < 16 || len(c.Client) > 64 {
			r.Damaged("a client's secret must have 16 to 64 bytes")
		}
	case editsWatch:
		c.Kind, c.Edits = Watch, true
		fallthrough
	case Watch:
		c.Sector, c.Resume = r.Text(), r.UpTo(MaxNumber)
	case Unwatch:
		c.Sector = r.Text()
	case Control:
		c.Sector, c.On = r.Text(), r.Bool()
	case Follow:
		c.On = r.Bool()
	case Locate:
		c.ID, c.Key = r.UpTo(MaxNumber), r.Text()
	case sessionCommand:
		c.Kind, c.Session, c.After = Command, r.UpTo(MaxNumber), r.UpTo(MaxNumber)
		if c.Session == 0 {
			r.Damaged("a command's session is 0")
		}
		fallthrough
	case Command, Request:
		c.ID, c.Sector, c.Key = r.UpTo(MaxNumber), r.Text(), r.Text()
		c.Type, c.Value = r.Int(), r.Bytes()
	default:
		r.Damaged("%d is no message", c.Kind)
	}
	return c, r.End()
}

// Outcome is a Result or an Answer.
type Outcome struct {
	ID     uint64
	Status byte
	Reason string
	// Schema is nil if there is no value.
	Schema, Value []byte
}

// Append appends the message of the given kind.
func (o Outcome) Append(dst []byte, kind byte) []byte {
	dst = wire.AppendString(append(wire.AppendUvarint(append(dst, kind), o.ID), o.Status), o.Reason)
	dst = wire.AppendBool(dst, o.Schema != nil)
	if o.Schema != nil {
		dst = wire.AppendString(wire.AppendString(dst, o.Schema), o.Value)
	}
	return dst
}

// ReadOutcome reads what follows the first byte. The caller checks r.End.
func ReadOutcome(r *wire.Reader) Outcome {
	o := Outcome{ID: r.Uvarint(), Status: r.Byte(), Reason: r.Text()}
	if r.Bool() {
		o.Schema, o.Value = r.Bytes(), r.Bytes()
	}
	return o
}

// AppendUnwatched appends an Unwatched.
func AppendUnwatched(dst []byte, sector string, again bool, reason string) []byte {
	return wire.AppendString(wire.AppendBool(wire.AppendString(append(dst, Unwatched), sector), again), reason)
}
