package save

import "github.com/orrery/orrery/internal/transfer/persist"

// Report lists how a file differs from the types that it is loaded as. It is empty if
// they agree.
type Report []Note

// Note is one difference between a stored type and the one that it is loaded as.
type Note struct {
	Action Action
	// Type is the name of a component, relation or resource.
	Type string
	// Field is a path such as "Hull.Plates[].Mass", or "" for the whole type.
	Field string
	// From is the old name, kind or version, if there is one.
	From string
	// Values is how many values of the type the file has.
	Values int
}

// String describes the difference in one line.
func (n Note) String() string {
	return persist.Note{Action: string(n.Action), Type: n.Type, Field: n.Field, From: n.From, Values: n.Values}.String()
}

// Action is what a load does about a difference.
type Action string

// The actions.
const (
	Added    Action = Action(persist.Added)   // the file lacks a field, which gets its default
	Dropped  Action = Action(persist.Dropped) // a stored field or type is thrown away
	Renamed  Action = Action(persist.Renamed) // a field or type is found under an earlier name
	Widened  Action = Action(persist.Widened) // a field gets a type that holds more
	Migrated Action = persist.Migrated        // migrations run
	Carried  Action = persist.Carried         // an unknown type is kept as it is
)

func reportOf(notes []persist.Note) (report Report) {
	for _, n := range notes {
		report = append(report, Note{Action(n.Action), n.Type, n.Field, n.From, n.Values})
	}
	return report
}
