// Package identity finds out who a player is. It calls a host's authenticators, within limits, and verifies JSON Web Tokens.
package identity

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/transfer/persist"
)

// Authenticator is host.Authenticator, which documents it.
type Authenticator func(r *http.Request, token string) (game.Player, error)

// Guest is the authenticator of host.Guests.
func Guest(r *http.Request, token string) (game.Player, error) {
	hash := sha256.Sum256([]byte(cmp.Or(token, checkOf(r).client, rand.Text())))
	return game.Player{ID: fmt.Sprintf("guest-%x", hash[:12])}, nil
}

// ExpireLogin is host.ExpireLogin.
func ExpireLogin(r *http.Request, at time.Time) {
	q := checkOf(r)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.expires = sector.Earliest(q.expires, at)
}

// check is what the host and one call of an authenticator tell each other. It travels in the request's
// context, so it passes through a function that wraps another authenticator.
type check struct {
	client string

	mu      sync.Mutex
	expires time.Time
}

type checkKey struct{}

// checkContext ends when the authenticator's time is up, and has the check besides the request's own values,
// such as those of a middleware.
type checkContext struct {
	context.Context
	values context.Context
}

func (c checkContext) Value(key any) any { return c.values.Value(key) }

// checkOf returns a blank one if the request is not from a handler.
func checkOf(r *http.Request) *check {
	if r != nil {
		if q, ok := r.Context().Value(checkKey{}).(*check); ok {
			return q
		}
	}
	return &check{}
}

// Grant is an authenticator's word on who a player is. Expires is zero if that holds for good.
type Grant struct {
	Player  game.Player
	Expires time.Time
}

// maxChecks is how many calls of authenticators may be under way in a host, with those that have run out
// of time and not returned.
const maxChecks = 4096

// Checker calls a host's authenticators. Its zero value is ready, and any goroutine may use it.
type Checker struct{ underWay atomic.Int32 }

// Check asks an authenticator about a token that has come on a request's socket, and waits no longer than ctx lasts.
// client is the random secret that the client keeps through reconnections, or empty.
func (c *Checker) Check(ctx context.Context, authenticate Authenticator, r *http.Request, client, token string) (Grant, error) {
	if c.underWay.Add(1) > maxChecks {
		c.underWay.Add(-1)
		return Grant{}, fmt.Errorf("%w: %d calls of the authenticator have not returned", ErrUndecided, maxChecks)
	}
	q := &check{client: client}
	request := r.WithContext(checkContext{ctx, context.WithValue(context.WithoutCancel(r.Context()), checkKey{}, q)})
	var player game.Player
	answered := make(chan error, 1)
	go func() {
		defer c.underWay.Add(-1)
		var refusal error
		panicked := persist.Protect(func() error {
			player, refusal = authenticate(request, token)
			return nil
		})
		if panicked != nil {
			refusal = fmt.Errorf("%w: %w", ErrUndecided, panicked)
		}
		answered <- refusal
	}()
	select {
	case <-ctx.Done():
		return Grant{}, fmt.Errorf("the authenticator has not answered: %w", ctx.Err())
	case err := <-answered:
		if err != nil {
			// An authenticator whose context has ended may report that in words of its own.
			return Grant{}, errors.Join(err, ctx.Err())
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.expires.IsZero() && !time.Now().Before(q.expires) {
		return Grant{}, errors.New("the token has expired")
	}
	return Grant{player, q.expires}, server.CheckName("a player's id", player.ID)
}

// ErrUndecided means that a token has been neither accepted nor refused.
var ErrUndecided = errors.New("the token cannot be checked")

// IsRefusal reports whether an authenticator's error is a judgement of the token, and no failure to reach one.
func IsRefusal(err error) bool {
	temporary := []error{ErrUndecided, server.ErrUnavailable, server.ErrClosed, context.DeadlineExceeded, context.Canceled, driver.ErrBadConn}
	if slices.ContainsFunc(temporary, func(cause error) bool { return errors.Is(err, cause) }) {
		return false
	}
	var timeout interface{ Timeout() bool }
	if errors.As(err, &timeout) && timeout.Timeout() {
		return false
	}
	return !errors.As(err, new(*net.OpError)) && !errors.As(err, new(*net.DNSError)) && !errors.As(err, new(*url.Error))
}
