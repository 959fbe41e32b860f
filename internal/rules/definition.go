package rules

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/transfer/persist"
	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/internal/world/spell"
	"github.com/orrery/orrery/save"
)

// Kind is what a definition defines.
type Kind string

// The kinds.
const (
	Trait     Kind = "trait"
	Component Kind = "component"
	Relation  Kind = "relation"
	Resource  Kind = "resource"
	Event     Kind = "event"
	Command   Kind = "command"
	Request   Kind = "request"
	Input     Kind = "input"
	Slot      Kind = "slot"
	// Configured is a type that a module registers, and that game.Configure gives options to.
	Configured Kind = "setting"
)

// Durability is when a value is stored.
type Durability uint8

// The durabilities. Package game documents them.
const (
	Logged Durability = iota
	Checkpointed
	Transient
)

// Definition publishes a Go type under a name.
type Definition struct {
	Kind          Kind
	Name          string // without the plugin's prefix until New has seen it
	Go            reflect.Type
	Options       []string // the names of those that were given
	Durability    Durability
	Stored        []save.TypeOption
	Replicated    bool
	Viewers       *Viewers
	Quantizations []Quantization
	Answer        reflect.Type // of a request
	// Sectors is set for an event that is the parameters of a kind of sector.
	Sectors *SectorKind
	// Audience calls that method of an event.
	Audience func(event any) record.Audience
	// Register registers the type in a world under its full name.
	Register func(w *core.World, name string)

	// New sets the fields below.
	Plugin   *Plugin
	Type     *change.Type // of an event, a command, a request or an input
	Position int          // of one of those in the manifest
	// ServerOnly means that the manifest leaves an event out, as it seems to be for the server only. Its
	// Position is then that of protocol.Envelope, in which it is sent if it turns out to be for players.
	ServerOnly  bool
	answer      *Definition
	declaration persist.Declaration
	encoder     *codec.Encoder
	decoder     *persist.Converter
	reactors    []*Reactor
	handler     *Handler
	step        *Step
	fills       []any
}

func (d *Definition) label() string { return cmp.Or(d.Name, spell.Type(d.Go)) }

// shownKind returns the kind that its user knows it as.
func (d *Definition) shownKind() Kind {
	if d.Sectors != nil {
		return sectorKind
	}
	return d.Kind
}

// prepare compiles a definition.
func (d *Definition) prepare() error {
	if err := persist.Protect(func() error { d.declaration = persist.Declare(d.Go, d.Stored); return nil }); err != nil {
		return withoutStack(err)
	}
	if err := d.checkOptions(); err != nil {
		d.Durability, d.Replicated = Logged, false // so that it is reported once
		return err
	}
	d.prefixEarlierNames()
	d.declaration.Transient = d.Durability == Transient
	if !d.isMessage() {
		return nil
	}
	var err error
	if d.Answer != nil {
		d.answer, err = newReply(d.Answer)
		if err != nil {
			return err
		}
	}
	d.encoder, err = codec.NewEncoder(d.Go)
	if err != nil {
		return err
	}
	d.Type = change.NewType(change.Component, d.Name, d.declaration.Version(), d.encoder.Schema)
	d.decoder, err = persist.NewConverter(d.Type, &d.declaration, mem.TypeOf(d.Go))
	if err == nil && d.Kind == Input {
		return d.checkInput()
	}
	return err
}

// isMessage reports whether values of the type are sent, and are no part of a world.
func (d *Definition) isMessage() bool {
	_, is := messageKinds[d.Kind]
	return is
}

// optionsOf has the options of package game that apply to each kind.
var optionsOf = map[Kind][]string{
	Trait:      {"Transient", "Stored", "Registered", "Replicated", "Quantized"},
	Component:  {"Checkpointed", "Transient", "Stored", "Registered", "Replicated", "Quantized"},
	Relation:   {"Transient", "Stored", "Registered", "Replicated", "Quantized"},
	Resource:   {"Checkpointed", "Transient", "Stored", "Registered", "Replicated", "Quantized"},
	Configured: {"Checkpointed", "Transient", "Stored", "Replicated", "Quantized"},
	Event:      {"Transient", "Stored"},
	Command:    {"Stored"},
	Request:    {"Stored"},
	sectorKind: {"DefineSectorKind", "Stored", "Capacity", "CloseWhenEmpty", "Public"},
}

// checkOptions returns an error if an option would have no effect, or undo another.
func (d *Definition) checkOptions() error {
	given := func(option string) bool { return slices.Contains(d.Options, option) }
	switch {
	case d.Kind == Trait && given("Checkpointed"):
		return errors.New("game.Checkpointed is for what systems write, and only reactors write a trait; use game.DefineComponent")
	case d.Kind == Event && given("Replicated"):
		return errors.New("game.Replicated does not apply to it, as an event goes to its Audience; leave it out")
	}
	for _, option := range d.Options {
		if !slices.Contains(optionsOf[d.shownKind()], option) {
			return fmt.Errorf("game.%s does not apply to it; leave it out", option)
		}
	}
	switch {
	case d.declaration.Transient:
		return errors.New("give game.Transient() in place of game.Stored(save.Transient())")
	case given("Checkpointed") && given("Transient"):
		return errors.New("it is both game.Checkpointed and game.Transient; choose one")
	case given("Quantized") && !given("Replicated"):
		return errors.New("game.Quantized rounds what is sent to players; add game.Replicated")
	}
	return nil
}

// prefixEarlierNames adds each earlier name that has no dot with the plugin's prefix. The bare one
// stays, since a type that a module has registered is stored with none.
func (d *Definition) prefixEarlierNames() {
	for _, name := range d.declaration.Was {
		if d.Kind != Configured && !strings.Contains(name, ".") {
			d.declaration.Was = append(d.declaration.Was, d.Plugin.Name+"."+name)
		}
	}
}
