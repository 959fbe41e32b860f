package limit

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"
)

// logBurst is how often one message may be logged in a burst. After that it is logged once a second.
const logBurst = 10

// Log passes on what players can cause to be logged, at a bounded rate. The zero value is ready, and any
// goroutine may use it.
type Log struct {
	byMessage sync.Map // of *logged
}

type logged struct {
	limiter *rate.Limiter
	omitted atomic.Int64
}

// Write logs a message, which must be one of a fixed few, unless it has come too often. The next that is
// logged says how many were left out.
func (l *Log) Write(to *slog.Logger, level slog.Level, message string, attributes ...any) {
	entry, _ := l.byMessage.LoadOrStore(message, &logged{limiter: rate.NewLimiter(1, logBurst)})
	past := entry.(*logged)
	if !past.limiter.Allow() {
		past.omitted.Add(1)
		return
	}
	omitted := past.omitted.Swap(0)
	if omitted > 0 {
		attributes = append(attributes, "omitted", omitted)
	}
	to.Log(context.Background(), level, message, attributes...)
}
