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
	arrivals int32 // the leading instructions that load pinned inputs

	block ir.Block
	at    reach.Point
	fence reach.Point // the export register is not disturbed from here to at
}

func (l *lowerer) lower(out *lowered, arrivals int32) error {
	l.lowered, l.arrivals = out, arrivals
	f := l.f
	l.live.Begin(f, l.tree, l.computed)
	l.atoms, l.defined = scratch.Sized(l.atoms, l.computed), 0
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
		l.useEdgeArgs(b)
	}
	return l.live.Solve()
}

func (l *lowerer) lowerInstr(index int32) {
	in := &l.f.Instrs[index]
	if pieces := l.renames(in); pieces != nil {
		l.rename(in.Result, pieces)
		return
	}
	args, gathers, exported := len(l.operands), len(l.gathers), l.exported(in)
	for i, arg := range l.f.Args(in) {
		operand := Operand{Value: arg}
		if !l.isConstant(arg) {
			operand = l.read(arg, l.reads(in, arg, l.wanted[in.Result]), i == exported)
		}
		l.operands = append(l.operands, operand)
	}
	if exported >= 0 || in.Op == ir.OpCall {
		l.fence = l.at
	}
	at := l.at
	if l.copiesBase(in) {
		at-- // the copy is made while the operands are still to be read
	} else if index < l.arrivals {
		at = l.live.Start(ir.Entry)
	}
	// Until the moves are made, an instruction's span of them is one of gathers.
	l.instrs = append(l.instrs, Instr{index, l.define(in.Result, at), spanFrom(args, l.operands), spanFrom(gathers, l.gathers)})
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
	for rest := l.wanted[v]; rest != 0; {
		vector := lay.firstVector(rest)
		rest &^= vector
		b := bundle{first: l.defined, value: v, at: at, n: int8(bits.OnesCount64(vector)), paired: lay.paired&vector != 0}
		if lay.block {
			b.kind = blockBundle
		}
		for ; vector != 0; vector &= vector - 1 {
			lanes[bits.TrailingZeros64(vector)] = Lane(l.defined)
			l.atoms[l.defined] = atom{bundle: int32(len(l.bundles)), lane: NoLane}
			l.live.Define(l.defined, l.block, at)
			l.defined++
		}
		l.bundles = append(l.bundles, b)
	}
	l.homes[v] = span
	return Operand{v, lay.block, span}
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

func (l *lowerer) use(a Lane) {
	l.atoms[a].reads++
	l.live.Use(int32(a), l.block, l.at)
}

// read makes an operand of the given lanes of v, and gathers each vector that is not one bundle.
func (l *lowerer) read(v ir.Value, mask uint64, exported bool) Operand {
	lay, home := l.layout(v), l.homes[v]
	if !exported && (home.Len() == 1 || mask == l.wanted[v] && l.isComputed(v)) {
		for _, a := range part(l.lanes, home) {
			if a >= 0 {
				l.use(a)
			}
		}
		return Operand{v, lay.block, home}
	}
	span, lanes := l.extend(lay.entries())
	exported = exported && lay.isVector()
	if exported {
		l.exports = append(l.exports, export{span, l.fence})
	}
	for mask != 0 {
		vector := lay.firstVector(mask)
		mask &^= vector
		const constants = -1
		lowest, highest := int32(len(l.bundles)), int32(constants)
		for rest := vector; rest != 0; rest &= rest - 1 {
			i, owner := bits.TrailingZeros64(rest), int32(constants)
			lanes[i] = l.lanes[int(home.Start)+i]
			if lanes[i] >= 0 {
				l.use(lanes[i])
				owner = l.atoms[lanes[i]].bundle
			}
			lowest, highest = min(lowest, owner), max(highest, owner)
		}
		if lowest != highest {
			b := bundle{first: int32(len(l.atoms)), value: v, at: l.at, kind: gatheredBundle, paired: lay.paired&vector != 0}
			l.gather(b, lanes[bits.TrailingZeros64(vector):bits.Len64(vector)], exported)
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

func (l *lowerer) useEdgeArgs(b ir.Block) {
	edges := l.f.Out(b)
	for e := range edges {
		params := l.f.Params(edges[e].To)
		for i, arg := range l.f.EdgeArgs(&edges[e]) {
			if l.isConstant(arg) {
				continue
			}
			for rest := l.wanted[params[i]]; rest != 0; rest &= rest - 1 {
				if a := l.lanes[int(l.homes[arg].Start)+bits.TrailingZeros64(rest)]; a >= 0 {
					l.use(a)
				}
			}
		}
	}
}
