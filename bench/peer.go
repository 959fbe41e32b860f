package main

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/rows/replicate"
	"github.com/orrery/orrery/bench/internal/trial"
)

//go:embed entt/baseline.cpp
var enttSource string

//go:embed colyseus/baseline.mjs
var colyseusSource string

// enttMaxSize is how many entities the 20 bits of EnTT's default id can tell apart.
const enttMaxSize = 1<<20 - 1

// A peer is a running program that has the baselines of another library. It answers each line
// "workload size" with one round's "cost checksum", and ends when its input does.
type peer struct {
	name     string // againstEnTT or againstColyseus
	folder   string // holds the compiled program, if there is one, and is removed at the end
	command  *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
}

// start runs the program, with the library that is in the folder of its flag.
func (p *peer) start(folder string) {
	var command *exec.Cmd
	if p.name == againstEnTT {
		command = p.compileEnTT(folder)
	} else {
		command = colyseusCommand(folder)
	}
	command.Stderr = os.Stderr
	p.requests = must.Get(command.StdinPipe())
	p.replies = bufio.NewReader(must.Get(command.StdoutPipe()))
	must.Do(p.explain("starting", command.Start()))
	p.command = command
}

// colyseusCommand runs colyseus/baseline.mjs in a folder where npm has installed the library.
func colyseusCommand(folder string) *exec.Cmd {
	if _, err := os.Stat(filepath.Join(folder, "node_modules", "@colyseus", "schema")); err != nil {
		must.Do(fmt.Errorf("--colyseus must name a folder where npm has installed @colyseus/schema: %w", err))
	}
	command := exec.Command("node", "--input-type=module", "--eval", colyseusSource)
	command.Dir = folder
	return command
}

// compileEnTT compiles entt/baseline.cpp against the headers under a prefix.
func (p *peer) compileEnTT(prefix string) *exec.Cmd {
	include := filepath.Join(prefix, "include")
	if _, err := os.Stat(filepath.Join(include, "entt")); err != nil {
		must.Do(fmt.Errorf("--entt must name a folder that holds include/entt: %w", err))
	}
	p.folder = must.Get(os.MkdirTemp("", "orrery-bench-"))
	program := filepath.Join(p.folder, "baseline.exe") // Windows needs the suffix, and others ignore it
	build := exec.Command("g++", "-O3", "-DNDEBUG", "-std=c++20", "-I", include, "-o", program, "-x", "c++", "-")
	build.Stdin = strings.NewReader(enttSource)
	build.Stderr = os.Stderr
	must.Do(p.explain("building", build.Run()))
	return exec.Command(program)
}

// baseline returns the peer's side of a workload.
func (p *peer) baseline(workload string, size int) trial.Round {
	if p.name == againstColyseus {
		size = replicate.TrooperCount(size)
	} else if size > enttMaxSize {
		must.Do(fmt.Errorf("EnTT holds at most %d entities; lower --size or leave out --entt", enttMaxSize))
	}
	return func(s *trial.Sample) {
		_, err := fmt.Fprintln(p.requests, workload, size)
		must.Do(p.explain("writing to", err))
		_, err = fmt.Fscanln(p.replies, &s.Cost, &s.Sum)
		must.Do(p.explain("reading from", err))
	}
}

// close ends the program and removes its files. It also cleans up after a start that has failed.
func (p *peer) close() (err error) {
	if p.command != nil {
		err = errors.Join(p.requests.Close(), p.command.Wait())
	}
	return p.explain("ending", errors.Join(err, os.RemoveAll(p.folder)))
}

func (p *peer) explain(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s the %s baseline: %w", doing, p.name, err)
}
