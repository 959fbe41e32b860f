//go:build !js

package jetstream_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/jetstream"
)

func ExampleOpen() {
	ctx := context.Background()
	url, stop := startServer()
	defer stop()

	shared, err := jetstream.Open(ctx, url, jetstream.Name("fleet"), jetstream.LeaseTime(30*time.Second))
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println("append:", shared.Append(ctx, "sol", 1, []byte("launch")))
	err = shared.Append(ctx, "sol", 1, []byte("dock"))
	fmt.Println("conflict:", errors.Is(err, store.ErrConflict))
	fmt.Println("close:", shared.Close())
	// Output:
	// append: <nil>
	// conflict: true
	// close: <nil>
}

func startServer() (url string, stop func()) {
	dir, err := os.MkdirTemp("", "nats")
	if err != nil {
		log.Fatal(err)
	}
	s, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, JetStream: true, StoreDir: dir, SyncAlways: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	if s.Start(); !s.ReadyForConnections(time.Minute) {
		log.Fatal("the server did not start")
	}
	return s.ClientURL(), func() {
		s.Shutdown()
		_ = os.RemoveAll(dir)
	}
}
