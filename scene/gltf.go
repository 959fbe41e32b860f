package scene

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/format/gltf"
	"github.com/orrery/orrery/transform"
)

// modelNode is a node of a glTF file, ready to be copied into a scene.
type modelNode struct {
	index      int // in the file
	parent     int // an earlier position among the model's nodes, or -1
	name       string
	local      transform.Local
	components []component
}

func readGLTF(data []byte, choice choice) (*document, error) {
	doc, err := gltf.Parse(data)
	if err != nil {
		return nil, err
	}
	chosen, err := chooseScene(doc, choice)
	if err != nil {
		return nil, err
	}
	order, err := doc.Order(chosen)
	if err != nil {
		return nil, err
	}

	model, positions := make([]modelNode, len(order)), make([]int, len(doc.Nodes))
	for i, index := range order {
		node := &doc.Nodes[index]
		positions[index], model[i].index, model[i].parent = i, index, -1
		if node.Parent >= 0 {
			model[i].parent = positions[node.Parent]
		}
		model[i].read(node)
	}
	return &document{model: model, entityCount: int64(len(model))}, nil
}

func (m *modelNode) read(node *gltf.Node) {
	add := func(name string, value any) { m.components = append(m.components, component{name: name, base: value}) }
	m.name, m.local = node.Name, transform.Local{Position: node.Position, Rotation: node.Rotation, Scale: node.Scale}
	if node.Matrix != nil {
		local, offset, sheared := transform.Split(*node.Matrix)
		m.local = local
		if sheared {
			add(offsetName, offset)
		}
	}
	if node.Bounds != nil {
		add(boundsName, transform.Bounds{Box: *node.Bounds})
	}
	if node.Extras != nil {
		var compact bytes.Buffer
		_ = json.Compact(&compact, node.Extras) // gltf.Parse has checked the syntax
		add(extrasName, Extras(compact.String()))
	}
}

// expandModel gives top the nodes of a glTF file.
func expandModel(model []modelNode, top *node) {
	made := make([]*node, len(model))
	for i, m := range model {
		parent := top
		if m.parent >= 0 {
			parent = made[m.parent]
		}
		n := parent.addChild()
		n.index, n.name, n.named, n.local, n.components = m.index, m.name, true, m.local, slices.Clone(m.components)
		made[i] = n
	}
}

func chooseScene(doc *gltf.Document, c choice) (int, error) {
	switch {
	case c.byName:
		return sceneNamed(doc.Scenes, c.name)
	case !c.byIndex:
		return doc.DefaultScene, nil
	case c.index < 0 || c.index >= len(doc.Scenes):
		return 0, fmt.Errorf("%w: there is no scene %d; the file has %s", ErrNoScene, c.index, listScenes(doc.Scenes))
	}
	return c.index, nil
}

func sceneNamed(scenes []gltf.Scene, name string) (int, error) {
	named := func(scene gltf.Scene) bool { return scene.Name == name }
	found := slices.IndexFunc(scenes, named)
	if found < 0 {
		return 0, fmt.Errorf("%w: none is named %q; the file has %s", ErrNoScene, name, listScenes(scenes))
	}
	if next := slices.IndexFunc(scenes[found+1:], named); next >= 0 {
		return 0, fmt.Errorf("%w: scenes %d and %d are both named %q; choose by index", ErrNoScene, found, found+1+next, name)
	}
	return found, nil
}

// listScenes names the first few scenes, for a message.
func listScenes(scenes []gltf.Scene) string {
	const most = 8
	var labels []string
	for i, scene := range scenes[:min(len(scenes), most)] {
		label := fmt.Sprintf("scene %d", i)
		if scene.Name != "" {
			label += fmt.Sprintf(" %.80q", scene.Name)
		}
		labels = append(labels, label)
	}
	if len(scenes) > most {
		labels = append(labels, fmt.Sprintf("and %d more", len(scenes)-most))
	}
	return strings.Join(labels, ", ")
}
