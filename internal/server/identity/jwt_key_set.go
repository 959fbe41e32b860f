package identity

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
)

const (
	// Keys that are older than keysFresh are fetched again when they are next used, so that one which the provider
	// has withdrawn stops working. While that fails, they serve until they are as old as keysUsable.
	keysFresh  = 10 * time.Minute
	keysUsable = 24 * time.Hour
	// refreshPatience is how long a token whose key is known waits for such a fetch.
	refreshPatience = time.Second
	// After fetchBurst fetches there is one every fetchEvery, whatever tokens come.
	fetchBurst = 3
	fetchEvery = 5 * time.Second
	// fetchWithin and maxKeySet bound the time and the bytes of one fetch.
	fetchWithin = 10 * time.Second
	maxKeySet   = 1 << 20
)

// keySet is a copy of the keys at a JWKS address. The library's own cache does not do here: it cannot tell an
// unknown key from a provider that is away, and its goroutine would outlive the host.
type keySet struct {
	address string
	client  *http.Client
	fetches *rate.Limiter
	// fetching lets the tokens that come during a fetch wait for that one.
	fetching singleflight.Group
	failure  error // of the last fetch; only update uses it

	mu sync.Mutex
	// keys is nil until a fetch has succeeded. fetched is when that one began.
	keys    keyfunc.Keyfunc
	fetched time.Time
}

func newKeySet(address string) (*keySet, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	client := &http.Client{Timeout: fetchWithin, CheckRedirect: func(r *http.Request, earlier []*http.Request) error {
		if len(earlier) > 3 {
			return errors.New("too many redirects")
		}
		return checkKeyAddress(r.URL)
	}}
	return &keySet{address: address, client: client, fetches: rate.NewLimiter(rate.Every(fetchEvery), fetchBurst)}, checkKeyAddress(parsed)
}

// checkKeyAddress refuses one at which someone on the way could put in keys of their own.
func checkKeyAddress(address *url.URL) error {
	name := address.Hostname()
	local := name == "localhost" || net.ParseIP(name).IsLoopback()
	if address.Scheme == "https" && name != "" || address.Scheme == "http" && local {
		return nil
	}
	return fmt.Errorf("the JWKS %q must be an https address, or an http one on loopback", address.Redacted())
}

// keyFor returns the key that a token names. If the provider may have one that is not known here, the error is ErrUndecided.
func (s *keySet) keyFor(ctx context.Context, token *jwt.Token) (any, error) {
	asked := time.Now()
	key, fetched, err := s.lookUp(token)
	known := !errors.Is(err, jwkset.ErrKeyNotFound)
	if known && asked.Sub(fetched) < keysFresh {
		return key, err
	}
	if known {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, refreshPatience)
		defer cancel()
	}
	failure := s.refresh(ctx)
	key, fetched, err = s.lookUp(token)
	if errors.Is(err, jwkset.ErrKeyNotFound) && fetched.Before(asked) {
		return nil, errors.Join(fmt.Errorf("%w: its key is not among those fetched so far", ErrUndecided), failure)
	}
	return key, err
}

func (s *keySet) lookUp(token *jwt.Token) (key any, fetched time.Time, err error) {
	s.mu.Lock()
	keys, fetched := s.keys, s.fetched
	s.mu.Unlock()
	if keys == nil || time.Since(fetched) > keysUsable {
		return nil, fetched, jwkset.ErrKeyNotFound
	}
	key, err = keys.Keyfunc(token)
	return key, fetched, err
}

// refresh starts a fetch, unless one is under way, and waits for it. Others wait for it too, so it does not end with ctx.
func (s *keySet) refresh(ctx context.Context) error {
	select {
	case result := <-s.fetching.DoChan("", func() (any, error) { return nil, s.update() }):
		return result.Err
	case <-ctx.Done():
		return fmt.Errorf("fetching the JWKS: %w", ctx.Err())
	}
}

// update fetches the keys, unless there have been too many fetches. It returns the failure of the last.
func (s *keySet) update() error {
	if !s.fetches.Allow() {
		return s.failure
	}
	began := time.Now()
	keys, err := s.fetch()
	if err != nil {
		s.failure = fmt.Errorf("fetching the JWKS: %w", err)
		return s.failure
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keys, s.fetched, s.failure = keys, began, nil
	return nil
}

func (s *keySet) fetch() (keyfunc.Keyfunc, error) {
	response, err := s.client.Get(s.address)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close() //nolint:errcheck // it is only read
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the status is %d", response.StatusCode)
	}
	var set struct{ Keys []json.RawMessage }
	if err := json.NewDecoder(io.LimitReader(response.Body, maxKeySet)).Decode(&set); err != nil {
		return nil, fmt.Errorf("it is no key set of up to %d bytes: %w", maxKeySet, err)
	}
	storage, count := jwkset.NewMemoryStorage(), 0
	for _, text := range set.Keys {
		if key, ok := signingKey(text); ok {
			count++
			if err := storage.KeyWrite(context.Background(), key); err != nil {
				return nil, err
			}
		}
	}
	if count == 0 {
		return nil, errors.New("it has no public key for signatures")
	}
	return keyfunc.New(keyfunc.Options{Storage: storage})
}

// signingKey reads one key of a set. Those that are secret, weak, unreadable or for encryption are passed
// over, and do not spoil the rest (RFC 7517, 5).
func signingKey(text []byte) (jwkset.JWK, bool) {
	var m jwkset.JWKMarshal
	if json.Unmarshal(text, &m) != nil || m.KTY == jwkset.KtyOct || m.USE != "" && m.USE != jwkset.UseSig {
		return jwkset.JWK{}, false
	}
	// The address vouches for the key. Its certificates add nothing, and providers write their thumbprints in odd ways.
	bare := jwkset.JWKMarshal{KTY: m.KTY, KID: m.KID, ALG: m.ALG, CRV: m.CRV, X: m.X, Y: m.Y, N: m.N, E: m.E}
	key, err := jwkset.NewJWKFromMarshal(bare, jwkset.JWKMarshalOptions{}, jwkset.JWKValidateOptions{})
	if err != nil {
		return jwkset.JWK{}, false
	}
	_, err = algorithmsOf(key.Key())
	return key, err == nil
}
