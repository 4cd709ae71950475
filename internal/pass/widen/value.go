package widen

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/internal/pass/uniform"
	"github.com/coalesce/coalesce/ir"
)

// value is what stands for a value of the original in all lanes.
type value struct {
	uniform.Shape
	typ     ir.Type
	compare ir.Op // if it is Ordered
	// If it is Uniform or Affine, its one part is its first lane. If it is Ordered, it has those of the run and of the bound.
	// A varying scalar or vector has a vector of lanes for each component, and any other type a part for each lane.
	parts parts
}

type parts [4]ir.Value

func ordered(op ir.Op, run, bound ir.Value) value {
	return value{Shape: uniform.Shape{Kind: uniform.Ordered}, typ: ir.Bool, compare: op, parts: parts{run, bound}}
}

func varying(t ir.Type, of parts) value {
	return value{Shape: uniform.Any, typ: t, parts: of}
}

// mirrored gives the comparison that has the same result with its operands exchanged.
var mirrored = [ir.NumOps]ir.Op{
	ir.OpEq: ir.OpEq, ir.OpNe: ir.OpNe,
	ir.OpSLt: ir.OpSGt, ir.OpSGt: ir.OpSLt, ir.OpSLe: ir.OpSGe, ir.OpSGe: ir.OpSLe,
	ir.OpULt: ir.OpUGt, ir.OpUGt: ir.OpULt, ir.OpULe: ir.OpUGe, ir.OpUGe: ir.OpULe,
}

// across returns the vector that holds one component of a t for all lanes.
func across(t ir.Type) ir.Type {
	if isSmall(t) {
		return ints
	}
	return ir.Vec(t.Scalar(), lanes)
}

// partTypes returns how many parts a value has, and their type.
func partTypes(kind uniform.Kind, t ir.Type) (int, ir.Type) {
	switch {
	case kind == uniform.Ordered:
		return 2, ir.I32
	case kind != uniform.Varying:
		return 1, t
	case t.Lanes() > 0:
		return t.Lanes(), across(t)
	}
	return lanes, t
}

func (w *widener) number(n int) ir.Value {
	if n < 0 || n >= len(w.numbers) {
		return w.b.Int(ir.I32, int64(n))
	}
	if w.numbers[n] == ir.None {
		w.numbers[n] = w.b.Int(ir.I32, int64(n))
	}
	return w.numbers[n]
}

func (w *widener) typeOf(v ir.Value) ir.Type { return w.out.Type(v) }

func (w *widener) op(op ir.Op, t ir.Type, args ...ir.Value) ir.Value {
	w.countWide(op, t, args)
	return w.b.Op(op, t, args...)
}

func (w *widener) must(t ir.Type, err error) ir.Type {
	w.err = cmp.Or(w.err, err)
	return t
}

// operand returns v as the step at hand sees it.
func (w *widener) operand(v ir.Value) value {
	def := &w.f.Values[v]
	switch {
	case def.IsLiteral() && w.values[v].parts[0] == ir.None:
		w.values[v] = value{Shape: w.Shape(v), typ: def.Type, parts: parts{w.b.CopyLiteral(w.f, v)}}
	case def.IsLiteral() || w.held[v] == nil:
	case w.Outlives(v, w.at):
		return varying(def.Type, w.get(w.held[v].kept))
	case w.Leaves(def.Block, w.at):
		last := w.values[v]
		last.parts = w.get(w.held[v].last)
		return last
	}
	return w.values[v]
}

func (w *widener) operands(args []ir.Value) []value {
	start := len(w.valueLists)
	for _, arg := range args {
		w.valueLists = append(w.valueLists, w.operand(arg))
	}
	return slices.Clip(w.valueLists[start:])
}

func (w *widener) prepended(first ir.Value, rest []ir.Value) []ir.Value {
	start := len(w.lists)
	w.lists = append(append(w.lists, first), rest...)
	return slices.Clip(w.lists[start:])
}

// splat returns a scalar in every lane.
func (w *widener) splat(v ir.Value) ir.Value {
	def := w.out.Values[v]
	if def.Kind == ir.Const {
		return w.b.Const(across(def.Type), def.Bits)
	}
	w.count(splatCost)
	v = w.toLane(v)
	return w.b.Op(ir.OpConstruct, across(def.Type), v, v, v, v)
}

func (w *widener) sequence(first ir.Value, stride uint32) ir.Value {
	var offsets parts
	for lane := range offsets {
		offsets[lane] = w.number(int(stride) * lane)
	}
	return w.op(ir.OpAdd, ints, w.splat(first), w.b.Composite(ints, offsets[:]...))
}

// component returns all lanes of one component of a scalar or vector.
func (w *widener) component(v value, c int) ir.Value {
	switch {
	case v.Kind == uniform.Varying:
		return v.parts[c]
	case v.Kind == uniform.Affine:
		return w.sequence(v.parts[0], v.Stride)
	case v.Kind == uniform.Ordered:
		return w.op(v.compare, bools, w.sequence(v.parts[0], 1), w.splat(v.parts[1]))
	case w.b.Def(v.parts[0]).Kind == ir.Undef:
		return w.b.Undef(across(v.typ))
	case v.typ.IsScalar() || isSmall(v.typ):
		return w.splat(w.scalarOf(v.parts[0], c))
	}
	w.count(splatCost)
	index := w.number(c)
	return w.b.Op(ir.OpShuffle, across(v.typ), v.parts[0], v.parts[0], index, index, index, index)
}

// scalarOf returns a component of a scalar or vector of the original.
func (w *widener) scalarOf(v ir.Value, c int) ir.Value {
	if t := w.typeOf(v); t.IsVector() {
		return w.b.Op(ir.OpExtract, t.Scalar(), v, w.number(c))
	}
	return v
}

// spread returns the parts that v would have if it were varying.
func (w *widener) spread(v value) (all parts) {
	n, _ := partTypes(uniform.Varying, v.typ)
	for i := range n {
		if v.typ.Lanes() > 0 {
			all[i] = w.component(v, i)
		} else {
			all[i] = w.lane(v, i)
		}
	}
	return all
}

// lane returns one lane of v, with the type of the original.
func (w *widener) lane(v value, lane int) ir.Value {
	switch {
	case v.Kind == uniform.Uniform, v.Kind == uniform.Affine && lane == 0:
		return v.parts[0]
	case v.Kind == uniform.Affine:
		return w.op(ir.OpAdd, ir.I32, v.parts[0], w.number(int(v.Stride)*lane))
	case v.Kind == uniform.Ordered:
		return w.op(v.compare, ir.Bool, w.op(ir.OpAdd, ir.I32, v.parts[0], w.number(lane)), v.parts[1])
	case v.typ.Lanes() == 0:
		return v.parts[lane]
	}
	var components parts
	for c := range v.typ.Lanes() {
		components[c] = w.fromLane(v.parts[c], lane, v.typ.Scalar())
	}
	if v.typ.IsScalar() {
		return components[0]
	}
	return w.b.Op(ir.OpConstruct, v.typ, components[:v.typ.Lanes()]...)
}

// eachOf returns every lane of v.
func (w *widener) eachOf(v value) (each parts) {
	if v.Kind == uniform.Varying && isSquare(v.typ) {
		return w.transpose(v.parts)
	}
	for lane := range each {
		each[lane] = w.lane(v, lane)
	}
	return each
}

func isSquare(t ir.Type) bool { return t == ints || t == floats }

// transpose exchanges the rows and columns of four vectors, by zipping them twice.
func (w *widener) transpose(rows parts) parts {
	zip := func(x, y ir.Value, from int) ir.Value {
		return w.op(ir.OpShuffle, w.typeOf(x), x, y, w.number(from), w.number(lanes+from), w.number(from+1), w.number(lanes+from+1))
	}
	for range 2 {
		rows = parts{zip(rows[0], rows[2], 0), zip(rows[0], rows[2], 2), zip(rows[1], rows[3], 0), zip(rows[1], rows[3], 2)}
	}
	return rows
}

func (w *widener) lanesOf(values []value, lane int) []ir.Value {
	start := len(w.lists)
	for _, v := range values {
		w.lists = append(w.lists, w.lane(v, lane))
	}
	return slices.Clip(w.lists[start:])
}

// eachLane makes a varying value of what compute gives for each lane, running or not.
func (w *widener) eachLane(t ir.Type, compute func(lane int) ir.Value) value {
	var each, all parts
	for lane := range each {
		each[lane] = compute(lane)
	}
	switch {
	case t.Lanes() == 0:
		return varying(t, each)
	case isSquare(t):
		return varying(t, w.transpose(each))
	}
	for c := range t.Lanes() {
		var column parts
		for lane, v := range each {
			column[lane] = w.toLane(w.scalarOf(v, c))
		}
		if t.Bits() < 64 {
			w.count(lanes)
		}
		all[c] = w.b.Op(ir.OpConstruct, across(t), column[:]...)
	}
	return varying(t, all)
}

// eachRunningLane is eachLane for what only a running lane may do. The type is Invalid if there is no result.
func (w *widener) eachRunningLane(t ir.Type, do func(lane int) ir.Value) value {
	return w.eachLane(t, func(lane int) ir.Value {
		if w.mask == nil {
			return do(lane)
		}
		return w.when(w.runs(lane), t, func() ir.Value { return do(lane) })
	})
}

// when runs do for a lane if a condition holds, and returns its result, or else undef.
func (w *widener) when(condition ir.Value, t ir.Type, do func() ir.Value) (result ir.Value) {
	always, after := w.weight, w.newBlock("")
	w.count(1)
	w.weight *= w.occupancy
	inside, skip := w.newBlock(""), ir.To(after)
	if t != ir.Invalid {
		result, skip.Args = w.b.AddParam(after, t), []ir.Value{w.b.Undef(t)}
	}
	w.b.Branch(condition, ir.To(inside), skip)
	w.b.SetBlock(inside)
	w.b.Jump(after, []ir.Value{do()}[:len(skip.Args)]...)
	w.b.SetBlock(after)
	w.weight = always
	return result
}
