package codec

import "slices"

// FixedSize returns the bytes that every value takes in a column, or false if that varies.
func (s *Schema) FixedSize() (int, bool) { return s.Least(), s.fixed }

// HasEntities reports whether a value can hold an entity.
func (s *Schema) HasEntities() bool {
	nodes, _ := s.nodes()
	return slices.ContainsFunc(nodes, func(node *Schema) bool { return node.Kind == Entity })
}
