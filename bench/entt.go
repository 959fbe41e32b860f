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

// enttMaxSize is how many entities the 20 bits of EnTT's default id can tell apart.
const enttMaxSize = 1<<20 - 1

// An enttProcess is the running C++ program. It answers each line "workload size" with
// one round's "nanoseconds checksum", and ends when its input does.
type enttProcess struct {
	folder   string
	command  *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
}

func startEnTT(prefix string) (_ *enttProcess, err error) {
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

	command := exec.Command(program)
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
		return nil, fmt.Errorf("starting the EnTT baseline: %w", err)
	}
	return &enttProcess{folder, command, requests, bufio.NewReader(replies)}, nil
}

func (p *enttProcess) baseline(name string) setup {
	return func(size int) (round, error) {
		if size > enttMaxSize {
			return nil, fmt.Errorf("EnTT holds at most %d entities; lower --size or leave out --entt", enttMaxSize)
		}
		return func(s *sample) error {
			if _, err := fmt.Fprintln(p.requests, name, size); err != nil {
				return fmt.Errorf("writing to the EnTT baseline: %w", err)
			}
			if _, err := fmt.Fscanln(p.replies, &s.cost, &s.sum); err != nil {
				return fmt.Errorf("reading from the EnTT baseline: %w", err)
			}
			return nil
		}, nil
	}
}

func (p *enttProcess) close() error {
	if err := errors.Join(p.requests.Close(), p.command.Wait(), os.RemoveAll(p.folder)); err != nil {
		return fmt.Errorf("ending the EnTT baseline: %w", err)
	}
	return nil
}
