package regalloc

import (
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/reach"
)

// lowerer goes once through the code. It checks it, lowers its operands, and notes definitions and uses.
type lowerer struct {
	*function
	block     Block
	now       moment
	sinceCall moment
	early     reach.Point

	links         []coalesce.Link
	slotBases     []part // the addresses of slots that are read
	tracked, work []part
	constrained   []instrAt
	copier        copier
}

// instrAt is an instruction and its early point.
type instrAt struct {
	instr int32
	block Block
	early reach.Point
}

func (l *lowerer) lower(fn *function) error {
	l.function, l.links, l.slotBases = fn, l.links[:0], l.slotBases[:0]
	fn.instrs = scratch.Sized(fn.instrs, len(fn.f.Instrs))
	fn.operands = scratch.Empty(fn.operands, len(fn.f.Operands))
	fn.passesOf = scratch.Sized(fn.passesOf, len(fn.edges))
	fn.passes, fn.defs, fn.tuples = fn.passes[:0], scratch.Empty(fn.defs, len(fn.parts)), 0
	fn.params, l.constrained, l.tracked = fn.params[:0], l.constrained[:0], l.tracked[:0]
	fn.spoilt = scratch.Zeroed(fn.spoilt, fn.layout.words)
	fn.live.Begin(&fn.graph, &fn.tree, len(fn.parts))
	l.copier.reset(l)
	for _, b := range fn.order {
		if err := l.lowerBlock(b); err != nil {
			return err
		}
	}
	fn.passCallsOutwards()
	l.followPasses()
	return l.solve()
}

func (l *lowerer) lowerBlock(b Block) error {
	f, info := l.f, &l.blocks[b]
	info.point = l.live.Start(b)
	l.block, l.now, l.sinceCall, l.early = b, info.start, info.start, info.firstEarly()-pointsPerInstr
	for _, param := range f.Params(b) {
		if !l.concerns(l.shapeOf(param).file) {
			continue
		}
		if !l.declare(param) {
			return f.errorf("%s, a parameter of block %d, is defined twice or needs no definition", f.DescribeValue(param), b)
		}
		for p := l.first[param]; p < l.first[param+1]; p++ {
			l.parts[p].traits |= isParam
			l.define(p, info.point)
			l.params = append(l.params, p)
		}
	}
	for i := f.Blocks[b].Instrs.Start; i < f.Blocks[b].Instrs.End; i++ {
		l.now++
		l.early += pointsPerInstr
		if l.lowerPlain(i) {
			continue
		}
		if err := l.lowerInstr(int(i)); err != nil {
			return err
		}
	}
	for e := l.graph.Blocks[b].Edges.Start; e < l.graph.Blocks[b].Edges.End; e++ {
		if err := l.lowerEdge(e); err != nil {
			return err
		}
	}
	return nil
}

// declare notes that v is defined here, and reports whether it may be.
func (l *lowerer) declare(v Value) bool {
	info := &l.parts[l.first[v]]
	if info.defined != 0 {
		return false
	}
	info.defined, info.block = l.now, l.block
	return true
}

// isAvailable reports whether a part's definition, if it needs one, dominates the place at hand.
func (l *lowerer) isAvailable(info *partInfo) bool {
	return info.defined < 0 || info.defined > 0 && (info.block == l.block || l.isBelow(info.block))
}

// isBelow is apart so that isAvailable can be inlined.
//
//go:noinline
func (l *lowerer) isBelow(b Block) bool {
	return l.tree.Dominates(b, l.block)
}

func (l *lowerer) lowerInstr(index int) error {
	in, start := &l.f.Instrs[index], len(l.operands)
	var err error
	if in.IsCopy {
		err = l.copier.lower(index)
	} else {
		err = l.lowerOperands(index)
	}
	if err != nil {
		return err
	}
	operands := l.operands[start:]
	kind := plain
	if in.Clobber != NoClobber {
		kind = constrained
	}
	for i := range operands {
		o := &operands[i]
		if o.read != noPart {
			l.noteRead(o, operands)
		}
		if o.size > 1 {
			l.tuples |= 1 << l.layout.shapes[o.shape].file
		}
		kind = max(kind, l.kindOf(o, i == len(operands)-1))
	}
	if in.Clobber != NoClobber {
		if in.Clobber < 0 || int(in.Clobber) >= len(l.layout.clobbers) || in.IsCopy {
			return l.f.errorAt(index, nil, "it cannot have clobber %d", in.Clobber)
		}
		l.noteClobber(&l.layout.clobbers[in.Clobber])
	}
	for i := range operands {
		if o := &operands[i]; o.write != noPart {
			l.noteWrite(o)
		}
	}
	l.instrs[index] = instr{Span{Start: int32(start), End: int32(len(l.operands))}, kind}
	if kind == constrained {
		l.constrained = append(l.constrained, instrAt{int32(index), l.block, l.early})
	}
	return nil
}

func (l *lowerer) kindOf(o *operand, last bool) instrKind {
	switch {
	case o.shape == Memory:
		return withSlots
	case !l.layout.shapes[o.shape].plain || o.lateRead || o.earlyWrite || o.write != noPart && (o.read != noPart || !last):
		return constrained
	case o.constraint == Fixed || o.constraint == RegOrSlot:
		return constrained
	case o.constraint == Optional || l.parts[o.read].kind == SlotAddress:
		return withSlots
	}
	return plain
}

// lowerPlain is a short cut for nine instructions in ten, which takes half the time of lowerInstr.
// It does nothing, and says so, unless the instruction is plain and valid.
func (l *lowerer) lowerPlain(index int32) bool {
	in := &l.f.Instrs[index]
	if in.IsCopy || in.Clobber != NoClobber {
		return false
	}
	start, result := len(l.operands), operand{}
	lowered := l.operands
	for at := in.Operands.Start; at < in.Operands.End; at++ {
		o := &l.f.Operands[at]
		if o.Constraint != AnyReg || o.Writes != o.IsLate || !l.f.hasValue(o.Value) {
			return false
		}
		switch info := &l.parts[l.first[o.Value]]; {
		case !l.concerns(info.file):
		case !info.is(isSingle):
			return false
		case !o.Writes && l.isAvailable(info):
			lowered = append(lowered, operand{read: info.alias, readAt: at, shape: info.unit, size: 1})
		case o.Writes && result.write == noPart && info.defined == 0 && l.now < l.blocks[l.block].end:
			result = operand{write: info.alias, writeAt: at, shape: info.unit, size: 1}
		default:
			return false
		}
	}
	for i := start; i < len(lowered); i++ {
		info := &l.parts[lowered[i].read]
		info.traits |= isRead | isRequired
		info.uses.End++
		if info.block == l.block {
			info.death = l.early + 1
		} else if info.defined > 0 {
			l.readUntil(lowered[i].read, l.block, l.early+1)
		}
	}
	if result.write != noPart {
		lowered = append(lowered, result)
		l.define(result.write, l.early+1)
	}
	l.operands = lowered
	l.instrs[index] = instr{operands: Span{Start: int32(start), End: int32(len(lowered))}}
	return true
}

func (l *lowerer) lowerOperands(index int) error {
	f, start := l.f, len(l.operands)
	first, operands := f.Instrs[index].Operands.Start, f.OperandsOf(index)
	for i := range operands {
		o := &operands[i]
		if !f.hasValue(o.Value) {
			return f.errorAt(index, []int{i}, "operand %d is not a value of the function", i)
		}
		if o.Writes || !l.concerns(l.parts[l.first[o.Value]].file) {
			continue
		}
		if err := l.checkRead(index, i); err != nil {
			return err
		}
		out := l.addOperand(o)
		out.read, out.readAt, out.lateRead = l.first[o.Value], first+int32(i), o.IsLate
		if out.size == 1 {
			out.read = l.parts[out.read].alias
		}
	}
	for i := range operands {
		o := &operands[i]
		if !o.Writes || !l.concerns(l.parts[l.first[o.Value]].file) {
			continue
		}
		if err := l.checkWrite(index, i); err != nil {
			return err
		}
		var out *operand
		if o.Constraint == Tied {
			out = findRead(l.operands[start:], first+int32(o.Tie))
		} else {
			out = l.addOperand(o)
		}
		out.write, out.writeAt, out.earlyWrite = l.first[o.Value], first+int32(i), !o.IsLate
	}
	return nil
}

func findRead(operands []operand, at int32) *operand {
	i := 0
	for operands[i].readAt != at {
		i++
	}
	return &operands[i]
}

func (l *lowerer) checkRead(index, i int) error {
	o := &l.f.Operands[int(l.f.Instrs[index].Operands.Start)+i]
	if info := &l.parts[l.first[o.Value]]; !l.isAvailable(info) || info.file == noFile && info.kind == Undefined {
		return l.f.errorAt(index, []int{i}, "%s is not defined on every path that leads here", l.f.DescribeValue(o.Value))
	}
	if o.Constraint != AnyReg {
		return l.checkConstraint(index, i)
	}
	return nil
}

func (l *lowerer) checkWrite(index, i int) error {
	o := &l.f.Operands[int(l.f.Instrs[index].Operands.Start)+i]
	if !l.declare(o.Value) {
		return l.f.errorAt(index, []int{i}, "%s is defined twice or needs no definition", l.f.DescribeValue(o.Value))
	}
	if o.Constraint != AnyReg {
		return l.checkConstraint(index, i)
	}
	return nil
}

func (l *lowerer) addOperand(o *Operand) *operand {
	out := scratch.Push(&l.operands)
	out.shape, out.constraint = l.f.Values[o.Value].Class, o.Constraint
	out.size = uint8(l.first[o.Value+1] - l.first[o.Value])
	switch o.Constraint {
	case InClass:
		out.shape = o.Class
	case Fixed:
		out.fixed = l.layout.placeOf(o.Reg)
	}
	return out
}

// lowerEdge lists a pass for each part of each parameter that concerns this side, in order.
func (l *lowerer) lowerEdge(e int32) error {
	f, edge := l.f, &l.graph.Edges[e]
	start, args := int32(len(l.passes)), slice(f.Lists, edge.Args)
	for i, param := range f.Params(edge.To) {
		if !l.concerns(l.shapeOf(param).file) {
			continue
		}
		if err := l.checkArgument(l.block, args[i], param); err != nil {
			return err
		}
		if !l.isAvailable(&l.parts[l.first[args[i]]]) {
			return f.errorAt(f.terminator(l.block), nil, "it passes %s, which is not defined on every path that leads here", f.DescribeValue(args[i]))
		}
		for k := range l.first[param+1] - l.first[param] {
			next := pass{param: l.first[param] + k}
			if f.Values[args[i]].Kind != Undefined {
				next.arg = l.parts[l.first[args[i]]+k].alias
			}
			if l.parts[next.arg].kind == Undefined {
				next.arg = noPart
			}
			l.parts[next.param].position = int32(len(l.passes)) - start
			l.passes = append(l.passes, next)
			if l.parts[next.arg].defined > 0 {
				l.parts[next.arg].uses.End++
			}
		}
	}
	l.passesOf[e] = Span{Start: start, End: int32(len(l.passes))}
	return nil
}
