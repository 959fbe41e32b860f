package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/alecthomas/kong"

	"github.com/orrery/orrery/bench/internal/must"
)

type options struct {
	Players    int           `default:"2000" help:"WebSocket players."`
	Entities   int           `default:"200000" help:"Entities in all sectors."`
	Sectors    int           `default:"4" help:"Sectors."`
	For        time.Duration `default:"30s" help:"How long each player plays."`
	Abusers    int           `help:"Players who misbehave, each in one way, in a second run."`
	Abuse      []string      `placeholder:"WAY" help:"The ways in which they do, by turns: ${abuses}. The default is all."`
	Vaults     int           `default:"200" help:"Unloaded sectors, for them to knock at."`
	CPUProfile string        `name:"cpuprofile" placeholder:"FILE" help:"Write a CPU profile of the server's last run."`

	Play    string `hidden:"" help:"Be the players of the server at this address."`
	Disturb string `hidden:"" help:"Be its abusers."`
}

func main() {
	var o options
	kong.Parse(&o, kong.Name("load"), kong.Vars{"abuses": abuseNames()})
	if err := o.run(); err != nil {
		fmt.Fprintln(os.Stderr, "load:", err)
		os.Exit(1)
	}
}

func (o options) run() error {
	ways, err := abusesNamed(o.Abuse)
	switch {
	case err != nil:
		return err
	case min(o.Sectors, o.Players, o.Vaults) < 1 || o.Abusers < 0 || o.Entities/shipSize/o.Sectors*o.Sectors < o.Players:
		return errors.New("there must be a sector, a vault, a player, and ten entities for each player")
	case o.Play != "":
		stats, err := o.runPlayers(o.Play)
		return errors.Join(err, json.NewEncoder(os.Stdout).Encode(stats))
	case o.Disturb != "":
		o.runAbusers(context.Background(), o.Disturb, ways)
		return nil
	}
	return must.Try(func() { o.compare(os.Stdout, subprocesses{must.Get(os.Executable())}) })
}

// clients runs those who connect to the server at a URL.
type clients interface {
	runPlayers(url string) (playerStats, error)
	// runAbusers goes on until ctx ends.
	runAbusers(ctx context.Context, url string) error
}

// compare runs the server without abusers and then, if there are to be any, with them.
func (o options) compare(out io.Writer, from clients) {
	alone := o.serve(from, false)
	alone.write(out)
	if o.Abusers == 0 {
		return
	}
	abused := o.serve(from, true)
	fmt.Fprintf(out, "\nbeside %d abusers\n", o.Abusers)
	abused.write(out)
	fmt.Fprintf(out, "\nthe commands' p99 is %.2f times that without them\n", abused.Commands.P99.Seconds()/alone.Commands.P99.Seconds())
}

// subprocesses runs the clients as copies of this program, with its own flags and a hidden one.
type subprocesses struct{ program string }

func (p subprocesses) runPlayers(url string) (stats playerStats, err error) {
	command := exec.Command(p.program, append(os.Args[1:], "--play", url)...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err == nil {
		err = json.Unmarshal(output, &stats)
	}
	return stats, err
}

func (p subprocesses) runAbusers(ctx context.Context, url string) error {
	// Abusers have machines of their own, so here they get only the time that the others leave.
	command := exec.CommandContext(ctx, "nice", append([]string{"-n", "19", p.program, "--disturb", url}, os.Args[1:]...)...)
	command.Stderr = os.Stderr
	err := command.Run()
	if ctx.Err() == nil {
		return errors.Join(errors.New("the abusers have stopped early"), err)
	}
	return nil
}
