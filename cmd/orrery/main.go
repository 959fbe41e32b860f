package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
	"golang.org/x/term"
)

// The exit statuses, besides 0.
const (
	statusFailed      = 1
	statusUsage       = 2
	statusInterrupted = 130
)

// errInterrupted marks a command that was stopped short of what it was asked to do.
var errInterrupted = errors.New("interrupted")

type commandLine struct {
	Version kong.VersionFlag `help:"Print the version."`

	Demo    demoCommand    `cmd:"" help:"Fly ships made of entity trees across sectors, and serve a page on which to steer one."`
	Scene   sceneCommand   `cmd:"" help:"Load a scene or glTF file into a world, and print its tree."`
	Inspect inspectCommand `cmd:"" help:"Show what a save file or a stored game holds, without the game's code."`
	Log     logCommand     `cmd:"" help:"Print a stored game's events as JSON Lines."`
	Verify  verifyCommand  `cmd:"" help:"Check that a stored game is undamaged, and that no tree is lost between its sectors."`
	Backup  backupCommand  `cmd:"" help:"Copy a data folder as it is at one moment, even while its game runs."`
	Copy    copyCommand    `cmd:"" help:"Copy a stopped game from a data folder to NATS, or back."`
	New     newCommand     `cmd:"" help:"Write a small multiplayer game to start from, with a test and a page."`

	AcceptLoss acceptLossCommand `cmd:"" help:"Let a data folder that has lost its last commits be used without them."`
}

// console is what a command uses of its process, so that tests can replace it.
type console struct {
	stdout, stderr io.Writer
	// terminal means that stderr is one.
	terminal bool
	// catchInterrupt makes an interrupt end the context in place of the process.
	catchInterrupt func() (context.Context, context.CancelFunc)
	// listen is net.Listen.
	listen func(network, address string) (net.Listener, error)
}

// note prints one line on standard error. Its arguments may be anyone's text.
func (c *console) note(format string, args ...any) {
	fmt.Fprintln(c.stderr, "orrery:", escapeText(fmt.Sprintf(format, args...)))
}

func main() {
	os.Exit(run(os.Args[1:], &console{
		stdout:         os.Stdout,
		stderr:         os.Stderr,
		terminal:       term.IsTerminal(int(os.Stderr.Fd())),
		catchInterrupt: catchInterrupt,
		listen:         net.Listen,
	}))
}

func catchInterrupt() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second interrupt ends the process
	return ctx, stop
}

// newParser calls helped where it has printed a help text or the version.
func newParser(c *console, helped func()) *kong.Kong {
	parser := kong.Must(new(commandLine),
		kong.Name("orrery"),
		kong.Description(description),
		kong.Vars{"version": version(debug.ReadBuildInfo())},
		kong.Writers(c.stdout, c.stderr),
		kong.Exit(func(int) { helped() }),
		kong.KindMapper(reflect.String, kong.MapperFunc(verbatim)),
		kong.KindMapper(reflect.Int, kong.MapperFunc(decimal)),
		kong.KindMapper(reflect.Uint64, kong.MapperFunc(decimal)),
		kong.WithHyphenPrefixedParameters(true), // so that -1 is refused as a number, not as a flag
	)
	for _, command := range parser.Model.Children {
		command.Detail = details[command.Name]
	}
	return parser
}

// run carries out a command line and returns the exit status.
func run(args []string, c *console) int {
	c = new(*c)
	c.stderr = hideCredentials(c.stderr, args)
	var helped bool
	parser := newParser(c, func() { helped = true })
	if len(args) > 0 && args[0] == "help" {
		args = append(slices.Clone(args[1:]), "--help")
	}
	command, err := parser.Parse(args)
	if helped {
		return 0
	}
	if err != nil {
		c.note("%v (see %s --help)", err, commandOf(err))
		return statusUsage
	}
	err = command.Run(c)
	if err == nil {
		return 0
	}
	c.note("%s", oneLine(err))
	if errors.Is(err, errInterrupted) {
		return statusInterrupted
	}
	return statusFailed
}

// oneLine sets the causes of an errors.Join side by side. Any other line break is from the input.
func oneLine(err error) string {
	text := err.Error()
	joined, ok := errors.AsType[interface {
		error
		Unwrap() []error
	}](err)
	if !ok {
		return text
	}
	var causes, lines []string
	for _, cause := range joined.Unwrap() {
		causes = append(causes, cause.Error())
		lines = append(lines, oneLine(cause))
	}
	return strings.Replace(text, strings.Join(causes, "\n"), strings.Join(lines, "; "), 1)
}

// commandOf names the command whose help explains a usage error.
func commandOf(err error) string {
	fault, ok := errors.AsType[*kong.ParseError](err)
	if ok && fault.Context != nil && fault.Context.Selected() != nil {
		return "orrery " + fault.Context.Selected().Name
	}
	return "orrery"
}

// withPrefix says where an error came about. It returns nil for nil, and adds nothing if where is empty.
func withPrefix(where string, err error) error {
	if err == nil || where == "" {
		return err
	}
	return fmt.Errorf("%s: %w", where, err)
}
