package game

import (
	"fmt"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/rules"
)

// Surface is a named place in a user interface, which views fill.
type Surface struct {
	// Name has its plugin's prefix.
	Name   string
	Layout Layout
}

// Layout is how a surface shows its views.
type Layout string

// The layouts.
const (
	// One shows the view with the highest priority.
	One Layout = "one"
	// Stack shows every view, highest priority first.
	Stack Layout = "stack"
	// PerEntity shows, for each entity, the best view whose traits it has.
	PerEntity Layout = "per-entity"
)

// DefineSurface publishes a surface. No option applies to one.
func DefineSurface(p *Plugin, name string, layout Layout, options ...Option) {
	for _, option := range options {
		p.rules.Require(option.apply == nil, fmt.Sprintf("the surface %q: game.%s does not apply to it; leave it out", name, option.name))
	}
	known := layout == One || layout == Stack || layout == PerEntity
	p.rules.Require(known, fmt.Sprintf("the surface %q has the layout %q; give game.One, game.Stack or game.PerEntity", name, layout))
	p.rules.Surfaces = append(p.rules.Surfaces, protocol.Surface{Name: name, Layout: string(layout)})
}

// Surfaces returns the surfaces of all the plugins.
func (g *Game) Surfaces() (surfaces []Surface) {
	for _, s := range rules.Open(g).Surfaces {
		surfaces = append(surfaces, Surface{s.Name, Layout(s.Layout)})
	}
	return surfaces
}
