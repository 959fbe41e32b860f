package scene_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/scene"
)

// within compares numbers relative to the larger of 1 and their size.
func within(tolerance float64) cmp.Option {
	return cmp.Comparer(func(a, b float64) bool {
		return math.Abs(a-b) <= tolerance*max(1, min(math.Abs(a), math.Abs(b)))
	})
}

func TestAwkwardPosesReachTheChildren(t *testing.T) {
	for name, c := range map[string]struct {
		pose      string // if empty, the matrix itself
		matrix    [16]float64
		hasOffset bool
	}{
		"shear":             {"", [16]float64{1, 0, 0, 0, 0.5, 2, 0, 0, 0.25, 1, 3, 0, 4, 5, 6, 1}, true},
		"mirror":            {"", [16]float64{0, 2, 0, 0, 3, 0, 0, 0, 0, 0, 1, 0, 4, 5, 6, 1}, false},
		"mirror with shear": {"", [16]float64{-1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 4, 5, 6, 1}, true},
		"one axis of zero":  {"", [16]float64{0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 4, 5, 6, 1}, false},
		"all axes of zero":  {"", [16]float64{12: 4, 13: 5, 14: 6, 15: 1}, false},
		"parallel axes":     {"", [16]float64{1, 1, 0, 0, 2, 2, 0, 0, 0, 0, 1, 0, 4, 5, 6, 1}, true},
		"zero scale":        {`"scale":[0,2,-1]`, [16]float64{5: 2, 10: -1, 15: 1}, false},
	} {
		if c.pose == "" {
			c.pose = `"matrix":` + strings.ReplaceAll(fmt.Sprint(c.matrix), " ", ",")
		}
		got := spawnAndRead(t, load(t, withAsset(`"nodes":[{`+c.pose+`,"children":[1]},{"translation":[1,2,3]}]`)))
		child := c.matrix
		for row := range 3 {
			child[12+row] += child[row] + 2*child[4+row] + 3*child[8+row]
		}
		want := []spawned{{Parent: -1, Carrier: -1, World: c.matrix, HasOffset: c.hasOffset}, {World: child}}
		if diff := cmp.Diff(want, got, within(1e-12)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

// answer is one node in a model's NAME.world.json.
type answer struct {
	Index, Parent int
	Name          string
	World         [16]float64
}

func TestSampleModelsMatchTheirAnswers(t *testing.T) {
	folder := os.Getenv("ORRERY_GLTF_DIR")
	if folder == "" {
		t.Skip("set ORRERY_GLTF_DIR to a folder of glTF models, each with its NAME.world.json")
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		t.Fatalf("ORRERY_GLTF_DIR: %v", err)
	}
	models := 0
	for _, entry := range entries {
		if extension := filepath.Ext(entry.Name()); extension == ".gltf" || extension == ".glb" {
			models++
			t.Run(entry.Name(), func(t *testing.T) { checkModel(t, folder, strings.TrimSuffix(entry.Name(), extension), extension) })
		}
	}
	if models == 0 {
		t.Fatalf("ORRERY_GLTF_DIR: no .gltf or .glb file in %s", folder)
	}
}

// checkModel spawns each of a file's scenes, because its answer covers them all.
func checkModel(t *testing.T, folder, model, extension string) {
	data, err := os.ReadFile(filepath.Join(folder, model+".world.json"))
	if err != nil {
		t.Fatal(err)
	}
	var answers struct{ Nodes []answer }
	if err := json.Unmarshal(data, &answers); err != nil {
		t.Fatal(err)
	}
	want, got := map[int]answer{}, map[int]answer{}
	for _, node := range answers.Nodes {
		want[node.Index] = node
	}
	for index := 0; ; index++ {
		s, err := scene.ReadFile(os.DirFS(folder), model+extension, scene.ByIndex(index))
		if errors.Is(err, scene.ErrNoScene) {
			break
		}
		if err != nil {
			t.Fatal(err)
		}
		for i, node := range spawnAndRead(t, s) {
			found := answer{Index: s.Node(i).Index, Parent: -1, Name: string(node.Name), World: node.World}
			if node.Parent >= 0 {
				found.Parent = s.Node(node.Parent).Index
			}
			got[found.Index] = found
		}
	}
	tolerance := 1e-5
	if model == "IridescentDishWithOlives" {
		tolerance = 2e-3 // its answer uses a rotation that is off unit length as written
	}
	if diff := cmp.Diff(want, got, within(tolerance)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
