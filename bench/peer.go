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
	name     string
	folder   string // to remove at the end, if any
	command  *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
}

func startColyseus(folder string) (*peer, error) {
	if _, err := os.Stat(filepath.Join(folder, "node_modules", "@colyseus", "schema")); err != nil {
		return nil, fmt.Errorf("--colyseus must name a folder where npm has installed @colyseus/schema: %w", err)
	}
	command := exec.Command("node", "--input-type=module", "--eval", colyseusSource)
	command.Dir = folder
	return startPeer(againstColyseus, command, "")
}

func startEnTT(prefix string) (_ *peer, err error) {
	include := filepath.Join(prefix, "include")
	if _, err := os.Stat(filepath.Join(include, "entt")); err != nil {
		return nil, fmt.Errorf("--entt must name a folder that holds include/entt: %w", err)
	}
	folder, err := os.MkdirTemp("", "orrery-bench-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.RemoveAll(folder))
		}
	}()

	program := filepath.Join(folder, "baseline.exe") // Windows needs the suffix, and others ignore it
	build := exec.Command("g++", "-O3", "-DNDEBUG", "-std=c++20", "-I", include, "-o", program, "-x", "c++", "-")
	build.Stdin = strings.NewReader(enttSource)
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("building the EnTT baseline with g++: %w", err)
	}

	return startPeer(againstEnTT, exec.Command(program), folder)
}

func startPeer(name string, command *exec.Cmd, folder string) (*peer, error) {
	command.Stderr = os.Stderr
	requests, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("starting the %s baseline: %w", name, err)
	}
	return &peer{name, folder, command, requests, bufio.NewReader(replies)}, nil
}

func (p *peer) baseline(name string) setup {
	return func(size int) (round, error) {
		if p.name == againstColyseus {
			size = unitCount(size)
		} else if size > enttMaxSize {
			return nil, fmt.Errorf("EnTT holds at most %d entities; lower --size or leave out --entt", enttMaxSize)
		}
		return func(s *sample) error {
			if _, err := fmt.Fprintln(p.requests, name, size); err != nil {
				return fmt.Errorf("writing to the %s baseline: %w", p.name, err)
			}
			if _, err := fmt.Fscanln(p.replies, &s.cost, &s.sum); err != nil {
				return fmt.Errorf("reading from the %s baseline: %w", p.name, err)
			}
			return nil
		}, nil
	}
}

func (p *peer) close() error {
	if err := errors.Join(p.requests.Close(), p.command.Wait(), os.RemoveAll(p.folder)); err != nil {
		return fmt.Errorf("ending the %s baseline: %w", p.name, err)
	}
	return nil
}
