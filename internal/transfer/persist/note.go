package persist

import (
	"fmt"

	"github.com/orrery/orrery/internal/value/codec"
)

// Note is one way in which stored values differ from what they are read as. save.Note documents its fields.
type Note struct {
	Action, Type, Field, From string
	Values                    int
}

// The values of Note.Action. Package save documents them.
const (
	Added    = string(codec.Added)
	Dropped  = string(codec.Dropped)
	Renamed  = string(codec.Renamed)
	Widened  = string(codec.Widened)
	Migrated = "migrated"
	Carried  = "carried"
)

func (n Note) String() string {
	text := fmt.Sprintf("%q", n.Type)
	if n.Field != "" {
		text += fmt.Sprintf(", field %q", n.Field)
	}
	text += ": " + n.Action
	if n.From != "" {
		text += fmt.Sprintf(" from %q", n.From)
	}
	return fmt.Sprintf("%s (%d stored)", text, n.Values)
}
