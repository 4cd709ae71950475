package ir_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/ir"
)

// describeInBulk gives f only what a caller has to know of from.
func describeInBulk(f, from *ir.Func) {
	f.Clear()
	f.Module, f.Name, f.Result, f.ParamTypes, f.Names = from.Module, from.Name, from.Result, from.ParamTypes, from.Names
	f.Operands = append(f.Operands, from.Operands...)
	values := f.AddValues(len(from.Values) - 1)
	for i, def := range from.Values[1:] {
		if !def.IsLiteral() {
			def.Kind, def.Block, def.Index = 0, 0, 0
		}
		values[i] = def
	}
	for b := range ir.Block(len(from.Blocks)) {
		block, instrs, edges := f.AddBlock(len(from.Code(b)), len(from.Out(b)))
		block.Label, block.Params = from.Blocks[b].Label, from.Blocks[b].Params
		copy(instrs, from.Code(b))
		for i, edge := range from.Out(b) {
			edges[i] = ir.Edge{To: edge.To, Args: edge.Args, Case: edge.Case}
		}
	}
}

func TestBulkGivesWhatTheBuilderDoes(t *testing.T) {
	f := new(ir.Func)
	for seed := range uint64(20) {
		want := gen.Shader(seed, 400-10*int(seed)).Funcs[0]
		var err error
		allocations := testing.AllocsPerRun(1, func() {
			describeInBulk(f, want)
			err = f.Complete()
		})
		require.NoError(t, err)
		require.Zero(t, allocations)
		require.NoError(t, f.Verify())
		require.Equal(t, want.Values, f.Values)
		require.Equal(t, want.Edges, f.Edges)
		require.Equal(t, want.Incoming, f.Incoming)
		require.Equal(t, want.String(), f.String())
	}
}

func TestBulkMisuseIsRefused(t *testing.T) {
	m, err := ir.Parse("f.ir", []byte("func @f(%a: i32) -> i32 {\nentry:\n%b: i32 = add %a, %a\njump next(%b)\nnext(%c: i32):\nret %c\n}"))
	require.NoError(t, err)
	for want, spoil := range map[string]func(f *ir.Func){
		"did not come from":                 func(f *ir.Func) { f.Module = nil },
		"needs a call of Clear":             func(f *ir.Func) { f.Values = nil },
		"are not the function's":            func(f *ir.Func) { f.ParamTypes = nil },
		"there is no value 0":               func(f *ir.Func) { f.Operands[0] = 0 },
		"there is no value 99":              func(f *ir.Func) { f.Operands[0] = 99 },
		"spans of block 1":                  func(f *ir.Func) { f.Blocks[1].Instrs.Start-- },
		"in no block":                       func(f *ir.Func) { f.Instrs = append(f.Instrs, ir.Instr{}) },
		"block 1 has no terminator":         func(f *ir.Func) { f.Instrs[2].Op = ir.OpOpaque },
		"instruction 0 of block 0":          func(f *ir.Func) { f.Instrs[0].Result = -1 },
		"instruction 1 of block 0":          func(f *ir.Func) { f.Instrs[1].Args = ir.Span{Start: 1} },
		"value 1 is defined twice":          func(f *ir.Func) { f.Instrs[0].Result = 1 },
		"target of an edge of block 0":      func(f *ir.Func) { f.Edges[0].To = 2 },
		"block 0 passes 0 arguments to blo": func(f *ir.Func) { f.Edges[0].Args = ir.Span{} },
	} {
		f := new(ir.Func)
		describeInBulk(f, m.Funcs[0])
		spoil(f)
		require.ErrorContains(t, f.Complete(), want)
		require.Empty(t, f.Blocks)
	}
}
