package host_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/host"
)

func TestATypeThatTheGameLacksIsWarnedOfOnce(t *testing.T) {
	type stowaway struct{ Age int }
	g, err := bank()
	check(err)
	var logged strings.Builder
	h, err := host.Start(t.Context(), host.Config{Game: g, Logger: slog.New(slog.NewTextHandler(&logged, nil))})
	check(err)
	check(h.Add(t.Context(), "town", nil))
	for range 2 {
		check(h.Do(t.Context(), "town", func(w *ecs.World) error { w.Spawn(stowaway{}); return nil }))
	}
	check(h.Close(t.Context()))
	if text := logged.String(); strings.Count(text, "\n") != 1 || !strings.Contains(text, "stowaway") {
		t.Errorf("the log is %q", text)
	}
}
