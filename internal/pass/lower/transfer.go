package lower

import (
	"cmp"

	"github.com/coalesce/coalesce/ir"
)

// A composite with an explicit layout is loaded and stored piece by piece, each
// in the natural layout. The rewriter unrolls a few pieces; more take loops.
const (
	maxUnrolled = 32
	maxPieces   = 1 << 16 // in the code, counting the body of a loop once
)

// countPieces returns the pieces of a t, or any number past maxUnrolled.
func (n *inliner) countPieces(t ir.Type) int {
	info := n.module.Types.Info(t)
	if !info.MemoryOnly {
		return 1
	}
	pieces := 0
	for i := 0; i < info.Parts() && pieces <= maxUnrolled; i++ {
		part, _ := info.Part(i)
		pieces += n.countPieces(part)
	}
	return pieces
}

func (n *inliner) needsLoops(f *ir.Func, in *ir.Instr) bool {
	return (in.Op == ir.OpLoad || in.Op == ir.OpStore) && n.countPieces(f.Info(f.Args(in)[0]).Elem) > maxUnrolled
}

// transferByLoops does a load or store by way of a local in the natural layout.
func (c *copier) transferByLoops(in *ir.Instr, t ir.Type, args []ir.Value) ir.Value {
	pointer, budget := args[0], maxPieces
	staging, result := c.b.Op(ir.OpLocal, pointerTo(c.module.Types, c.pointee(pointer).Shape)), ir.None
	if in.Op == ir.OpStore {
		c.b.Op(ir.OpStore, ir.Void, staging, args[1])
		c.transfer(pointer, staging, pointer, &budget)
	} else {
		c.transfer(staging, pointer, pointer, &budget)
		result = c.b.Op(ir.OpLoad, t, staging)
	}
	if budget < 0 {
		c.err = cmp.Or(c.err, c.b.Func().Errorf(in.Pos, "%s: the type is past the limit of %d separately laid-out fields", in.Op, maxPieces))
	}
	return result
}

func (c *copier) pointee(pointer ir.Value) *ir.TypeInfo {
	return c.module.Types.Info(c.b.Func().Info(pointer).Elem)
}

// transfer copies between two layouts of one shape. laidOut is whichever of to and from is not natural.
func (c *copier) transfer(to, from, laidOut ir.Value, budget *int) {
	b, info := c.b, c.pointee(laidOut)
	part := func(i int, index ir.Value) {
		var pointers [2]ir.Value
		for side, pointer := range [...]ir.Value{to, from} {
			t, _ := c.pointee(pointer).Part(i)
			pointers[side] = b.Op(ir.OpAccess, pointerTo(c.module.Types, t), pointer, index)
		}
		if laidOut == to {
			c.transfer(pointers[0], pointers[1], pointers[0], budget)
		} else {
			c.transfer(pointers[0], pointers[1], pointers[1], budget)
		}
	}
	switch {
	case c.countPieces(b.Func().Info(laidOut).Elem) <= maxUnrolled/4:
		*budget--
		b.Op(ir.OpStore, ir.Void, to, b.Op(ir.OpLoad, info.Shape, from))
	case info.Kind == ir.StructKind:
		for i := 0; i < len(info.Fields) && *budget >= 0; i++ {
			part(i, b.Int(ir.I32, int64(i)))
		}
	default:
		loop, done := c.newBlock("copy"), c.newBlock("copied")
		i := b.AddParam(loop, ir.I32)
		b.Jump(loop, b.Zero(ir.I32))
		b.SetBlock(loop)
		part(0, i)
		next := b.Op(ir.OpAdd, ir.I32, i, b.Int(ir.I32, 1))
		b.Branch(b.Op(ir.OpSLt, ir.Bool, next, b.Int(ir.I32, int64(info.Len))), ir.To(loop, next), ir.To(done))
		b.SetBlock(done)
	}
}
