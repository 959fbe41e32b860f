package scene

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/orrery/orrery/hierarchy"
	"github.com/orrery/orrery/internal/gltf"
	"github.com/orrery/orrery/transform"
)

func fromGLTF(data []byte, options settings) (*Scene, error) {
	doc, err := gltf.Parse(data)
	if err != nil {
		return nil, err
	}
	chosen, err := chooseScene(doc, options)
	if err != nil {
		return nil, err
	}
	order, err := doc.Order(chosen)
	if err != nil {
		return nil, err
	}

	n := len(order)
	s := &Scene{indexes: order, parents: make([]int, n), locals: make([]transform.Local, n), names: make([]hierarchy.Name, n)}
	positions := make([]int, len(doc.Nodes))
	for i, index := range order {
		node := &doc.Nodes[index]
		positions[index], s.parents[i] = i, -1
		if node.Parent >= 0 {
			s.parents[i] = positions[node.Parent]
		}
		if err := s.setComponents(i, node); err != nil {
			return nil, fmt.Errorf("node %d: %w", index, err)
		}
	}
	return s, nil
}

func (s *Scene) setComponents(i int, node *gltf.Node) error {
	s.names[i] = hierarchy.Name(node.Name)
	s.locals[i] = transform.Local{Position: node.Position, Rotation: node.Rotation, Scale: node.Scale}
	if node.Matrix != nil {
		local, offset, sheared := transform.Split(*node.Matrix)
		if s.locals[i] = local; sheared {
			s.offsets = append(s.offsets, optional[transform.Offset]{i, offset})
		}
	}
	if node.Bounds != nil {
		s.bounds = append(s.bounds, optional[transform.Bounds]{i, transform.Bounds{Box: *node.Bounds}})
	}
	if node.Extras != nil {
		var compact bytes.Buffer
		if err := json.Compact(&compact, node.Extras); err != nil {
			return err
		}
		s.extras = append(s.extras, optional[Extras]{i, Extras(compact.String())})
	}
	return nil
}

func chooseScene(doc *gltf.Document, options settings) (int, error) {
	switch {
	case options.name != nil:
		return sceneNamed(doc.Scenes, *options.name)
	case options.index == nil:
		return doc.DefaultScene, nil
	case *options.index < 0 || *options.index >= len(doc.Scenes):
		return 0, fmt.Errorf("%w: there is no scene %d; the file has %s", ErrNoScene, *options.index, listScenes(doc.Scenes))
	}
	return *options.index, nil
}

func sceneNamed(scenes []gltf.Scene, name string) (int, error) {
	found := -1
	for i, scene := range scenes {
		if scene.Name != name {
			continue
		}
		if found >= 0 {
			return 0, fmt.Errorf("%w: scenes %d and %d are both named %q; choose by index", ErrNoScene, found, i, name)
		}
		found = i
	}
	if found < 0 {
		return 0, fmt.Errorf("%w: none is named %q; the file has %s", ErrNoScene, name, listScenes(scenes))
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
