//go:build !js

package playtest_test

import (
	"flag"
	"testing"
)

var long = flag.Bool("long", false, "also run the tests that fill the bounds on memory")

// TestMain lets all the parallel tests run at once, unless -parallel says otherwise. They wait for the
// host's timeouts and take little CPU, so the default of one for each core would only queue the waits.
func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "32") // the flag exists, and m.Run parses the command line after this
	m.Run()
}
