//go:build linux

package clustertest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// With one of these variables the test binary is a NATS server, or a host of the convoy or of the quest.
const serverVariable, hostVariable, questVariable = "ORRERY_TEST_NATS_CONFIG", "ORRERY_TEST_HOST", "ORRERY_TEST_QUEST_HOST"

func TestMain(m *testing.M) {
	var err error
	switch server, host := os.Getenv(serverVariable), os.Getenv(hostVariable); {
	case server != "":
		err = runServer(server)
	case host != "":
		err = runHost(host)
	case os.Getenv(questVariable) != "":
		err = runQuestHost(os.Getenv(questVariable))
	default:
		m.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// report is a line of a child's standard output. It has one of its fields.
type report struct {
	// Ready is where it listens, and ID is a host's in leases and claims.
	Ready, ID string
	// Fenced is a sector whose log has refused a record.
	Fenced    string
	Published *publication
	// Saw is something that has happened in the quest.
	Saw string
}

// say does not buffer, so a kill loses nothing that has been said.
func say(r report) { _ = json.NewEncoder(os.Stdout).Encode(r) } // if the parent is gone, so is this

// child is a process that ends with its test, however that ends.
type child struct {
	name    string
	process *os.Process
	// doomed means that the test is ending it. ended is closed once it has ended, with err.
	doomed atomic.Bool
	ended  chan struct{}
	err    error

	mu      sync.Mutex
	reports []report
	address string
	log     []string
}

func startChild(t *testing.T, name string, variables ...string) *child {
	t.Helper()
	binary, err := os.Executable()
	succeed(t, err)
	cmd := exec.Command(binary)
	cmd.Env = append(append(os.Environ(), "GORACE=halt_on_error=1 atexit_sleep_ms=0"), variables...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // it works on a paused process too
	stdout, err := cmd.StdoutPipe()
	succeed(t, err)
	stderr, err := cmd.StderrPipe()
	succeed(t, err)
	succeed(t, cmd.Start())
	c := &child{name: name, process: cmd.Process, ended: make(chan struct{})}
	go func() {
		defer close(c.ended)
		var reading sync.WaitGroup
		reading.Go(func() { c.readLog(stderr) })
		c.readReports(stdout)
		reading.Wait()
		if c.err = cmd.Wait(); !c.doomed.Load() {
			t.Errorf("%s has ended by itself: %v", name, c.err)
		}
	}()
	t.Cleanup(func() {
		if c.kill(); t.Failed() || *showLogs {
			t.Logf("the end of the log of %s:\n%s", name, strings.Join(c.log[max(0, len(c.log)-150):], "\n"))
		}
	})
	return c
}

func (c *child) readLog(from io.Reader) {
	for lines := bufio.NewScanner(from); lines.Scan(); {
		c.mu.Lock()
		c.log = append(c.log, time.Now().Format(clock)+" "+lines.Text())
		c.mu.Unlock()
	}
}

func (c *child) readReports(from io.Reader) {
	for lines := json.NewDecoder(from); ; {
		var r report
		if lines.Decode(&r) != nil {
			return
		}
		c.mu.Lock()
		if c.reports = append(c.reports, r); r.Ready != "" {
			c.address = r.Ready
		}
		c.mu.Unlock()
	}
}

func (c *child) said() []report {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.reports
}

// listening returns the child's address, once it has one.
func (c *child) listening() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.address
}

func (c *child) awaitReady(t *testing.T) {
	t.Helper()
	await(t, c.name+" to start", func() error {
		select {
		case <-c.ended:
			t.Fatalf("%s has not started", c.name)
		default:
		}
		return unless(c.listening() != "", "it does not listen")
	})
}

func (c *child) kill() {
	c.doomed.Store(true)
	_ = c.process.Kill() // it may have ended
	<-c.ended
}

// terminate asks the child to stop, and expects that to go well.
func (c *child) terminate(t *testing.T) {
	t.Helper()
	c.doomed.Store(true)
	succeed(t, c.process.Signal(syscall.SIGTERM))
	select {
	case <-c.ended:
	case <-time.After(patience()):
		_ = c.process.Signal(syscall.SIGQUIT) // for its stacks
		<-c.ended
	}
	if c.err != nil {
		t.Fatalf("%s has not stopped cleanly: %v", c.name, c.err)
	}
}
