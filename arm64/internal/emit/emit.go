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
	Values, Registers                            int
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
	Protected bool // see asm.Program
	Local     bool // only direct calls reach the function
}

// Emitter holds memory that is reused from function to function. The zero Emitter is ready for use.
type Emitter struct {
	p       *mach.Placed
	a       *regalloc.Result
	options Options
	code    []asm.Inst
	origins []Origin
	counts  Counts
	filled  mach.Set // the registers that have held a value
	labels  int
	pool    []string
	pooled  map[mach.Literal]int64
	pos     ir.Pos
	weight  int64 // of the block or edge at hand
	cases   []switchCase
	used    []bool // by label
	frame
	layout
}

// Emit returns the code of p.
func (e *Emitter) Emit(p *mach.Placed, options Options) (Output, error) {
	e.p, e.a, e.options = p, p.Allocation, options
	if err := e.planFrame(); err != nil {
		return Output{}, err
	}
	e.arrange()
	if e.body(); e.usesLink && !e.record {
		e.record = true // which moves the arguments on the stack further off
		e.body()
	}
	f := asm.Func{Name: p.Name, Local: options.Local, Code: slices.Clone(e.code), Labels: e.labels, Literals: e.pool, Frame: e.total(), Params: p.ParamPlaces, Result: p.ResultPlace}
	return Output{f, slices.Clone(e.origins), e.counts}, nil
}

func (e *Emitter) body() {
	p := e.p
	expected := len(p.Instrs) + len(e.a.Edits) + len(e.sequence) + len(p.Edges) + 2*len(p.Arrivals)
	e.code, e.origins = slices.Grow(e.code[:0], expected+expected/8), slices.Grow(e.origins[:0], expected+expected/4)
	e.counts, e.filled = Counts{Values: len(p.Arrivals)}, 0
	e.labels, e.pos = len(e.nodes), p.Pos
	e.pool, e.pooled = slices.Clone(p.Data), scratch.Emptied(e.pooled)
	for i, param := range p.Params(ir.Entry) {
		e.note(param, p.Arrivals[i])
	}
	e.prologue()
	for i, n := range e.sequence {
		next := int32(-1)
		if i+1 < len(e.sequence) {
			next = e.sequence[i+1]
		}
		e.code = append(e.code, asm.Inst{Op: asm.Label, Imm: int64(n)})
		if edge := n - int32(len(p.Blocks)); edge >= 0 {
			if len(p.In(p.Edges[edge].To)) > 1 { // else it is just the start of its target
				e.counts.AddedBlocks++
			}
			e.pos = p.Terminator(p.Edges[edge].From).Pos
			e.edge(edge)
			e.jump(e.nodes[p.Edges[edge].To].forward, next)
		} else {
			e.block(ir.Block(n), next)
		}
		e.note(ir.None, mach.Nowhere)
	}
	e.counts.Registers = e.filled.Len()
	e.dropUnusedLabels()
}

func (e *Emitter) block(b ir.Block, next int32) {
	p, a := e.p, e.a
	e.pos, e.weight = p.Code(b)[0].Pos, p.Tree.BlockWeight(b)
	arrivals := a.Blocks[b].Arrivals
	for _, arrival := range a.Arrivals[arrivals.Start:arrivals.End] {
		e.counts.Values++
		e.note(ir.Value(arrival.Value), mach.FromAllocator(arrival.Loc))
	}
	last := int(a.Func.Blocks[b].Instrs.End - 1)
	code := p.Code(b)
	for i := range code[:len(code)-1] {
		instr := last + 1 - len(code) + i
		if a.Instrs[instr].Len() > 0 {
			e.edits(a.Before(instr))
		}
		locs, result := a.LocsOf(instr), mach.Nowhere
		if code[i].Result != ir.None {
			result = mach.FromAllocator(locs[len(locs)-1])
			e.counts.Values++
		}
		e.execute(&code[i], locs, result)
		e.note(code[i].Result, result)
	}
	e.edits(a.Before(last))
	var in asm.Inst
	edges := p.Blocks[b].Edges
	switch e.resolve(&code[len(code)-1], a.LocsOf(last), mach.Nowhere, &in).Kind {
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
		e.dispatch(in.R[0], in.Size, edges, next)
	case mach.Return:
		e.epilogue()
	default:
		e.add(asm.Inst{Op: asm.Brk, Imm: 1})
	}
}

func (e *Emitter) jump(to, next int32) {
	if to != next {
		e.add(asm.Inst{Op: asm.Jump, Imm: int64(to)})
	}
}

func (e *Emitter) edge(edge int32) {
	if edits := e.a.OnEdge(int(edge)); len(edits) > 0 {
		e.weight = e.p.Tree.EdgeWeight(&e.p.Edges[edge])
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
		e.note(ir.Value(cmp.Or(edit.For, edit.Value)), dst)
		e.origins[len(e.origins)-1].IsEdit = true
	}
}

// note ends an origin, after which v is at the given place.
func (e *Emitter) note(v ir.Value, at mach.Loc) {
	o := Origin{End: int32(len(e.code)), Pos: e.pos, Source: ir.Value(e.p.Values[v].ID), Virtual: e.a.Values[v].Group, Place: int32(at)}
	if at >= mach.FirstSlot {
		_, offset := e.base(at)
		o.Place = ^int32(offset)
	} else if !mach.IsRegister(at) {
		o.Virtual = -1
	}
	if v != ir.None {
		e.filled |= mach.Only(at)
	}
	e.origins = append(e.origins, o)
}

// resolve sets in to a selected instruction, with its locations in place of the placeholders.
func (e *Emitter) resolve(source *ir.Instr, locs []regalloc.Loc, result mach.Loc, in *asm.Inst) *mach.Instr {
	selected := e.p.Instr(source)
	*in, e.pos = selected.Inst, source.Pos
	for i, r := range &selected.R {
		if r == mach.Result {
			in.R[i] = result
		} else if r >= mach.Operand {
			in.R[i] = mach.FromAllocator(locs[r-mach.Operand])
		}
	}
	return selected
}

func (e *Emitter) execute(source *ir.Instr, locs []regalloc.Loc, result mach.Loc) {
	// Most instructions are single, so each is made where it would stay.
	last := len(e.code)
	e.add(asm.Inst{})
	selected := e.resolve(source, locs, result, &e.code[last])
	if selected.Kind == mach.Plain {
		return
	}
	in := e.code[last]
	switch e.code = e.code[:last]; selected.Kind {
	case mach.Access:
		if selected.Optional && in.R[3] != mach.Nowhere {
			in.R[1], in.Imm = in.R[3], 0
		}
		e.access(in, mach.Scratch0)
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

func (e *Emitter) add(in asm.Inst) { e.code = append(e.code, in) }

func (e *Emitter) op(op asm.Op, size asm.Size, registers ...asm.Reg) {
	e.immediate(op, size, 0, registers...)
}

func (e *Emitter) immediate(op asm.Op, size asm.Size, n int64, registers ...asm.Reg) {
	in := asm.Inst{Op: op, Size: size, Imm: n}
	copy(in.R[:], registers)
	e.add(in)
}

func (e *Emitter) newLabel() int64 {
	e.labels++
	return int64(e.labels - 1)
}

// label defines a new label here.
func (e *Emitter) label() int64 {
	label := e.newLabel()
	e.add(asm.Inst{Op: asm.Label, Imm: label})
	return label
}

func (e *Emitter) dropUnusedLabels() {
	e.used = scratch.Zeroed(e.used, e.labels)
	for i := range e.code {
		if in := &e.code[i]; in.Op.Is(asm.Branches) {
			e.used[in.Imm] = true
		}
	}
	for i := range e.code {
		if in := &e.code[i]; in.Op == asm.Label && !e.used[in.Imm] {
			in.Op = asm.Nothing
		}
	}
}
