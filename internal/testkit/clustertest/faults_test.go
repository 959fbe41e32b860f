//go:build linux

package clustertest

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/server/placement"
	"github.com/orrery/orrery/internal/testkit/natstest"
)

var (
	whole     = flag.Bool("whole", false, "run every fault")
	leaseTime = flag.Duration("lease", 3*time.Second, "the lease time")
	showLogs  = flag.Bool("logs", false, "show the logs of the hosts and servers even if all goes well")
)

// TestFaults has one game go through all the faults, so each audit covers all that came before.
func TestFaults(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, fault := range []struct {
		name   string
		wanted bool
		run    func(*rig, *testing.T)
	}{
		{"a host is killed", true, (*rig).killHost},
		{"a host is paused", *whole || !testing.Short(), (*rig).pauseHost},
		{"a leader is killed", *whole, (*rig).killLeader},
		{"a host is cut off", *whole, (*rig).cutOffHost},
		{"a host disregards leases", *whole, (*rig).deludeHost},
		{"a type changes", *whole || !testing.Short(), (*rig).upgrade},
	} {
		if fault.wanted && !t.Run(fault.name, func(t *testing.T) { r.survive(t, fault.run) }) {
			return
		}
	}
	t.Run("the audit can fail", func(t *testing.T) {
		if r.audited == nil {
			r.survive(t, func(*rig, *testing.T) {})
		}
		rejectForgeries(t, r.audited)
	})
}

// survive has a fault strike under load, waits for the game to be as it was, and audits it.
func (r *rig) survive(t *testing.T, fault func(*rig, *testing.T)) {
	defer func() {
		if err := r.crowd.complaints(); err != nil {
			t.Error(err)
		}
	}()
	r.crowd.goHome(t)
	r.crowd.play()
	r.crowd.awaitPlay(t, 1)
	fault(r, t)
	r.balanced(t)
	r.crowd.awaitPlay(t, 2)
	r.crowd.rest(t)
	e := r.gather(t)
	succeed(t, e.audit())
	r.audited = cmp.Or(r.audited, e)
	for _, p := range r.crowd.players {
		await(t, p.name+" to see what is stored", func() error { return p.sees(e.ships) })
	}
	t.Logf("audited so far: %d orders, %d events, %d claims", len(e.acks), len(e.events), len(e.claims))
}

// strike calls fault while a host is busy with its share, and waits for other hosts to run that. The
// knocking goes on until stop.
func (r *rig) strike(t *testing.T, victim *hostProcess, fault func()) (share []string, stop func()) {
	t.Helper()
	start := time.Now()
	share = r.balanced(t)[victim.machine]
	stop = r.crowd.knock(share)
	r.crowd.awaitAnswers(t, start, share, "")
	start = time.Now()
	fault()
	took := r.crowd.awaitAnswers(t, start, share, victim.name)
	t.Logf("takeover of %v from %s, at %s: %v, with leases of %v", share, victim.name, start.Format(clock), took, *leaseTime)
	return share, stop
}

func (r *rig) anyHost() *hostProcess { return r.host(rand.IntN(len(r.machines))) }

func (h *hostProcess) signal(t *testing.T, s syscall.Signal) {
	t.Helper()
	succeed(t, h.process.Signal(s))
}

func (r *rig) killHost(t *testing.T) {
	victim := r.anyHost()
	_, stop := r.strike(t, victim, victim.kill)
	stop()
	r.crowd.awaitPlay(t, 1) // on two hosts
	r.startHost(victim.machine, 1).awaitReady(t)
}

func (r *rig) pauseHost(t *testing.T) {
	victim := r.anyHost()
	victim.paused.Store(true)
	_, stop := r.strike(t, victim, func() { victim.signal(t, syscall.SIGSTOP) })
	defer stop()
	r.awaitLapse(t, victim)
	victim.signal(t, syscall.SIGCONT)
	r.balanced(t)
	r.crowd.awaitPlay(t, 1)
	victim.paused.Store(false)
}

func (r *rig) killLeader(t *testing.T) {
	r.balanced(t)
	leaders := r.servers.leaders(t, 2)
	victim := leaders[sectors[rand.IntN(len(sectors))]]
	led := slices.DeleteFunc(slices.Clone(sectors), func(s string) bool { return leaders[s] != victim })
	start := time.Now()
	defer r.crowd.knock(led)()
	r.crowd.awaitAnswers(t, start, led, "")
	r.servers.running[victim].kill()
	start = time.Now()
	took := r.crowd.awaitAnswers(t, start, led, "")
	t.Logf("takeover of %v from %s, at %s: %v, with leases of %v", led, serverName(victim), start.Format(clock), took, *leaseTime)
	r.crowd.awaitPlay(t, 1) // on two servers
	for sector, leader := range r.servers.leaders(t, 1) {
		succeed(t, unless(leader != victim, "%s is led by a dead server", sector))
	}
	r.servers.start(victim)
	r.servers.running[victim].awaitReady(t)
	r.servers.leaders(t, 2)
}

// cutOffHost holds back what the host has sent, which reaches NATS after the takeover.
func (r *rig) cutOffHost(t *testing.T) {
	victim := r.anyHost()
	_, stop := r.strike(t, victim, func() { r.cable(victim.machine, natstest.Silent) })
	defer stop()
	r.awaitLapse(t, victim)
	await(t, victim.name+" to let go", func() error {
		all, err := victim.statuses()
		for sector, s := range all {
			err = errors.Join(err, unless(s.State == host.Unplaced, "it has %s as %+v", sector, s))
		}
		return err
	})
	r.cable(victim.machine, natstest.None)
}

// deludeHost has two hosts that each think a sector's lease is theirs take its log from each other.
func (r *rig) deludeHost(t *testing.T) {
	victim := r.anyHost()
	before := map[*hostProcess]int{}
	for _, h := range r.hosts {
		before[h] = len(h.said())
	}
	share, stop := r.strike(t, victim, func() { victim.signal(t, syscall.SIGUSR1) })
	defer stop()
	r.awaitLapse(t, victim)
	await(t, "the logs to refuse both sides", func() error {
		for _, sector := range share {
			var ours, theirs int
			for h, from := range before {
				for _, said := range h.said()[from:] {
					if said.Fenced == sector && h == victim {
						ours++
					} else if said.Fenced == sector {
						theirs++
					}
				}
			}
			if ours < 2 || theirs < 1 {
				return fmt.Errorf("%s has refused %d records of the deluded host, and %d of the others", sector, ours, theirs)
			}
		}
		return nil
	})
	victim.signal(t, syscall.SIGUSR2)
}

// upgrade restarts each host onto release 2.
func (r *rig) upgrade(t *testing.T) {
	for n := range r.machines {
		old := r.host(n)
		_, stop := r.strike(t, old, func() { old.terminate(t) })
		stop()
		r.startHost(n, 2).awaitReady(t)
		if n > 0 {
			continue
		}
		r.awaitRefusal(t)
		if *whole {
			r.temptOldHosts(t)
		}
	}
}

// awaitRefusal waits until a ship has come back to release 2 from release 1, which would drop its seals.
func (r *rig) awaitRefusal(t *testing.T) {
	await(t, "an old host to refuse a new ship", func() error {
		return unless(slices.ContainsFunc(r.host(0).said(), func(said report) bool {
			return said.Published != nil && strings.HasSuffix(said.Published.Name, ".Returned")
		}), "none has")
	})
}

// temptOldHosts stops the only host of release 2, until both others have tried its sectors and declined.
func (r *rig) temptOldHosts(t *testing.T) {
	start := time.Now()
	share := r.balanced(t)[0]
	stop := r.crowd.knock(share)
	await(t, "release 2 to run its share", func() (err error) {
		for _, sector := range share {
			ran := slices.ContainsFunc(r.crowd.since(start), func(a ack) bool { return a.Sector == sector && a.Host == r.host(0).name })
			err = errors.Join(err, unless(ran, "it has not run %s", sector))
		}
		return err
	})
	stop()
	r.host(0).terminate(t)
	await(t, "the old hosts to decline", func() error {
		members, _, err := placement.ReadLeases(t.Context(), r.store)
		members = slices.DeleteFunc(members, func(m placement.Member) bool {
			return slices.ContainsFunc(share, func(sector string) bool { return !slices.Contains(m.Avoided, sector) })
		})
		return errors.Join(err, unless(len(members) == 2, "%d have", len(members)))
	})
	r.startHost(0, 2).awaitReady(t)
}
