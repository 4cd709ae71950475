package lower

import (
	"encoding/binary"
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// copier builds the flattened form of one function. A pointer into a promoted
// variable is no value of the output: it is ^i for paths[i].
type copier struct {
	*inliner
	b       *ir.Builder
	paths   []path
	globals map[int32]ir.Value // the promoted ones
	args    []ir.Value
	err     error
}

// path is a part of a variable.
type path struct {
	variable ir.Variable
	typ      ir.Type
	indices  []ir.Value
}

// source is a function being copied: the caller, or a callee that is flat already.
type source struct {
	*ir.Func
	order            []ir.Block
	inlined, escapes []bool
	values           []ir.Value
	blocks           []ir.Block
}

func newCopier(n *inliner, f *ir.Func, privates []int) *copier {
	c := &copier{inliner: n, b: ir.NewBuilder(f.Blank()), globals: map[int32]ir.Value{}}
	c.b.Func().Blocks[ir.Entry].Frequency = f.Blocks[ir.Entry].Frequency
	for _, i := range privates {
		g := &n.module.Globals[i]
		c.globals[int32(i)] = c.declare(g.Type, g.Name, c.literalOf(g.Type, g.Init))
	}
	return c
}

func arguments(b *ir.Builder) []ir.Value {
	args := make([]ir.Value, len(b.Func().ParamTypes))
	for i := range args {
		args[i] = b.Arg(i)
	}
	return args
}

func (c *copier) declare(t ir.Type, name string, initial ir.Value) ir.Value {
	variable := c.b.Declare(t, name)
	c.b.Set(variable, initial)
	return c.pointTo(path{variable: variable, typ: t})
}

func (c *copier) pointTo(p path) ir.Value {
	c.paths = append(c.paths, p)
	return ^ir.Value(len(c.paths) - 1)
}

// literalOf returns the value of type t that memory holds, where what is missing is zero.
func (c *copier) literalOf(t ir.Type, memory []byte) ir.Value {
	info := c.module.Types.Info(t)
	switch {
	case len(memory) == 0 || info.Kind >= ir.PointerKind:
		return c.b.Zero(t)
	case t.IsScalar():
		var word [8]byte
		copy(word[:], memory)
		return c.b.Const(t, binary.LittleEndian.Uint64(word[:]))
	}
	parts := make([]ir.Value, info.Parts())
	for i := range parts {
		part, offset := info.Part(i)
		parts[i] = c.literalOf(part, memory[min(offset, len(memory)):])
	}
	return c.b.Composite(t, parts...)
}

func (c *copier) value(s *source, v ir.Value) ir.Value {
	if s.values[v] != ir.None {
		return s.values[v]
	}
	switch def := &s.Values[v]; {
	case def.Kind == ir.GlobalRef && c.globals[def.Index] != ir.None:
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

// body copies s, starting in the current block. Its returns jump to after, if there is one.
func (c *copier) body(s *source, args []ir.Value, after ir.Block) {
	s.values, s.blocks = make([]ir.Value, len(s.Values)), make([]ir.Block, len(s.Blocks))
	c.b.Grow(len(s.Values), len(s.Instrs), len(s.Operands), len(s.Blocks))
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
			case in.Op == ir.OpRet && after != ir.NoBlock:
				c.b.Jump(after, c.args...)
			case in.Op.IsTerminator():
				c.terminator(s, in.Op, s.Out(b))
			case s.inlined != nil && s.inlined[i]:
				c.define(s, in.Result, c.inline(&c.summaries[in.Sym]))
			default:
				c.define(s, in.Result, c.instr(s, in, c.args))
			}
		}
	}
}

func (c *copier) inline(callee *summary) (result ir.Value) {
	after := c.newBlock("")
	if callee.f.Result != ir.Void {
		result = c.b.AddParam(after, callee.f.Result)
	}
	if callee.order == nil {
		callee.order = blockOrder(callee.f)
	}
	c.body(&source{Func: callee.f, order: callee.order}, c.args, after)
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
	case c.isPromoted(s.Func, in, s.escapes):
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

// useVariable does an access, load or store on a part of a promoted variable.
func (c *copier) useVariable(op ir.Op, t ir.Type, p path, args []ir.Value) ir.Value {
	if op == ir.OpAccess {
		return c.pointTo(path{p.variable, c.module.Types.Info(t).Elem, slices.Concat(p.indices, args)})
	}
	var few [6]ir.Value
	if op == ir.OpLoad {
		v := c.b.Get(p.variable)
		if len(p.indices) > 0 {
			v = c.b.Op(ir.OpExtract, p.typ, append(append(few[:0], v), p.indices...)...)
		}
		return c.retype(t, v)
	}
	v := c.retype(p.typ, args[0])
	if len(p.indices) > 0 {
		old := c.b.Get(p.variable)
		v = c.b.Op(ir.OpUpdate, c.b.Def(old).Type, append(append(append(few[:0], old), p.indices...), v)...)
	}
	c.b.Set(p.variable, v)
	return ir.None
}

func (c *copier) retype(t ir.Type, v ir.Value) ir.Value {
	if c.b.Def(v).Type == t {
		return v
	}
	return c.b.Op(ir.OpCopy, t, v)
}
