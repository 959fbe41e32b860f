package ecs_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/ecs"
)

// harbour returns a small world in which everything likes everything.
func harbour(t *testing.T) (*ecs.World, ids) {
	w := newWorld(t)
	ecs.Of[Velocity](w, ecs.Named("top speed"))
	e := ids{w.Spawn(Health(1)), w.Spawn(Position{}), w.Spawn(Position{}, Docked{}), w.Spawn(Velocity{})}
	must(t, w.SetParent(e[1], e[0]), w.SetParent(e[2], e[0]), w.SetParent(e[3], e[2]), w.SetKey(e[2], "flagship"))
	for i := range len(e) * len(e) {
		must(t, ecs.RelationOf[Likes](w).Add(e[i/len(e)], e[i%len(e)]))
	}
	return w, e
}

// filterTexts has the positions in harbour that each text matches.
var filterTexts = map[string][]int{
	" \n":                                {0, 1, 2, 3},
	"Position, !Docked, ChildOf(Health)": {1},
	"Health | Position, !Docked":         {0, 1},
	"Docked | (Position, !Docked)":       {1, 2},
	"!Position | Docked":                 {0, 2, 3},
	"!!ChildOf":                          {1, 2, 3},
	"ChildOf ( )":                        {1, 2, 3},
	"ChildOf(ChildOf(Health, !Docked))":  {3},
	"ChildOf(@flagship) | @flagship":     {2, 3},
	"\uFEFF\"top speed\"\r\n":            {3},
	strings.Repeat("Likes(", 32) + "Docked" + strings.Repeat(")", 32):         {0, 1, 2, 3},
	strings.Repeat("Likes(", 32) + "Docked, Health" + strings.Repeat(")", 32): nil, // 4^32 paths
}

var filterFaults = map[string]string{
	"Position,":             "line 1, column 10: expected a component or relation, but the text ends",
	"Position Docked":       `line 1, column 10: expected "," or "|", found "D"`,
	"Position,\n  Dokced":   `line 2, column 3: no component or relation is named "Dokced"; did you mean "Docked"?`,
	"\u00a0(Docked":         `line 1, column 9: expected ")"`,
	"Docked)":               "column 7",
	"()":                    "column 2",
	"Position(Docked)":      "only a relation has a target",
	"ChildOf(#ship)":        `column 9: "ship" is no entity id`,
	"@nobody":               `no entity has the key "nobody"`,
	`"top speed`:            "not closed",
	"\xff":                  "column 1",
	strings.Repeat("!", 99): "column 34: the filter nests more than 32 deep",
	strings.Repeat("(", 99): "nests more than 32 deep",
}

func TestParseFilter(t *testing.T) {
	w, e := harbour(t)
	matches := func(text string, want ...int) {
		t.Helper()
		filter, err := ecs.ParseFilter(w, text)
		must(t, err)
		var got []int
		for id := range ecs.NewQuery(w, filter).All() {
			got = append(got, slices.Index(e, id))
		}
		slices.Sort(got)
		same(t, text, got, want...)
	}
	for text, want := range filterTexts {
		matches(text, want...)
	}
	matches(fmt.Sprintf("ChildOf(#%v)", e[0]), 1, 2)
	matches(fmt.Sprintf("#%d", uint64(e[3])), 3)
}

func TestParseErrorsGiveThePosition(t *testing.T) {
	w, _ := harbour(t)
	faulty := func(text, want string) {
		t.Helper()
		var fault *ecs.ParseError
		if _, err := ecs.ParseFilter(w, text); !errors.As(err, &fault) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: error = %v, want a *ParseError with %q", text, err, want)
		}
	}
	for text, want := range filterFaults {
		faulty(text, want)
	}
	faulty(strings.Repeat("Docked,", 10_000), "longer than 65536 bytes")
}

// FuzzParseFilter checks that any text gives an error within it, or a filter on
// which a loop, a tracker and the negated text agree.
func FuzzParseFilter(f *testing.F) {
	for text := range filterTexts {
		f.Add(text)
	}
	for text := range filterFaults {
		f.Add(text)
	}
	f.Add("ChildOf(#1v1) | #2")
	f.Fuzz(func(t *testing.T, text string) {
		w, e := harbour(t)
		filter, err := ecs.ParseFilter(w, text)
		if err != nil {
			var fault *ecs.ParseError
			if !errors.As(err, &fault) || fault.Offset > len(text) || fault.Column < 1 || fault.Line != 1+strings.Count(text[:fault.Offset], "\n") {
				t.Fatalf("error = %#v", err)
			}
			return
		}
		plain, tracked := ecs.NewQuery(w, filter), ecs.NewQuery(w, filter, ecs.ParentsFirst[ecs.ChildOf]())
		if negated, err := ecs.ParseFilter(w, "!("+text+")"); err == nil {
			equal(t, "matches and others", plain.Count()+ecs.NewQuery(w, negated).Count(), len(e))
		}
		must(t, ecs.Of[Docked](w).Set(e[0], Docked{}), w.Destroy(e[2]))
		same(t, "tracked", slices.Sorted(tracked.All()), slices.Sorted(plain.All())...)
	})
}
