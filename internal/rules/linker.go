package rules

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/mod/semver"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/world/spell"
)

// linker makes a game, and gathers all that is wrong with it.
type linker struct {
	*Game
	problems []error
	names    map[string]bool
}

func (l *linker) problem(p *Plugin, format string, args ...any) {
	l.problems = append(l.problems, fmt.Errorf("plugin %q: %w", p.Name, fmt.Errorf(format, args...)))
}

// New returns the game of some plugins, or every reason why there is none.
func New(plugins []*Plugin) (*Game, error) {
	g := &Game{byType: map[reflect.Type]*Definition{}, byName: map[string]*Definition{}, configured: map[reflect.Type]*Definition{}, byPosition: map[int]*Definition{}}
	l := linker{Game: g, names: map[string]bool{}}
	if slices.Contains(plugins, nil) {
		l.problems = append(l.problems, errors.New("a plugin is nil; make it with game.NewPlugin"))
	}
	l.order(slices.DeleteFunc(slices.Clone(plugins), func(p *Plugin) bool { return p == nil }))
	for _, p := range g.Plugins {
		l.define(p)
	}
	for _, p := range g.Plugins {
		l.link(p)
	}
	g.Families = append(g.Families, &SectorFamily{Has: IsHome, Hidden: true})
	l.dryRun()
	if len(l.problems) > 0 {
		return nil, errors.Join(l.problems...)
	}
	return g, nil
}

func validName(name string) bool {
	for i, r := range name {
		if !unicode.IsLetter(r) && r != '_' && (i == 0 || !unicode.IsNumber(r) && r != '-') {
			return false
		}
	}
	return name != "" && utf8.RuneCountInString(name) <= 64
}

// order fills Plugins, each after those that it needs. It takes copies, as the user can still change the originals.
func (l *linker) order(plugins []*Plugin) {
	byName := map[string]*Plugin{}
	for _, p := range plugins {
		switch {
		case byName[p.Name] != nil:
			l.problem(p, "there are two plugins of that name")
			continue
		case !validName(p.Name):
			l.problem(p, "a name must be a letter and then up to 63 letters, digits, _ or -")
		}
		if !semver.IsValid("v" + p.Version) {
			l.problem(p, "its version %q is not like 1.2.3", p.Version)
		}
		byName[p.Name] = new(*p)
	}
	var path []string
	var place func(p *Plugin)
	place = func(p *Plugin) {
		if at := slices.Index(path, p.Name); at >= 0 {
			l.problem(p, "plugins form a cycle: %s needs %s", strings.Join(path[at:], " needs "), p.Name)
			return
		}
		if slices.Contains(l.Plugins, p) {
			return
		}
		path = append(path, p.Name)
		for _, need := range p.Needs {
			other := byName[need.Name]
			if other == nil {
				l.problem(p, "it needs the plugin %q, which is missing%s", need.Name, spell.Hint(need.Name, maps.Keys(byName)))
				continue
			}
			place(other)
			if !satisfies(other.Version, need.Version) {
				l.problem(p, "it needs version %q of %q, or a later one that is compatible, and the game has %q", need.Version, need.Name, other.Version)
			}
		}
		path = path[:len(path)-1]
		l.Plugins = append(l.Plugins, p)
	}
	for _, p := range plugins {
		place(byName[p.Name])
	}
}

// satisfies follows semantic versioning, under which each 0.x is a major version.
func satisfies(have, want string) bool {
	have, want = "v"+have, "v"+want
	series := semver.Major
	if semver.Major(want) == "v0" {
		series = semver.MajorMinor
	}
	return semver.IsValid(want) && series(have) == series(want) && semver.Compare(have, want) >= 0
}

// publish returns a plugin's name for something, with its prefix.
func (l *linker) publish(p *Plugin, name string) string {
	full := p.Name + "." + name
	if !validName(name) {
		l.problem(p, "the name %q must be a letter and then up to 63 letters, digits, _ or -", name)
	} else if l.names[full] {
		l.problem(p, "it uses the name %q twice", name)
	}
	l.names[full] = true
	return full
}

// define names, checks and indexes a plugin's types and surfaces.
func (l *linker) define(p *Plugin) {
	for _, given := range p.Definitions {
		d, index := &given, l.byType
		d.Plugin = p
		if d.Kind == Configured {
			index = l.configured
		} else {
			taken := l.names[p.Name+"."+d.Name]
			d.Name = l.publish(p, d.Name)
			if taken {
				d.Name += " (" + spell.Type(d.Go) + ")" // so that it is checked further, and clashes no more
			}
		}
		if other := index[d.Go]; other != nil {
			l.problem(p, "it defines %s, which the plugin %q has defined already", spell.Type(d.Go), other.Plugin.Name)
			continue
		}
		if err := d.prepare(); err != nil {
			l.problem(p, "the %s %s: %w", d.shownKind(), d.label(), err)
		}
		index[d.Go] = d
		l.Definitions = append(l.Definitions, d)
		if d.Sectors != nil {
			l.defineKind(p, d.Sectors)
		}
		if d.Kind == Input {
			l.Inputs = append(l.Inputs, d)
		}
		if d.Kind != Configured {
			l.byName[d.Name] = d
		}
	}
	for _, s := range p.Surfaces {
		l.Surfaces = append(l.Surfaces, protocol.Surface{Name: l.publish(p, s.Name), Layout: s.Layout})
	}
}

// link gives a plugin's handlers, reactors and fills to the definitions that they are for.
func (l *linker) link(p *Plugin) {
	for _, mistake := range p.mistakes {
		l.problem(p, "%s", mistake)
	}
	l.locators = append(l.locators, p.Locators...)
	for _, h := range p.Handlers {
		kind := Command
		if h.Answer != nil {
			kind = Request
		}
		switch d, err := l.find(p, h.Go, kind); {
		case err != nil:
			l.problem(p, "a handler: %w", err)
		case h.Answer != d.Answer:
			l.problem(p, "the request %s is answered with %s, and defined with %s", d.Name, spell.Type(h.Answer), spell.Type(d.Answer))
		case d.handler != nil:
			l.problem(p, "the %s %s has two handlers", d.Kind, d.Name)
		case h.Incomplete:
			l.problem(p, "the handler of %s needs both a validate and an apply", d.Name)
		default:
			h.plugin, d.handler = p, &h
		}
	}
	for _, r := range p.Reactors {
		r.plugin, r.Name = p, l.publish(p, r.Name)
		if d, err := l.find(p, r.Event, Event); err != nil {
			l.problem(p, "the reactor %s: %w", r.Name, err)
		} else {
			d.reactors = append(d.reactors, &r)
		}
	}
	l.linkSteps(p)
	l.linkAvatars(p)
	l.linkGrids(p)
	for _, fill := range p.Fills {
		if d, err := l.find(p, fill.Go, Slot); err != nil {
			l.problem(p, "it fills an unknown slot: %w", err)
		} else {
			d.fills = append(d.fills, fill.Value)
		}
	}
}
