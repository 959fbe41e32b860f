package kernel

import (
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/mem"
)

// MaxBlock is the most entities in a block.
const MaxBlock = 64

// Block is a subtree in consecutive rows of one table, with each entity after its parent.
type Block struct {
	Size          int // at least one
	Locals, Poses mem.Ptr
	Above         *geom.Affine    // what the top is relative to
	Parents       [MaxBlock]uint8 // for each entity but the top, its parent's position in the block
}

func blockGo(b *Block) {
	locals, poses := mem.Slice[Pose](b.Locals, b.Size), mem.Slice[geom.Affine](b.Poses, b.Size)
	Job{Local: &locals[0], Parent: b.Above, Out: &poses[0]}.run()
	for n := 1; n < b.Size; n++ {
		Job{Local: &locals[n], Parent: &poses[b.Parents[n]], Out: &poses[n]}.run()
	}
}
