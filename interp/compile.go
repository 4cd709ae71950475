package interp

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/internal/pass/uniform"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/subgroup"
	"github.com/coalesce/coalesce/ir"
)

// compiler turns functions into routines.
type compiler struct {
	*Machine
	body
	queue  []*routine
	r      *routine
	origin int32
	order  *uniform.Order   // nil unless the module has subgroup instructions
	step   uniform.Step     // of the code at hand, in that order
	cost   int64            // steps in the current block
	splats map[uint64]int32 // four words of the same bits
}

// body is the function being read: the routine's own, or the kernel of a derived operation.
type body struct {
	f     *ir.Func
	slots []int32 // by value: its first word, or -1
}

// wordsPerStep is the size of a copy that takes about as long as an instruction.
const wordsPerStep = 16

func (c *compiler) routineOf(f *ir.Func) *routine {
	r := c.routines[f]
	if r == nil {
		r = &routine{f: f, id: len(c.routines)}
		c.routines[f], c.queue = r, append(c.queue, r)
	}
	return r
}

func (c *compiler) compile(r *routine) {
	if c.subgroups() {
		closed, err := subgroup.CloseLoops(r.f, false)
		r.f, r.err = cmp.Or(closed, r.f), err
	}
	f, size, constants := r.f, c.size, len(c.constants)
	c.r, c.body, c.splats = r, body{f, scratch.Filled([]int32(nil), len(f.Values), -1)}, map[uint64]int32{}
	r.start, c.order = int32(size), c.orderOf(f)
	for _, param := range f.Params(ir.Entry) {
		c.slot(param)
	}
	starts := make([]int32, len(f.Blocks))
	for b := range ir.Block(len(f.Blocks)) {
		starts[b], c.origin, c.cost = int32(len(r.code)), f.Blocks[b].Instrs.Start, 0
		if c.order != nil {
			c.step = c.order.Of(b)
		}
		c.emit(step{opcode: opCount})
		for last := f.Blocks[b].Instrs.End - 1; c.origin < last && r.err == nil; c.origin++ {
			c.instr(&f.Instrs[c.origin])
		}
		c.terminator(b)
		r.code[starts[b]].n = int32(min(c.cost+int64(len(f.Code(b))), 1<<30))
	}
	r.link(starts)
	if r.err != nil {
		c.size, c.constants, r.code = size, c.constants[:constants], nil
	}
	r.end = int32(c.size)
}

// link replaces each target ^block by the start of that block.
func (r *routine) link(starts []int32) {
	resolve := func(target *int32) {
		if *target < 0 {
			*target = starts[^*target]
		}
	}
	for i := range r.code {
		switch s := &r.code[i]; s.opcode {
		case opJump:
			resolve(&s.a)
		case opBranch, opSwitch:
			resolve(&s.b)
			resolve(&s.c)
		}
	}
	for _, cases := range r.switches {
		for i := range cases {
			resolve(&cases[i].target)
		}
	}
}

func (c *compiler) emit(s step) {
	if c.order != nil {
		c.r.ranks = append(c.r.ranks, rank(c.step, len(c.r.code)))
	}
	c.r.code, c.r.origins = append(c.r.code, s), append(c.r.origins, c.origin)
}

func (c *compiler) emitBulk(s step) {
	c.cost += int64(s.n / wordsPerStep)
	c.emit(s)
}

func (c *compiler) copyWords(dst, src, n int32) {
	if dst != src && n > 0 {
		c.emitBulk(step{opcode: opCopy, dst: dst, a: src, n: n})
	}
}

func (c *compiler) fail(err error) { c.r.err = cmp.Or(c.r.err, err) }

func (c *compiler) pos() ir.Pos { return c.r.f.Instrs[min(int(c.origin), len(c.r.f.Instrs)-1)].Pos }

func (c *compiler) fresh(words int32) int32 {
	if c.size+int(words) > min(c.options.MaxMemory/8, 1<<30) {
		c.fail(c.outOfMemory(c.r.f, c.pos()))
		return 0
	}
	c.size += int(words)
	return int32(c.size) - words
}

func (c *compiler) splat(bits uint64) int32 {
	at, ok := c.splats[bits]
	if !ok {
		at = c.fresh(4)
		c.splats[bits] = at
		for lane := range int32(4) {
			c.setConstant(at+lane, bits)
		}
	}
	return at
}

func (c *compiler) setConstant(at int32, bits uint64) {
	switch {
	case bits == 0 || c.r.err != nil:
	case c.reserve(16 * growthOverhead):
		c.constants = append(c.constants, constant{at, bits})
	default:
		c.fail(c.outOfMemory(c.r.f, c.pos()))
	}
}

func (c *compiler) widthOf(v ir.Value) int32 { return c.width(c.f.Type(v)) }

func (c *compiler) slot(v ir.Value) int32 {
	if c.slots[v] >= 0 {
		return c.slots[v]
	}
	def := &c.f.Values[v]
	if def.Kind == ir.Const {
		return c.splat(def.Bits)
	}
	c.slots[v] = c.fresh(c.widthOf(v))
	if def.IsLiteral() && c.r.err == nil {
		c.fail(c.literal(c.f, v, c.slots[v], c.setConstant))
	}
	return c.slots[v]
}

// literal reports the words of v, less some that are zero, numbering them from at.
func (m *Machine) literal(f *ir.Func, v ir.Value, at int32, set func(at int32, bits uint64)) error {
	switch def := &f.Values[v]; def.Kind {
	case ir.Const:
		for lane := range int32(def.Type.Lanes()) {
			set(at+lane, def.Bits)
		}
	case ir.Composite:
		for _, part := range f.Elements(v) {
			if err := m.literal(f, part, at, set); err != nil {
				return err
			}
			at += m.width(f.Type(part))
		}
	case ir.GlobalRef:
		set(at, pointerTo(firstGlobal+int(def.Index), 0))
		return m.allocate(int(def.Index))
	}
	return nil
}

// pack copies values to consecutive fresh words.
func (c *compiler) pack(values []ir.Value) (start, n int32) {
	slots := make([]int32, len(values))
	for i, v := range values {
		slots[i] = c.slot(v)
	}
	start = int32(c.size)
	for i, v := range values {
		c.copyWords(c.fresh(c.widthOf(v)), slots[i], c.widthOf(v))
	}
	return start, int32(c.size) - start
}

func (c *compiler) terminator(b ir.Block) {
	in, out := c.f.Terminator(b), c.f.Out(b)
	args, at := c.f.Args(in), len(c.r.code)
	switch in.Op {
	case ir.OpJump:
		c.edge(&out[0])
	case ir.OpBr:
		c.emit(step{})
		yes, no := c.target(&out[0]), c.target(&out[1])
		c.r.code[at] = step{opcode: opBranch, a: c.slot(args[0]), b: yes, c: no}
	case ir.OpSwitch:
		c.emit(step{})
		cases := make([]switchCase, len(out))
		for i := range out {
			cases[i] = switchCase{out[i].Case, c.target(&out[i])}
		}
		slices.SortFunc(cases[1:], func(x, y switchCase) int { return cmp.Compare(x.bits, y.bits) })
		c.r.code[at] = step{opcode: opSwitch, a: c.slot(args[0]), b: int32(len(c.r.switches)), c: cases[0].target}
		c.r.switches = append(c.r.switches, cases[1:])
	case ir.OpRet:
		s := step{opcode: opReturn}
		if len(args) > 0 {
			s.a, s.n = c.slot(args[0]), c.widthOf(args[0])
		}
		c.emitBulk(s)
	case ir.OpDiscard:
		c.emit(step{opcode: opDiscard})
	default:
		c.emit(step{opcode: opUnreachable})
	}
}

// target returns where to go in order to take e.
func (c *compiler) target(e *ir.Edge) int32 {
	if e.Args.Len() == 0 && c.order == nil {
		return ^int32(e.To)
	}
	start := int32(len(c.r.code))
	c.edge(e)
	return start
}

// edge assigns the parameters at once, by saving those that are arguments too.
// It shares nothing with the move sequencer, which it has to judge.
func (c *compiler) edge(e *ir.Edge) {
	params, args := c.f.Params(e.To), c.f.EdgeArgs(e)
	sources := make([]int32, len(args))
	for i, arg := range args {
		sources[i] = c.slot(arg)
		if def := &c.f.Values[arg]; arg != params[i] && (def.Kind == ir.Register || def.Kind == ir.Param && def.Block == e.To) {
			sources[i], _ = c.pack(args[i : i+1])
		}
	}
	for i, param := range params {
		c.copyWords(c.slot(param), sources[i], c.widthOf(param))
	}
	if c.order != nil && c.order.Tree.Reachable(e.From) && c.order.Steps[c.order.Target(e)].Role == uniform.Latch {
		c.meet(step{}, nil)
		c.r.ranks[len(c.r.ranks)-1] = rank(c.order.Target(e), 0)
	}
	c.emit(step{opcode: opJump, a: ^int32(e.To)})
}
