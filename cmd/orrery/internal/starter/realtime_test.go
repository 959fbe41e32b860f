//go:build !js && !windows

package starter_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/cmd/orrery/internal/starter"
	"github.com/orrery/orrery/internal/testkit/browsertest"
)

var long = flag.Bool("long", false, "also follow docs/tutorial.md and docs/realtime.md, which build a game at each step")

// followRealTimeGuide makes the edits of docs/realtime.md, with its blocks in their order.
func followRealTimeGuide(r *reader) {
	const plugin, page, imported = "action/action.go", "page/main.js", `"example.com/mygame/walkers"`
	// A comment at the end of each file is where blocks are appended.
	const end = "// The end.\n"
	above := func(file, line, language string) { r.replace(file, line, r.next(language)+line) }
	define := func() { above(plugin, "return []*game.Plugin{", "go") }

	imports := `"time"` + "\n" + imported + "\n"
	for _, name := range strings.Fields("ecs game geom spatial transform") {
		imports += fmt.Sprintf("%q\n", starter.EngineModule+"/"+name)
	}
	r.write(plugin, "package action\nimport (\n"+imports+")\n"+r.next("go")+end)
	r.replace("main.go", imported, `"example.com/mygame/action"`+"\n"+imported)
	r.replace("main.go", "g, err := game.New(walkers.Plugin())", r.next("go"))
	r.replace("main.go", "h, err := host.Start(ctx, host.Config{Game: g, Store: data})", r.next("go"))
	r.replace(page, "\ndraw();\n", "\ndraw();\n"+r.next("js")+end)
	r.next("go") // the Go client
	r.replace("main.go", `mux.Handle("GET /orrery/", web.Handler(g))`, r.next("go"))

	// Walls
	define()
	above(plugin, end, "go")
	above(plugin, "pose.Position = pose.Position.Add(stride)", "go")
	above("main.go", "page, err :=", "go")
	above(page, "  const walkers =", "js")

	// The effect
	above(plugin, "game.Predicts[transform.Local](),", "go")
	define()
	r.replace(plugin, "\t// ...\n}", r.next("go")+"}")
	above(plugin, end, "go")
	above(page, end, "js")

	// The instant hit, and the projectile
	const fired = "s.Emit(Fired{Walker: walker})\n\t\t// ..."
	above(plugin, end, "go")
	define()
	zap := r.next("go")
	define()
	r.replace(plugin, fired, fired+"\n"+zap+r.next("go"))
	above(plugin, end, "go")
	above(page, "  const walkers =", "js")

	above(page, end, "js")
	r.replace(page, end, "globalThis.me = me;\n")
	if left := r.blocks["js"]; len(left) > 0 {
		r.t.Errorf("nothing runs the guide's scripts %q", left)
	}
}

// hold keeps a key down until a condition is true.
func hold(tab *browsertest.Tab, code, until string) {
	browsertest.Eval[bool](tab, "dispatchEvent(new KeyboardEvent('keydown', { code: '"+code+"' }))")
	tab.Wait(until)
	browsertest.Eval[bool](tab, "dispatchEvent(new KeyboardEvent('keyup', { code: '"+code+"' }))")
}

func TestFollowingTheRealTimeGuide(t *testing.T) {
	if !*long {
		t.Skip("it needs -long")
	}
	browser, r := browsertest.Start(t), newReader(t, "realtime.md")
	browser.Patience = 5 * time.Minute // for the predictor
	followRealTimeGuide(r)
	r.restart()
	tab := browser.Open("http://" + r.address)
	tab.Wait("me.status === 'active' && me.prediction === 'on' && " + painted("10", "8", "a > 250 && r === 128"))

	// Only the server moves a walker that has been sent somewhere.
	walk(tab, 3)
	tab.Wait(painted("2.7", "5", white) + " && me.lastCorrection.type.endsWith('Local') && me.lastCorrection.field === 'Position.X'")
	walk(tab, 4)
	tab.Wait(painted("4.35", "5", white))

	// A second player starts at (5, 5), which is straight ahead.
	other := browser.Open("http://" + r.address)
	other.WaitText("#status", "Walkers: 2.")
	tab.Wait(painted("5", "5", blue))
	hold(tab, "KeyK", painted("2", "1", blue))
	other.Wait(painted("2", "1", white))
	other.Close()

	const darts = "document.querySelector('canvas').getContext('2d').getImageData(250, 250, 750, 1).data.includes(165)" // the green of orange
	hold(tab, "KeyJ", darts)
	tab.Screenshot("realtime")
	before := browsertest.Eval[int](tab, "me.corrections")
	hold(tab, "KeyD", "me.place.sector === 'field-1-0'")
	tab.WaitText("#status", "You are in field-1-0.")
	if after := browsertest.Eval[int](tab, "me.corrections"); after != before {
		t.Errorf("a walk over the border has cost %d corrections", after-before)
	}

	// A zap crosses the border too. A third player stands just short of it.
	third := browser.Open("http://" + r.address)
	third.Wait(painted("5", "5", white))
	walk(third, 8)
	third.Wait(painted("8.35", "5", white))
	walk(tab, 14)
	tab.Wait(painted("14", "5", white) + " && " + painted("14.45", "5", empty) + " && " + painted("13.55", "5", empty))
	walk(tab, 12) // to face the west
	tab.Wait(painted("11.65", "5", white) + " && " + painted("8.35", "5", blue))
	hold(tab, "KeyK", painted("8", "5", empty))
	third.Wait(painted("2", "1", white))
}
