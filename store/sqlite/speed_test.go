//go:build !wasm

package sqlite_test

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Each log has one append of 256 bytes in flight.
func BenchmarkAppend(b *testing.B) {
	for _, logs := range []int{1, 64} {
		b.Run(fmt.Sprint("logs=", logs), func(b *testing.B) {
			s, data := open(b, b.TempDir()), make([]byte, 256)
			var started atomic.Int64
			var group sync.WaitGroup
			b.ResetTimer()
			for i := range logs {
				group.Go(func() {
					log := fmt.Sprint("sector-", i)
					for n := uint64(1); started.Add(1) <= int64(b.N); n++ {
						if err := s.Append(b.Context(), log, n, data); err != nil {
							b.Error(err)
							return
						}
					}
				})
			}
			group.Wait()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "appends/s")
		})
	}
}

// The time that appends take while a checkpoint of 64 MiB is written and deleted.
func BenchmarkAppendBesideCheckpoint(b *testing.B) {
	ctx, s, data := b.Context(), open(b, b.TempDir()), make([]byte, 64<<20)
	var waits []time.Duration
	for b.Loop() {
		done := make(chan error, 1)
		go func() {
			err := s.PutCheckpoint(ctx, "a", "x", data)
			if err == nil {
				err = s.DeleteCheckpoint(ctx, "a", "x")
			}
			done <- err
		}()
		for len(done) == 0 {
			start := time.Now()
			must(b, s.Append(ctx, "a", uint64(len(waits)+1), data[:256]))
			waits = append(waits, time.Since(start))
		}
		must(b, <-done)
	}
	slices.Sort(waits)
	for unit, percent := range map[string]int{"p50-ms": 50, "p99-ms": 99, "max-ms": 100} {
		b.ReportMetric(waits[(len(waits)-1)*percent/100].Seconds()*1000, unit)
	}
}
