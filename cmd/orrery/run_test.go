package main

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type outcome struct {
	stdout, stderr string
	status         int
}

func noInterrupt() (context.Context, context.CancelFunc) {
	return context.WithCancel(context.Background())
}

func orrery(args ...string) outcome {
	var stdout, stderr strings.Builder
	status := run(args, &console{stdout: &stdout, stderr: &stderr, catchInterrupt: noInterrupt, listen: net.Listen})
	return outcome{stdout.String(), stderr.String(), status}
}

// succeed returns the output of a command that must end well and in silence.
func succeed(t *testing.T, args ...string) string {
	t.Helper()
	got := orrery(args...)
	if got.status != 0 || got.stderr != "" {
		t.Fatalf("orrery %q: status %d, stderr %q", args, got.status, got.stderr)
	}
	return got.stdout
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return value
}

// writeGLTF writes a file with the given members beside its "asset".
func writeGLTF(t *testing.T, members string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "my model.gltf")
	if err := os.WriteFile(path, []byte(`{"asset":{"version":"2.0"},`+members+`}`), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestBadInputGivesOneMessage(t *testing.T) {
	folder := t.TempDir()
	missing := filepath.Join(folder, "missing.glb")
	good := writeGLTF(t, `"nodes":[{}]`)
	broken := writeGLTF(t, `"nodes":[{"name":"a\u001b[2J","children":[7]}]`)
	huge := writeGLTF(t, `"nodes":[{"scale":[1e200,1,1],"children":[1]},{"name":"far","scale":[1e200,1,1]}]`)
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{nil, statusUsage, `expected one of "demo", "scene"`},
		{[]string{"demo", "--warp\x1b"}, statusUsage, `--warp\x1b`},
		{[]string{"demo", "--ships", "many"}, statusUsage, `--ships: expected a whole number, not "many"`},
		{[]string{"demo", "--ships", "99999999999999999999"}, statusUsage, "out of range"},
		{[]string{"demo", "--ships"}, statusUsage, "--ships: expected a number after it (see orrery demo --help)"},
		{[]string{"demo", "--model", "--json"}, statusUsage, "--model: expected a value after it, not the flag --json"},
		{[]string{"demo", "--model=--json"}, statusFailed, "orrery: --json: "},
		{[]string{"scene", "--", "--json"}, statusFailed, "orrery: --json: "},
		{[]string{"help", "warp"}, statusUsage, "warp (see orrery --help)"},
		{[]string{"demo", "--seed", "-1"}, statusUsage, "0 or more"},
		{[]string{"demo", "--ships", "-1"}, statusFailed, "ships must be 0 or more, not -1"},
		{[]string{"demo", "--ships", "2000000000"}, statusFailed, "at most 1454545 such ships fit"},
		{[]string{"demo", "--ships", "8000001", "--model", good}, statusFailed, "at most 8000000 such ships fit"},
		{[]string{"demo", "--sectors", "0"}, statusFailed, "sectors must be from 1"},
		{[]string{"demo", "--sectors", "2000000000"}, statusFailed, "sectors must be from 1"},
		{[]string{"demo", "--ticks=-1"}, statusFailed, "ticks must be from 0"},
		{[]string{"demo", "--ticks", "2000000000"}, statusFailed, "ticks must be from 0"},
		{[]string{"demo", "--model", missing}, statusFailed, missing + ": "},
		{[]string{"demo", "--model", ""}, statusFailed, "the file name is empty"},
		{[]string{"demo", "--model", good, "--size-limit", "10"}, statusFailed, "--size-limit raises it"},
		{[]string{"scene"}, statusUsage, "<file>"},
		{[]string{"scene", missing}, statusFailed, missing + ": "},
		{[]string{"scene", folder}, statusFailed, folder + ": this is a folder"},
		{[]string{"scene", folder + "/"}, statusFailed, "this is a folder"},
		{[]string{"scene", ".."}, statusFailed, "..: this is a folder"},
		{[]string{"scene", broken}, statusFailed, broken + `:1:70: node 0 "a\x1b[2J"`},
		{[]string{"scene", good, "--scene", "-1"}, statusFailed, "there is no scene -1"},
		{[]string{"scene", good, "--scene", "Night"}, statusFailed, `none is named "Night"`},
		{[]string{"scene", good, "--size-limit", "0"}, statusUsage, "is not a size"},
		{[]string{"scene", good, "--size-limit", "1.5GiB"}, statusUsage, "is not a size"},
		{[]string{"scene", good, "--size-limit", "9999999999GiB"}, statusUsage, "is not a size"},
		{[]string{"scene", huge, "--json"}, statusFailed, huge + `: node 1 "far": its world pose overflows`},
	} {
		got := orrery(c.args...)
		if got.status != c.status || got.stdout != "" || strings.Count(got.stderr, "\n") != 1 ||
			!strings.HasPrefix(got.stderr, "orrery: ") || !strings.Contains(got.stderr, c.want) {
			t.Errorf("orrery %q = %+v; want status %d and one line with %q", c.args, got, c.status, c.want)
		}
	}
}

func TestHelpRunsNothing(t *testing.T) {
	for _, args := range [][]string{{"--help"}, {"demo", "--help"}, {"scene", "-h"}, {"help"}, {"help", "demo"}} {
		if out := succeed(t, args...); !strings.HasPrefix(out, "Usage: orrery") || strings.Contains(out, "handoffs") {
			t.Errorf("orrery %q printed %q", args, out)
		}
	}
}

func TestAFileNameNeedNotBeUTF8(t *testing.T) {
	path := filepath.Join(t.TempDir(), "caf\xe9.gltf")
	if err := os.Rename(writeGLTF(t, `"nodes":[{}]`), path); err != nil {
		t.Skipf("this file system refuses the name: %v", err)
	}
	succeed(t, "scene", path)
	succeed(t, "demo", "--ships=1", "--ticks=0", "--model", path)
}

func TestAHugeFileIsRefused(t *testing.T) {
	path := writeGLTF(t, `"nodes":[]`)
	if err := os.Truncate(path, 300<<20); err != nil {
		t.Fatal(err)
	}
	if got := orrery("scene", path); got.status != statusFailed || !strings.Contains(got.stderr, "314572800 bytes, and the limit is 268435456") {
		t.Errorf("got %+v", got)
	}
}

type writerFunc func(text string) error

func (f writerFunc) Write(p []byte) (int, error) { return len(p), f(string(p)) }

func TestAFailedWriteIsReported(t *testing.T) {
	full := writerFunc(func(string) error { return errors.New("the disk is full") })
	for _, args := range [][]string{{"scene", writeGLTF(t, `"nodes":[{}]`)}, {"demo", "--ships=1", "--ticks=1"}} {
		var stderr strings.Builder
		status := run(args, &console{stdout: full, stderr: &stderr, catchInterrupt: noInterrupt})
		if status != statusFailed || stderr.String() != "orrery: the disk is full\n" {
			t.Errorf("orrery %q: status %d, stderr %q", args, status, &stderr)
		}
	}
}

func TestSizesTakeBinaryUnits(t *testing.T) {
	for text, want := range map[string]byteSize{"10": 10, "7B": 7, "2KiB": 2 << 10, "512 mib": 512 << 20, "3GiB": 3 << 30} {
		var got byteSize
		if err := got.UnmarshalText([]byte(text)); err != nil || got != want {
			t.Errorf("%q = %d, %v; want %d", text, got, err, want)
		}
	}
}
