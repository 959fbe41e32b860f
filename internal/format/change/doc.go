// Package change is the one encoding of a change to a world. A change from an empty world, such as a save,
// is called whole. It knows no Go type: values are bytes that a schema describes. docs/formats.md specifies it.
//
// [Change.Append] writes one and [TypeCache.Read] reads one. [Assemble] writes a large whole change from [Draft]
// columns, without making the Change. [State] folds a log's changes into one, and [WriteFile] and [ReadFile]
// put a header and a checksum around the bytes.
//
// In a log, a change names its types by number ([Change.AppendLogged]), and has [Patches] where only a part of a
// value, or a few of a source's edges, have changed. A [Differ] makes those of values, and a State applies them all.
package change
