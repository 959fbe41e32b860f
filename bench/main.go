package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/orrery/orrery/bench/internal/harness"
	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
)

type options struct {
	Only       []string `placeholder:"NAME" help:"Run only these workloads."`
	JSON       bool     `xor:"format" help:"Print the results as JSON."`
	Markdown   bool     `xor:"format" help:"Print the results as a Markdown table."`
	Ark        bool     `help:"Also run Ark beside the basic rows."`
	EnTT       string   `name:"entt" placeholder:"DIR" help:"A prefix that holds include/entt, for the EnTT baselines."`
	Colyseus   string   `placeholder:"DIR" help:"A folder that holds node_modules/@colyseus/schema, for the Colyseus baselines."`
	Rounds     int      `placeholder:"N" help:"Rounds for each workload, at least 5. By default short workloads get more."`
	Size       int      `default:"100000" help:"Entities in each workload: a multiple of 10, at least 100."`
	Chart      string   `placeholder:"FILE" help:"Also draw the ratios in an SVG file."`
	CPUProfile string   `name:"cpuprofile" placeholder:"FILE" help:"Write a CPU profile of the whole run, set-up included."`
}

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string, stdout io.Writer) error {
	var o options
	parser := kong.Must(&o, kong.Name("bench"), kong.Description("Measure Orrery beside its baselines."))
	_, err := parser.Parse(args)
	switch {
	case err != nil:
		return err
	case o.Rounds != 0 && o.Rounds < minRounds:
		return fmt.Errorf("--rounds is %d; it must be at least %d", o.Rounds, minRounds)
	case o.Size < 10*input.TreeSize || o.Size%input.TreeSize != 0:
		return fmt.Errorf("--size is %d; it must be a multiple of %d and at least %d", o.Size, input.TreeSize, 10*input.TreeSize)
	}
	return must.Try(func() { o.measureAndReport(stdout) })
}

func (o options) measureAndReport(out io.Writer) {
	chosen := must.Get(choose(workloads(), o.Only))
	b := bench{size: o.Size, rounds: o.Rounds, ark: o.Ark, peers: map[string]*peer{}}
	for name, folder := range map[string]string{againstEnTT: o.EnTT, againstColyseus: o.Colyseus} {
		if folder != "" && slices.ContainsFunc(chosen, func(w workload) bool { return w.against == name }) {
			b.peers[name] = &peer{name: name}
			defer must.Close(b.peers[name].close)
			b.peers[name].start(folder)
		}
	}
	defer must.Close(harness.StartProfile(o.CPUProfile))

	var results []result
	for _, w := range chosen {
		r, err := b.measure(w)
		if err != nil {
			must.Do(fmt.Errorf("%s: %w", w.name, err))
		}
		if !o.JSON { // each row at once, so that a long run shows its progress
			table{out, o.Markdown, o.Ark}.printRow(r, len(results) == 0)
		}
		results = append(results, r)
	}
	if o.JSON {
		must.Get(fmt.Fprintf(out, "%s\n", must.Get(json.MarshalIndent(results, "", "  "))))
	}
	if o.Chart != "" {
		must.Do(os.WriteFile(o.Chart, drawChart(results), 0o644))
	}
}
