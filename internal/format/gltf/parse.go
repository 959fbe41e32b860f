package gltf

import (
	"strings"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/format/jsonc"
	"github.com/orrery/orrery/internal/value/jsontree"
)

// MaxNodes is the most nodes that a file may have. It bounds the memory taken by
// a file of nothing but empty nodes.
const MaxNodes = 1 << 24

// Parse reads a .gltf or .glb file, telling them apart by content. It checks all
// nodes and scenes, and returns the first error as an [*Error].
//
// Time and memory are linear in len(data), whatever lengths or indices the file
// claims; a node costs about 200 bytes. Parse neither changes nor keeps data.
func Parse(data []byte) (*Document, error) {
	text, err := jsonText(data)
	if err != nil {
		return nil, err
	}
	start := skipSeparators(text, 0)
	root := value{&reading{checkSyntax(text, start)}, text[start:], start}
	doc := readDocument(root)
	if root.err != nil {
		root.err.Line, root.err.Column = jsonc.Position(text, root.err.offset)
		return nil, root.err
	}
	return doc, nil
}

func readDocument(root value) *Document {
	var asset, nodes, meshes, accessors, scenes, scene value
	root.fields("the file", field{"asset", &asset}, field{"nodes", &nodes}, field{"meshes", &meshes},
		field{"accessors", &accessors}, field{"scenes", &scenes}, field{"scene", &scene})
	if !asset.present() {
		root.failf(`this is not a glTF 2.0 file: it has no "asset" with a "version"`)
	}
	checkVersion(asset)
	bounds := &meshBounds{newLazyTable[*mesh]("mesh", meshes, `"meshes"`), newLazyTable[*geom.Box]("accessor", accessors, `"accessors"`)}
	doc := &Document{Nodes: readNodes(nodes, bounds)}
	doc.Scenes = readScenes(scenes, doc.Nodes)
	if scene.present() {
		doc.DefaultScene = scene.index(`"scene"`, "scene", len(doc.Scenes))
	}
	if len(doc.Scenes) == 0 {
		doc.Scenes = []Scene{sceneOfAllRoots(doc.Nodes)}
	}
	return doc
}

// checkVersion accepts any 2.x file that does not demand more than 2.0.
func checkVersion(asset value) {
	var version, minVersion value
	asset.fields(`"asset"`, field{"version", &version}, field{"minVersion", &minVersion})
	if !version.present() {
		asset.failf(`"asset" has no "version"; it should be "2.0"`)
	}
	written := version.text(`the asset's "version"`)
	if minor, ok := strings.CutPrefix(written, "2."); !ok || minor == "" || strings.Trim(minor, "0123456789") != "" {
		version.failf(`glTF version %q is not supported; it should be "2.0"`, jsontree.Shorten(written))
	}
	needed := minVersion.text(`the asset's "minVersion"`)
	if minVersion.present() && needed != "2.0" {
		minVersion.failf(`the file needs a reader of glTF version %q, and this one reads "2.0"`, jsontree.Shorten(needed))
	}
}
