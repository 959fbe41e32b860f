package inspector_test

import (
	"context"
	"crypto/subtle"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/inspector"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleHandler() {
	ctx, secret := context.Background(), "from the game's configuration"
	g, err := game.New(game.NewPlugin("empty", "1.0.0"))
	check(err)
	h, err := host.Start(ctx, host.Config{Game: g})
	check(err)
	check(h.Add(ctx, "town", nil))

	mux := http.NewServeMux()
	mux.Handle("/inspector/", inspector.Handler(h, inspector.Config{Admin: func(r *http.Request) bool {
		cookie, err := r.Cookie("admin")
		return err == nil && subtle.ConstantTimeCompare([]byte(cookie.Value), []byte(secret)) == 1
	}}))

	for _, value := range []string{"a guess", secret} {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/inspector/sectors.json", nil)
		r.AddCookie(&http.Cookie{Name: "admin", Value: value})
		mux.ServeHTTP(w, r)
		fmt.Print(w.Code, " ", w.Body)
	}
	check(h.Close(ctx))
	// Output:
	// 403 the inspector is for admins only
	// 200 [{"name":"town","state":"running"}]
}
