//go:build !js && !windows

package starter_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/orrery/orrery/cmd/orrery/internal/starter"
	"github.com/orrery/orrery/internal/testkit/browsertest"
)

// reader does to a new game what a page of the manual says.
type reader struct {
	t   *testing.T
	dir string
	// blocks holds the page's code that has yet to be used, by language.
	blocks map[string][]string
	// address is the game's, and stop interrupts it.
	address string
	stop    func()
}

func (r *reader) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func newReader(t *testing.T, name string) *reader {
	r := &reader{t: t, dir: t.TempDir(), blocks: map[string][]string{}, address: "127.0.0.1:0", stop: func() {}}
	t.Cleanup(func() { r.stop() })
	page, err := os.ReadFile("../../../../docs/" + name)
	r.must(err)
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		r.blocks[block[1]] = append(r.blocks[block[1]], block[2])
	}
	files, err := starter.Files(openEngine(t), starter.ModuleFor("mygame"))
	r.must(err)
	for name, text := range files {
		r.write(name, string(text))
	}
	return r
}

func (r *reader) next(language string) (block string) {
	r.t.Helper()
	if len(r.blocks[language]) == 0 {
		r.t.Fatalf("the page has too few blocks of %s", language)
	}
	block, r.blocks[language] = r.blocks[language][0], r.blocks[language][1:]
	return block
}

func (r *reader) write(name, text string) {
	r.must(os.MkdirAll(filepath.Dir(filepath.Join(r.dir, name)), 0o700))
	r.must(os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o600))
}

func (r *reader) replace(name, old, replacement string) {
	r.t.Helper()
	text, err := os.ReadFile(filepath.Join(r.dir, name))
	r.must(err)
	if strings.Count(string(text), old) != 1 {
		r.t.Fatalf("%s does not have %q once", name, old)
	}
	r.write(name, strings.Replace(string(text), old, replacement, 1))
}

// restart builds the game, and runs it in place of the last build.
func (r *reader) restart() {
	r.t.Helper()
	r.stop()
	build := exec.Command("go", "build")
	build.Dir, build.Env = r.dir, append(os.Environ(), "GOWORK=off")
	if out, err := build.CombinedOutput(); err != nil {
		r.t.Fatalf("go build: %v\n%s", err, out)
	}
	var stderr strings.Builder
	server := exec.Command("./mygame", "--listen", r.address)
	server.Dir, server.Stderr = r.dir, &stderr
	stdout, err := server.StdoutPipe()
	r.must(err)
	r.must(server.Start())
	r.stop = func() {
		r.stop = func() {}
		_ = server.Process.Signal(os.Interrupt) // if it has ended, Wait says how
		if err := server.Wait(); err != nil {
			r.t.Errorf("the game has ended with %v: %s", err, &stderr)
		}
	}
	line, err := bufio.NewReader(stdout).ReadString('\n')
	r.must(err)
	r.address = strings.TrimSuffix(strings.TrimPrefix(line, "The game is at http://"), "/\n")
}

// painted is JavaScript that is true while the canvas has a colour at a point of the field.
func painted(x, y, colour string) string {
	return `(([r, g, b, a]) => ` + colour + `)(document.querySelector('canvas').getContext('2d').getImageData(50*` + x + `, 500 - 50*` + y + `, 1, 1).data)`
}

const (
	white = "r > 250 && g > 250 && b > 250"
	blue  = "a > 250 && r < 100 && b > 150"
	gold  = "a > 0 && r > 200 && b < 100"
	empty = "a === 0"
)

// walk clicks halfway up the field.
func walk(tab *browsertest.Tab, x float64) {
	box := browsertest.Eval[struct{ X, Y, Width, Height float64 }](tab, "document.querySelector('canvas').getBoundingClientRect().toJSON()")
	tab.Do(chromedp.MouseClickXY(box.X+box.Width*x/20, box.Y+box.Height/2))
}

func TestFollowingTheTutorial(t *testing.T) {
	if !*long {
		t.Skip("it needs -long")
	}
	browser, r := browsertest.Start(t), newReader(t, "tutorial.md")
	r.restart()
	tab, other := browser.Open("http://"+r.address), browser.Open("http://"+r.address)
	tab.WaitText("#status", "You are in field-0-0. Walkers: 2.")
	walk(tab, 13)
	tab.WaitText("#status", "You are in field-1-0. Walkers: 2.")
	tab.Wait(painted("13", "5", white))
	other.Wait(painted("13", "5", blue) + " && " + painted("5", "5", white))
	other.Close()

	const plugin, page, imported = "lanterns/lanterns.go", "page/main.js", `"example.com/mygame/walkers"`
	r.write(plugin, r.next("go"))
	r.replace("main.go", imported, `"example.com/mygame/lanterns"`+"\n"+imported)
	r.replace("main.go", "g, err := game.New(walkers.Plugin())", r.next("go"))
	r.replace(page, "  const walkers =", r.next("js")+"  const walkers =")
	r.replace(page, "\ndraw();\n", "\ndraw();\n"+r.next("js"))
	r.restart()
	tab.Wait("document.getElementById('problem').textContent === ''") // new types do not outdate a page
	tab.Do(chromedp.Reload())
	tab.Wait(painted("13", "5", white))
	tab.Do(chromedp.KeyEvent("l"))
	// The hand is ahead and to the right, and the light reaches 1.5 from there.
	inTheEast := painted("14.8", "4.5", gold) + " && " + painted("15.2", "4.5", empty)
	tab.Wait(inTheEast)
	tab.Do(chromedp.KeyEvent("l"))
	tab.WaitText("#problem", "your hand is full")
	walk(tab, 8)
	inTheWest := painted("8", "5", white) + " && " + painted("6.2", "5.5", gold) + " && " + painted("5.8", "5.5", empty)
	tab.Wait(inTheWest)
	tab.Screenshot("tutorial")

	r.replace(plugin, "// Lantern lights a circle.\ntype Lantern struct{ Diameter float64 }\n", r.next("go"))
	r.replace(plugin, `game.DefineTrait[Lantern](p, "Lantern", game.Replicated())`, r.next("go"))
	r.replace(plugin, `"errors"`, `"errors"`+"\n"+`"`+starter.EngineModule+`/save"`)
	r.replace(plugin, "Lantern{Diameter: 3}", "Lantern{Radius: 1.5}")
	r.replace(page, "value.Diameter / 2", "value.Radius")
	r.restart()
	tab.WaitText("#problem", "The game has changed")
	tab.Do(chromedp.Reload())
	tab.Wait(inTheWest)
	tab.WaitText("#status", "You are in field-0-0.")
	if left := slices.Concat(r.blocks["js"], r.blocks["ts"]); len(left) > 0 {
		t.Errorf("nothing runs the tutorial's scripts %q", left)
	}
}
