package inline

import (
	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/internal/pass/promote"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// joiner takes a function through an ir.Builder, which places the phis of the variables that need some.
type joiner struct {
	rebuilder edit.Rebuilder
	b         *ir.Builder
	f         *ir.Func
	values    []ir.Value      // by value of f; ^i for the address of places[i]
	places    []promote.Place // by local
	args      []ir.Value
	targets   []ir.Target
}

// promote returns f without some locals, which it only loads and stores whole. Each block must follow its dominators.
func (j *joiner) promote(f *ir.Func, locals []ir.Value) (*ir.Func, error) {
	b := j.rebuilder.Begin(f)
	j.b, j.f, j.values, j.places = b, f, scratch.Zeroed(j.values, len(f.Values)), scratch.Sized(j.places, len(locals))
	b.Grow(len(f.Values), len(f.Instrs), len(f.Operands), len(f.Blocks))
	for i, local := range locals {
		j.values[local] = ^ir.Value(i)
	}
	for i, param := range f.Params(ir.Entry) {
		j.define(param, b.Arg(i))
	}
	for block := range ir.Block(len(f.Blocks)) {
		if block != ir.Entry {
			b.SetPos(f.Blocks[block].Pos)
			b.NewBlock(f.Names[f.Blocks[block].Label])
			for _, param := range f.Params(block) {
				j.define(param, b.AddParam(block, f.Type(param)))
			}
		}
		b.Func().Blocks[block].Frequency = f.Blocks[block].Frequency
	}
	for block := range ir.Block(len(f.Blocks)) {
		b.SetBlock(block)
		for code, i := f.Code(block), 0; i < len(code); i++ {
			j.instr(&code[i])
		}
	}
	return b.Func(), b.FinishUnverified()
}

func (j *joiner) define(v, as ir.Value) {
	j.values[v] = as
	if j.f.Values[v].Hint != 0 && j.b.Def(as).Hint == 0 {
		j.b.SetHint(as, j.f.Hint(v))
	}
}

// operands adds to j.args what stands for some values, and returns that.
func (j *joiner) operands(values []ir.Value) []ir.Value {
	start := len(j.args)
	for _, v := range values {
		if j.values[v] == ir.None {
			j.values[v] = j.b.CopyLiteral(j.f, v)
		}
		j.args = append(j.args, j.values[v])
	}
	return j.args[start:]
}

func (j *joiner) instr(in *ir.Instr) {
	b, f := j.b, j.f
	b.SetPos(in.Pos)
	j.args = j.args[:0]
	switch args := j.operands(f.Args(in)); {
	case j.values[in.Result] < 0:
		t := f.Info(in.Result).Elem
		j.places[^j.values[in.Result]] = promote.Declare(b, t, f.Hint(in.Result), b.Zero(t))
	case in.Op == ir.OpLoad && args[0] < 0:
		j.define(in.Result, j.places[^args[0]].Load(b, f.Type(in.Result)))
	case in.Op == ir.OpStore && args[0] < 0:
		j.places[^args[0]].Store(b, args[1])
	case in.Op == ir.OpJump, in.Op == ir.OpBr, in.Op == ir.OpSwitch:
		j.branch(in.Op, args)
	default:
		result, sym := ir.None, in.Sym
		if in.Result != ir.None {
			result = b.Reserve(f.Type(in.Result))
			j.define(in.Result, result)
		}
		if in.Op == ir.OpOpaque {
			sym = b.Symbol(f.Names[sym])
		}
		b.Emit(in.Op, result, sym, args...)
	}
}

func (j *joiner) branch(op ir.Op, args []ir.Value) {
	j.targets = j.targets[:0]
	for _, edge := range j.f.Out(j.b.Block()) {
		j.targets = append(j.targets, ir.Target{Block: edge.To, Args: j.operands(j.f.EdgeArgs(&edge)), Case: edge.Case})
	}
	switch first := j.targets[0]; op {
	case ir.OpJump:
		j.b.Jump(first.Block, first.Args...)
	case ir.OpBr:
		j.b.Branch(args[0], first, j.targets[1])
	default:
		j.b.Switch(args[0], first, j.targets[1:]...)
	}
}
