package isel

import (
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/ir"
)

// maxSink is the most instructions that one is moved past.
const maxSink = 16

// sinkArguments delays what a block passes to a parameter until after its last read of
// that parameter, so that the two can share a register. In
//
//	%x.1 = add %x, 1
//	%y.1 = mul %x, %y
//	jump loop(%x.1, %y.1)
//
// the add goes after the mul, and the edge needs no move.
func sinkArguments(f *mach.Func, b ir.Block) {
	for _, edge := range f.Out(b) {
		if !f.Tree.Dominates(edge.To, b) {
			continue
		}
		for i, arg := range f.EdgeArgs(&edge) {
			if def := &f.Values[arg]; def.Kind == ir.Result && def.Block == b {
				sink(f, def.Index, min(def.Index+1+maxSink, f.Blocks[b].Instrs.End-1), f.Params(edge.To)[i])
			}
		}
	}
}

// sink moves an instruction past the reads of param that follow it before end, if its own result is not read first.
func sink(f *mach.Func, from, end int32, param ir.Value) {
	moved, to := f.Instrs[from], from
	if in := f.Instr(&moved); in.Kind != mach.Plain || in.Op.Is(asm.ReadsFlags|asm.Loads) {
		return
	}
	resultRead := false
	for at := from + 1; at < end; at++ {
		args := f.Args(&f.Instrs[at])
		resultRead = resultRead || slices.Contains(args, moved.Result)
		if slices.Contains(args, param) {
			if resultRead {
				return
			}
			to = at
		}
	}
	copy(f.Instrs[from:to], f.Instrs[from+1:])
	f.Instrs[to] = moved
	for at := from; at <= to; at++ {
		f.Values[f.Instrs[at].Result].Index = at
	}
}
