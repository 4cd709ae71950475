package shader

import (
	"math"
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/internal/literal"
	"github.com/coalesce/coalesce/ir"
)

// root is what the function at hand has loaded for a global at its start.
type root struct{ address, count ir.Value }

// part returns the address of a member of the struct at base.
func (r *rewriter) part(base ir.Value, member int, t ir.Type) ir.Value {
	return r.Op(ir.OpAccess, r.pointerTo(t), base, r.Int(ir.I32, int64(member)))
}

func (r *rewriter) load(member int) ir.Value {
	return r.Op(ir.OpLoad, r.members[member], r.part(r.self, member, r.members[member]))
}

func (r *rewriter) store(member int, v ir.Value) {
	r.Op(ir.OpStore, ir.Void, r.part(r.self, member, r.members[member]), v)
}

// enter checks the buffers that an entry point uses, and then starts its variables afresh.
func (r *rewriter) enter(use *usage) {
	globals := globalsReached(r.uses, r.In.Index)
	lengths, short := make([]ir.Value, len(globals)), ir.None
	check := func(h *home) ir.Value {
		length := r.load(h.member + 1)
		below := r.Op(ir.OpULt, ir.Bool, length, r.Int(ir.I64, int64(h.minSize)))
		if short != ir.None {
			below = r.Op(ir.OpOr, ir.Bool, short, below)
		}
		short = below
		return length
	}
	for i, g := range globals {
		if r.homes[g].storage == buffer {
			lengths[i] = check(&r.homes[g])
		}
	}
	if slices.ContainsFunc(globals, func(g int32) bool { return r.homes[g].storage == grouped }) {
		check(&r.workgroup)
	}
	if short != ir.None {
		r.stopIf(short, ShortBuffer)
	}
	if use.discards {
		r.store(r.stopped, r.Zero(ir.Bool))
	}
	if r.demotes {
		r.store(r.demoted, r.Zero(ir.Bool))
	}
	for i, g := range globals {
		h, global := &r.homes[g], &r.source.Globals[g]
		if h.tailStride > 0 {
			bytes := lengths[i]
			if h.tailOffset > 0 {
				bytes = r.Op(ir.OpSub, ir.I64, bytes, r.Int(ir.I64, int64(h.tailOffset)))
			}
			divide, by := ir.OpUDiv, h.tailStride
			if by&(by-1) == 0 {
				divide, by = ir.OpLShr, bits.TrailingZeros(uint(by))
			}
			count := r.Op(divide, ir.I64, bytes, r.Int(ir.I64, int64(by)))
			r.roots[g].count = r.Op(ir.OpNarrow, ir.I32, r.Op(ir.OpUMin, ir.I64, count, r.Int(ir.I64, math.MaxInt32)))
			if h.inCallee && !use.dispatch {
				r.store(h.count, r.roots[g].count)
			}
		}
		if h.storage != refused && (global.Space == ir.Private || global.Space == ir.Output) {
			r.fill(r.address(g), global.Type, global.Init)
		}
	}
}

// fill stores data at an address, in pieces that have the natural layout.
func (r *rewriter) fill(address ir.Value, t ir.Type, data []byte) {
	info := r.types.Info(t)
	if info.Size > ir.MaxValueSize {
		r.fail("a private or output variable is past the limit of %d bytes", ir.MaxValueSize)
		return
	}
	if !info.MemoryOnly {
		if !literal.Exists(r.types, t, data) {
			r.fail("a pointer or an opaque value cannot have initial contents")
		}
		r.Op(ir.OpStore, ir.Void, address, literal.Make(r, r.types, t, data))
		return
	}
	for i := range info.Parts() {
		part, at := info.Part(i)
		r.fill(r.part(address, i, part), part, data[min(at, len(data)):])
	}
}

// loadRoots reads the addresses and lengths of buffers once, where they dominate every use.
func (r *rewriter) loadRoots(globals []int32) {
	workgroup := ir.None
	for _, g := range globals {
		switch h := &r.homes[g]; h.storage {
		case buffer:
			r.roots[g].address = r.named(r.load(h.member), r.source.Globals[g].Name)
			if h.tailStride > 0 && !r.uses[r.In.Index].entry {
				r.roots[g].count = r.load(h.count)
			}
		case grouped:
			if workgroup == ir.None {
				workgroup = r.named(r.load(r.workgroup.member), "workgroup")
			}
			r.roots[g].address = workgroup
		}
	}
}

func (r *rewriter) address(g int32) ir.Value {
	h, global := &r.homes[g], &r.source.Globals[g]
	switch h.storage {
	case refused:
		r.fail("arm64 has no place for the %s global @%s%s", global.Space, global.Name, global.Unplaceable())
		return r.self
	case inline:
		return r.part(r.self, h.member, global.Type)
	case grouped:
		return r.part(r.roots[g].address, h.member, global.Type)
	}
	return r.roots[g].address
}

// unknown is the origin of a pointer that tailOf cannot follow. Others are 1 more than their global.
const unknown = -1

// tailOf returns the global whose tail holds or is what a pointer refers to, or unknown.
func (r *rewriter) tailOf(pointer ir.Value) int32 {
	var chain []ir.Value
	for r.origin[pointer] == 0 {
		chain, r.origin[pointer] = append(chain, pointer), unknown
		in := r.In.Def(pointer)
		if d := &r.In.Values[pointer]; d.Kind == ir.GlobalRef && r.homes[d.Index].tailStride > 0 {
			r.origin[pointer] = d.Index + 1
		} else if in != nil && (in.Op == ir.OpAccess || in.Op == ir.OpCopy) && r.leadsToTail(r.In.Args(in)) {
			pointer = r.In.Args(in)[0]
		}
	}
	for _, v := range chain {
		r.origin[v] = r.origin[pointer]
	}
	return max(r.origin[pointer]-1, unknown)
}

// leadsToTail reports whether each index of an access picks the last field of a struct.
func (r *rewriter) leadsToTail(access []ir.Value) bool {
	info := r.types.Info(r.In.Info(access[0]).Elem)
	for _, index := range access[1:] {
		if n, _ := r.In.Int(index); info.Kind != ir.StructKind || int(n) != info.Parts()-1 {
			return false
		}
		info = r.types.Info(info.Fields[info.Parts()-1])
	}
	return true
}

// length returns that of the array sized at run time to which a pointer and its indices lead.
func (r *rewriter) length(op ir.Op, access []ir.Value) ir.Value {
	g := r.tailOf(access[0])
	if g == unknown || !r.leadsToTail(access) {
		r.fail("%s: arm64 knows the length of an array sized at run time only where it ends a buffer that the function names", op)
		return r.Int(ir.I32, 0)
	}
	return r.roots[g].count
}

// arrayLength returns the result of arraylen.
func (r *rewriter) arrayLength(in *ir.Instr) ir.Value {
	access := r.In.Args(in)
	if info := r.types.Info(r.In.Info(access[0]).Elem); !isUnsized(info) {
		return r.Int(ir.I32, int64(info.Len))
	}
	return r.length(in.Op, access)
}
