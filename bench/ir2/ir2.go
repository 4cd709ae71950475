// Package ir2 models the rule by which Mesa's ir2 allocates, as a baseline for
// package vec4: dead code goes, and each remaining value has whole registers to itself.
//
// Where the rule leaves room, the model favours ir2. Liveness is exact, with
// nothing held to the end of a loop. The count is the peak, so fragmentation is
// free. Arrays and structs are packed densely, phis are coalesced by this
// library, and what package vec4 takes for a constant has no register here either.
package ir2

import (
	"context"
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/reach"
	"github.com/coalesce/coalesce/vec4"
)

// Result is what the rule makes of a function.
type Result struct {
	Registers int
	// Copies are the moves of each block that take lanes out of one value. Copy
	// propagation can fold them into swizzles, at the price of longer lives.
	Copies []int
	// Merges are the other moves of each block, which put a value together.
	Merges []int
	// EdgeMoves are by edge.
	EdgeMoves []int
}

// Allocate applies the rule to the source of fn, from which it takes only which values are dead or constant.
func Allocate(ctx context.Context, fn *vec4.Func) (*Result, error) {
	f := fn.Source
	var c phielim.Context
	plan, err := c.Eliminate(ctx, f, coalesce.Options{Scope: coalesce.ScopeAll, KeepGroups: true})
	if err != nil {
		return nil, err
	}
	m := model{fn: fn, f: f, plan: plan}
	m.Copies, m.Merges, m.EdgeMoves = make([]int, len(f.Blocks)), make([]int, len(f.Blocks)), make([]int, len(f.Edges))
	m.live.Begin(f, &c.Coalescer.Tree, len(f.Values))
	for _, b := range fn.Order {
		m.block(b)
	}
	if err := m.live.Solve(); err != nil {
		return nil, err
	}
	m.findPeak()
	return &m.Result, nil
}

type model struct {
	Result
	fn   *vec4.Func
	f    *ir.Func
	plan *phielim.Plan
	live reach.Sets
}

// held reports whether v needs a register.
func (m *model) held(v ir.Value) bool {
	return slices.ContainsFunc(m.fn.Lanes(m.fn.Home(v)), func(l vec4.Lane) bool { return l > vec4.NoLane })
}

func (m *model) size(v ir.Value) int {
	t := m.f.Type(v)
	if columns, rows := t.Dims(); columns > 0 {
		return columns * ((rows*max(t.Bits(), 32) + 127) / 128)
	}
	return (m.f.Info(v).Words + 3) / 4
}

func (m *model) block(b ir.Block) {
	f, at := m.f, m.live.Start(b)
	for _, param := range f.Params(b) {
		if m.held(param) {
			m.live.Define(int32(param), b, at)
		}
	}
	for _, in := range f.Code(b) {
		at++
		if !m.held(in.Result) && !in.Op.HasEffects() {
			continue
		}
		for _, arg := range f.Args(&in) {
			m.live.Use(int32(arg), b, at)
		}
		if !m.held(in.Result) {
			continue
		}
		if !m.exported(in.Result) {
			m.live.Define(int32(in.Result), b, at)
		}
		m.countMoves(b, &in)
	}
	for e := f.Blocks[b].Edges.Start; e < f.Blocks[b].Edges.End; e++ {
		for i, arg := range f.EdgeArgs(&f.Edges[e]) {
			if param := f.Params(f.Edges[e].To)[i]; m.held(param) {
				m.live.Use(int32(arg), b, at)
				m.EdgeMoves[e] += m.copy(param, arg)
			}
		}
	}
}

// exported reports whether v is written straight to an output.
func (m *model) exported(v ir.Value) bool {
	return !slices.ContainsFunc(m.fn.Lanes(m.fn.Home(v)), func(l vec4.Lane) bool { return l >= 0 })
}

// copy returns the moves that it takes for dst to start out as src. Breaking cycles is free.
func (m *model) copy(dst, src ir.Value) int {
	if m.f.IsUndef(src) || m.plan.RegOf[dst] == m.plan.RegOf[src] {
		return 0
	}
	return m.size(dst)
}

func (m *model) countMoves(b ir.Block, in *ir.Instr) {
	args := m.f.Args(in)
	indexed := func(indices []ir.Value) bool {
		return slices.ContainsFunc(indices, func(v ir.Value) bool { return !m.f.Values[v].IsLiteral() })
	}
	switch last := len(args) - 1; {
	case in.Op == ir.OpCopy, in.Op == ir.OpExtract && !indexed(args[1:]), in.Op == ir.OpShuffle && args[0] == args[1]:
		m.Copies[b] += m.size(in.Result)
	case in.Op == ir.OpShuffle:
		m.Merges[b] += m.merge(args[:2])
	case in.Op == ir.OpConstruct:
		m.Merges[b] += m.merge(args)
	case in.Op == ir.OpUpdate:
		m.Merges[b] += m.copy(in.Result, args[0])
		if !indexed(args[1:last]) {
			m.Merges[b] += m.size(args[last])
		}
	}
}

// merge counts a masked move from each register that parts are in, and one for all constants.
func (m *model) merge(parts []ir.Value) (moves int) {
	constants := 0
	for _, v := range slices.Compact(slices.Sorted(slices.Values(parts))) {
		if m.held(v) {
			moves += m.size(v)
		} else if m.f.Values[v].IsLiteral() && !m.f.IsUndef(v) {
			constants = 1
		}
	}
	return moves + constants
}

func (m *model) findPeak() {
	changes := make([]int, m.live.Points()+1)
	for v := range ir.Value(len(m.f.Values)) {
		for _, iv := range m.live.Intervals(int32(v)) {
			changes[iv.From] += m.size(v)
			changes[iv.To] -= m.size(v)
		}
	}
	held := 0
	for _, change := range changes {
		held += change
		m.Registers = max(m.Registers, held)
	}
}
