package shared_test

import (
	"os"
	"strings"
	"testing"

	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/web"
)

func TestThePagesTypesAreCurrent(t *testing.T) {
	g, err := game.New(shared.Plugin())
	if err != nil {
		t.Fatal(err)
	}
	var want strings.Builder
	if err := web.Generate(&want, g); err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile("../../../web/pages/fleet/game.ts")
	if err != nil || strings.ReplaceAll(string(got), "\r\n", "\n") != want.String() {
		t.Errorf("game.ts is out of date (%v); run go generate here, and then npm run build -- fleet in web", err)
	}
}
