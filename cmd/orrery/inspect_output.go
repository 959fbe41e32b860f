package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/sector/handoff"
)

func (in inspection) writeText(out io.Writer, values bool) {
	for _, s := range in.sectors {
		fmt.Fprintf(out, "%s: %s, entities %d, tick %d, time %v\n", escapeText(s.name), s.kind, s.whole.Living(), s.whole.Tick, s.whole.Time)
		for _, column := range s.whole.Columns {
			if t := column.Type; t.Role == change.Key {
				fmt.Fprintf(out, "%9d keys\n", len(column.Indexes))
			} else {
				fmt.Fprintf(out, "%9d %v %s (version %d, %d bytes)\n", len(column.Indexes), t.Role, escapeText(t.Name), t.Version, len(column.Values))
			}
		}
		if values {
			writeValuesText(out, s.whole)
		}
	}
	if c := in.census; c != nil {
		fmt.Fprintf(out, "in transit: trees %d, their entities %d, messages %d\n", len(c.InTransit), countMembers(c.InTransit), c.Messages)
		if len(c.Parked) > 0 {
			fmt.Fprintf(out, "parked: avatars %d, their entities %d\n", len(c.Parked), countMembers(c.Parked))
		}
	}
}

func countMembers(trees []handoff.Contents) (n int) {
	for _, tree := range trees {
		n += tree.Members
	}
	return n
}

func writeValuesText(out io.Writer, whole *change.Change) {
	for e := range storedEntities(whole) {
		if e.id != 0 {
			fmt.Fprintf(out, "entity %v (%d)\n", e.id, uint64(e.id))
		} else if len(e.values) > 0 {
			fmt.Fprintln(out, "resources")
		}
		for _, v := range e.values {
			switch v.Role {
			case change.Key:
				fmt.Fprintf(out, "  key %s\n", v.json)
			case change.Relation:
				fmt.Fprintf(out, "  %s -> %v: %s\n", escapeText(v.Name), v.target, v.json)
			default:
				fmt.Fprintf(out, "  %s: %s\n", escapeText(v.Name), v.json)
			}
		}
	}
}

// writeJSON streams, since the values can be far larger as text. Scripts depend on the names.
func (in inspection) writeJSON(out io.Writer, values bool) {
	fmt.Fprint(out, `{"sectors":[`)
	for n, s := range in.sectors {
		if n > 0 {
			fmt.Fprint(out, ",")
		}
		var counts [change.Key + 1][]string
		keys := 0
		for _, column := range s.whole.Columns {
			role := column.Type.Role
			counts[role] = append(counts[role], member(column.Type.Name, len(column.Indexes)))
			if role == change.Key {
				keys = len(column.Indexes)
			}
		}
		fmt.Fprintf(out, "\n"+`{"name":%s,"kind":%q,"tick":%d,"time_ns":%d,"entities":%d,"keys":%d,"components":%s,"relations":%s,"resources":%s`,
			quoted(s.name), s.kind, s.whole.Tick, int64(s.whole.Time), s.whole.Living(), keys,
			object(counts[change.Component]), object(counts[change.Relation]), object(counts[change.Resource]))
		if values {
			writeValuesJSON(out, s.whole)
		}
		fmt.Fprint(out, "}")
	}
	if c := in.census; c != nil {
		fmt.Fprintf(out, "\n"+`],"in_transit":%d,"entities_in_transit":%d,"messages_in_transit":%d,"parked":%d}`+"\n",
			len(c.InTransit), countMembers(c.InTransit), c.Messages, len(c.Parked))
	} else if in.running {
		fmt.Fprint(out, "\n"+`],"in_transit":null}`+"\n")
	} else {
		fmt.Fprint(out, "\n"+`],"in_transit":0}`+"\n")
	}
}

func writeValuesJSON(out io.Writer, whole *change.Change) {
	separator := "\n"
	for e := range storedEntities(whole) {
		var named, relations, edges []string
		key := `""`
		for n, v := range e.values {
			switch v.Role {
			case change.Key:
				key = v.json
			case change.Relation:
				edges = append(edges, fmt.Sprintf(`{"target":%d,"data":%s}`, uint64(v.target), v.json))
				if n+1 == len(e.values) || e.values[n+1].Type != v.Type {
					relations = append(relations, member(v.Name, "["+strings.Join(edges, ",")+"]"))
					edges = nil
				}
			default:
				named = append(named, member(v.Name, v.json))
			}
		}
		if e.id == 0 {
			fmt.Fprintf(out, `,"values":{"resources":%s,"entities":[`, object(named))
			continue
		}
		fmt.Fprintf(out, `%s{"id":%d,"key":%s,"components":%s,"relations":%s}`, separator, uint64(e.id), key, object(named), object(relations))
		separator = ",\n"
	}
	fmt.Fprint(out, "\n]}")
}

func quoted(text string) string {
	encoded, _ := marshalJSON(text) // a string cannot fail
	return encoded
}

func member(name string, value any) string { return fmt.Sprintf("%s:%v", quoted(name), value) }

func object(members []string) string { return "{" + strings.Join(members, ",") + "}" }
