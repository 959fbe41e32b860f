package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"slices"
	"sync"
	"time"

	"github.com/alecthomas/kong"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/store/sqlite"
)

type options struct {
	Players    int           `default:"1000" help:"WebSocket players."`
	Entities   int           `default:"100000" help:"Entities in all sectors."`
	Sectors    int           `default:"4" help:"Sectors."`
	For        time.Duration `default:"30s" help:"How long each player plays."`
	CPUProfile string        `name:"cpuprofile" placeholder:"FILE" help:"Write a CPU profile of the server."`
	Play       string        `hidden:"" help:"Be the players of the server at this address."`
}

func main() {
	var o options
	kong.Parse(&o, kong.Name("load"))
	var err error
	switch {
	case o.Sectors < 1 || o.Players < 1 || o.Entities/shipSize/o.Sectors*o.Sectors < o.Players:
		err = errors.New("there must be a sector, a player, and ten entities for each player")
	case o.Play != "":
		err = o.play(os.Stdout)
	default:
		err = o.serve(os.Stdout, func(url string) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			players := exec.Command(self, append(os.Args[1:], "--play", url)...)
			players.Stdout, players.Stderr = os.Stdout, os.Stderr
			return players.Run()
		})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "load:", err)
		os.Exit(1)
	}
}

// durations collects times from many goroutines.
type durations struct {
	mu  sync.Mutex
	all []time.Duration
}

func (d *durations) add(took time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.all = append(d.all, took)
}

func (d *durations) write(out io.Writer, name string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if slices.Sort(d.all); len(d.all) > 0 {
		at := func(percent int) float64 { return d.all[(len(d.all)-1)*percent/100].Seconds() * 1000 }
		fmt.Fprintf(out, "%-16s %7d  p50 %6.1f  p99 %6.1f  max %6.1f ms\n", name, len(d.all), at(50), at(99), at(100))
	}
}

// serve runs the host for as long as play takes.
func (o options) serve(out io.Writer, play func(url string) error) (err error) {
	ctx := context.Background()
	var ticks, gaps durations
	g, err := newGame(func(s *schedule.Schedule) {
		var began time.Time
		s.Add("load.Begin", schedule.In(schedule.Load)).Run(func(schedule.Tick) {
			if !began.IsZero() {
				gaps.add(time.Since(began))
			}
			began = time.Now()
		})
		s.Add("load.End", schedule.In(schedule.Store)).Run(func(schedule.Tick) { ticks.add(time.Since(began)) })
	})
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "orrery-load-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	data, err := sqlite.Open(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, data.Close()) }()
	h, err := host.Start(ctx, host.Config{Game: g, Store: data})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.Close(ctx)) }()
	for n := range o.Sectors {
		if err := h.Add(ctx, fmt.Sprint(n), func(w *ecs.World) error { return o.seed(w, n) }); err != nil {
			return err
		}
	}
	server := httptest.NewServer(h.Handler(host.HandlerConfig{Authenticate: func(_ *http.Request, token string) (game.Player, error) {
		return game.Player{ID: token}, nil
	}}))
	defer server.Close()
	if o.CPUProfile != "" {
		file, err := os.Create(o.CPUProfile)
		if err == nil {
			err = pprof.StartCPUProfile(file)
		}
		if err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	if err := play(server.URL); err != nil {
		return err
	}
	ticks.write(out, "ticks")
	gaps.write(out, "tick to tick")
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	fmt.Fprintf(out, "server memory    %d MiB taken from the system\n", memory.Sys>>20)
	return nil
}
