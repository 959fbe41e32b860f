package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/orrery/orrery/bench/internal/must"
)

// A result is a measured workload. Baseline and Ratio are nil if no baseline ran, and
// Ark and ArkRatio unless Ark ran as a third side.
type result struct {
	Workload string   `json:"workload"`
	Orrery   float64  `json:"orrery"`
	Baseline *float64 `json:"baseline"`
	Unit     string   `json:"unit"`
	Ratio    *float64 `json:"ratio"`
	Ark      *float64 `json:"ark,omitempty"`
	ArkRatio *float64 `json:"arkRatio,omitempty"`

	against string
	target  float64
}

func (r result) missesTarget() bool {
	if r.against == "" {
		return r.Orrery > r.target
	}
	return r.Ratio != nil && *r.Ratio > r.target
}

// A table prints results, as aligned text or as Markdown.
type table struct {
	out      io.Writer
	markdown bool
	ark      bool // whether it has Ark's columns
}

// A cell is one row's entry in a column.
type cell struct {
	heading string
	width   int // negative for a column that is aligned left
	text    string
}

func (t table) cells(r result) []cell {
	name, against, target := r.Workload, r.against, fmt.Sprintf("%.2f", r.target)
	switch {
	case against == "":
		against, target = "-", fmt.Sprint(r.target)
	case r.Baseline == nil:
		against += " (needs --" + strings.ToLower(against) + ")"
	}
	if t.markdown {
		name = "`" + name + "`"
		if r.missesTarget() {
			target += ", missed"
		}
	}
	cells := []cell{
		{"Workload", -17, name},
		{"Orrery", 9, figure("%.2f", &r.Orrery)},
		{"Baseline", 9, figure("%.2f", r.Baseline)},
		{"Unit", -12, r.Unit},
		{"Ratio", 7, figure("%.3f", r.Ratio)},
		{"Target", 7, target},
	}
	if t.ark {
		cells = append(cells, cell{"Ark", 9, figure("%.2f", r.Ark)}, cell{"Over Ark", 8, figure("%.3f", r.ArkRatio)})
	}
	return append(cells, cell{"Against", -1, against})
}

// printRow prints a line of the table, after the heading if it is the first.
func (t table) printRow(r result, first bool) {
	var heading, rule, row string
	for _, c := range t.cells(r) {
		if !t.markdown {
			heading += fmt.Sprintf("%*s  ", c.width, strings.ToLower(c.heading))
			row += fmt.Sprintf("%*s  ", c.width, c.text)
			continue
		}
		heading += "| " + c.heading + " "
		row += "| " + c.text + " "
		if c.width < 0 {
			rule += "|---"
		} else {
			rule += "|--:"
		}
	}
	if first {
		t.printLine(heading)
		if t.markdown {
			t.printLine(rule)
		}
	}
	t.printLine(row)
}

func (t table) printLine(line string) {
	if t.markdown {
		line += "|"
	}
	must.Get(fmt.Fprintln(t.out, strings.TrimSpace(line)))
}

func figure(format string, value *float64) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprintf(format, *value)
}
