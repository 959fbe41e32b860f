package host

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server/runner"
	"github.com/orrery/orrery/internal/world/supervise"
)

// Metrics returns the host's measurements, whose names start with "orrery_", for a Prometheus registry.
func (h *Host) Metrics() prometheus.Collector { return h.group.Metrics.Registry }

// collectGauges reports how the host stands. Each gauge has a series even if it has nothing to count, so that an
// alert can see it rise.
func (h *Host) collectGauges(to chan<- prometheus.Metric) {
	gauge := func(name, help string, value int64) {
		to <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), prometheus.GaugeValue, float64(value))
	}
	gauges := func(name, help, label string, counts map[string]int) {
		for value, n := range counts {
			to <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, []string{label}, nil), prometheus.GaugeValue, float64(n), value)
		}
	}
	players, connections, unsent := h.gateway.Count()
	gauge("orrery_players", "The players who are connected.", int64(players))
	gauge("orrery_connections", "Their connections.", int64(connections))
	gauge("orrery_unsent_bytes", "The bytes that wait to be sent to players.", int64(unsent))
	gauge("orrery_history_bytes", "The bytes of the records and checkpoints that are kept.", h.group.HistorySize())

	states, stuck, aside := map[string]int{}, map[string]int{"the store": 0}, map[string]int{}
	for _, state := range []SectorState{Running, Unloaded, Stalled, Stuck, Reloading, Stopped, Elsewhere, Unplaced} {
		states[string(state)] = 0
	}
	for _, s := range h.cluster.Statuses() {
		states[string(s.State)]++
		if s.State == runner.Stuck {
			stuck[s.StuckIn]++
		}
		for system, n := range s.Faults.Aside {
			aside[system] += n
		}
	}
	if len(aside) == 0 {
		aside[sector.SystemLabel(supervise.Destroys)] = 0
	}
	gauges("orrery_sectors", "The sectors in each state.", "state", states)
	gauges("orrery_stuck_sectors", "The sectors that are stuck, by what they are in.", "in", stuck)
	gauges("orrery_set_aside_entities", "The entities that each system skips, as they make it panic.", "system", aside)
}
