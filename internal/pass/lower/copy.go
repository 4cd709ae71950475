package lower

import (
	"cmp"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// copier builds the flattened form of one function. A pointer into a promoted
// variable is no value of the output: it is ^i for paths[i].
type copier struct {
	*inliner
	b       *ir.Builder
	flat    ir.Func
	paths   []path
	globals []ir.Value // by global: where a promoted one is
	args    []ir.Value
	values  []ir.Value // of the sources being copied, the innermost last
	blocks  []ir.Block // likewise
	err     error
}

// source is one copy of a function: the caller, or a callee at one call.
type source struct {
	*ir.Func
	*summary
	values []ir.Value
	blocks []ir.Block
}

type exit struct {
	block  ir.Block
	result ir.Value
	pos    ir.Pos
}

// flatten carries out the plan for f. But for its Names, the result lasts only until the next call.
func (c *copier) flatten(n *inliner, f *ir.Func) (*ir.Func, error) {
	s := &n.summaries[f.Index]
	if !s.changes {
		return f, nil
	}
	old, flat := c.flat, &c.flat
	*flat = *f.Blank()
	c.inliner, c.b, c.err = n, ir.NewBuilder(flat), nil
	c.paths, c.globals, c.values, c.blocks = c.paths[:0], c.globals[:0], c.values[:0], c.blocks[:0]
	flat.Values, flat.Blocks = append(old.Values[:0], flat.Values...), append(old.Blocks[:0], flat.Blocks...)
	flat.Instrs, flat.Edges, flat.Operands = old.Instrs[:0], old.Edges[:0], old.Operands[:0]
	c.b.Grow(len(f.Values), min(s.size, len(f.Instrs)+largeCallee), len(f.Operands), len(f.Blocks))
	flat.Blocks[ir.Entry].Frequency = f.Blocks[ir.Entry].Frequency
	if len(s.privates) > 0 {
		c.globals = scratch.Zeroed(c.globals, len(n.module.Globals))
	}
	for _, i := range s.privates {
		g := &n.module.Globals[i]
		c.globals[i] = c.declare(g.Type, g.Name, c.retype(g.Type, Literal(c.b, g.Type, g.Init)))
	}
	for _, ret := range c.body(f, arguments(c.b)) {
		c.b.SetBlock(ret.block)
		c.b.SetPos(ret.pos)
		c.b.Ret(ret.result)
	}
	return flat, cmp.Or(c.err, c.b.FinishUnverified())
}

func arguments(b *ir.Builder) []ir.Value {
	args := make([]ir.Value, len(b.Func().ParamTypes))
	for i := range args {
		args[i] = b.Arg(i)
	}
	return args
}

func (c *copier) value(s *source, v ir.Value) ir.Value {
	if s.values[v] != ir.None {
		return s.values[v]
	}
	switch def := &s.Values[v]; {
	case def.Kind == ir.GlobalRef && len(c.globals) > 0 && c.globals[def.Index] != ir.None:
		s.values[v] = c.globals[def.Index]
	case def.Kind == ir.Composite:
		s.values[v] = c.b.Composite(def.Type, c.appendValues(nil, s, s.Elements(v))...)
	default:
		s.values[v] = c.b.CopyLiteral(s.Func, v)
	}
	return s.values[v]
}

func (c *copier) appendValues(out []ir.Value, s *source, values []ir.Value) []ir.Value {
	for _, v := range values {
		out = append(out, c.value(s, v))
	}
	return out
}

func (c *copier) define(s *source, v, as ir.Value) {
	if s.values[v] = as; s.Values[v].Hint != 0 && as > ir.None && c.b.Def(as).Hint == 0 {
		c.b.SetHint(as, s.Hint(v))
	}
}

// newBlock adds a block that runs as often as the current one.
func (c *copier) newBlock(label string) ir.Block {
	b, f := c.b.NewBlock(label), c.b.Func()
	f.Blocks[b].Frequency = f.Blocks[c.b.Block()].Frequency
	return b
}

// body copies f, starting in the current block, and leaves open the blocks that return.
func (c *copier) body(f *ir.Func, args []ir.Value) (returns []exit) {
	values, blocks := len(c.values), len(c.blocks)
	c.values, c.blocks = append(c.values, make([]ir.Value, len(f.Values))...), append(c.blocks, make([]ir.Block, len(f.Blocks))...)
	s := &source{f, &c.summaries[f.Index], c.values[values:], c.blocks[blocks:]}
	s.blocks[ir.Entry] = c.b.Block()
	for i, param := range s.Params(ir.Entry) {
		c.define(s, param, args[i])
	}
	for _, b := range s.order[1:] {
		def := &s.Blocks[b]
		c.b.SetPos(def.Pos)
		s.blocks[b] = c.newBlock(s.Names[def.Label])
		if entered := uint64(s.Blocks[ir.Entry].Frequency); entered > 0 {
			frequency := &c.b.Func().Blocks[s.blocks[b]].Frequency
			*frequency = uint32(min(uint64(*frequency)*uint64(def.Frequency)/entered, 1<<32-1))
		}
		for _, param := range s.Params(b) {
			c.define(s, param, c.b.AddParam(s.blocks[b], s.Type(param)))
		}
	}
	for _, b := range s.order {
		c.b.SetBlock(s.blocks[b])
		for i := s.Blocks[b].Instrs.Start; i < s.Blocks[b].Instrs.End; i++ {
			in := &s.Instrs[i]
			c.b.SetPos(in.Pos)
			switch c.args = c.appendValues(c.args[:0], s, s.Args(in)); {
			case in.Op == ir.OpRet:
				returns = append(returns, exit{c.b.Block(), cmp.Or(c.args...), in.Pos})
			case in.Op.IsTerminator():
				c.terminator(s, in.Op, s.Out(b))
			case s.inlines(i):
				c.define(s, in.Result, c.inline(c.module.Funcs[in.Sym]))
			default:
				c.define(s, in.Result, c.instr(s, in, c.args))
			}
		}
	}
	c.values, c.blocks = c.values[:values], c.blocks[:blocks]
	return returns
}

func (c *copier) inline(callee *ir.Func) (result ir.Value) {
	caller := c.b.Block()
	returns := c.body(callee, c.args)
	if len(returns) == 1 {
		c.b.SetBlock(returns[0].block)
		return returns[0].result
	}
	c.b.SetBlock(caller)
	after := c.newBlock("")
	if callee.Result != ir.Void {
		result = c.b.AddParam(after, callee.Result)
	}
	for _, ret := range returns {
		c.b.SetBlock(ret.block)
		c.b.SetPos(ret.pos)
		if result == ir.None {
			c.b.Jump(after)
		} else {
			c.b.Jump(after, ret.result)
		}
	}
	c.b.SetBlock(after)
	return result
}

func (c *copier) terminator(s *source, op ir.Op, out []ir.Edge) {
	var few [2]ir.Target
	targets := few[:0]
	for i := range out {
		start := len(c.args)
		c.args = c.appendValues(c.args, s, s.EdgeArgs(&out[i]))
		targets = append(targets, ir.Target{Block: s.blocks[out[i].To], Args: c.args[start:], Case: out[i].Case})
	}
	switch op {
	case ir.OpJump:
		c.b.Jump(targets[0].Block, targets[0].Args...)
	case ir.OpBr:
		c.b.Branch(c.args[0], targets[0], targets[1])
	case ir.OpSwitch:
		c.b.Switch(c.args[0], targets[0], targets[1:]...)
	default:
		c.b.Emit(op, ir.None, 0, c.args...)
	}
}

func (c *copier) instr(s *source, in *ir.Instr, args []ir.Value) ir.Value {
	t := max(ir.Void, s.Type(in.Result))
	switch {
	case c.isPromoted(s.Func, in):
		pointee := s.Info(in.Result).Elem
		return c.declare(pointee, s.Hint(in.Result), c.b.Zero(pointee))
	case len(args) > 0 && args[0] < 0:
		return c.useVariable(in.Op, t, c.paths[^args[0]], args[1:])
	case c.needsLoops(s.Func, in):
		return c.transferByLoops(in, t, args)
	case in.Op == ir.OpCall:
		return c.b.Call(c.module.Funcs[in.Sym], args...)
	case in.Op == ir.OpOpaque:
		return c.b.Opaque(s.Names[in.Sym], t, args...)
	}
	return c.b.Op(in.Op, t, args...)
}
