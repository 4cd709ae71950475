package ir

import (
	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/scratch"
)

// Clear drops f's body and keeps its memory, which must no longer be in use. The signature and Names stay.
// Clear, AddValues, AddBlock and Complete describe a function in bulk, which is quicker than with a Builder.
func (f *Func) Clear() {
	f.Values = append(f.Values[:0], ValueDef{})
	f.Blocks, f.Instrs, f.Edges, f.Operands = f.Blocks[:0], f.Instrs[:0], f.Edges[:0], f.Operands[:0]
	f.Source, f.Conventional = nil, false
}

// AddValues adds n values, which after Clear are numbered from 1, and returns them for the caller to fill in
// before its next call. Parameters and results keep the zero Kind.
func (f *Func) AddValues(n int) []ValueDef { return scratch.Extend(&f.Values, max(0, n)) }

// AddBlock adds a block with that many instructions and edges, and returns them for the caller to fill in before
// its next call. The block's Params, and the Args of the others, are spans of what the caller appends to Operands.
func (f *Func) AddBlock(instrs, edges int) (*BlockDef, []Instr, []Edge) {
	block := scratch.Push(&f.Blocks)
	block.Instrs = Span{int32(len(f.Instrs)), int32(len(f.Instrs) + max(0, instrs))}
	block.Edges = Span{int32(len(f.Edges)), int32(len(f.Edges) + max(0, edges))}
	return block, scratch.Extend(&f.Instrs, block.Instrs.Len()), scratch.Extend(&f.Edges, block.Edges.Len())
}

// Complete finishes a body that was described in bulk. It derives Incoming, each edge's From, and the Kind, Block
// and Index of each parameter and result. It drops a body with an id or a span that is out of range, a wrong count of
// arguments or a value that is defined twice, and returns an *Error. Types and dominance are left to Verify.
func (f *Func) Complete() (err error) {
	defer guard.Recover(&err, "completing a function")
	if err = f.complete(); err != nil {
		f.Clear()
	}
	return err
}

func (f *Func) complete() error {
	if len(f.Names) == 0 {
		f.Names = []string{""}
	}
	if err := f.checkCounts(); err != nil {
		return err
	}
	var before BlockDef
	for b := range Block(len(f.Blocks)) {
		block := &f.Blocks[b]
		if !block.Instrs.follows(before.Instrs, len(f.Instrs)) || !block.Edges.follows(before.Edges, len(f.Edges)) || !f.hasOperands(block.Params) {
			return f.Errorf(block.Pos, "the spans of block %d are out of range, or do not follow those of the block before", b)
		}
		before.Instrs, before.Edges = block.Instrs, block.Edges
		if err := f.completeBlock(b); err != nil {
			return err
		}
	}
	if int(before.Instrs.End) != len(f.Instrs) || int(before.Edges.End) != len(f.Edges) {
		return f.Errorf(f.Pos, "some instructions or edges are in no block")
	}
	f.findIncoming()
	return nil
}

func (f *Func) checkCounts() error {
	switch {
	case f.Module == nil || f.Module.Types == nil:
		return &Error{Msg: "the function did not come from Module.Declare"}
	case len(f.Values) == 0 || len(f.Blocks) == 0:
		return f.Errorf(f.Pos, "the function needs a call of Clear, and then an entry block")
	case len(f.Values) > MaxValues || len(f.Blocks) > MaxBlocks:
		return f.Errorf(f.Pos, "the function is past the limit of %d values or %d blocks", MaxValues, MaxBlocks)
	case f.Blocks[Entry].Params.Len() != len(f.ParamTypes):
		return f.Errorf(f.Pos, "the entry block's parameters are not the function's")
	}
	last := uint32(len(f.Values) - 1)
	for _, v := range f.Operands {
		if uint32(v-1) >= last {
			return f.Errorf(f.Pos, "there is no value %d", v)
		}
	}
	return nil
}

func (s Span) follows(before Span, limit int) bool {
	return s.Start == before.End && s.Start <= s.End && int(s.End) <= limit
}

func (f *Func) hasOperands(s Span) bool {
	return uint32(s.Start) <= uint32(s.End) && uint(uint32(s.End)) <= uint(len(f.Operands))
}

func (f *Func) completeBlock(b Block) error {
	block, values := &f.Blocks[b], f.Values
	for i, v := range f.operands(block.Params) {
		def := &values[v]
		if def.Kind != Reserved {
			return f.definedTwice(v, block.Pos)
		}
		def.Kind, def.Block, def.Index = Param, b, int32(i)
	}
	code := f.Instrs[block.Instrs.Start:block.Instrs.End]
	if len(code) == 0 || !code[len(code)-1].Op.IsTerminator() {
		return f.Errorf(block.Pos, "block %d has no terminator: end it with jump, br, switch or ret", b)
	}
	for i := range code {
		in := &code[i]
		if !f.hasOperands(in.Args) || uint(in.Result) >= uint(len(values)) {
			return f.Errorf(in.Pos, "the operands or the result of instruction %d of block %d are out of range", i, b)
		}
		if in.Result == None {
			continue
		}
		def := &values[in.Result]
		if def.Kind != Reserved {
			return f.definedTwice(in.Result, in.Pos)
		}
		def.Kind, def.Block, def.Index = Result, b, block.Instrs.Start+int32(i)
	}
	for e := block.Edges.Start; e < block.Edges.End; e++ {
		edge := &f.Edges[e]
		if !f.hasOperands(edge.Args) || uint(edge.To) >= uint(len(f.Blocks)) {
			return f.Errorf(block.Pos, "the arguments or the target of an edge of block %d are out of range", b)
		}
		if f.passesWrongCount(*edge) {
			return f.Errorf(block.Pos, "block %d passes %s to block %d, which takes %d", b, plural(edge.Args.Len(), "argument"), edge.To, f.Blocks[edge.To].Params.Len())
		}
		edge.From = b
	}
	return nil
}

func (f *Func) definedTwice(v Value, pos Pos) error {
	return f.Errorf(pos, "value %d is defined twice, or its Kind was set", v)
}
