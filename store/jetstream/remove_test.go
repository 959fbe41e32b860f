//go:build !js

package jetstream

import (
	"fmt"
	"slices"
	"testing"

	js "github.com/nats-io/nats.go/jetstream"

	"github.com/orrery/orrery/internal/testkit/natstest"
	"github.com/orrery/orrery/store"
)

func TestAStaleWriterNeverReachesALaterLog(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), natstest.Single(t)
	owner, stale := open(t, url), open(t, url)
	for log, meanwhile := range map[string]func(){
		"asleep":  func() {},
		"listing": func() { _, err := stale.Logs(ctx); must(t, err) },
	} {
		must(t, stale.Append(ctx, log, 1, []byte("old")))
		must(t, owner.Remove(ctx, log, 1))
		must(t, owner.Append(ctx, log, 1, []byte("new")))
		meanwhile()
		wantIs(t, stale.Append(ctx, log, 2, []byte("old")), store.ErrConflict)
		must(t, owner.Append(ctx, log, 2, []byte("new")))
		must(t, stale.Append(ctx, log, 3, []byte("as its next owner")))
	}
}

func TestARemovalThatACrashCutShortIsFinished(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), natstest.Single(t)
	c := open(t, url)
	must(t, c.Append(ctx, "a", 1, noise(maxPart+1)))
	must(t, c.PutCheckpoint(ctx, "a", "x", []byte("state")))
	_, err := c.publish(ctx, c.logSubject("a"), nil, js.ExpectedLastSeqHeader, 1, sealHeader, "1")
	must(t, err)
	wantIs(t, c.Append(ctx, "a", 2, nil), store.ErrConflict)
	if logs, err := open(t, url).Logs(ctx); err != nil || len(logs) > 0 {
		t.Fatalf("the logs are %q, %v", logs, err)
	}
	wantNothingLeft(t, c, url)
}

func TestRemovedLogsLeaveNothing(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), natstest.Single(t)
	c, other := open(t, url), open(t, url)
	logs := 10
	if *long {
		logs = 1000
	}
	for n := range logs {
		log := fmt.Sprint("dungeon/", n)
		must(t, c.Append(ctx, log, 1, nil))
		must(t, c.PutCheckpoint(ctx, log, "x", []byte("state")))
		if listed, err := other.Logs(ctx); err != nil || !slices.Equal(listed, []string{log}) {
			t.Fatalf("the logs are %q, %v", listed, err)
		}
		must(t, c.Remove(ctx, log, 1))
	}
	wantNothingLeft(t, c, url)
	wantNothingLeft(t, other, url)
}

// wantNothingLeft checks that neither NATS nor a store's caches have anything of any log.
func wantNothingLeft(t *testing.T, c *cluster, url string) {
	t.Helper()
	ctx := t.Context()
	logs, err := c.Logs(ctx)
	must(t, err)
	for _, cache := range []func(func(any, any) bool){c.logs.Range, c.generations.Range} {
		for log := range cache {
			logs = append(logs, log.(string))
		}
	}
	if len(logs)+len(c.index.bySubject) > 0 {
		t.Errorf("the store knows of %q and %v", logs, c.index.bySubject)
	}
	for stream := range operator(t, url).ListStreams(ctx).Info() {
		name, subjects := stream.Config.Name, stream.State.NumSubjects
		if name == c.objectStream() {
			subjects-- // the reserve
		}
		if subjects > 0 || name != c.objectStream() && name != c.indexStream() && name != c.leaseStream() {
			t.Errorf("the stream %s is left, with %d subjects", name, subjects)
		}
	}
}
