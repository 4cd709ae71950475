package main

import "github.com/coalesce/coalesce/ir"

// promote takes a phi-free function back into SSA as a front end would, with a builder's variable for each register.
func promote(f *ir.Func) error {
	b := ir.NewBuilder(f.Blank())
	variables, values := make([]ir.Variable, len(f.Values)), make([]ir.Value, len(f.Values))
	for v := range ir.Value(len(f.Values)) {
		switch def := &f.Values[v]; {
		case def.Kind == ir.Register:
			variables[v] = b.Declare(def.Type, f.Hint(v))
		case def.Kind == ir.Param:
			values[v] = b.Arg(int(def.Index))
		case def.Kind == ir.Result:
			values[v] = b.Reserve(def.Type)
		case def.IsLiteral():
			values[v] = b.CopyLiteral(f, v)
		}
	}
	for range f.Blocks[1:] {
		b.NewBlock("")
	}
	var args []ir.Value
	for block := range ir.Block(len(f.Blocks)) {
		b.SetBlock(block)
		for _, in := range f.Code(block) {
			args = args[:0]
			for _, arg := range f.Args(&in) {
				if f.Values[arg].Kind == ir.Register {
					values[arg] = b.Get(variables[arg])
				}
				args = append(args, values[arg])
			}
			switch out := f.Out(block); {
			case in.Op == ir.OpMove:
				b.Set(variables[in.Result], args[0])
			case f.Values[in.Result].Kind == ir.Register:
				b.Set(variables[in.Result], b.Op(in.Op, f.Type(in.Result), args...))
			case in.Op == ir.OpJump:
				b.Jump(out[0].To)
			case in.Op == ir.OpBr:
				b.Branch(args[0], ir.To(out[0].To), ir.To(out[1].To))
			case in.Op == ir.OpSwitch:
				cases := make([]ir.Target, len(out))
				for i, edge := range out {
					cases[i] = ir.Target{Block: edge.To, Case: edge.Case}
				}
				b.Switch(args[0], cases[0], cases[1:]...)
			default:
				b.Emit(in.Op, values[in.Result], in.Sym, args...)
			}
		}
	}
	return b.Finish()
}
