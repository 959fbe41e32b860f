package main

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/testkit/market"
)

// square is a sector of the market, which a test changes from the server's side.
type square struct {
	host   *host.Host
	keeper ecs.Entity
	trader *market.Trader
}

// follow obeys each line, which is a verb and a number, and then prints it.
func (s *square) follow(ctx context.Context, orders io.Reader) error {
	lines := bufio.NewScanner(orders)
	for lines.Scan() {
		var verb string
		var n int
		if _, err := fmt.Sscan(lines.Text(), &verb, &n); err != nil {
			return err
		}
		run := s.host.Do
		if verb == "open" {
			run = s.host.Add
		}
		if err := run(ctx, "square", func(w *ecs.World) error { return s.obey(w, verb, n) }); err != nil {
			return err
		}
		fmt.Println(lines.Text())
	}
	return lines.Err()
}

// obey opens the square with n people, makes random changes, or changes the nth item or edge.
func (s *square) obey(w *ecs.World, verb string, n int) (err error) {
	knows := ecs.RelationOf[market.Knows](w)
	switch verb {
	case "open":
		s.keeper, err = market.Seed(w, 500, n)
		s.trader = market.NewTrader(1, s.keeper)
	case "trade":
		err = s.trader.Trade(w)
	case "count":
		(*ecs.Of[market.Inventory](w).Mut(s.keeper))[n].Count++
	case "trust":
		err = knows.Set(s.keeper, knows.Targets(s.keeper)[n], market.Knows{Trust: 1})
	case "forget":
		err = knows.Remove(s.keeper, knows.Targets(s.keeper)[n])
	case "meet":
		err = knows.Set(s.keeper, w.Spawn(market.Person{}), market.Knows{Trust: int32(n)})
	default:
		err = fmt.Errorf("%q is no order", verb)
	}
	return err
}
