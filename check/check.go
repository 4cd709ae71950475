// Package check proves an allocation right, by symbolic dataflow that shares no
// analysis with the allocator: it knows nothing of dominators, liveness or groups.
//
// Each use makes a claim, "this register holds that SSA value", and the claim is
// carried backwards along every path until the value's definition settles it.
// Suppose %x and %x.1 were wrongly given one register:
//
//	loop:
//	  $x = add $x, 1    ; defines %x.1
//	  br %c, loop, done
//	done:
//	  ret $x            ; means %x
//
// The ret claims that $x holds %x. Carried back, that meets a write of %x.1, and
// the check fails. [Func] checks the phi-free form, and [Allocation] a result of
// package regalloc. Other back ends describe their code as a [Trace] and get the same proof.
package check

import (
	"slices"

	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Func proves that rewritten, a phi-free form of source, runs the same
// instructions and that each reads the values it read in source. Copies may come
// and go, since a copy is the value that it copies. A register's declaration counts as
// erasing it. A fault is returned as a *Error, and a
// source that is not valid or has no body as an *ir.Error.
func Func(source, rewritten *ir.Func) (err error) {
	defer guard.Recover(&err, "the checker")
	if err := source.Verify(); err != nil {
		return err
	}
	if len(source.Blocks) == 0 {
		return source.Errorf(source.Pos, "the function is only declared")
	}
	if err := rewritten.Verify(); err != nil {
		return errorAt(source, source.Pos, "the result is not valid: %v", err)
	}
	if len(rewritten.Blocks) == 0 {
		return errorAt(source, source.Pos, "the result has no body")
	}
	m := &matcher{
		source: source, out: rewritten, literals: map[string]Val{},
		partner: scratch.Filled(nil, len(source.Blocks), ir.NoBlock), claimed: make([]bool, len(rewritten.Blocks)),
		declared: make([][]Loc, len(rewritten.Blocks)), blocks: len(source.Blocks),
		standsFor: make([]ir.Value, len(rewritten.Values)), origins: make([]ir.Value, len(source.Values)),
	}
	m.trace.events = make([]event, 0, len(rewritten.Instrs)+len(rewritten.Operands))
	m.trace.origins = make([]origin, len(source.Values))
	m.trace.LocName, m.trace.ValName = m.locName, m.valName
	for v := range rewritten.Values {
		if def := &rewritten.Values[v]; def.Kind == ir.Register {
			m.declared[def.Block] = append(m.declared[def.Block], Loc(v))
		}
	}
	m.pair(ir.Entry, ir.Entry)
	for len(m.queue) > 0 && m.err == nil {
		m.block(scratch.Pop(&m.queue))
	}
	if m.err != nil {
		return m.err
	}
	return m.trace.Verify(source)
}

// matcher walks both functions side by side and writes the trace. Every value
// of the rewritten function is a location; one more per phi catches its argument.
type matcher struct {
	source, out *ir.Func
	trace       Trace
	err         error

	partner  []ir.Block // by source block
	claimed  []bool     // by rewritten block
	declared [][]Loc    // by rewritten block
	// standsFor gives, for a value that is still assigned once, the source's. Reading it needs no proof.
	standsFor []ir.Value
	origins   []ir.Value // by source value, once asked for: what it is a copy of
	queue     []ir.Block
	blocks    int // in the trace: the source's, then one per edge that needs it
	literals  map[string]Val
	texts     []string // by literal
	key       []byte
	vals      []Val
}

func (m *matcher) fail(pos ir.Pos, format string, args ...any) {
	if m.err == nil {
		m.err = errorAt(m.source, pos, format, args...)
	}
}

func (m *matcher) pair(b, out ir.Block) {
	switch {
	case m.partner[b] == out:
	case m.partner[b] != ir.NoBlock || m.claimed[out]:
		m.fail(m.source.Blocks[b].Pos, "an edge to block %s leads to %s instead", m.source.Label(b), m.out.Label(out))
	default:
		m.partner[b], m.claimed[out] = out, true
		m.queue = append(m.queue, b)
	}
}

func (m *matcher) block(b ir.Block) {
	source, out := m.source, m.partner[b]
	if b == ir.Entry {
		m.enter()
	} else {
		m.trace.Block(int(b), m.values(source.Params(b))...)
		m.declare(out)
		for _, phi := range m.out.Params(out) {
			m.trace.Move(Loc(phi), m.catcher(phi))
		}
	}
	code := m.out.Code(out)
	for i := range source.Code(b) {
		in := &source.Code(b)[i]
		if in.Op == ir.OpMove {
			m.fail(in.Pos, "the source is not SSA")
			return
		}
		if isMove(source, in) {
			continue
		}
		code = m.moves(code)
		if len(code) == 0 || !m.instr(in, &code[0]) {
			m.fail(in.Pos, "this %s is missing or changed", in.Op)
			return
		}
		code = code[1:]
	}
	m.edges(b, out)
}

func (m *matcher) enter() {
	m.trace.Block(int(ir.Entry))
	if !slices.Equal(m.source.ParamTypes, m.out.ParamTypes) {
		m.fail(m.source.Pos, "the parameters are changed")
		return
	}
	for i, param := range m.source.Params(ir.Entry) {
		m.define(m.out.Params(ir.Entry)[i], param)
	}
}

func (m *matcher) declare(out ir.Block) {
	m.trace.At(m.out.Blocks[out].Pos)
	for _, register := range m.declared[out] {
		m.trace.Clobber(register)
	}
}

// moves traces the moves that code starts with and returns the rest.
func (m *matcher) moves(code []ir.Instr) []ir.Instr {
	for ; len(code) > 0 && isMove(m.out, &code[0]); code = code[1:] {
		m.trace.At(code[0].Pos)
		m.move(Loc(code[0].Result), m.out.Args(&code[0])[0])
	}
	return code
}

func (m *matcher) move(dst Loc, src ir.Value) {
	if m.out.Values[src].IsLiteral() {
		m.trace.Set(dst, m.literal(m.out, src))
	} else {
		m.trace.Move(dst, Loc(src))
	}
}

// instr traces an instruction and reports whether it is the source's.
func (m *matcher) instr(in, out *ir.Instr) bool {
	if in.Op != out.Op || in.Args.Len() != out.Args.Len() || m.source.Type(in.Result) != m.out.Type(out.Result) ||
		in.Op == ir.OpCall && m.source.Module.Funcs[in.Sym].Name != m.out.Module.Funcs[out.Sym].Name ||
		in.Op == ir.OpOpaque && m.source.Names[in.Sym] != m.out.Names[out.Sym] {
		return false
	}
	m.trace.At(in.Pos)
	for i, arg := range m.source.Args(in) {
		switch read, meant := m.out.Args(out)[i], m.value(arg); {
		case m.standsFor[read] == m.origin(arg):
		case !m.out.Values[read].IsLiteral():
			m.trace.Use(Loc(read), meant)
		case meant != Undef && meant != m.literal(m.out, read):
			return false
		}
	}
	if in.Result != ir.None {
		m.define(out.Result, in.Result)
	}
	return true
}

func (m *matcher) define(out, v ir.Value) {
	if m.out.Values[out].Kind != ir.Register {
		m.standsFor[out] = v
	}
	m.trace.Define(Loc(out), Val(v))
}

func (m *matcher) edges(b, out ir.Block) {
	edges, outEdges, pos := m.source.Out(b), m.out.Out(out), m.source.Terminator(b).Pos
	if !slices.EqualFunc(edges, outEdges, func(x, y ir.Edge) bool { return x.Case == y.Case }) {
		m.fail(pos, "the cases are changed")
		return
	}
	direct := func(edge *ir.Edge) bool { return edge.Args.Len() == 0 && !m.out.Blocks[edge.To].Added }
	next := m.blocks
	for i := range edges {
		if direct(&outEdges[i]) {
			m.arrive(&edges[i], &outEdges[i])
		} else {
			m.trace.Edge(m.blocks)
			m.blocks++
		}
	}
	for i := range edges {
		edge := &outEdges[i]
		if direct(edge) {
			continue
		}
		m.trace.Block(next)
		next++
		if via := edge.To; m.out.Blocks[via].Added {
			m.declare(via)
			if rest := m.moves(m.out.Code(via)); rest[0].Op != ir.OpJump || len(m.out.Params(via)) > 0 {
				m.fail(pos, "the added block %s holds more than moves", m.out.Label(via))
				return
			}
			edge = &m.out.Out(via)[0]
		}
		m.arrive(&edges[i], edge)
	}
}

func (m *matcher) arrive(edge, out *ir.Edge) {
	for i, arg := range m.out.EdgeArgs(out) {
		m.move(m.catcher(m.out.Params(out.To)[i]), arg)
	}
	m.trace.Edge(int(edge.To), m.values(m.source.EdgeArgs(edge))...)
	m.pair(edge.To, out.To)
}

func (m *matcher) catcher(phi ir.Value) Loc { return Loc(len(m.out.Values) + int(phi)) }

func (m *matcher) locName(loc Loc) string {
	return m.out.Spelling().Value(ir.Value(int(loc) % len(m.out.Values)))
}
