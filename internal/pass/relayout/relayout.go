// Package relayout turns a load or store of a large composite with an explicit
// layout into loops, which copy it from or to a local in the natural layout.
// What is left has so few pieces that the pass simplify can unroll it.
package relayout

import (
	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/internal/pass"
	"github.com/coalesce/coalesce/ir"
)

// A piece is a part that has the natural layout.
const (
	maxUnrolled       = 32
	maxUnrolledInLoop = 8
	maxTransfers      = 1 << 16 // for one load or store, counting the body of a loop once
)

// Pass is the pass.
func Pass(*ir.Module) pass.Rewrite { return rewrite }

func rewrite(t *pass.Thread) (*ir.Func, error) {
	f, growth := t.In, 0
	for i := range f.Instrs {
		in := &f.Instrs[i]
		if !in.Op.Is(ir.Memory) {
			continue
		}
		transfers := Growth(f, in)
		if transfers > maxTransfers {
			return nil, f.Errorf(in.Pos, "%s: the type is past the limit of %d separately laid-out fields", in.Op, maxTransfers)
		}
		growth += transfers
		if growth > ir.MaxValues/4 {
			return nil, f.Errorf(in.Pos, "%s: the lowered function is past the limit of %d values", in.Op, ir.MaxValues)
		}
	}
	if growth == 0 {
		return f, nil
	}
	c := copier{&t.Editor, f.Module.Types}
	c.Begin(4 * growth)
	for in := range c.Instrs() {
		if Growth(f, in) > 0 {
			c.stage(in)
		} else {
			c.Copy(in)
		}
	}
	return c.Finish(), nil
}

// Growth returns how many pairs of a load and a store the pass makes of an instruction, or 0 if it leaves it.
func Growth(f *ir.Func, in *ir.Instr) int {
	if in.Op != ir.OpLoad && in.Op != ir.OpStore {
		return 0
	}
	types, t := f.Module.Types, f.Info(f.Args(in)[0]).Elem
	if !types.Info(t).MemoryOnly || countPieces(types, t) <= maxUnrolled {
		return 0
	}
	return countTransfers(types, t, maxTransfers)
}

// countPieces returns the pieces of a t, or any number past maxUnrolled.
func countPieces(types *ir.Types, t ir.Type) int {
	info := types.Info(t)
	if !info.MemoryOnly {
		return 1
	}
	pieces := 0
	for i := 0; i < info.Parts() && pieces <= maxUnrolled; i++ {
		part, _ := info.Part(i)
		pieces += countPieces(types, part)
	}
	return pieces
}

// countTransfers returns how many copies transfer writes for a t, or any number past the limit.
func countTransfers(types *ir.Types, t ir.Type, limit int) int {
	info := types.Info(t)
	if countPieces(types, t) <= maxUnrolledInLoop {
		return 1
	}
	if info.Kind != ir.StructKind {
		return countTransfers(types, info.Elem, limit)
	}
	count := 0
	for i := 0; i < len(info.Fields) && count <= limit; i++ {
		count += countTransfers(types, info.Fields[i], limit-count)
	}
	return count
}

type copier struct {
	*edit.Editor
	types *ir.Types
}

// stage does a load or a store by way of a local.
func (c copier) stage(in *ir.Instr) {
	args := c.In.Args(in)
	laidOut := c.Out.Info(args[0]).Elem
	local := c.Op(ir.OpLocal, c.PointerTo(c.types.Info(laidOut).Shape))
	if in.Op == ir.OpStore {
		c.Op(ir.OpStore, ir.Void, local, args[1])
		c.transfer(args[0], local, laidOut)
	} else {
		c.transfer(local, args[0], laidOut)
		c.Replace(in, ir.OpLoad, local)
	}
}

// transfer copies between two pointers, of which one leads to the type laidOut and the other to its shape.
func (c copier) transfer(to, from ir.Value, laidOut ir.Type) {
	info := c.types.Info(laidOut)
	transferPart := func(i int, index ir.Value) {
		part, _ := info.Part(i)
		c.transfer(c.access(to, i, index), c.access(from, i, index), part)
	}
	switch {
	case countPieces(c.types, laidOut) <= maxUnrolledInLoop:
		c.Op(ir.OpStore, ir.Void, to, c.Op(ir.OpLoad, info.Shape, from))
	case info.Kind == ir.StructKind:
		for i := range info.Fields {
			transferPart(i, c.Int(ir.I32, int64(i)))
		}
	default:
		loop, done, i := c.NewBlock(), c.NewBlock(), c.Reserve(ir.I32)
		c.Jump(loop, c.Zero(ir.I32))
		c.Open(loop, i).Label = c.Name("copy")
		transferPart(0, i)
		next := c.Op(ir.OpAdd, ir.I32, i, c.Int(ir.I32, 1))
		c.Branch(c.Op(ir.OpSLt, ir.Bool, next, c.Int(ir.I32, int64(info.Len))), ir.To(loop, next), ir.To(done))
		c.Open(done).Label = c.Name("copied")
	}
}

// access returns the address of a part that has the type of part i.
func (c copier) access(pointer ir.Value, i int, index ir.Value) ir.Value {
	part, _ := c.types.Info(c.Out.Info(pointer).Elem).Part(i)
	return c.Op(ir.OpAccess, c.PointerTo(part), pointer, index)
}
