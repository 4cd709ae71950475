package inline

import (
	"cmp"
	"math"

	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/internal/literal"
	"github.com/coalesce/coalesce/internal/pass/promote"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/walk"
	"github.com/coalesce/coalesce/ir"
)

// copier builds one function with its callees copied in. A pointer into a
// promoted variable is no value of the output: it is ^i for places[i].
type copier struct {
	*plan
	b         *ir.Builder
	flat      *ir.Func
	rebuilder edit.Rebuilder
	places    []promote.Place
	privates  map[int32]ir.Value // by global
	sources   map[int32]source   // by function
	values    []ir.Value         // the memory of the sources
	blocks    []ir.Block
	names     []ir.Name
	seen      []bool // by block, for the order of a source
	exits     []exit // a stack
	args      []ir.Value
}

// source is a function that is copied. No copy of it lies within another, so all
// use the same tables in turn, and each finds there the literals of the one before.
type source struct {
	*ir.Func
	*summary
	values []ir.Value
	blocks []ir.Block
	names  []ir.Name
	order  []ir.Block // each after its dominators
}

// exit is a block that returns, and has no terminator yet.
type exit struct {
	block  ir.Block
	result ir.Value
	pos    ir.Pos
}

// flatten carries out the plan for f. But for its Names, the result lasts only until the next call.
func (c *copier) flatten(p *plan, f *ir.Func) (*ir.Func, error) {
	c.begin(p, f)
	for _, i := range p.summaries[f.Index].privates {
		g := &p.module.Globals[i]
		c.privates[i] = c.pointTo(promote.Declare(c.b, g.Type, g.Name, literal.Make(c.b, p.module.Types, g.Type, g.Init)))
	}
	c.args = c.args[:0]
	for i := range f.ParamTypes {
		c.args = append(c.args, c.b.Arg(i))
	}
	for _, ret := range c.body(f, c.args) {
		c.resume(ret)
		c.b.Ret(ret.result)
	}
	return c.flat, c.b.FinishUnverified()
}

func (c *copier) begin(p *plan, f *ir.Func) {
	c.b = c.rebuilder.Begin(f)
	c.flat = c.b.Func()
	c.plan = p
	c.places, c.values, c.blocks, c.names, c.exits = c.places[:0], c.values[:0], c.blocks[:0], c.names[:0], c.exits[:0]
	c.privates, c.sources = scratch.Emptied(c.privates), scratch.Emptied(c.sources)
	c.b.Grow(len(f.Values), len(f.Instrs)+min(p.summaries[f.Index].size, largeCallee), len(f.Operands), len(f.Blocks))
	c.flat.Blocks[ir.Entry].Frequency = f.Blocks[ir.Entry].Frequency
}

func (c *copier) sourceOf(f *ir.Func) source {
	s, known := c.sources[f.Index]
	if !known {
		s = source{Func: f, summary: &c.summaries[f.Index]}
		s.values, s.names = scratch.Extend(&c.values, len(f.Values)), scratch.Extend(&c.names, len(f.Names))
		s.blocks = scratch.Extend(&c.blocks, len(f.Blocks))
		c.seen = scratch.Zeroed(c.seen, len(f.Blocks))
		s.order = walk.AppendBlocks(scratch.Extend(&c.blocks, len(f.Blocks))[:0], c.seen, f)
		c.sources[f.Index] = s
	}
	return s
}

func (c *copier) pointTo(p promote.Place) ir.Value {
	c.places = append(c.places, p)
	return ^ir.Value(len(c.places) - 1)
}

func (c *copier) resume(e exit) {
	c.b.SetBlock(e.block)
	c.b.SetPos(e.pos)
}

func (c *copier) appendValues(out []ir.Value, s *source, values []ir.Value) []ir.Value {
	for _, v := range values {
		if s.values[v] == ir.None {
			s.values[v] = c.literal(s, v)
		}
		out = append(out, s.values[v])
	}
	return out
}

func (c *copier) literal(s *source, v ir.Value) ir.Value {
	switch def := &s.Values[v]; {
	case def.Kind == ir.GlobalRef && c.privates[def.Index] != ir.None:
		return c.privates[def.Index]
	case def.Kind == ir.Composite:
		return c.b.Composite(def.Type, c.appendValues(nil, s, s.Elements(v))...)
	}
	return c.b.CopyLiteral(s.Func, v)
}

func (c *copier) define(s *source, v, as ir.Value) {
	s.values[v] = as
	if s.Values[v].Hint != 0 {
		c.hint(s, v, as)
	}
}

func (c *copier) hint(s *source, v, as ir.Value) {
	if as <= ir.None || c.flat.Values[as].Hint != 0 {
		return
	}
	name := &s.names[s.Values[v].Hint]
	if *name == 0 {
		*name = ir.Name(c.b.Symbol(s.Hint(v)))
	}
	c.flat.Values[as].Hint = *name
}

// newBlock adds a block that runs as often as the current one.
func (c *copier) newBlock(label string) ir.Block {
	b := c.b.NewBlock(label)
	c.flat.Blocks[b].Frequency = c.flat.Blocks[c.b.Block()].Frequency
	return b
}

// declareBlocks makes the current block the copy of the entry, and adds the others.
func (c *copier) declareBlocks(s *source, args []ir.Value) {
	s.blocks[ir.Entry] = c.b.Block()
	for i, param := range s.Params(ir.Entry) {
		c.define(s, param, args[i])
	}
	for _, b := range s.order[1:] {
		def := &s.Blocks[b]
		c.b.SetPos(def.Pos)
		s.blocks[b] = c.newBlock(s.Names[def.Label])
		if entered := uint64(s.Blocks[ir.Entry].Frequency); entered > 0 {
			frequency := &c.flat.Blocks[s.blocks[b]].Frequency
			*frequency = uint32(min(uint64(*frequency)*uint64(def.Frequency)/entered, math.MaxUint32))
		}
		for _, param := range s.Params(b) {
			c.define(s, param, c.b.AddParam(s.blocks[b], s.Type(param)))
		}
	}
}

// body copies f, starting in the current block. It pushes its exits, and returns them.
func (c *copier) body(f *ir.Func, args []ir.Value) (returns []exit) {
	s, mark := c.sourceOf(f), len(c.exits)
	c.declareBlocks(&s, args)
	for _, b := range s.order {
		c.b.SetBlock(s.blocks[b])
		for i := f.Blocks[b].Instrs.Start; i < f.Blocks[b].Instrs.End; i++ {
			in := &f.Instrs[i]
			c.b.SetPos(in.Pos)
			c.args = c.appendValues(c.args[:0], &s, f.Args(in))
			switch {
			case in.Op.IsArithmetic() && in.Op != ir.OpCopy:
				c.define(&s, in.Result, c.b.Op(in.Op, f.Type(in.Result), c.args...))
			case in.Op == ir.OpRet:
				c.exits = append(c.exits, exit{c.b.Block(), cmp.Or(c.args...), in.Pos})
			case in.Op.IsTerminator():
				c.terminator(&s, in.Op, f.Out(b))
			case in.Op == ir.OpCall && s.inlines(i):
				c.define(&s, in.Result, c.inline(c.module.Funcs[in.Sym], c.args))
			default:
				c.define(&s, in.Result, c.instr(f, in, c.args))
			}
		}
	}
	return c.exits[mark:]
}

func (c *copier) inline(callee *ir.Func, args []ir.Value) (result ir.Value) {
	caller := c.b.Block()
	returns := c.body(callee, args)
	c.exits = c.exits[:len(c.exits)-len(returns)]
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
		c.resume(ret)
		if result == ir.None {
			c.b.Jump(after)
		} else {
			c.b.Jump(after, ret.result)
		}
	}
	c.b.SetBlock(after)
	return result
}

// terminator finds its own operands in c.args.
func (c *copier) terminator(s *source, op ir.Op, out []ir.Edge) {
	targets := make([]ir.Target, 0, 2)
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

func (c *copier) instr(f *ir.Func, in *ir.Instr, args []ir.Value) ir.Value {
	t := cmp.Or(f.Type(in.Result), ir.Void)
	switch {
	case in.Op == ir.OpLocal && c.promotes(f, in):
		pointee := f.Info(in.Result).Elem
		return c.pointTo(promote.Declare(c.b, pointee, f.Hint(in.Result), c.b.Zero(pointee)))
	case len(args) > 0 && args[0] < 0:
		return c.usePlace(in.Op, t, c.places[^args[0]], args[1:])
	case f.IsAssignment(in):
		return args[0]
	case in.Op == ir.OpCall:
		return c.b.Call(c.module.Funcs[in.Sym], args...)
	case in.Op == ir.OpOpaque:
		return c.b.Opaque(f.Names[in.Sym], t, args...)
	}
	return c.b.Op(in.Op, t, args...)
}

// usePlace does an access, a load or a store: any other use would have been an escape.
func (c *copier) usePlace(op ir.Op, t ir.Type, p promote.Place, args []ir.Value) ir.Value {
	switch op {
	case ir.OpAccess:
		return c.pointTo(p.Part(c.module.Types.Info(t).Elem, args...))
	case ir.OpLoad:
		return p.Load(c.b, t)
	}
	p.Store(c.b, args[0])
	return ir.None
}
