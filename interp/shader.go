package interp

import (
	"context"
	"errors"
	"slices"

	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/subgroup"
	"github.com/coalesce/coalesce/ir"
)

// maxGroupSize bounds the invocations of a workgroup. Devices allow about a thousand.
const maxGroupSize = 1 << 16

// Invoke runs one invocation of an entry point on the inputs and bindings that
// have been set. Private globals and outputs start afresh. A discarded
// invocation returns ErrDiscarded.
func (m *Machine) Invoke(ctx context.Context, entry ir.EntryPoint) (err error) {
	defer guard.Recover(&err, "the interpreter")
	m.Reset()
	_, err = m.Call(ctx, m.module.Funcs[entry.Func])
	return err
}

// Reset prepares for a new invocation: it frees the locals that Eval has made,
// and gives private globals and outputs their initial contents.
func (m *Machine) Reset() {
	m.main.locals = m.main.locals[:0]
	m.main.demoted = false
	m.reset(m.globals, ir.Private, ir.Output)
}

func (m *Machine) reset(memory [][]byte, spaces ...ir.Space) {
	for i, data := range memory {
		if g := &m.module.Globals[i]; slices.Contains(spaces, g.Space) {
			clear(data[copy(data, g.Init):])
		}
	}
}

// Dispatch runs a grid of workgroups of a compute shader, x fastest, and sets
// the built-ins that number them and their invocations. The invocations of a
// group take turns in order, each up to its next barrier. A subgroup is four of them.
func (m *Machine) Dispatch(ctx context.Context, entry ir.EntryPoint, groups [3]uint32) (err error) {
	defer guard.Recover(&err, "the interpreter")
	f := m.module.Funcs[entry.Func]
	r, err := m.prepare(f)
	if err != nil {
		return err
	}
	if len(f.ParamTypes) > 0 {
		return argumentCount(f, 0)
	}
	at := place{groups: groups}
	for axis, n := range entry.LocalSize {
		at.size[axis] = max(1, n)
	}
	if float64(at.size[0])*float64(at.size[1])*float64(at.size[2]) > maxGroupSize {
		return f.Errorf(f.Pos, "the workgroup is past the limit of %d invocations", maxGroupSize)
	}
	for at.group = range grid(groups) {
		if err := m.runGroup(ctx, r, at); err != nil {
			return err
		}
	}
	return nil
}

func grid(size [3]uint32) func(yield func([3]uint32) bool) {
	return func(yield func([3]uint32) bool) {
		for z := range size[2] {
			for y := range size[1] {
				for x := range size[0] {
					if !yield([3]uint32{x, y, z}) {
						return
					}
				}
			}
		}
	}
}

// place says which invocation of a dispatch is meant.
type place struct{ groups, size, group, local [3]uint32 }

func (p place) builtIn(name string) (id [3]uint32, known bool) {
	const all = 1<<subgroup.Size - 1
	index := (p.local[2]*p.size[1]+p.local[1])*p.size[0] + p.local[0]
	lane := index % subgroup.Size
	below := uint32(1)<<lane - 1
	switch name {
	case "NumWorkgroups":
		return p.groups, true
	case "WorkgroupSize":
		return p.size, true
	case "WorkgroupId":
		return p.group, true
	case "LocalInvocationId":
		return p.local, true
	case "LocalInvocationIndex":
		return [3]uint32{index}, true
	case "SubgroupSize":
		return [3]uint32{subgroup.Size}, true
	case "NumSubgroups":
		return [3]uint32{(p.size[0]*p.size[1]*p.size[2] + subgroup.Size - 1) / subgroup.Size}, true
	case "SubgroupId":
		return [3]uint32{index / subgroup.Size}, true
	case "SubgroupLocalInvocationId":
		return [3]uint32{lane}, true
	case "SubgroupEqMask":
		return [3]uint32{below + 1}, true
	case "SubgroupLtMask":
		return [3]uint32{below}, true
	case "SubgroupLeMask":
		return [3]uint32{2*below + 1}, true
	case "SubgroupGeMask":
		return [3]uint32{all - below}, true
	case "SubgroupGtMask":
		return [3]uint32{all - (2*below + 1)}, true
	}
	for axis := range id {
		id[axis] = p.group[axis]*p.size[axis] + p.local[axis]
	}
	return id, name == "GlobalInvocationId"
}

func (m *Machine) runGroup(ctx context.Context, r *routine, at place) error {
	m.reset(m.globals, ir.Workgroup)
	m.steps = m.options.MaxSteps
	if m.subgroups() {
		return m.runSubgroups(ctx, r, at)
	}
	waiting := 0 // a thread that ends without a barrier is reused at once
	for at.local = range grid(at.size) {
		t := m.thread(waiting)
		if err := m.launch(t, r, at); err != nil {
			return err
		}
		if err := m.takeTurn(ctx, t); err != nil {
			return err
		}
		if !t.done {
			waiting++
		}
	}
	return m.finishGroup(ctx, m.group[:waiting], 1)
}

func (m *Machine) runSubgroups(ctx context.Context, r *routine, at place) error {
	n := 0
	for at.local = range grid(at.size) {
		if err := m.launch(m.thread(n), r, at); err != nil {
			return err
		}
		n++
	}
	return m.finishGroup(ctx, m.group[:n], subgroup.Size)
}

// thread returns thread i of the workgroup, which may be the next new one.
func (m *Machine) thread(i int) *thread {
	if i == len(m.group) {
		m.group = append(m.group, thread{own: make([][]byte, len(m.globals))})
	}
	return &m.group[i]
}

// finishGroup runs threads from barrier to barrier, so many together, until all have ended.
func (m *Machine) finishGroup(ctx context.Context, threads []thread, together int) error {
	for slices.ContainsFunc(threads, func(t thread) bool { return !t.done }) {
		for lanes := range slices.Chunk(threads, together) {
			if err := m.runSubgroup(ctx, lanes); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *Machine) takeTurn(ctx context.Context, t *thread) error {
	err := m.resume(ctx, t)
	if errors.Is(err, ErrDiscarded) {
		t.done, err = true, nil
	}
	return err
}

// launch gives t its own private globals and built-ins, and starts it.
func (m *Machine) launch(t *thread, r *routine, at place) error {
	for i, shared := range m.globals {
		g := &m.module.Globals[i]
		id, builtIn := at.builtIn(g.BuiltIn)
		if shared == nil || !builtIn && g.Space != ir.Private {
			continue
		}
		if t.own[i] == nil {
			if !m.reserve(len(shared)) {
				return m.outOfMemory(r.f, r.f.Pos)
			}
			t.own[i] = make([]byte, len(shared))
		}
		if builtIn && g.Type.IsInt() {
			store(m.types, t.own[i], g.Type, []uint64{uint64(id[0]), uint64(id[1]), uint64(id[2]), 0})
		}
	}
	m.reset(t.own, ir.Private)
	return m.start(t, r)
}
