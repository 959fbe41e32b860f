package protocol

// AppendEdgeChange appends the change between two values of one edge, which differ, as an edit of edges has it behind
// the edge's target. It is for a writer who knows which edges have changed, and so need not compare them all.
func (d *Differ) AppendEdgeChange(dst []byte, t *Type, old, value []byte) []byte {
	return d.appendChange(dst, t.Schema, old, value, 0)
}
