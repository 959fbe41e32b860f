package main

import (
	"fmt"
	"time"
)

const progressInterval = 100 * time.Millisecond

// progress keeps one line of a terminal up to date. It uses no escape sequences,
// which not every Windows console understands.
type progress struct {
	*console
	width int       // of the text on the line
	next  time.Time // when the line may change again
}

// show replaces the line, unless it changed only a moment ago.
func (p *progress) show(format string, args ...any) {
	if !p.terminal || time.Now().Before(p.next) {
		return
	}
	p.next = time.Now().Add(progressInterval)
	text := fmt.Sprintf(format, args...)
	fmt.Fprintf(p.stderr, "\r%-*s", p.width, text)
	p.width = max(p.width, len(text))
}

// clear leaves the line empty, with the cursor at its start. It also covers what a
// terminal echoes after the text on an interrupt.
func (p *progress) clear() {
	if p.width > 0 {
		fmt.Fprintf(p.stderr, "\r%*s\r", p.width+len("^C"), "")
	}
	p.width, p.next = 0, time.Time{}
}
