package vec4

import (
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// lowering is the function in terms of atoms. Until they are placed, a Lane
// that is not negative is the number of an atom.
type lowering struct {
	live    reach.Sets // of the computed atoms
	atoms   []atom     // the computed ones, then from demands.computed on the gathered ones
	defined int32      // computed atoms so far
	bundles []bundle
	gathers []int32 // bundles, in the order of their instructions
	exports []export

	unrenamed int // moves that are instructions of the source

	homes    []ir.Span // by value, in lanes
	instrs   []Instr
	operands []Operand
	lanes    []Lane

	block ir.Block
	at    reach.Point
	fence reach.Point // the export register is not disturbed from here to at
}

// atom is one lane's worth of data, with one definition and one place for life.
// Values that rename lanes share their atoms.
type atom struct {
	bundle int32
	lane   Lane  // NoLane until placed
	source Lane  // of a gathered atom: the atom or constant that it repeats
	reads  int32 // operands and edge arguments
	links  int32 // list in packer.links; 0 ends it
	wish   Lane
	pull   pull // how strongly it wishes
}

type bundleKind uint8

const (
	computedBundle bundleKind = iota // a vector that an instruction or an edge writes
	gatheredBundle                   // an operand whose lanes come from several bundles, live just before its instruction
	blockBundle                      // one atom that stands for consecutive registers
)

// bundle is up to four atoms that must be in one register.
type bundle struct {
	first  int32 // atom
	value  ir.Value
	at     reach.Point // of the instruction or the parameters
	feeds  int32       // 1 + the widest gathered bundle that repeats one of its atoms
	n      int8
	kind   bundleKind
	paired bool
	linked bool  // one of its atoms is copied on an edge, or is a copy
	tries  uint8 // of its wishes
}

// export is a vector that a ret or a store to an output reads.
type export struct {
	lanes ir.Span
	fence reach.Point
}

func (c *Context) lower(fn *Func) error {
	f := c.f
	c.live.Begin(f, &c.core.Tree, c.computed)
	c.atoms, c.defined = scratch.Sized(c.atoms, c.computed), 0
	c.bundles, c.gathers, c.exports = slices.Grow(c.bundles[:0], c.computed), c.gathers[:0], c.exports[:0]
	c.instrs, c.operands = slices.Grow(c.instrs[:0], len(f.Instrs)), slices.Grow(c.operands[:0], 2*len(f.Instrs))
	c.lanes = slices.Grow(c.lanes[:0], c.computed+c.computed/2)
	c.homes, c.unrenamed = fn.homes, 0
	for _, b := range c.core.Tree.Order {
		c.block, c.at = b, c.live.Start(b)
		c.fence = c.at + 1
		for _, param := range f.Params(b) {
			c.define(param, c.at)
		}
		start, code := len(c.instrs), f.Blocks[b].Instrs
		for i := code.Start; i < code.End; i++ {
			if c.at++; !c.runs(&f.Instrs[i]) {
				continue
			}
			if f.Instrs[i].Op == ir.OpStore {
				if err := c.checkHandleStore(&f.Instrs[i]); err != nil {
					return err
				}
			}
			c.lowerInstr(i)
		}
		fn.code[b] = spanFrom(start, c.instrs)
		c.useEdgeArgs(b)
	}
	return c.live.Solve()
}

func (c *Context) lowerInstr(index int32) {
	in := &c.f.Instrs[index]
	if pieces := c.renames(in); pieces != nil {
		c.rename(in.Result, pieces)
		return
	}
	c.unrenamed += nativeMoves(c.f, in)
	args, gathers, exported := len(c.operands), len(c.gathers), c.exported(in)
	for i, arg := range c.f.Args(in) {
		operand := Operand{Value: arg}
		if !c.isConstant(arg) {
			operand = c.read(arg, c.reads(in, arg, c.wanted[in.Result]), i == exported)
		}
		c.operands = append(c.operands, operand)
	}
	if exported >= 0 || in.Op == ir.OpCall {
		c.fence = c.at
	}
	at := c.at
	if c.copiesBase(in) {
		at-- // the copy is made while the operands are still to be read
	} else if index < c.arrivals {
		at = c.live.Start(ir.Entry)
	}
	// Until the moves are made, an instruction's span of them is one of gathers.
	c.instrs = append(c.instrs, Instr{index, c.define(in.Result, at), spanFrom(args, c.operands), spanFrom(gathers, c.gathers)})
}

// copiesBase reports whether in updates a block, but not where its base is.
func (c *Context) copiesBase(in *ir.Instr) bool {
	return in.Op == ir.OpUpdate && !c.together(in.Result, c.f.Args(in)[0]) && c.layout(in.Result).block
}

// together reports whether the coalescer has put dst where src is.
func (c *Context) together(dst, src ir.Value) bool {
	group := c.groups.RegOf[src]
	return group == c.groups.RegOf[dst] && group != coalesce.NoReg && !c.isConstant(src)
}

// extend adds n entries of NoLane to the lanes and returns them.
func (c *Context) extend(n int32) (ir.Span, []Lane) {
	start := len(c.lanes)
	for range n {
		c.lanes = append(c.lanes, NoLane)
	}
	return spanFrom(start, c.lanes), c.lanes[start:]
}

// define gives the wanted lanes of v new atoms, a bundle for each vector.
func (c *Context) define(v ir.Value, at reach.Point) Operand {
	if c.wanted[v] == 0 {
		return Operand{}
	}
	if c.isConstant(v) {
		return Operand{Value: v}
	}
	lay := c.layout(v)
	span, lanes := c.extend(lay.entries())
	for rest := c.wanted[v]; rest != 0; {
		vector := lay.firstVector(rest)
		rest &^= vector
		b := bundle{first: c.defined, value: v, at: at, n: int8(bits.OnesCount64(vector)), paired: lay.paired&vector != 0}
		if lay.block {
			b.kind = blockBundle
		}
		for ; vector != 0; vector &= vector - 1 {
			lanes[bits.TrailingZeros64(vector)] = Lane(c.defined)
			c.atoms[c.defined] = atom{bundle: int32(len(c.bundles)), lane: NoLane}
			c.live.Define(c.defined, c.block, at)
			c.defined++
		}
		c.bundles = append(c.bundles, b)
	}
	c.homes[v] = span
	return Operand{v, lay.block, span}
}

func (c *Context) rename(v ir.Value, pieces []piece) {
	size := c.layout(v).size
	if p := pieces[0]; p.n == size && !c.isConstant(p.arg) {
		start := c.homes[p.arg].Start + p.from
		c.homes[v] = ir.Span{Start: start, End: start + size}
		return
	}
	span, lanes := c.extend(size)
	for _, p := range pieces {
		if c.wanted[v]&laneMask(p.to, p.n) != 0 {
			copy(lanes[p.to:p.to+p.n], c.lanesOf(p.arg)[p.from:])
		}
	}
	c.homes[v] = span
}

// lanesOf returns the lanes of a wanted value. Those of a constant are good until the next call.
func (c *Context) lanesOf(v ir.Value) []Lane {
	if c.isConstant(v) {
		c.constant = c.appendConstant(c.constant[:0], v)
		return c.constant
	}
	return part(c.lanes, c.homes[v])
}

func (c *Context) use(a Lane) {
	c.atoms[a].reads++
	c.live.Use(int32(a), c.block, c.at)
}

// read makes an operand of the given lanes of v, and gathers each vector that is not one bundle.
func (c *Context) read(v ir.Value, mask uint64, exported bool) Operand {
	lay, home := c.layout(v), c.homes[v]
	if !exported && (home.Len() == 1 || mask == c.wanted[v] && c.isComputed(v)) {
		for _, a := range part(c.lanes, home) {
			if a >= 0 {
				c.use(a)
			}
		}
		return Operand{v, lay.block, home}
	}
	span, lanes := c.extend(lay.entries())
	if exported = exported && lay.isVector(); exported {
		c.exports = append(c.exports, export{span, c.fence})
	}
	for mask != 0 {
		vector := lay.firstVector(mask)
		mask &^= vector
		const constants = -1
		lowest, highest := int32(len(c.bundles)), int32(constants)
		for rest := vector; rest != 0; rest &= rest - 1 {
			i, owner := bits.TrailingZeros64(rest), int32(constants)
			if lanes[i] = c.lanes[int(home.Start)+i]; lanes[i] >= 0 {
				c.use(lanes[i])
				owner = c.atoms[lanes[i]].bundle
			}
			lowest, highest = min(lowest, owner), max(highest, owner)
		}
		if lowest != highest {
			b := bundle{first: int32(len(c.atoms)), value: v, at: c.at, kind: gatheredBundle, paired: lay.paired&vector != 0}
			c.gather(b, lanes[bits.TrailingZeros64(vector):bits.Len64(vector)], exported)
		}
	}
	return Operand{v, lay.block, span}
}

// isComputed reports whether the wanted value v has atoms of its own.
func (c *Context) isComputed(v ir.Value) bool {
	a := c.lanes[int(c.homes[v].Start)+bits.TrailingZeros64(c.wanted[v])]
	return a >= 0 && c.bundles[c.atoms[a].bundle].value == v
}

// gather replaces the lanes of an operand by the atoms of a new bundle. A
// swizzle repeats a lane for nothing, but an export has no swizzle.
func (c *Context) gather(b bundle, lanes []Lane, exported bool) {
	for i, source := range lanes {
		if source == NoLane {
			continue
		}
		a := int(b.first)
		for a < len(c.atoms) && (exported || c.atoms[a].source != source) {
			a++
		}
		if lanes[i] = Lane(a); a == len(c.atoms) {
			c.atoms = append(c.atoms, atom{bundle: int32(len(c.bundles)), lane: NoLane, source: source})
			b.n++
		}
	}
	c.gathers, c.bundles = append(c.gathers, int32(len(c.bundles))), append(c.bundles, b)
}

func (c *Context) useEdgeArgs(b ir.Block) {
	edges := c.f.Out(b)
	for e := range edges {
		params := c.f.Params(edges[e].To)
		for i, arg := range c.f.EdgeArgs(&edges[e]) {
			if c.isConstant(arg) {
				continue
			}
			for rest := c.wanted[params[i]]; rest != 0; rest &= rest - 1 {
				if a := c.lanes[int(c.homes[arg].Start)+bits.TrailingZeros64(rest)]; a >= 0 {
					c.use(a)
				}
			}
		}
	}
}

func (c *Context) atomsOf(b *bundle) []atom { return c.atoms[b.first : b.first+int32(b.n)] }
