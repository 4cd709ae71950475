package vec4

import (
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// lowerer walks the function in dominance order and writes it in terms of atoms.
type lowerer struct {
	*lowered
	pins     []pin
	plan     *plan // nil if nothing is spilled
	reloader reloader
	homed    int // atoms so far that are no copies

	block    ir.Block
	at       reach.Point
	fence    reach.Point // the export register is not disturbed from here to at
	gathered int         // registers, for the instruction at hand
}

func (l *lowerer) lower(out *lowered, pins []pin, plan *plan) error {
	l.lowered, l.pins, l.plan, l.homed = out, pins, plan, 0
	l.hoisted = l.hoisted[:0]
	f := l.f
	l.capacity = l.computed
	if plan != nil {
		l.capacity += plan.copies
		l.reloader.reset(l)
	}
	l.live.Begin(f, l.tree, l.capacity)
	l.atoms, l.defined = scratch.Sized(l.atoms, l.capacity), 0
	l.bundles, l.gathers, l.exports = slices.Grow(l.bundles[:0], l.computed), l.gathers[:0], l.exports[:0]
	l.instrs, l.operands = slices.Grow(l.instrs[:0], len(f.Instrs)), slices.Grow(l.operands[:0], 2*len(f.Instrs))
	l.lanes = slices.Grow(l.lanes[:0], l.computed+l.computed/2)
	l.homes, l.code = make([]ir.Span, len(f.Values)), make([]ir.Span, len(f.Blocks))
	for _, b := range l.tree.Order {
		l.block, l.at = b, l.live.Start(b)
		l.fence = l.at + 1
		for _, param := range f.Params(b) {
			l.define(param, l.at)
		}
		for i := 0; b == ir.Entry && i < len(pins); i++ {
			if f.Values[pins[i].value].Kind == ir.Param {
				l.arrive(&pins[i])
			}
		}
		start, code := len(l.instrs), f.Blocks[b].Instrs
		for i := code.Start; i < code.End; i++ {
			l.at++
			if !l.runs(&f.Instrs[i]) {
				continue
			}
			if f.Instrs[i].Op == ir.OpStore {
				if err := l.checkHandleStore(&f.Instrs[i]); err != nil {
					return err
				}
			}
			l.lowerInstr(i)
		}
		l.code[b] = spanFrom(start, l.instrs)
		for a := range l.edgeArgs(b) {
			l.use(a)
		}
	}
	if err := l.live.Solve(); err != nil {
		return err
	}
	l.placeExports()
	return nil
}

// arrive notes the lanes in which a pinned value starts, whatever its home.
func (l *lowerer) arrive(p *pin) Operand {
	arrival := Operand{p.value, l.layout(p.value).block, l.homes[p.value]}
	if l.plan != nil {
		arrival = l.reloader.stage(arrival, l.live.Start(ir.Entry))
	}
	p.lanes = arrival.lanes
	return arrival
}

func (l *lowerer) lowerInstr(index int32) {
	in := &l.f.Instrs[index]
	if pieces := l.renames(in); pieces != nil {
		l.rename(in.Result, pieces)
		return
	}
	args, gathers, exported := len(l.operands), len(l.gathers), l.exported(in)
	if l.plan != nil {
		l.gathered = 0
		l.reloader.store()
	}
	for i, arg := range l.f.Args(in) {
		operand := Operand{Value: arg}
		if !l.isConstant(arg) {
			operand = l.read(in, arg, i == exported)
		}
		l.operands = append(l.operands, operand)
	}
	if exported >= 0 || in.Op == ir.OpCall {
		l.fence = l.at
	}
	// Until the moves are made, an instruction's span of them is one of gathers.
	placed := Instr{Source: index, Dst: l.write(in), args: spanFrom(args, l.operands), moves: spanFrom(gathers, l.gathers)}
	placed.Overlays = in.Op == ir.OpCall && l.plan != nil && l.plan.overlays != nil && l.plan.overlays(in.Sym)
	l.instrs = append(l.instrs, placed)
}

func (l *lowerer) write(in *ir.Instr) Operand {
	if l.wanted[in.Result] == 0 {
		return Operand{}
	}
	if l.copiesBase(in) {
		return l.define(in.Result, l.at-1) // the copy is made while the operands are still to be read
	}
	// The loads that stand for the arrival of pinned inputs come first.
	if int(l.at) <= len(l.pins) {
		if i := slices.IndexFunc(l.pins, func(p pin) bool { return p.value == in.Result }); i >= 0 {
			l.define(in.Result, l.live.Start(ir.Entry))
			return l.arrive(&l.pins[i])
		}
	}
	home := l.define(in.Result, l.at)
	if l.plan == nil || l.takesScratch(in, in.Result) {
		return home
	}
	return l.reloader.stage(home, l.at)
}

// extend adds n entries of NoLane to the lanes and returns them.
func (l *lowerer) extend(n int32) (ir.Span, []Lane) {
	start := len(l.lanes)
	for range n {
		l.lanes = append(l.lanes, NoLane)
	}
	return spanFrom(start, l.lanes), l.lanes[start:]
}

// define gives the wanted lanes of v new atoms, a bundle for each vector.
func (l *lowerer) define(v ir.Value, at reach.Point) Operand {
	if l.wanted[v] == 0 {
		return Operand{}
	}
	if l.isConstant(v) {
		return Operand{Value: v}
	}
	lay := l.layout(v)
	span, lanes := l.extend(lay.entries())
	for vector := range lay.vectors(l.wanted[v]) {
		b := bundle{first: l.defined, value: v, at: at, n: int8(bits.OnesCount64(vector)), paired: lay.paired&vector != 0}
		if lay.block {
			b.kind = blockBundle
		}
		b.inScratch = l.plan != nil && l.plan.inScratch != nil && l.plan.inScratch[l.homed]
		l.homed += int(b.n)
		for ; vector != 0; vector &= vector - 1 {
			lanes[bits.TrailingZeros64(vector)] = l.newAtom(l.block, at)
		}
		l.bundles = append(l.bundles, b)
	}
	l.homes[v] = span
	return Operand{v, lay.block, span}
}

// newAtom returns an atom of the bundle that is added next.
func (l *lowerer) newAtom(block ir.Block, at reach.Point) Lane {
	l.atoms[l.defined] = atom{bundle: int32(len(l.bundles)), lane: NoLane}
	l.live.Define(l.defined, block, at)
	l.defined++
	return Lane(l.defined - 1)
}

func (l *lowerer) rename(v ir.Value, pieces []piece) {
	size := l.layout(v).size
	if p := pieces[0]; p.n == size && !l.isConstant(p.arg) {
		start := l.homes[p.arg].Start + p.from
		l.homes[v] = ir.Span{Start: start, End: start + size}
		return
	}
	span, lanes := l.extend(size)
	for _, p := range pieces {
		if l.wanted[v]&laneMask(p.to, p.n) != 0 {
			copy(lanes[p.to:p.to+p.n], l.lanesOf(p.arg)[p.from:])
		}
	}
	l.homes[v] = span
}

// use ignores what is no atom.
func (l *lowerer) use(lanes ...Lane) {
	for _, a := range lanes {
		if a >= 0 {
			l.atoms[a].reads++
			l.live.Use(int32(a), l.block, l.at)
		}
	}
}

// read makes an operand of the lanes of v that in needs, and gathers each vector that is not one bundle.
func (l *lowerer) read(in *ir.Instr, v ir.Value, exported bool) Operand {
	lay, home, mask := l.layout(v), l.homes[v], l.reads(in, v, l.wanted[in.Result])
	if lay.block || l.plan == nil && !exported && (home.Len() == 1 || mask == l.wanted[v] && l.isComputed(v)) {
		l.use(part(l.lanes, home)...)
		return Operand{v, lay.block, home}
	}
	span, lanes := l.extend(lay.entries())
	exported = exported && lay.isVector()
	if exported {
		l.exports = append(l.exports, export{span, l.fence})
	}
	for vector := range lay.vectors(mask) {
		for rest := vector; rest != 0; rest &= rest - 1 {
			i := bits.TrailingZeros64(rest)
			lanes[i] = l.lanes[int(home.Start)+i]
		}
		operand := lanes[bits.TrailingZeros64(vector):bits.Len64(vector)]
		b := bundle{value: v, at: l.at, paired: lay.paired&vector != 0}
		takesScratch := l.plan != nil && l.takesScratch(in, v)
		if l.plan != nil {
			l.reloader.reload(operand, b, takesScratch)
		}
		l.use(operand...)
		if !l.areOneBundle(operand) {
			l.gathered++
			b.inScratch = takesScratch && !exported && l.gathered > l.plan.file/2
			l.gather(b, operand, exported)
		}
	}
	return Operand{v, lay.block, span}
}

// isComputed reports whether the wanted value v has atoms of its own.
func (l *lowerer) isComputed(v ir.Value) bool {
	a := l.lanes[int(l.homes[v].Start)+bits.TrailingZeros64(l.wanted[v])]
	return a >= 0 && l.bundles[l.atoms[a].bundle].value == v
}

// gather replaces the lanes of an operand by the atoms of a new bundle. A
// swizzle repeats a lane for nothing, but an export has no swizzle.
func (l *lowerer) gather(b bundle, lanes []Lane, exported bool) {
	b.first, b.kind = int32(len(l.atoms)), gatheredBundle
	for i, source := range lanes {
		if source == NoLane {
			continue
		}
		a := int(b.first)
		for a < len(l.atoms) && (exported || l.atoms[a].source != source) {
			a++
		}
		lanes[i] = Lane(a)
		if a == len(l.atoms) {
			l.atoms = append(l.atoms, atom{bundle: int32(len(l.bundles)), lane: NoLane, source: source})
			b.n++
		}
	}
	l.gathers = append(l.gathers, int32(len(l.bundles)))
	l.bundles = append(l.bundles, b)
}
