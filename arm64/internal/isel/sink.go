package isel

import (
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
	block := &f.Blocks[b]
	for e := block.Edges.Start; e < block.Edges.End; e++ {
		to := f.Edges[e].To
		if !f.Tree.Dominates(to, b) {
			continue
		}
		for i, arg := range f.Args(int(e)) {
			if facts := &f.Facts[arg]; facts.Block == b && facts.Index >= 0 {
				sink(f, facts.Index, min(facts.Index+1+maxSink, block.Instrs.End-1), f.Params(to)[i])
			}
		}
	}
}

// sink moves an instruction past the reads of param that follow it before end, if its own result is not read first.
func sink(f *mach.Func, from, end int32, param value) {
	moved, in, to := f.Instrs[from], f.Instr(int(from)), from
	if in.Kind != mach.Plain || in.Op.Is(asm.ReadsFlags|asm.Loads) {
		return
	}
	resultRead := false
	for at := from + 1; at < end; at++ {
		paramRead := false
		for _, o := range f.OperandsOf(int(at)) {
			resultRead = resultRead || o.Value == in.Result
			paramRead = paramRead || o.Value == param
		}
		if paramRead && resultRead {
			return
		}
		if paramRead {
			to = at
		}
	}
	copy(f.Instrs[from:to], f.Instrs[from+1:])
	f.Instrs[to] = moved
	for at := from; at <= to; at++ {
		f.Facts[f.Instr(int(at)).Result].Index = at
	}
}
