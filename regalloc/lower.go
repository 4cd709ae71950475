package regalloc

import (
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/reach"
)

// lowerer goes once through the code. It checks it, lowers its operands, and notes definitions, reads and hazards.
type lowerer struct {
	*function
	block      Block
	start, now moment
	sinceCall  moment
	early      reach.Point

	links         []coalesce.Link
	slotBases     []part // the addresses of slots that are read
	tracked, work []part
	imported      []part    // those that the block at hand reads from others
	constrained   []instrAt // those that are not plain
	needs         []need
	copier        copier
	hazards       hazards
}

// need is a register that an instruction needs at its early point, for a part that may not count as live there.
type need struct {
	part part
	at   reach.Point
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
	fn.operands, fn.reads, l.imported = fn.operands[:0], scratch.Empty(fn.reads, len(fn.f.Operands)+len(fn.f.Lists)), l.imported[:0]
	fn.passesOf = scratch.Zeroed(fn.passesOf, len(fn.edges))
	fn.passes, fn.defs, fn.tuples = scratch.Empty(fn.passes, len(fn.f.Lists)), scratch.Empty(fn.defs, len(fn.parts)), 0
	fn.params, l.constrained, l.tracked = fn.params[:0], l.constrained[:0], l.tracked[:0]
	fn.spoilt = scratch.Zeroed(fn.spoilt, fn.layout.words)
	fn.live.Begin(&fn.graph, &fn.tree, len(fn.parts))
	l.copier.reset(l)
	l.hazards.reset()
	l.needs = l.needs[:0]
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
	info.point, info.reads.Start = l.live.Start(b), int32(len(l.reads))
	l.block, l.start, l.now, l.sinceCall, l.early = b, info.start, info.start, info.start, info.firstEarly()-pointsPerInstr
	for _, param := range f.Params(b) {
		if l.parts[param].is(l.foreign) {
			continue
		}
		if !l.declare(param) {
			return f.errorf("%s, a parameter of block %d, is defined twice or needs no definition", f.DescribeValue(param), b)
		}
		for p, end := l.partsOf(param); p < end; p++ {
			l.define(p, info.point).traits |= isParam
			l.params = append(l.params, p)
		}
	}
	code := f.Blocks[b].Instrs
	instrs, lowered := slice(f.Instrs, code), slice(l.instrs, code)
	for i := range instrs {
		l.now++
		l.early += pointsPerInstr
		if l.lowerPlain(&instrs[i], &lowered[i]) {
			continue
		}
		if err := l.lowerInstr(int(code.Start) + i); err != nil {
			return err
		}
	}
	if last := &lowered[len(lowered)-1]; last.result != noPart {
		l.parts[last.result].traits |= isTerminal
	}
	l.endImports()
	for e := l.graph.Blocks[b].Edges.Start; e < l.graph.Blocks[b].Edges.End; e++ {
		if l.graph.Edges[e].Args.Len() == 0 {
			continue
		}
		if err := l.lowerEdge(e); err != nil {
			return err
		}
	}
	info.reads.End = int32(len(l.reads))
	return nil
}

// declare notes that v is defined here, and reports whether it may be.
func (l *lowerer) declare(v Value) bool {
	info := &l.parts[v]
	if info.defined != 0 {
		return false
	}
	info.defined, info.block = l.now, l.block
	return true
}

// isAvailable reports whether a part's definition, if it needs one, dominates the place at hand.
func (l *lowerer) isAvailable(info *partInfo) bool {
	return info.defined < 0 || info.defined > 0 && (info.block == l.block || l.tree.Dominates(info.block, l.block))
}

func (l *lowerer) lowerInstr(index int) error {
	in, out := &l.f.Instrs[index], &l.instrs[index]
	*out = instr{reads: Span{Start: int32(len(l.reads))}, operands: Span{Start: int32(len(l.operands))}}
	var err error
	if in.IsCopy {
		err = l.copier.lower(index)
	} else {
		err = l.lowerOperands(index)
	}
	if err != nil {
		return err
	}
	if in.Clobber != NoClobber && (uint(in.Clobber) >= uint(len(l.layout.clobbers)) || in.IsCopy) {
		return l.f.errorAt(index, nil, "it cannot have clobber %d", in.Clobber)
	}
	if operands := l.operands[out.operands.Start:]; len(operands) > 0 || in.Clobber != NoClobber {
		out.kind = l.noteOperands(operands, in.Clobber)
		l.constrained = append(l.constrained, instrAt{int32(index), l.block, l.early})
	}
	out.reads.End, out.operands.End = int32(len(l.reads)), int32(len(l.operands))
	return nil
}

// lowerPlain lowers nine instructions in ten, to no more than their reads and a result.
// It does nothing, and says so, unless the instruction is valid, and plain as far as this side goes.
func (l *lowerer) lowerPlain(in *Instr, out *instr) bool {
	if in.Clobber != NoClobber || in.IsCopy && in.Operands.Len() == 0 {
		return false
	}
	*out = instr{reads: Span{Start: int32(len(l.reads))}}
	for at := in.Operands.Start; at < in.Operands.End; at++ {
		o := &l.f.Operands[at]
		p := part(o.Value)
		if uint(p) >= uint(len(l.f.Values)) {
			return l.retract(out)
		}
		info := &l.parts[p]
		if info.is(l.foreign) {
			continue
		}
		if !info.is(isSingle) || o.Constraint != AnyReg || o.Writes != o.IsLate || in.IsCopy {
			return l.retract(out)
		}
		out.kind = plain
		switch {
		case o.Writes:
			if out.result != noPart || info.defined != 0 {
				return l.retract(out)
			}
			out.result, out.resultAt = p, at
			continue
		case info.lastUse >= l.start || info.defined < 0: // this block has seen it already, or it is remade
		case l.isAvailable(info) && l.parts[info.alias].kind != Undefined:
			p = info.alias
			info = &l.parts[p]
			l.noteImport(p)
		default:
			return l.retract(out)
		}
		info.traits |= isRequired
		info.uses++
		info.lastUse, info.death = l.now, l.early+1
		l.reads = append(l.reads, read{use{at: l.now}, p, at})
		if info.defined < 0 {
			l.needs = append(l.needs, need{p, l.early})
		}
	}
	out.reads.End = int32(len(l.reads))
	if out.result != noPart {
		l.define(out.result, l.early+1)
	}
	return true
}

// retract takes back the reads of an instruction that has turned out not to be plain, and returns false.
func (l *lowerer) retract(in *instr) bool {
	for _, r := range l.reads[in.reads.Start:] {
		l.parts[r.part].uses--
		l.parts[r.part].death = l.early
		if l.parts[r.part].defined < 0 {
			scratch.Pop(&l.needs)
		}
	}
	l.reads = l.reads[:in.reads.Start]
	return false
}

// lowerOperands takes the reads first, so that they do not see the instruction's own results as defined.
func (l *lowerer) lowerOperands(index int) error {
	f, start := l.f, len(l.operands)
	first, operands := f.Instrs[index].Operands.Start, f.OperandsOf(index)
	for _, writes := range [...]bool{false, true} {
		for i := range operands {
			o := &operands[i]
			if o.Writes != writes {
				continue
			}
			if !f.hasValue(o.Value) {
				return f.errorAt(index, []int{i}, "operand %d is not a value of the function", i)
			}
			info := &l.parts[o.Value]
			if info.is(l.foreign) {
				continue
			}
			if writes || o.Constraint != AnyReg || info.kind == Undefined || !l.isAvailable(info) {
				if err := l.checkOperand(index, i); err != nil {
					return err
				}
			}
			var out *operand
			if o.Constraint == Tied {
				out = findRead(l.operands[start:], first+int32(o.Tie))
			} else {
				out = l.addOperand(o, info.size)
			}
			if writes {
				out.write, out.writeAt, out.earlyWrite = info.alias, first+int32(i), !o.IsLate
			} else {
				out.read, out.readAt, out.lateRead = info.alias, first+int32(i), o.IsLate
			}
		}
	}
	return nil
}

func (l *lowerer) addOperand(o *Operand, size uint8) *operand {
	out := scratch.Push(&l.operands)
	out.shape, out.size, out.constraint = l.f.Values[o.Value].Class, size, o.Constraint
	switch o.Constraint {
	case InClass:
		out.shape = o.Class
	case Fixed:
		out.fixed = l.layout.placeOf(o.Reg)
	}
	return out
}

func findRead(operands []operand, at int32) *operand {
	i := 0
	for operands[i].readAt != at {
		i++
	}
	return &operands[i]
}

// checkOperand also declares a result.
func (l *lowerer) checkOperand(index, i int) error {
	o := &l.f.Operands[int(l.f.Instrs[index].Operands.Start)+i]
	switch info := &l.parts[o.Value]; {
	case o.Writes && !l.declare(o.Value):
		return l.f.errorAt(index, []int{i}, "%s is defined twice or needs no definition", l.f.DescribeValue(o.Value))
	case !o.Writes && (!l.isAvailable(info) || info.file == noFile && info.kind == Undefined):
		return l.f.errorAt(index, []int{i}, "%s is not defined on every path that leads here", l.f.DescribeValue(o.Value))
	case o.Constraint != AnyReg:
		return l.checkConstraint(index, i)
	}
	return nil
}

// lowerEdge lists a pass for each part of each parameter that concerns this side, in order.
func (l *lowerer) lowerEdge(e int32) error {
	f, edge := l.f, &l.graph.Edges[e]
	start, args := int32(len(l.passes)), slice(f.Lists, edge.Args)
	for i, param := range f.Params(edge.To) {
		if l.parts[param].is(l.foreign) {
			continue
		}
		if err := l.checkArgument(l.block, args[i], param); err != nil {
			return err
		}
		if !l.isAvailable(&l.parts[args[i]]) {
			return f.errorAt(f.terminator(l.block), nil, "it passes %s, which is not defined on every path that leads here", f.DescribeValue(args[i]))
		}
		source, _ := l.partsOf(args[i])
		first, end := l.partsOf(param)
		for p := first; p < end; p++ {
			arg := noPart
			if f.Values[args[i]].Kind != Undefined {
				arg = l.parts[source+p-first].alias
			}
			switch info := &l.parts[arg]; {
			case info.kind == Undefined:
				arg = noPart
			case info.defined > 0:
				l.reads = append(l.reads, read{use{l.now, p}, arg, -1})
			}
			l.parts[p].position = int32(len(l.passes)) - start
			l.passes = append(l.passes, pass{arg, p})
		}
	}
	l.passesOf[e] = Span{Start: start, End: int32(len(l.passes))}
	return nil
}
