// Package metrics has a host's measurements, for Prometheus. None has a sector or a player as a label, since
// there may be thousands of those.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
)

// Metrics is what a host counts. Any goroutine may count with it.
type Metrics struct {
	Tick, Commit                             prometheus.Histogram
	Systems, Panics, Commands, Handoffs      *prometheus.CounterVec
	Sent, Received, Logged, Refused, Cuts    prometheus.Counter
	InputsApplied, InputsDropped, InputWaits prometheus.Counter

	// Registry collects all of those.
	Registry *prometheus.Registry
}

// New returns metrics that have counted nothing.
func New() *Metrics {
	m := &Metrics{Registry: prometheus.NewRegistry()}
	registered := promauto.With(m.Registry)
	histogram := func(name, help string) prometheus.Histogram {
		return registered.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.0001, 2, 16)})
	}
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return registered.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	counter := func(name, help string) prometheus.Counter { return counters(name, help).WithLabelValues() }
	m.Tick = histogram("orrery_tick_seconds", "How long a sector's tick takes, with what it has asked for.")
	m.Commit = histogram("orrery_commit_delay_seconds", "How long a sealed record takes to become durable.")
	m.Systems = counters("orrery_system_seconds_total", "The time spent in each system, over all sectors.", "system")
	m.Panics = counters("orrery_system_panics_total", "How often each system has made a sector reload.", "system")
	m.Commands = counters("orrery_commands_total", "The commands that have been run, by result.", "status")
	m.Handoffs = counters("orrery_handoffs_total", "The steps that trees have taken between sectors.", "step")
	m.Sent = counter("orrery_sent_bytes_total", "The bytes of the messages to players.")
	m.Received = counter("orrery_received_bytes_total", "The bytes of the messages from players.")
	m.Logged = counter("orrery_logged_bytes_total", "The bytes of the records that have been committed.")
	m.Refused = counter("orrery_refused_calls_total", "The calls and offers that have found a sector's queue full.")
	m.Cuts = counter("orrery_history_cuts_total", "The times that events have been pruned for room, before KeepEvents had passed.")
	inputs := counters("orrery_inputs_total", "The inputs that steps have applied, and those dropped as repeated, too far ahead or for no entity.", "outcome")
	m.InputsApplied, m.InputsDropped = inputs.WithLabelValues("applied"), inputs.WithLabelValues("dropped")
	m.InputWaits = counter("orrery_input_waits_total", "The ticks that controlled entities have spent waiting for their next input.")

	// A series that appears with its first count has no increase for an alert to see.
	for _, status := range []game.Status{game.Applied, game.Rejected, game.Failed} {
		m.Commands.WithLabelValues(status.String())
	}
	for _, step := range handoffSteps {
		m.Handoffs.WithLabelValues(step)
	}
	return m
}

var handoffSteps = map[byte]string{
	protocol.Departed: "departed", protocol.Arrived: "arrived", protocol.Completed: "completed", protocol.Returned: "returned",
}

// CountHandoff counts one of the protocol's kinds of move.
func (m *Metrics) CountHandoff(step byte) { m.Handoffs.WithLabelValues(handoffSteps[step]).Inc() }
