// Package plain stands for a compiler with an IR of its own, which has to describe
// each function to the library before it can ask for a plan. It uses only what
// commit 5e97836 has, so that the benchmark can build it against that commit too.
package plain

import (
	"context"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
)

// Program is the compiler's own IR. Its types are the library's, as a compiler maps those once.
type Program struct {
	Types *ir.Types
	Names []string // of operations and variables; the first is empty
	Funcs []Func
}

// Func is a function. Its values are numbered from 0, the parameters first.
type Func struct {
	Result ir.Type
	Params []ir.Type
	Values []Value
	Blocks []Block
}

// Value is a parameter, a phi, a result or a constant.
type Value struct {
	Type       ir.Type
	Name       int32
	IsConstant bool
	Bits       uint64
}

// Block is a basic block. The last of its instructions is the terminator.
type Block struct {
	Phis   []int32
	Instrs []Instr
	Edges  []Edge
}

// Instr is an instruction. Its Op is ir.OpOpaque unless it is an update or a terminator.
type Instr struct {
	Op     ir.Op
	Name   int32
	Result int32 // -1 for none
	Args   []int32
}

// Edge leads to a block, with an argument for each of its phis.
type Edge struct {
	To   int32
	Case uint64
	Args []int32
}

// FromModule returns the functions of m as such a compiler would have them.
func FromModule(m *ir.Module) *Program {
	c := converter{Program: &Program{Types: m.Types, Names: []string{""}}, nameOf: map[string]int32{"": 0}}
	for _, f := range m.Funcs {
		if len(f.Blocks) > 0 {
			c.Funcs = append(c.Funcs, c.function(f))
		}
	}
	return c.Program
}

type converter struct {
	*Program
	nameOf map[string]int32
	f      *ir.Func
	out    Func
	ids    map[ir.Value]int32
}

func (c *converter) function(f *ir.Func) Func {
	c.f, c.out, c.ids = f, Func{Result: f.Result, Params: f.ParamTypes}, map[ir.Value]int32{ir.None: -1}
	c.values(f.Params(ir.Entry))
	for b := range ir.Block(len(f.Blocks)) {
		var block Block
		if b != ir.Entry {
			block.Phis = c.values(f.Params(b))
		}
		for _, in := range f.Code(b) {
			block.Instrs = append(block.Instrs, c.instr(&in))
		}
		for _, edge := range f.Out(b) {
			block.Edges = append(block.Edges, Edge{int32(edge.To), edge.Case, c.values(f.EdgeArgs(&edge))})
		}
		c.out.Blocks = append(c.out.Blocks, block)
	}
	return c.out
}

func (c *converter) instr(in *ir.Instr) Instr {
	out := Instr{Op: in.Op, Args: c.values(c.f.Args(in)), Result: c.value(in.Result)}
	if in.Op != ir.OpUpdate && !in.Op.IsTerminator() {
		out.Op, out.Name = ir.OpOpaque, c.name(in.Op.String())
	}
	return out
}

func (c *converter) values(values []ir.Value) (ids []int32) {
	for _, v := range values {
		ids = append(ids, c.value(v))
	}
	return ids
}

func (c *converter) value(v ir.Value) int32 {
	id, known := c.ids[v]
	if !known {
		def := &c.f.Values[v]
		id = int32(len(c.out.Values))
		c.ids[v] = id
		c.out.Values = append(c.out.Values, Value{def.Type, c.name(c.f.Hint(v)), def.IsLiteral(), def.Bits})
	}
	return id
}

func (c *converter) name(text string) int32 {
	if _, known := c.nameOf[text]; !known {
		c.nameOf[text], c.Names = int32(len(c.Names)), append(c.Names, text)
	}
	return c.nameOf[text]
}

// constant describes a constant. What an aggregate one holds makes no difference to a plan.
func constant(b *ir.Builder, v *Value) ir.Value {
	if v.Type.IsScalar() {
		return b.Const(v.Type, v.Bits)
	}
	return b.Zero(v.Type)
}

// translator holds the library's ids for the values of the function at hand.
type translator struct {
	ids     []ir.Value
	args    []ir.Value
	targets []ir.Target
}

// values translates a list. The result is good until the next call.
func (t *translator) values(ids []int32) []ir.Value {
	t.args = t.args[:0]
	return t.more(ids)
}

func (t *translator) more(ids []int32) []ir.Value {
	start := len(t.args)
	for _, id := range ids {
		t.args = append(t.args, t.ids[id])
	}
	return t.args[start:]
}

// result translates an instruction's result.
func (t *translator) result(in *Instr) ir.Value {
	if in.Result < 0 {
		return ir.None
	}
	return t.ids[in.Result]
}

// terminate describes the end of a block.
func (t *translator) terminate(b *ir.Builder, block *Block) {
	end := &block.Instrs[len(block.Instrs)-1]
	args := t.values(end.Args)
	t.targets = t.targets[:0]
	for _, edge := range block.Edges {
		t.targets = append(t.targets, ir.Target{Block: ir.Block(edge.To), Args: t.more(edge.Args), Case: edge.Case})
	}
	switch end.Op {
	case ir.OpJump:
		b.Jump(t.targets[0].Block, t.targets[0].Args...)
	case ir.OpBr:
		b.Branch(args[0], t.targets[0], t.targets[1])
	case ir.OpSwitch:
		b.Switch(args[0], t.targets[0], t.targets[1:]...)
	default:
		b.Emit(end.Op, ir.None, 0, args...)
	}
}

// Simply plans every function as the first manual taught: a new builder for each,
// names as strings, Finish, and the function Eliminate. It returns the copies left.
func (p *Program) Simply(ctx context.Context, options coalesce.Options) (copies int, _ error) {
	m := &ir.Module{Types: p.Types}
	var t translator
	for i := range p.Funcs {
		f := m.Declare("f", p.Funcs[i].Result, p.Funcs[i].Params...)
		if err := p.describe(ir.NewBuilder(f), &p.Funcs[i], &t); err != nil {
			return 0, err
		}
		plan, err := phielim.Eliminate(ctx, f, options)
		if err != nil {
			return 0, err
		}
		copies += plan.Stats.Copies
	}
	return copies, nil
}

func (p *Program) describe(b *ir.Builder, f *Func, t *translator) error {
	t.ids = t.ids[:0]
	for id := range f.Values {
		v := &f.Values[id]
		switch {
		case id < len(f.Params):
			t.ids = append(t.ids, b.SetHint(b.Arg(id), p.Names[v.Name]))
		case v.IsConstant:
			t.ids = append(t.ids, constant(b, v))
		default:
			t.ids = append(t.ids, b.SetHint(b.Reserve(v.Type), p.Names[v.Name]))
		}
	}
	for range f.Blocks[1:] {
		b.NewBlock("")
	}
	for i := range f.Blocks {
		block := &f.Blocks[i]
		b.SetBlock(ir.Block(i))
		for _, phi := range block.Phis {
			b.BindParam(ir.Block(i), t.ids[phi])
		}
		for k := range block.Instrs[:len(block.Instrs)-1] {
			in := &block.Instrs[k]
			b.Emit(in.Op, t.result(in), b.Symbol(p.Names[in.Name]), t.values(in.Args)...)
		}
		t.terminate(b, block)
	}
	return b.Finish()
}
