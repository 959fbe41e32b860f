//go:build !js

package main

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/orrery/orrery/internal/testkit/browsertest"
)

// figure is JavaScript for the text of one of the page's figures.
func figure(id string) string { return "document.getElementById('" + id + "').textContent" }

func setSpeed(tab *browsertest.Tab, speed string) {
	browsertest.Eval[bool](tab, `Object.assign(document.getElementById('throttle'), {value: `+speed+`}).dispatchEvent(new Event('input', {bubbles: true}))`)
	tab.Wait(figure("speed") + " === '" + speed + "'")
}

// launch leaves the player's ship at rest.
func launch(tab *browsertest.Tab) {
	tab.Click("#launch")
	tab.Text("#sector")
	setSpeed(tab, "0")
}

// goldAtCentre is JavaScript that is true while the player's ship is painted in the middle of the map.
const goldAtCentre = `(c => c.getContext('2d').getImageData(c.width/2 - 20, c.height/2 - 20, 40, 40).data
	.some((red, i, p) => i % 4 === 0 && red > 200 && p[i+1] > 160 && p[i+2] < 130))(document.querySelector('canvas'))`

func TestSteeringAShipOverABorder(t *testing.T) {
	t.Parallel()
	browser := browsertest.Start(t)
	tab := browser.Open(serveDemo(t, anyPort, "--ships=12").url)
	tab.Wait(figure("ships") + " === '12' && " + figure("entities") + " == 12 * 7") // the crew is not sent
	launch(tab)
	tab.Wait(goldAtCentre)

	// The camera closes in on the ship for a moment more, so click until the bearing is due east.
	for deadline := time.Now().Add(browser.Patience); tab.Text("#bearing") != "90°"; {
		if time.Now().After(deadline) {
			t.Fatalf("clicks to the east give the bearing %s", tab.Text("#bearing"))
		}
		tab.Do(chromedp.MouseClickXY(1400, 450))
		tab.Wait("Math.abs(parseInt(" + figure("bearing") + ") - 90) < 5")
	}
	from, crossings := tab.Text("#sector"), tab.Text("#crossings")
	setSpeed(tab, "450")
	// Two borders to the east, of which one is where the grid wraps, lead back to the same sector.
	tab.Wait(figure("sector") + " === '" + map[byte]string{'0': "1", '1': "0"}[from[0]] + from[1:] + "'")
	tab.Wait(figure("sector") + " === '" + from + "' && " + figure("crossings") + " - " + crossings + " >= 2")
	setSpeed(tab, "0")
	tab.Wait(goldAtCentre)

	bearing := strings.TrimSuffix(tab.Text("#bearing"), "°")
	tab.Do(chromedp.KeyEvent("a"))
	tab.Wait("parseInt(" + figure("bearing") + ") === " + bearing + " - 15")
	tab.Screenshot("fleet-steered")
}

func TestThePageRidesOutARestart(t *testing.T) {
	t.Parallel()
	browser, data := browsertest.Start(t), "--data="+filepath.Join(t.TempDir(), "data")
	demo := serveDemo(t, anyPort, data, "--ships=12", "--model", writeGLTF(t, `"nodes":[{"children":[1,2]},{"translation":[3,1,0]},{"translation":[-2,-2,0]}]`))
	tab := browser.Open(demo.url)
	launch(tab)
	const ship = "['sector', 'crossings', 'bearing', 'speed'].map(id => document.getElementById(id).textContent).join()"
	before := browsertest.Eval[string](tab, "window.kept = "+ship)

	if got := demo.interrupt(); got.status != 0 || got.stderr != "" || !strings.HasPrefix(got.stdout, "ships     13\n") {
		t.Fatalf("an interrupt gave %+v", got)
	}
	tab.WaitText("[data-connection=reconnecting]", "Disconnected")
	tab.Wait(figure("sectors") + " === '0 of 4'")
	tab.Screenshot("fleet-disconnected")

	serveDemo(t, data, "--listen", strings.Trim(strings.TrimPrefix(demo.url, "http:"), "/"))
	tab.Wait("!document.querySelector('[data-connection]') && parseInt(" + figure("sectors") + ") > 0")
	if after := browsertest.Eval[string](tab, "window.kept && "+ship); after != before {
		t.Errorf("the ship was %s, and is %s", before, after)
	}
	crossings := tab.Text("#crossings")
	setSpeed(tab, "450")
	tab.Wait(figure("crossings") + " > " + crossings)
	tab.Screenshot("fleet-model")
}
