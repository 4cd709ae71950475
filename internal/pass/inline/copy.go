package inline

import (
	"cmp"
	"math"
	"slices"

	"github.com/coalesce/coalesce/internal/lex"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/walk"
	"github.com/coalesce/coalesce/ir"
)

// copier writes one function with its callees copied in, each block after its dominators.
type copier struct {
	*plan
	variables
	privates map[int32]ir.Value // by global
	sources  map[int32]*source  // by function
	copied   []source           // and what follows is their memory
	values   []ir.Value
	blocks   []ir.Block
	names    []ir.Name
	known    lex.Table
	seen     []bool // by block, for the order of a source
	args     []ir.Value
}

// source is a function that is copied. No copy of it lies within another, so all
// use the same tables in turn, and each finds there the literals of the one before.
type source struct {
	*ir.Func
	*summary
	values  []ir.Value
	blocks  []ir.Block
	names   []ir.Name
	order   []ir.Block // each after its dominators
	returns int        // if only one block does, that is the last
}

// flatten carries out the plan for f. But for its Names, the result lasts only until the next call.
func (c *copier) flatten(p *plan, f *ir.Func) (*ir.Func, error) {
	c.begin(p, f)
	for _, t := range f.ParamTypes {
		c.args = append(c.args, c.Reserve(t))
	}
	entry := c.Open(ir.Entry, c.args...)
	entry.Label, entry.Pos = c.intern("entry"), f.Pos
	for _, i := range p.summaries[f.Index].privates {
		g := &p.module.Globals[i]
		c.privates[i] = c.declare(g.Type, c.intern(g.Name), p.fates.Global(i), g.Init)
	}
	c.body(c.sourceOf(f), c.args, ir.Entry)
	return c.finish()
}

func (c *copier) begin(p *plan, f *ir.Func) {
	c.plan, c.copied = p, c.copied[:0]
	c.values, c.blocks, c.names, c.args = c.values[:0], c.blocks[:0], c.names[:0], c.args[:0]
	c.privates, c.sources = scratch.Emptied(c.privates), scratch.Emptied(c.sources)
	c.known.Reset(len(f.Names) + 16)
	c.variables.begin(f)
}

func (c *copier) sourceOf(f *ir.Func) *source {
	s, known := c.sources[f.Index]
	if known {
		return s
	}
	s = scratch.Push(&c.copied)
	s.Func, s.summary = f, &c.summaries[f.Index]
	s.values, s.names = scratch.Extend(&c.values, len(f.Values)), scratch.Extend(&c.names, len(f.Names))
	s.blocks = scratch.Extend(&c.blocks, len(f.Blocks))
	c.seen = scratch.Zeroed(c.seen, len(f.Blocks))
	s.order = walk.AppendBlocks(scratch.Extend(&c.blocks, len(f.Blocks))[:0], c.seen, f)
	last := 0
	for i, b := range s.order {
		if f.Terminator(b).Op == ir.OpRet {
			s.returns++
			last = i
		}
	}
	if s.returns == 1 {
		b := s.order[last]
		s.order = append(slices.Delete(s.order, last, last+1), b)
	}
	for v := range f.Values {
		if f.Values[v].IsLiteral() {
			c.literal(s, ir.Value(v))
		}
	}
	c.sources[f.Index] = s
	return s
}

func (c *copier) intern(text string) ir.Name {
	if text == "" {
		return 0
	}
	name := c.known.Intern(text, int32(len(c.Out.Names)))
	if int(name) == len(c.Out.Names) {
		c.Name(text)
	}
	return ir.Name(name)
}

func (c *copier) name(s *source, name ir.Name) ir.Name {
	if name != 0 && s.names[name] == 0 {
		s.names[name] = c.intern(s.Names[name])
	}
	return s.names[name]
}

// operands returns what stands for some values. The list is good until the next call.
func (c *copier) operands(s *source, values []ir.Value) []ir.Value {
	c.args = c.args[:0]
	for _, v := range values {
		c.args = append(c.args, s.values[v])
	}
	return c.args
}

func (c *copier) literal(s *source, v ir.Value) ir.Value {
	switch def := &s.Values[v]; {
	case s.values[v] != ir.None:
	case def.Kind == ir.GlobalRef && c.privates[def.Index] != ir.None:
		s.values[v] = c.privates[def.Index]
	case def.Kind == ir.Composite:
		parts := slices.Clone(s.Elements(v))
		for i, part := range parts {
			parts[i] = c.literal(s, part)
		}
		s.values[v] = c.Composite(def.Type, parts...)
	default:
		s.values[v] = c.Add(ir.ValueDef{Type: def.Type, Kind: def.Kind, Index: def.Index, Bits: def.Bits})
	}
	return s.values[v]
}

// define lets another value stand for v.
func (c *copier) define(s *source, v, as ir.Value) {
	s.values[v] = as
	if hint := s.Values[v].Hint; hint != 0 && as > ir.None {
		c.suggest(as, c.name(s, hint))
	}
}

// renew returns a new value that stands for v.
func (c *copier) renew(s *source, v ir.Value, kind ir.ValueKind) ir.Value {
	from, def := &s.Values[v], scratch.Push(&c.Out.Values)
	def.Type, def.Kind, def.Hint = from.Type, kind, c.name(s, from.Hint)
	s.values[v] = ir.Value(len(c.Out.Values) - 1)
	return s.values[v]
}

func (c *copier) frequency() uint32 { return c.Out.Blocks[len(c.Out.Blocks)-1].Frequency }

// open starts the copy of a block, in a copy of its function that runs so often.
func (c *copier) open(s *source, b ir.Block, calls uint32) {
	c.args = c.args[:0]
	for _, param := range s.Params(b) {
		c.args = append(c.args, c.renew(s, param, ir.Param))
	}
	def, from := c.Open(s.blocks[b], c.args...), &s.Blocks[b]
	def.Label, def.Pos, def.Frequency = c.name(s, from.Label), from.Pos, calls
	if entered := uint64(s.Blocks[ir.Entry].Frequency); entered > 0 {
		def.Frequency = uint32(min(uint64(calls)*uint64(from.Frequency)/entered, math.MaxUint32))
	}
}

// body copies a function, starting in the current block. Its returns jump to a block; but if that is the entry
// they stay, and if it is NoBlock, the only one is left out.
func (c *copier) body(s *source, args []ir.Value, after ir.Block) {
	for i, param := range s.Params(ir.Entry) {
		c.define(s, param, args[i])
	}
	calls := c.frequency()
	for _, b := range s.order[1:] {
		s.blocks[b] = c.NewBlock()
	}
	for _, b := range s.order {
		if b != ir.Entry {
			c.open(s, b, calls)
		}
		c.code(s, s.Blocks[b].Instrs)
		end := s.Terminator(b)
		c.Pos = end.Pos
		switch args := c.operands(s, s.Args(end)); {
		case end.Op != ir.OpRet || after == ir.Entry:
			c.Op(end.Op, ir.Void, args...)
		case after != ir.NoBlock:
			c.Jump(after, args...)
		}
		for _, edge := range s.Out(b) {
			c.Edge(s.blocks[edge.To], edge.Case, c.operands(s, s.EdgeArgs(&edge))...)
		}
	}
}

// code copies the instructions of a block, but for the last.
func (c *copier) code(s *source, code ir.Span) {
	for i := code.Start; i < code.End-1; i++ {
		switch in := &s.Instrs[i]; {
		case in.Op.Is(ir.Memory) && in.Args.Len() > 0 && s.values[s.Operands[in.Args.Start]] < 0:
			c.Pos = in.Pos
			c.define(s, in.Result, c.usePlace(in.Op, s.Type(in.Result), c.operands(s, s.Args(in))))
		case in.Op == ir.OpCall && s.inlines(i):
			c.define(s, in.Result, c.inline(c.module.Funcs[in.Sym], c.operands(s, s.Args(in))))
		case in.Op == ir.OpLocal && c.promotes(s.Func, in):
			c.Pos = in.Pos
			s.values[in.Result] = c.declare(s.Info(in.Result).Elem, c.name(s, s.Values[in.Result].Hint), c.fates.Value(s.Index, in.Result), nil)
		case s.IsAssignment(in):
			c.define(s, in.Result, s.values[s.Args(in)[0]])
		default:
			c.instr(s, in)
		}
	}
}

func (c *copier) instr(s *source, in *ir.Instr) {
	list, values, copied := c.Out.Operands, s.values, scratch.Push(&c.Out.Instrs)
	copied.Op, copied.Sym, copied.Pos, copied.Args.Start = in.Op, in.Sym, in.Pos, int32(len(list))
	for _, v := range s.Args(in) {
		list = append(list, values[v])
	}
	c.Out.Operands, copied.Args.End = list, int32(len(list))
	if in.Op == ir.OpOpaque {
		copied.Sym = int32(c.name(s, ir.Name(in.Sym)))
	}
	if in.Result != ir.None {
		copied.Result = c.renew(s, in.Result, ir.Result)
	}
}

func (c *copier) inline(callee *ir.Func, args []ir.Value) (result ir.Value) {
	s := c.sourceOf(callee)
	if s.returns == 1 {
		c.body(s, args, ir.NoBlock)
		return cmp.Or(c.operands(s, s.Args(s.Terminator(s.order[len(s.order)-1])))...)
	}
	after, calls := c.NewBlock(), c.frequency()
	c.body(s, args, after)
	if callee.Result == ir.Void {
		c.Open(after).Frequency = calls
		return ir.None
	}
	result = c.Reserve(callee.Result)
	c.Open(after, result).Frequency = calls
	return result
}
