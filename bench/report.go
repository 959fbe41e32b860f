package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// A result is a measured workload. Baseline and Ratio are nil if no baseline ran.
type result struct {
	Workload string   `json:"workload"`
	Orrery   float64  `json:"orrery"`
	Baseline *float64 `json:"baseline"`
	Unit     string   `json:"unit"`
	Ratio    *float64 `json:"ratio"`

	against string
	target  float64
}

// A report takes results as they come. finish returns any failure to write them.
type report interface {
	add(result)
	finish() error
}

type jsonReport struct {
	out     io.Writer
	results []result
}

func (j *jsonReport) add(r result) { j.results = append(j.results, r) }

func (j *jsonReport) finish() error {
	encoder := json.NewEncoder(j.out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(j.results)
}

// tableReport prints each row at once, so that a long run shows its progress.
type tableReport struct {
	out     io.Writer
	started bool
	err     error
}

func (t *tableReport) add(r result) {
	if !t.started {
		t.started = true
		t.line("workload", "orrery", "baseline", "unit", "ratio", "target", "against")
	}
	against, target := r.against, fmt.Sprintf("%.2f", r.target)
	switch {
	case against == "":
		against, target = "-", fmt.Sprint(r.target)
	case r.Baseline == nil:
		against += " (needs --" + strings.ToLower(against) + ")"
	}
	t.line(r.Workload, figure("%.2f", &r.Orrery), figure("%.2f", r.Baseline), r.Unit, figure("%.3f", r.Ratio), target, against)
}

func (t *tableReport) line(cells ...any) {
	if t.err == nil {
		_, t.err = fmt.Fprintf(t.out, "%-17s %9s %9s  %-12s %7s %7s  %s\n", cells...)
	}
}

func (t *tableReport) finish() error { return t.err }

func figure(format string, value *float64) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprintf(format, *value)
}
