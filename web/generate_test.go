package web_test

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/testkit/market"
	"github.com/orrery/orrery/web"
	"github.com/orrery/orrery/web/internal/rink"
	"github.com/orrery/orrery/web/internal/testgame"
)

var update = flag.Bool("update", false, "rewrite the generated modules in test")

func generate(t *testing.T, g *game.Game, err error) string {
	t.Helper()
	var module bytes.Buffer
	if err = errors.Join(err, web.Generate(&module, g)); err != nil {
		t.Fatal(err)
	}
	return module.String()
}

// The TypeScript tests compile those files, and play against the real host with them.
func TestTheClientsTestsHaveTheCurrentModule(t *testing.T) {
	g, err := testgame.New()
	checkModule(t, "test/game.ts", generate(t, g, err))
	g, err = game.New(market.Plugin())
	checkModule(t, "test/market.ts", generate(t, g, err))
	g, err = game.New(rink.Plugin())
	checkModule(t, "test/rink.ts", generate(t, g, err))
}

func checkModule(t *testing.T, file, got string) {
	if *update {
		if err := os.WriteFile(file, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(file)
	if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
		t.Errorf("%s is out of date; run go test ./web -update: %v\n%s", file, err, diff)
	}
}

type suspected struct{ Score float64 }

func (suspected) Audience() game.Audience { return game.ServerOnly() }

func TestNamesAreDistinctIdentifiers(t *testing.T) {
	type numbered[T any] struct{ Value T }
	a, b := game.NewPlugin("land", "1.0.0"), game.NewPlugin("deep-sea", "1.0.0")
	game.DefineComponent[numbered[int8]](a, "Unit", game.Replicated())
	game.DefineComponent[numbered[int16]](b, "Unit", game.Replicated())
	game.DefineComponent[numbered[int32]](a, "class", game.Replicated())
	game.DefineComponent[numbered[uint8]](a, "hit-points", game.Replicated())
	game.DefineComponent[numbered[uint16]](a, "HitPoints", game.Replicated())
	game.DefineComponent[numbered[uint32]](a, "ReadonlyMap", game.Replicated())
	game.DefineComponent[numbered[string]](a, "Secret")
	game.DefineEvent[suspected](a, "Suspected")
	g, err := game.New(a, b)
	module := generate(t, g, err)
	for name, of := range map[string]string{
		"LandUnit": "land.Unit", "DeepSeaUnit": "deep-sea.Unit", "Class": "land.class",
		"LandHitPoints": "land.hit-points", "LandHitPoints2": "land.HitPoints", "ReadonlyMap2": "land.ReadonlyMap",
	} {
		if want := "const " + name + " = orrery.component<" + name + `>("` + of + `"`; !strings.Contains(module, want) {
			t.Errorf("the module lacks %s:\n%s", want, module)
		}
	}
	if strings.Contains(module, "Secret") {
		t.Error("the module has a component that is not replicated")
	}
	if strings.Contains(module, "Suspected") || strings.Contains(module, "orrery.event") {
		t.Error("the module has an event that is for the server only")
	}
}

func TestFailuresAreReported(t *testing.T) {
	g, err := testgame.New()
	if err != nil {
		t.Fatal(err)
	}
	r, w := io.Pipe()
	r.CloseWithError(os.ErrPermission)
	if err := web.Generate(w, g); !errors.Is(err, os.ErrPermission) {
		t.Errorf("a failed write gives %v", err)
	}
	if web.Generate(io.Discard, nil) == nil {
		t.Error("no game gives no error")
	}
}
