// Package emit turns a placed function into a list of machine instructions: it
// lays out the frame and the blocks, and expands what takes several instructions.
package emit

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

// Output is a finished function.
type Output struct {
	asm.Func
	Origins []Origin
	Counts
}

// Counts are what allocation took and added.
type Counts struct {
	Instructions, Values, Registers              int
	Moves, Spills, Reloads, Remakes, AddedBlocks int
	MoveCost                                     int64
}

// Origin describes a step: the instructions before End and after those of the origin before.
type Origin struct {
	End     int32
	Pos     ir.Pos
	Source  ir.Value // the source value that it leaves in Place, if any
	Virtual int32    // -1 if it leaves none
	Place   int32    // a register, or the complement of a slot's offset from sp
	IsEdit  bool     // it is a move, a spill, a reload or a constant that allocation added
}

// Options steer emission.
type Options struct {
	Protected     bool // see asm.Program
	Local         bool // only direct calls reach the function
	VectorScratch mach.Set
}

// Emitter holds memory that is reused from function to function. The zero Emitter is ready for use.
type Emitter struct {
	memory
	layout
	switcher switcher

	origins []Origin
	misses  []miss
	counts  Counts
	filled  mach.Set // the registers that have held a value
	pooled  []int32  // by literal: 1 + its index in the pool
	pos     ir.Pos
	weight  int64 // of the block or edge at hand
}

// Emit returns the code of p, which a has placed.
func (e *Emitter) Emit(p *mach.Func, a *regalloc.Result, options Options) (Output, error) {
	e.options, e.switcher.writer, e.switcher.protected = options, &e.writer, options.Protected
	if err := e.plan(p, a); err != nil {
		return Output{}, err
	}
	e.arrange(p, a)
	e.body()
	if e.usesLink && !e.record {
		e.record = true // which moves the arguments on the stack further off
		e.body()
	}
	f := asm.Func{Name: p.Name, Local: options.Local, Code: slices.Clone(e.code), Labels: e.labels, Literals: slices.Clone(e.pool), Frame: e.total(), Params: p.ParamPlaces, Result: p.ResultPlace}
	return Output{f, slices.Clone(e.origins), e.counts}, nil
}

func (e *Emitter) body() {
	p, arguments := e.p, e.p.OperandsOf(0)
	expected := len(p.Instrs) + len(e.a.Edits) + len(e.sequence) + len(p.Edges) + 2*len(arguments)
	e.start(expected+expected/8, len(e.nodes), p.Data)
	e.origins = slices.Grow(e.origins[:0], expected+expected/4)
	e.counts, e.filled, e.misses = Counts{Values: len(arguments)}, 0, e.misses[:0]
	e.pos, e.pooled = p.Source.Pos, scratch.Zeroed(e.pooled, len(p.Literals))
	for _, argument := range arguments {
		e.note(argument.Value, mach.FromAllocator(argument.Reg))
	}
	e.prologue()
	for i, n := range e.sequence {
		next := int32(-1)
		if i+1 < len(e.sequence) {
			next = e.sequence[i+1]
		}
		e.code = append(e.code, asm.Inst{Op: asm.Label, Imm: int64(n)})
		if edge := n - int32(len(p.Blocks)); edge >= 0 {
			if len(p.Source.In(p.Edges[edge].To)) > 1 { // else it is just the start of its target
				e.counts.AddedBlocks++
			}
			e.pos = p.Source.Terminator(p.Edges[edge].From).Pos
			e.edge(edge)
			e.jump(e.nodes[p.Edges[edge].To].forward, next)
		} else {
			e.block(ir.Block(n), next)
		}
		e.note(regalloc.None, mach.Nowhere)
	}
	for _, m := range e.misses {
		e.giveZero(m)
	}
	e.counts.Registers, e.counts.Instructions = e.filled.Len(), e.finish()
}

func (e *Emitter) block(b ir.Block, next int32) {
	p, a := e.p, e.a
	first, last := int(p.Blocks[b].Instrs.Start), int(p.Blocks[b].Instrs.End-1)
	if b == ir.Entry {
		first++
	}
	e.pos, e.weight = p.Instr(first).Pos, p.Tree.BlockWeight(b)
	arrivals := a.Blocks[b].Arrivals
	for _, arrival := range a.Arrivals[arrivals.Start:arrivals.End] {
		e.counts.Values++
		e.note(arrival.Value, mach.FromAllocator(arrival.Loc))
	}
	for instr := first; instr < last; instr++ {
		if a.Instrs[instr].Len() > 0 {
			e.edits(a.Before(instr))
		}
		in := &p.Instrs[instr]
		e.execute(&p.Selected[in.ID], a.Locs[in.Operands.Start:in.Operands.End])
	}
	e.edits(a.Before(last))
	var in asm.Inst
	edges := p.Blocks[b].Edges
	e.resolve(p.Instr(last), a.LocsOf(last), mach.Nowhere, &in)
	switch p.Instr(last).Kind {
	case mach.Jump:
		e.edge(edges.Start)
		e.jump(e.target(edges.Start), next)
	case mach.Branch:
		taken, other := e.target(edges.Start), e.target(edges.Start+1)
		if taken == next || other != next && a.Edges[edges.Start].Weight < a.Edges[edges.Start+1].Weight {
			in.Invert()
			taken, other = other, taken
		}
		in.Imm = int64(taken)
		e.add(in)
		e.jump(other, next)
	case mach.Switch:
		e.switcher.dispatch(&e.layout, in.R[1], in.Size, edges, next)
	case mach.Return:
		e.epilogue()
	default:
		e.add(asm.Inst{Op: asm.Brk, Imm: 1})
	}
}

func (e *Emitter) edge(edge int32) {
	if edits := e.a.OnEdge(int(edge)); len(edits) > 0 {
		e.weight = e.p.Tree.EdgeWeight(&e.p.Source.Edges[edge])
		e.edits(edits)
	}
}

func (e *Emitter) edits(edits []regalloc.Edit) {
	for i := range edits {
		edit := &edits[i]
		dst := mach.FromAllocator(edit.Dst)
		if edit.Kind == regalloc.Remake {
			e.remake(dst, edit)
		} else {
			e.move(dst, mach.FromAllocator(edit.Src), edit)
		}
		e.note(cmp.Or(edit.For, edit.Value), dst)
		e.origins[len(e.origins)-1].IsEdit = true
	}
}

// note ends an origin, after which v is at the given place.
func (e *Emitter) note(v regalloc.Value, at mach.Loc) {
	o := scratch.Push(&e.origins)
	o.End, o.Pos, o.Source, o.Virtual, o.Place = int32(len(e.code)), e.pos, e.p.Facts[v].Source, e.a.Values[v].Group, int32(at)
	switch {
	case at >= mach.FirstSlot:
		o.Place = ^int32(e.slotOffset(at))
	case !mach.IsRegister(at):
		o.Virtual = -1
	case v != regalloc.None:
		e.filled |= mach.Only(at)
	}
}

// resolve sets in to a selected instruction, with its locations in place of the placeholders.
func (e *Emitter) resolve(selected *mach.Instr, locs []regalloc.Loc, result mach.Loc, in *asm.Inst) {
	*in, e.pos = selected.Inst, selected.Pos
	for i, r := range &selected.R {
		if r == mach.Result {
			in.R[i] = result
		} else if r >= mach.Operand {
			in.R[i] = mach.FromAllocator(locs[r-mach.Operand])
		}
	}
}

func (e *Emitter) execute(selected *mach.Instr, locs []regalloc.Loc) {
	result := mach.Nowhere
	if selected.Result != regalloc.None {
		result = mach.FromAllocator(locs[len(locs)-1])
		e.counts.Values++
	}
	if selected.Kind == mach.Plain {
		e.resolve(selected, locs, result, scratch.Push(&e.code))
	} else {
		e.expand(selected, locs, result)
	}
	e.note(selected.Result, result)
}

func (e *Emitter) expand(selected *mach.Instr, locs []regalloc.Loc, result mach.Loc) {
	var in asm.Inst
	e.resolve(selected, locs, result, &in)
	switch selected.Kind {
	case mach.Access:
		if in.R[3] != mach.Nowhere {
			in.R[1], in.Imm = in.R[3], 0
		}
		e.access(in, mach.Scratch0)
	case mach.StoreIf:
		skip := e.newLabel()
		e.add(asm.Inst{Op: asm.BCond, Mod: asm.Mod(selected.From).Not(), Imm: skip})
		e.access(in, mach.Scratch0)
		e.add(asm.Inst{Op: asm.Label, Imm: skip})
	case mach.LoadIf:
		m := miss{start: e.newLabel(), back: e.newLabel(), result: result, pos: e.pos}
		e.branch(asm.Mod(selected.From).Not(), m.start)
		e.access(in, mach.Scratch0)
		e.add(asm.Inst{Op: asm.Label, Imm: m.back})
		e.misses = append(e.misses, m)
	case mach.Address:
		e.address(in.R[0], &in)
	case mach.Copy, mach.Fill:
		if in.R[2] != asm.ZR {
			e.address(mach.Scratch1, &in)
			in.R[1], in.Imm = mach.Scratch1, 0
		}
		e.copy(in.R[1], in.Imm, in.R[0], selected.From, int(selected.Bytes))
	case mach.Blend:
		e.blend(in)
	case mach.Modify, mach.Swap:
		e.atomic(selected.Kind, in)
	case mach.Call:
		e.call(selected, result)
	}
}

// miss is the way round a load that is called off. That is rare, so it follows all the blocks.
type miss struct {
	start, back int64 // labels
	result      asm.Reg
	pos         ir.Pos
}

func (e *Emitter) giveZero(m miss) {
	e.pos = m.pos
	e.add(asm.Inst{Op: asm.Label, Imm: m.start})
	if m.result.IsVector() {
		e.immediate(asm.VMovi, 0, 0, m.result)
	} else {
		e.number(m.result, 0)
	}
	e.add(asm.Inst{Op: asm.Jump, Imm: m.back})
	e.counts.Remakes++
	e.note(regalloc.None, mach.Nowhere)
}

func (e *Emitter) call(in *mach.Instr, result mach.Loc) {
	first, count := in.R[0], asm.Reg(in.From)
	if first == mach.ResultAddress {
		e.offset(first, result, 0)
		count = 0
	}
	e.add(asm.Inst{Op: asm.Call, Imm: in.Imm})
	for i := range count {
		e.store(first+i, result, int64(i)*int64(in.Bytes), int(in.Bytes))
	}
}

// blend picks the one of three instructions whose destination is an operand's register.
func (e *Emitter) blend(in asm.Inst) {
	dst, mask, x, y := in.R[0], in.R[1], in.R[2], in.R[3]
	switch dst {
	case y:
		e.op(asm.VBit, in.Size, dst, x, mask)
	case x:
		e.op(asm.VBif, in.Size, dst, y, mask)
	default:
		if dst != mask {
			e.countMove(16)
			e.op(asm.VMov, in.Size, dst, mask)
		}
		e.op(asm.VBsl, in.Size, dst, x, y)
	}
}

// atomic makes a loop of an exclusive load and store.
func (e *Emitter) atomic(kind mach.Kind, in asm.Inst) {
	old, pointer, operand, size := in.R[0], in.R[1], in.R[2], max(in.Size, asm.W)
	fresh, done := mach.Scratch0, e.newLabel()
	again := e.label()
	e.op(asm.Ldaxr, in.Size, old, pointer)
	switch {
	case kind == mach.Swap:
		e.op(asm.Cmp, size, old, operand)
		e.add(asm.Inst{Op: asm.BCond, Mod: asm.NE, Imm: done})
		fresh = in.R[3]
	case in.Op == asm.Mov:
		fresh = operand
	case in.Op == asm.Csel:
		compared := old
		if in.Size < asm.W && (in.Mod == asm.LT || in.Mod == asm.GT) {
			compared = fresh
			e.op(asm.Sxtb+asm.Op(in.Size), size, compared, old)
		}
		e.op(asm.Cmp, size, compared, operand)
		e.add(asm.Inst{Op: asm.Csel, Size: size, Mod: in.Mod, R: [4]asm.Reg{fresh, old, operand}})
	default:
		e.op(in.Op, size, fresh, old, operand)
	}
	e.op(asm.Stlxr, in.Size, mach.Scratch1, fresh, pointer)
	e.add(asm.Inst{Op: asm.Cbnz, Size: asm.W, R: [4]asm.Reg{mach.Scratch1}, Imm: again})
	e.add(asm.Inst{Op: asm.Label, Imm: done})
}
