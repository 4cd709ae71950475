package vec4

import (
	"fmt"
	"slices"
	"sort"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/walk"
	"github.com/coalesce/coalesce/ir"
)

// Check proves that on every path each lane that an instruction reads holds the
// scalar that it read in SSA, and that the machine can encode each operand. It
// takes nothing from the allocator but the code. A fault is a *check.Error.
func (fn *Func) Check() (err error) {
	defer guard.Recover(&err, "the vec4 checker")
	f := fn.Source
	t := &tracer{fn: fn, vals: make([][]check.Val, len(f.Values)), blocks: len(f.Blocks)}
	order := walk.Blocks(f)
	t.describe(f, order)
	t.locations = newLocations(fn, &t.layouts)
	t.trace.LocName, t.trace.ValName = t.locations.name, t.valName
	for slot := range t.locations.named {
		t.origins = append(t.origins, fn.laneAt(slot))
	}
	for _, b := range order {
		t.block(b)
	}
	if t.err != nil {
		return t.err
	}
	return t.trace.Verify(f)
}

// tracer describes the code to package check. Each lane of a computed value,
// or the whole of a block, is a value of the trace, numbered after those of the constants.
type tracer struct {
	model
	fn    *Func
	trace check.Trace
	err   error
	pos   ir.Pos

	locations *locations
	origins   []Lane // by slot; see origin

	vals     [][]check.Val // by value and lane; filled when first needed
	numbered []ir.Value    // the computed values, by ascending number
	next     check.Val
	blocks   int // in the trace: the source's, then one for each edge with moves
}

func (t *tracer) fail(format string, args ...any) {
	if t.err == nil {
		t.err = &check.Error{File: t.f.File, Pos: t.pos, Func: t.f.Name, Msg: fmt.Sprintf(format, args...)}
	}
}

func (t *tracer) at(pos ir.Pos) {
	t.pos = pos
	t.trace.At(pos)
}

func (t *tracer) loc(l Lane) check.Loc {
	if !t.fn.owns(l) {
		t.fail("%s is not among the function's %d registers and %d of scratch", l, t.fn.Stats.Registers, t.fn.Stats.Scratch)
		return 0
	}
	return check.Loc(t.fn.slot(l))
}

func (t *tracer) regionLoc(o Operand) (region, check.Loc) {
	r := t.locations.regionOf(o)
	loc, known := t.locations.ofRegion(r)
	if !known {
		t.fail("%s is not within the function's %d registers", t.f.Describe(o.Value), t.fn.Stats.Registers)
	}
	return r, loc
}

func (t *tracer) constantVal(l Lane) check.Val {
	if v, _, _ := l.Constant(); t.f.IsUndef(v) {
		return check.Undef
	}
	return check.Val(NoLane - l)
}

// valsOf returns what the lanes of v stand for.
func (t *tracer) valsOf(v ir.Value) []check.Val {
	if t.vals[v] != nil {
		return t.vals[v]
	}
	vals := make([]check.Val, t.layout(v).entries())
	t.vals[v] = vals
	if t.isConstant(v) && t.layout(v).block {
		vals[0] = check.Val(NoLane - constantLane(v, 0)) // even undef must be brought, which claims the region
		return vals
	}
	if t.isConstant(v) {
		for i, lane := range t.appendConstant(nil, v) {
			vals[i] = t.constantVal(lane)
		}
		return vals
	}
	t.next = max(t.next, t.firstComputed())
	t.numbered = append(t.numbered, v)
	for i := range vals {
		vals[i] = t.next
		t.next++
	}
	return vals
}

func (t *tracer) firstComputed() check.Val { return check.Val(2*len(t.f.Values) + 1) }

// passed returns the lanes of those values that stand for a parameter of b with
// a home. No claim about the other parameters, or about dead code, can be proven.
func (t *tracer) passed(b ir.Block, values []ir.Value) (vals []check.Val) {
	for i, param := range t.f.Params(b) {
		if !t.fn.Home(param).IsConstant() {
			vals = append(vals, t.valsOf(values[i])...)
		}
	}
	return vals
}

func (t *tracer) block(b ir.Block) {
	f, code := t.f, t.fn.Code(b)
	t.at(f.Blocks[b].Pos)
	if b == ir.Entry {
		t.trace.Block(int(b))
		for _, param := range f.Params(b) {
			t.define(t.fn.Home(param), false)
		}
	} else {
		t.trace.Block(int(b), t.passed(b, f.Params(b))...)
	}
	for i := f.Blocks[b].Instrs.Start; i < f.Blocks[b].Instrs.End; i++ {
		in := &f.Instrs[i]
		t.at(in.Pos)
		if len(code) > 0 && code[0].Source == i {
			t.instr(in, &code[0])
			code = code[1:]
		} else {
			t.skip(in)
		}
	}
	if len(code) > 0 {
		t.fail("block %s runs an instruction out of its order", f.Label(b))
	}
	t.edges(b)
}

// skip traces an instruction that has no code.
func (t *tracer) skip(in *ir.Instr) {
	switch pieces := t.renames(in); {
	case in.Op.HasEffects() && !opaque.IsNonSemantic(t.f, in):
		t.fail("this %s is missing", in.Op)
	case pieces != nil:
		vals := scratch.Filled(nil, int(t.layout(in.Result).size), check.Undef)
		for _, p := range pieces {
			copy(vals[p.to:p.to+p.n], t.valsOf(p.arg)[p.from:])
		}
		t.vals[in.Result] = vals
	}
}

func (t *tracer) instr(in *ir.Instr, placed *Instr) {
	args := t.fn.Args(placed)
	if placed.Dst.Value != in.Result && placed.Dst.Value != ir.None || !slices.EqualFunc(args, t.f.Args(in), func(o Operand, v ir.Value) bool { return o.Value == v }) {
		t.fail("this %s is changed", in.Op)
		return
	}
	inPlace := in.Op == ir.OpUpdate && placed.Dst.Block
	if inPlace {
		t.moves(t.fn.MovesBefore(placed), arrival{placed.Dst, args[0].Value})
	} else {
		t.moves(t.fn.MovesBefore(placed))
	}
	t.checkScratch(in, placed.Dst)
	written := writeMask(t.fn.Lanes(placed.Dst))
	for i, arg := range args {
		t.checkScratch(in, arg)
		if !arg.IsConstant() || !t.isConstant(arg.Value) {
			t.use(arg, t.reads(in, arg.Value, written), i == t.exported(in))
		}
	}
	if inPlace && !slices.Equal(t.fn.Lanes(placed.Dst), t.fn.Lanes(args[0])) {
		t.fail("this update of consecutive registers is not in place")
	}
	for i := 0; i < 4 && (in.Op == ir.OpCall || t.exported(in) >= 0); i++ {
		t.trace.Clobber(t.loc(At(Out, i)))
	}
	if placed.Overlays {
		t.locations.clobberFile(&t.trace)
	}
	if placed.Dst.IsConstant() != (placed.Dst.Value == ir.None || t.isConstant(in.Result)) {
		t.fail("the result of this %s is taken for what it is not", in.Op)
	}
	t.define(placed.Dst, inPlace)
}

func (t *tracer) checkScratch(in *ir.Instr, o Operand) {
	if slices.ContainsFunc(t.fn.Lanes(o), Lane.InScratch) && !t.takesScratch(in, o.Value) {
		t.fail("this %s cannot have %s in scratch memory", in.Op, t.f.Describe(o.Value))
	}
}

func writeMask(lanes []Lane) (mask uint64) {
	for i, lane := range lanes {
		if lane != NoLane {
			mask |= 1 << i
		}
	}
	return mask
}

func (t *tracer) use(o Operand, mask uint64, exported bool) {
	t.checkEncoding(o)
	if o.Block && !o.IsConstant() {
		_, loc := t.regionLoc(o)
		t.trace.Use(loc, t.valsOf(o.Value)[0])
		return
	}
	for i, val := range t.valsOf(o.Value) {
		switch lane := t.laneOf(t.fn, o, i); {
		case mask>>i&1 == 0 || val == check.Undef:
		case lane == NoLane || lane < NoLane && t.constantVal(lane) != val:
			t.fail("an operand has %s in place of %s", lane, t.valName(val))
		case lane.Register() == Out && !exported:
			t.fail("%s is read by other than an export", lane)
		case lane > NoLane:
			t.trace.Use(t.loc(lane), val)
		}
	}
}

func (t *tracer) define(o Operand, inPlace bool) {
	if o.IsConstant() {
		return
	}
	t.checkEncoding(o)
	if o.Block {
		r, loc := t.regionLoc(o)
		if t.err == nil && !inPlace {
			t.locations.clobber(&t.trace, nil, r)
		}
		t.trace.Define(loc, t.valsOf(o.Value)[0])
		return
	}
	t.locations.clobber(&t.trace, t.fn.Lanes(o))
	for i, val := range t.valsOf(o.Value) {
		if lane := t.laneOf(t.fn, o, i); lane != NoLane {
			t.trace.Define(t.loc(lane), val)
		}
	}
}

// checkEncoding requires one register for each vector, and xy or zw for each 64-bit scalar.
func (t *tracer) checkEncoding(o Operand) {
	lanes, lay, previous := t.fn.Lanes(o), t.layout(o.Value), NoLane
	if len(lanes) > 0 && (o.Block != lay.block || o.Block && lanes[0].Index() != 0) {
		t.fail("%s is not in consecutive registers exactly if its type asks for them", t.f.Describe(o.Value))
	}
	for i, lane := range lanes {
		if lay.starts>>i&1 != 0 {
			previous = NoLane
		}
		if lane == NoLane {
			continue
		}
		if previous != NoLane && max(previous, NoLane).Register() != max(lane, NoLane).Register() {
			t.fail("one vector of %s is in both %s and %s", t.f.Describe(o.Value), previous, lane)
		}
		if lay.paired>>i&1 != 0 && lane > NoLane && (lane.Index()%2 != i%2 || i%2 == 1 && previous != lane-1) {
			t.fail("a 64-bit scalar of %s is not in a pair of lanes", t.f.Describe(o.Value))
		}
		previous = lane
	}
}

func (t *tracer) edges(b ir.Block) {
	var split []int
	for e := int(t.f.Blocks[b].Edges.Start); e < int(t.f.Blocks[b].Edges.End); e++ {
		if len(t.fn.EdgeMoves(e)) == 0 {
			t.arrive(&t.f.Edges[e])
		} else {
			t.trace.Edge(t.blocks + len(split))
			split = append(split, e)
		}
	}
	for _, e := range split {
		t.trace.Block(t.blocks)
		var arrivals []arrival
		for i, param := range t.f.Params(t.f.Edges[e].To) {
			if home := t.fn.Home(param); home.Block && !home.IsConstant() {
				arrivals = append(arrivals, arrival{home, t.f.EdgeArgs(&t.f.Edges[e])[i]})
			}
		}
		t.moves(t.fn.EdgeMoves(e), arrivals...)
		t.arrive(&t.f.Edges[e])
		t.blocks++
	}
}

func (t *tracer) arrive(edge *ir.Edge) {
	t.trace.Edge(int(edge.To), t.passed(edge.To, t.f.EdgeArgs(edge))...)
}

func (t *tracer) valName(val check.Val) string {
	if val == check.Undef {
		return "undef"
	}
	if val < t.firstComputed() {
		v, _, _ := (NoLane - Lane(val)).Constant()
		return t.f.Spelling().Value(v)
	}
	v := t.numbered[sort.Search(len(t.numbered), func(i int) bool { return t.vals[t.numbered[i]][0] > val })-1]
	if len(t.vals[v]) == 1 {
		return t.f.Spelling().Value(v)
	}
	return fmt.Sprintf("lane %d of %s", val-t.vals[v][0], t.f.Spelling().Value(v))
}
