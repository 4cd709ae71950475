package shader

import (
	"math"

	"github.com/coalesce/coalesce/ir"
)

// The name of a dispatch is its entry point's with DispatchSuffix, and that of its range form has RangeSuffix too.
const (
	DispatchSuffix = "_dispatch"
	RangeSuffix    = "_range"
)

// Dispatch describes the functions that run whole workgroups of a compute shader:
//
//	int32_t name_dispatch(struct invocation *, uint32_t x, uint32_t y, uint32_t z);
//	int32_t name_dispatch_range(struct invocation *, uint32_t x, uint32_t y, uint32_t z, uint64_t first, uint64_t count);
//
// The first runs x by y by z workgroups. The second runs those among them that have the given numbers, counting
// with x fastest. Both return a [Status]. They only read the struct, and need neither its built-ins nor its workgroup.
type Dispatch struct {
	Entry ir.EntryPoint
	// Obstacle, if it is not "", names what keeps the shader from having these functions. What follows then means nothing.
	Obstacle       string
	Func, Range    int32  // indices in the lowered module
	Size           [3]int // of a workgroup
	Lanes          int    // invocations to an instruction: 1 or 4
	WorkgroupBytes int    // of its variables, which are on the stack
	StackBytes     int    // that a call needs in all, the host's functions and recursion aside
	Buffers        []int  // indices in Layout.Fields of those that it checks
}

// finishDispatches adds, for each range form that has been rewritten, the function that runs all workgroups.
func (r *rewriter) finishDispatches() error {
	fieldOf := make([]int, len(r.source.Globals))
	for i, field := range r.layout.Fields {
		if field.Index >= 0 {
			fieldOf[field.Index] = i
		}
	}
	for i := range r.layout.Dispatches {
		d := &r.layout.Dispatches[i]
		if d.Obstacle != "" {
			continue
		}
		for _, g := range globalsReached(r.uses, d.Range) {
			if r.homes[g].storage == buffer {
				d.Buffers = append(d.Buffers, fieldOf[g])
			}
		}
		if r.uses[d.Range].loops {
			d.WorkgroupBytes = r.workgroup.minSize
		}
		entry := r.out.Funcs[d.Entry.Func]
		f := r.out.Declare(entry.Name+DispatchSuffix, ir.I32, r.pointer, ir.I32, ir.I32, ir.I32)
		f.File, f.Pos, d.Func = entry.File, entry.Pos, f.Index
		b := ir.NewBuilder(f)
		var args []ir.Value
		for i, name := range []string{"invocation", "x", "y", "z"} {
			args = append(args, b.SetHint(b.Arg(i), name))
		}
		b.Ret(b.Call(r.out.Funcs[d.Range], append(args, b.Zero(ir.I64), b.Const(ir.I64, math.MaxUint64))...))
		if err := b.Finish(); err != nil {
			return err
		}
	}
	return nil
}

// copyStruct goes on with a copy of the struct with workgroup memory of its own, for a dispatch that calls the entry point.
func (r *rewriter) copyStruct() {
	words := func(bytes int) ir.Type { return r.must(r.types.Array(ir.I64, max(1, (bytes+7)/8))) }
	whole := words(r.layout.Size)
	own := r.Op(ir.OpLocal, r.pointerTo(whole))
	r.Op(ir.OpStore, ir.Void, own, r.Op(ir.OpLoad, whole, r.cast(r.pointerTo(whole), r.self)))
	r.self = r.cast(r.pointer, own)
	if h := r.workgroup; h.storage == buffer {
		r.store(h.member, r.cast(r.members[h.member], r.Op(ir.OpLocal, r.pointerTo(words(h.minSize)))))
		r.store(h.member+1, r.Int(ir.I64, int64(h.minSize)))
	}
}
