// Command marketserver hosts the market for the TypeScript client's tests, on a free loopback port. It prints its
// address, takes each line of its standard input as an order for the sector "square", and stops when that ends.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"time"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/testkit/market"
)

func main() {
	if err := serve(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func serve(ctx context.Context) error {
	g, err := game.New(market.Plugin())
	if err != nil {
		return err
	}
	h, err := host.Start(ctx, host.Config{Game: g, Interval: 10 * time.Millisecond})
	if err != nil {
		return err
	}
	server := httptest.NewServer(h.Handler(host.HandlerConfig{Authenticate: host.Guests()}))
	defer server.Close()
	fmt.Println(server.URL)
	err = (&square{host: h}).follow(ctx, os.Stdin)
	return errors.Join(err, h.Close(ctx))
}
