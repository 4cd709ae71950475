package vec4

import (
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/internal/round"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// model says what a function's instructions do to lanes, wherever those lanes are.
type model struct {
	layouts
	f       *ir.Func
	roots   []ir.Value // by value: None unless it is a constant; for an address, its variable
	indexed []ir.Type  // blocks because this function indexes them at run time
	pieces  []piece
}

// piece says that n lanes of a result, starting at to, are those of arg starting at from.
type piece struct {
	arg         ir.Value
	from, to, n int32
}

// describe starts on f. Each block of order must follow its dominators.
func (m *model) describe(f *ir.Func, order []ir.Block) {
	for _, t := range m.indexed {
		m.byType[t].block = false
	}
	m.reset(f.Module.Types)
	m.f, m.indexed, m.roots = f, m.indexed[:0], scratch.Sized(m.roots, len(f.Values))
	for v := range f.Values {
		m.roots[v] = ir.None
		if f.Values[v].IsLiteral() {
			m.roots[v] = ir.Value(v)
		}
	}
	for _, b := range order {
		code := f.Code(b)
		for i := range code {
			m.classify(&code[i])
		}
	}
}

func (m *model) classify(in *ir.Instr) {
	f := m.f
	switch in.Op {
	case ir.OpUndef, ir.OpZero, ir.OpLocal:
		m.roots[in.Result] = in.Result
	case ir.OpAccess:
		if args := f.Args(in); len(args) > 1 && allLiteral(f, args[1:]) {
			m.roots[in.Result] = m.roots[args[0]]
		}
	case ir.OpLoad:
		if m.pointsInto(f.Args(in)[0], ir.Handle) && f.Info(in.Result).Kind == ir.OpaqueKind && m.layout(in.Result).size <= 2 {
			m.roots[in.Result] = in.Result
		}
	case ir.OpExtract, ir.OpUpdate:
		if t := f.Type(f.Args(in)[0]); !t.IsVector() && !m.of(t).block && !allLiteral(f, indices(f, in)) {
			m.of(t).block = true
			m.indexed = append(m.indexed, t)
		}
	}
}

func (m *model) layout(v ir.Value) *layout { return m.of(m.f.Values[v].Type) }

func (m *model) isConstant(v ir.Value) bool { return m.roots[v] != ir.None }

// pointsInto reports whether v is a constant address in a global of the given space.
func (m *model) pointsInto(v ir.Value, space ir.Space) bool {
	root := &m.f.Values[m.roots[v]]
	return root.Kind == ir.GlobalRef && m.f.Module.Globals[root.Index].Space == space
}

// origin returns the pointer that an address is within, and the indices that lead from there.
func origin(f *ir.Func, address ir.Value) (root ir.Value, path []ir.Value) {
	for range ir.MaxTypeDepth {
		def := f.Def(address)
		if def == nil || def.Op != ir.OpAccess {
			break
		}
		address, path = f.Args(def)[0], slices.Concat(f.Args(def)[1:], path)
	}
	return address, path
}

// checkHandleStore refuses what may replace a bound image, which the code names as a constant.
func (m *model) checkHandleStore(in *ir.Instr) error {
	f, args := m.f, m.f.Args(in)
	if f.Type(args[1]).Scalar() != ir.Invalid {
		return nil
	}
	element := f.Info(args[1])
	for element.Kind == ir.ArrayKind {
		element = f.Module.Types.Info(element.Elem)
	}
	root, _ := origin(f, args[0])
	known := f.Values[root].Kind == ir.GlobalRef || f.Def(root) != nil && f.Def(root).Op == ir.OpLocal
	mayBeHandle := !known && element.Kind == ir.OpaqueKind &&
		slices.ContainsFunc(f.Module.Globals, func(g ir.Global) bool { return g.Space == ir.Handle })
	if mayBeHandle || m.pointsInto(root, ir.Handle) {
		return f.Errorf(in.Pos, "store: a handle is a constant in vec4, and cannot be replaced")
	}
	return nil
}

// exported returns which operand of in leaves the shader or the function, or -1.
func (m *model) exported(in *ir.Instr) int {
	if in.Op == ir.OpRet || in.Op == ir.OpStore && m.pointsInto(m.f.Args(in)[0], ir.Output) {
		return in.Args.Len() - 1
	}
	return -1
}

func indices(f *ir.Func, in *ir.Instr) []ir.Value {
	if args := f.Args(in); in.Op == ir.OpUpdate {
		return args[1 : len(args)-1]
	}
	return f.Args(in)[1:]
}

func allLiteral(f *ir.Func, indices []ir.Value) bool {
	for _, index := range indices {
		if _, ok := f.Int(index); !ok {
			return false
		}
	}
	return true
}

// rearranges reports whether in only takes scalars from fixed places and puts them in others.
func rearranges(f *ir.Func, in *ir.Instr) bool {
	switch in.Op {
	case ir.OpCopy, ir.OpConstruct, ir.OpShuffle:
		return true
	case ir.OpExtract, ir.OpUpdate:
		return allLiteral(f, indices(f, in))
	case ir.OpBitcast:
		return f.Type(in.Result).Bits() == f.Type(f.Args(in)[0]).Bits()
	}
	return false
}

// takesScratch reports whether an operand or the result of in may be in scratch memory, which
// in then loads or stores itself. They are those that could be too many for any file.
func (m *model) takesScratch(in *ir.Instr, v ir.Value) bool {
	const mostOperands = 8
	return in.Op == ir.OpCall || in.Args.Len() > mostOperands || m.isAggregate(v) || v != in.Result && m.registersRead(in) > mostRead
}

// mostRead is the most registers that an instruction needs for its operands: those of three 64-bit vectors.
const mostRead = 6

func (m *model) isAggregate(v ir.Value) bool {
	const widestVector = 8
	return m.layout(v).size > widestVector || m.f.Info(v).IsComposite() && !m.f.Type(v).IsVector()
}

// registersRead returns how many the scalars and vectors that in reads take, if none shares one.
func (m *model) registersRead(in *ir.Instr) (registers int32) {
	for _, arg := range m.f.Args(in) {
		if !m.isConstant(arg) && !m.isAggregate(arg) {
			registers += (m.layout(arg).size + 3) / 4
		}
	}
	return registers
}

func mayRearrange(op ir.Op) bool { return op.Is(ir.Rearranges) || op == ir.OpBitcast }

// renames returns the pieces of in's result if it merely gives new names to
// lanes, and else nil. They are good until the next call.
func (m *model) renames(in *ir.Instr) []piece {
	if !mayRearrange(in.Op) {
		return nil
	}
	return m.findPieces(in)
}

func (m *model) findPieces(in *ir.Instr) []piece {
	args, lay := m.f.Args(in), m.layout(in.Result)
	if lay.block || len(args) == 0 || !rearranges(m.f, in) || slices.ContainsFunc(args, func(v ir.Value) bool { return m.layout(v).block }) {
		return nil
	}
	pieces := m.pieces[:0]
	switch in.Op {
	case ir.OpExtract:
		pieces = append(pieces, piece{args[0], m.offset(args[0], args[1:]), 0, lay.size})
	case ir.OpUpdate:
		value := args[len(args)-1]
		start, n := m.offset(args[0], args[1:len(args)-1]), m.layout(value).size
		pieces = append(pieces, piece{args[0], 0, 0, start}, piece{value, 0, start, n}, piece{args[0], start + n, start + n, lay.size - start - n})
	case ir.OpShuffle:
		left := m.layout(args[0]).size
		for i, index := range args[2:] {
			n, _ := m.f.Int(index)
			p := piece{args[0], int32(n) * lay.stride, int32(i) * lay.stride, lay.stride}
			if p.from >= left {
				p.arg, p.from = args[1], p.from-left
			}
			pieces = append(pieces, p)
		}
	default:
		next := int32(0)
		for _, arg := range args {
			part := m.layout(arg)
			if !m.f.Type(in.Result).IsVector() {
				next = round.Up(next, part.align)
			}
			pieces = append(pieces, piece{arg, 0, next, part.size})
			next += part.size
		}
	}
	m.pieces = pieces
	return pieces
}

// offset returns the first lane of the part of base that literal indices choose.
func (m *model) offset(base ir.Value, indices []ir.Value) (lane int32) {
	t := m.f.Type(base)
	for _, index := range indices {
		n, _ := m.f.Int(index)
		t, lane = m.step(t, n, lane)
	}
	return lane
}

// step goes from a composite at a lane to its part n, clamped.
func (l *layouts) step(t ir.Type, n int64, lane int32) (ir.Type, int32) {
	info := l.types.Info(t)
	i := int(min(max(n, 0), int64(info.Parts()-1)))
	part, _ := info.Part(i)
	return part, lane + l.of(t).offset(i)
}

// reads returns the lanes of arg that in needs in order to compute the given lanes of its result.
func (m *model) reads(in *ir.Instr, arg ir.Value, written uint64) uint64 {
	from, to := m.f.Type(arg), m.f.Type(in.Result)
	switch {
	case from == ir.I64 || from == ir.F64:
		return laneMask(0, 2)
	case from.IsScalar():
		return laneMask(0, 1)
	case !in.Op.Is(ir.Lanewise):
		return m.of(from).whole()
	case from == to:
		return written
	}
	argStride, resultStride := m.of(from).stride, m.of(to).stride
	var read uint64
	for ; written != 0; written &= written - 1 {
		read |= laneMask(int32(bits.TrailingZeros64(written))/resultStride*argStride, argStride)
	}
	return read
}

// appendConstant appends the lanes of the constant v, padding too.
func (m *model) appendConstant(lanes []Lane, v ir.Value) []Lane {
	start, lay := len(lanes), m.layout(v)
	if m.f.Values[v].Kind != ir.Composite {
		for i := range lay.size {
			lanes = append(lanes, constantLane(v, i&int32(lay.paired&1)))
		}
		return lanes
	}
	for i, element := range m.f.Elements(v) {
		for len(lanes) < start+int(lay.offset(i)) {
			lanes = append(lanes, lanes[len(lanes)-1])
		}
		lanes = m.appendConstant(lanes, element)
	}
	return lanes
}
