package persist

import (
	"fmt"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/codec"
)

// Guard stands over stored values that have no other copy. It refuses to let a field go that may
// only have been renamed, and collects the others that go with no declaration. A nil one allows all.
type Guard struct {
	lost  []Note
	noted map[[2]string]bool // by type and field
}

// Check judges the conversion of some values of the type with a name and a declaration.
func (g *Guard) Check(name string, d *Declaration, c *Converter, values int) error {
	if g == nil || values == 0 {
		return nil
	}
	for _, lost := range c.Differences {
		if lost.What != codec.Dropped || slices.Contains(d.RetiredFields, c.Within(lost.Path)) {
			continue
		}
		if heirs := c.heirsOf(lost.Path); len(heirs) > 0 {
			return suspectedRename(c.Within(lost.Path), heirs)
		}
		if key := [2]string{name, lost.Path}; !g.noted[key] {
			if g.noted == nil {
				g.noted = map[[2]string]bool{}
			}
			g.noted[key] = true
			g.lost = append(g.lost, Note{Action: Dropped, Type: name, Field: lost.Path, Values: values})
		}
	}
	return nil
}

// Lost returns the undeclared losses that it has allowed since the last call. It gives each field once.
func (g *Guard) Lost() (lost []Note) {
	lost, g.lost = g.lost, nil
	return lost
}

// heirsOf returns the added fields that a dropped one may have become: those of its struct, and
// those of its name elsewhere in the type.
func (c *Converter) heirsOf(dropped string) (heirs []string) {
	holder, name := splitField(dropped)
	for _, d := range c.Differences {
		if h, n := splitField(d.Path); d.What == codec.Added && (h == holder || n == name) {
			heirs = append(heirs, c.Within(d.Path))
		}
	}
	return heirs
}

func splitField(path string) (holder, name string) {
	at := strings.LastIndexByte(path, '.') + 1
	return path[:at], path[at:]
}

func suspectedRename(lost string, heirs []string) error {
	_, name := splitField(lost)
	return fmt.Errorf("%w: the field %s is gone and the type has gained %s, so its values would be lost; "+
		"if it is renamed, tag the new field `orrery:\"was=%s\"`; if it has moved or changed, give the type a migration; "+
		"to drop its values, give the type game.Stored(save.RetireFields(%q))", codec.ErrMismatch, lost, strings.Join(heirs, ", "), name, lost)
}
