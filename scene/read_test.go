package scene_test

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"math"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/scene"
)

func fileOf(text string) fs.FS { return fstest.MapFS{"a.gltf": {Data: []byte(text)}} }

// withAsset returns a file with the given members, which start on its second line.
func withAsset(members string) fs.FS {
	return fileOf(`{"asset":{"version":"2.0"},` + "\n" + members + "}")
}

func load(t *testing.T, fsys fs.FS, options ...scene.Option) *scene.Scene {
	t.Helper()
	s, err := scene.ReadFile(fsys, "a.gltf", options...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func shipText(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile("testdata/ship.gltf")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func loadShip(t *testing.T) *scene.Scene { return load(t, fileOf(shipText(t))) }

func TestTheChosenSceneIsListedDepthFirst(t *testing.T) {
	ship := []scene.Node{{Index: 2, Parent: -1, Name: "hull"}, {Index: 3, Parent: 2, Name: "fin"}, {Index: 1, Parent: 2, Name: "turret"}, {Index: 0, Parent: 1, Name: "barrel"}}
	dock := []scene.Node{{Index: 4, Parent: -1, Name: "crane"}}
	for name, c := range map[string]struct {
		options []scene.Option
		want    []scene.Node
	}{
		"default":         {nil, ship},
		"zero option":     {[]scene.Option{{}}, ship},
		"by index":        {[]scene.Option{scene.ByIndex(1)}, dock},
		"by name":         {[]scene.Option{scene.ByName("Dock")}, dock},
		"the last counts": {[]scene.Option{scene.ByName("Dock"), scene.ByIndex(0)}, ship},
	} {
		s := load(t, fileOf(shipText(t)), c.options...)
		var got []scene.Node
		for i := range s.Len() {
			got = append(got, s.Node(i))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAChoiceMustPickOneScene(t *testing.T) {
	file := withAsset(`"scenes":[{"name":"A"},{},{"name":"A"},{},{},{},{},{},{},{}]`)
	for want, option := range map[string]scene.Option{
		`no scene -1; the file has scene 0 "A", scene 1,`: scene.ByIndex(-1),
		"scene 7, and 2 more":                             scene.ByIndex(10),
		`none is named "a"`:                               scene.ByName("a"),
		`scenes 0 and 2 are both named "A"`:               scene.ByName("A"),
	} {
		if _, err := scene.ReadFile(file, "a.gltf", option); !errors.Is(err, scene.ErrNoScene) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEveryFormOfAFileGivesTheSameScene(t *testing.T) {
	text := shipText(t)
	size := func(n int) string { return string(binary.LittleEndian.AppendUint32(nil, uint32(n))) }
	for name, form := range map[string]string{
		"byte-order mark": "\ufeff" + text,
		"CRLF":            strings.ReplaceAll(strings.ReplaceAll(text, ": ", ":\n"), "\n", "\r\n"),
		"GLB":             "glTF" + size(2) + size(20+len(text)) + size(len(text)) + "JSON" + text,
	} {
		if diff := cmp.Diff(spawnAndRead(t, loadShip(t)), spawnAndRead(t, load(t, fileOf(form)))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestABrokenFileIsNamedWithItsFault(t *testing.T) {
	for _, c := range []struct {
		file          fs.FS
		prefix, fault string
	}{
		{withAsset(`"nodes":[{"name":"a","children":[1]},{"children":[0]}]`), "a.gltf:2:10: ", `node 0 "a" is its own ancestor`},
		{withAsset(`"nodes":[{"children":[2]},{"children":[2]},{}]`), "a.gltf:2:27: ", "node 2 has two parents"},
		{withAsset(`"nodes":[{"name":"a","children":[9]}]`), "a.gltf:2:34: ", `node 0 "a"`},
		{withAsset(`"nodes":[{"scale":[1,1e999,1]}]`), "a.gltf:2:", "node 0"},
		{withAsset(`"nodes":[{]`), "a.gltf:2:11: ", "JSON"},
		{withAsset(`"nodes":[{}, ]`), "a.gltf:2:14: ", "a comma is not allowed after the last item"},
		{withAsset(`"nodes":[],`), "a.gltf:2:12: ", "a comma is not allowed after the last item"},
		{withAsset(`"nodes":[{"scale":[NaN,1,1]}]`), "a.gltf:2:20: ", "must be finite"},
		{withAsset(`"nodes":[{"scale":[-Infinity,1,1]}]`), "a.gltf:2:21: ", "must be finite"},
		{withAsset(`"nodes":[/* none */]`), "a.gltf:2:10: ", "comments are not allowed"},
		{fileOf("// a ship\n{}"), "a.gltf:1:1: ", "comments are not allowed"},
		{fileOf("```json\n{}\n```"), "a.gltf:1:1: ", "code fence"},
		{fileOf(""), "a.gltf:1:1: ", "no JSON"},
		{fileOf("glTF\x02"), "a.gltf: byte 5: ", "cut short"},
		{fstest.MapFS{"a.gltf/inner": {}}, "a.gltf: ", "folder"},
		{fstest.MapFS{}, "a.gltf: file does not exist", ""},
	} {
		s, err := scene.ReadFile(c.file, "a.gltf")
		if _, ok := errors.AsType[*scene.Error](err); !ok || s != nil ||
			!strings.HasPrefix(err.Error(), c.prefix) || !strings.Contains(err.Error(), c.fault) {
			t.Errorf("got %v, want %q and %q", err, c.prefix, c.fault)
		}
	}
	if _, err := scene.ReadFile(fstest.MapFS{}, "a.gltf"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
}

// endless is a file system of one file, which claims a size and never ends.
type endless struct {
	fs.FileInfo
	claimed, read int64
}

func (e *endless) Open(string) (fs.File, error) { return e, nil }
func (e *endless) Stat() (fs.FileInfo, error)   { return e, nil }
func (e *endless) Size() int64                  { return e.claimed }
func (e *endless) IsDir() bool                  { return false }
func (e *endless) Close() error                 { return nil }
func (e *endless) Read(p []byte) (int, error)   { e.read += int64(len(p)); return len(p), nil }

func TestTheSizeLimit(t *testing.T) {
	large := &endless{claimed: 256<<20 + 1}
	if _, err := scene.ReadFile(large, "a.gltf"); !errors.Is(err, scene.ErrTooLarge) || large.read != 0 {
		t.Errorf("a large file: %v, after %d bytes", err, large.read)
	}
	pipe := &endless{}
	if _, err := scene.ReadFile(pipe, "a.gltf", scene.SizeLimit(5000)); !errors.Is(err, scene.ErrTooLarge) || pipe.read != 5001 {
		t.Errorf("a file without a size: %v, after %d bytes", err, pipe.read)
	}
	text := shipText(t)
	for limit, want := range map[int64]error{
		-1: scene.ErrTooLarge, int64(len(text)) - 1: scene.ErrTooLarge, int64(len(text)): nil, math.MaxInt64: nil,
	} {
		if _, err := scene.ReadFile(fileOf(text), "a.gltf", scene.SizeLimit(limit)); !errors.Is(err, want) {
			t.Errorf("limit %d: got %v, want %v", limit, err, want)
		}
	}
}
