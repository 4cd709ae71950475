package homes

import (
	"cmp"
	"math"
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/round"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/reach"
	"github.com/coalesce/coalesce/regalloc"
)

// chooser gives each virtual register its home.
type chooser struct {
	f    *mach.Func
	plan *phielim.Plan
	core *coalesce.Context

	virtuals []virtual
	byStart  []coalesce.Reg
	calls    []reach.Point
	movedOn  []int32 // by virtual register: 1 + the last edge that has a move to it
}

type virtual struct {
	home           mach.Loc
	reach.Interval // from the first point at which it matters to the last
	traffic        float32
	crossesCall    bool
}

func (c *chooser) home(r coalesce.Reg) mach.Loc {
	if r == coalesce.NoReg {
		return mach.Nowhere
	}
	return c.virtuals[r].home
}

// paramIn returns which parameter of b has the register r.
func (c *chooser) paramIn(r coalesce.Reg, b ir.Block) (index int32, ok bool) {
	members, values, tree := c.plan.Registers[r].Members, c.f.Values, c.f.Tree
	at, found := slices.BinarySearchFunc(members, tree.Index(b), func(v ir.Value, index int32) int { return cmp.Compare(tree.Index(values[v].Block), index) })
	if !found {
		return 0, false
	}
	return values[members[at]].Index, true
}

// choose is a linear scan in which the lifetime with the least traffic for its length loses its register. It returns the slots.
func (c *chooser) choose(f *mach.Func, plan *phielim.Plan, core *coalesce.Context, registers, vectorScratch mach.Set) (slots []regalloc.Slot) {
	c.f, c.plan, c.core = f, plan, core
	c.measure()
	var tenants [asm.ZR]*virtual
	for _, r := range c.byStart {
		v, key := &c.virtuals[r], plan.Registers[r].Key
		switch class := c.classOf(r); {
		case class == mach.Condition:
			v.home = mach.Flags
		case class == mach.Memory:
		case len(plan.Registers[r].Members) == 0:
			v.home = temp(class, vectorScratch)
		case v.crossesCall:
			v.compete(&tenants, registers.Of(class)&mach.Preserved(f.Module.Types.Info(key.Type).Size))
		default:
			v.compete(&tenants, registers.Of(class))
		}
	}
	for r := range c.virtuals {
		if v := &c.virtuals[r]; v.home == mach.Nowhere {
			bytes := f.Module.Types.Info(plan.Registers[r].Type).Size
			if c.classOf(coalesce.Reg(r)) == mach.Memory {
				bytes = round.Up(max(bytes, 1), 16)
			}
			v.home = mach.FirstSlot + mach.Loc(len(slots))
			slots = append(slots, regalloc.Slot{Bytes: bytes})
		}
	}
	return slots
}

func (c *chooser) classOf(r coalesce.Reg) mach.Class { return mach.Class(c.plan.Registers[r].Class) }

func (v *virtual) density() float32 { return v.traffic / float32(v.To-v.From) }

func (v *virtual) compete(tenants *[asm.ZR]*virtual, usable mach.Set) {
	free, weakest := mach.Set(0), mach.Nowhere
	for r := range usable.All {
		if tenants[r] == nil || tenants[r].To <= v.From {
			free |= mach.Only(r)
		} else if weakest == mach.Nowhere || tenants[r].density() < tenants[weakest].density() {
			weakest = r
		}
	}
	switch {
	case free != 0:
		v.home = free.Prefer(^mach.CalleeSaved).First()
	case weakest != mach.Nowhere && tenants[weakest].density() < v.density():
		v.home, tenants[weakest].home = weakest, mach.Nowhere
	default:
		return
	}
	tenants[v.home] = v
}

func (c *chooser) measure() {
	f, plan := c.f, c.plan
	c.virtuals = scratch.Filled(c.virtuals, len(plan.Registers), virtual{home: mach.Nowhere, Interval: reach.Interval{From: math.MaxInt32}})
	c.calls, c.movedOn = c.calls[:0], scratch.Zeroed(c.movedOn, len(plan.Registers))
	for _, b := range f.Tree.Order {
		code, weight := f.Code(b), float32(f.Tree.BlockWeight(b))
		for i := range code {
			c.count(code[i].Result, weight)
			for _, arg := range f.Args(&code[i]) {
				c.count(arg, weight)
			}
			if f.Instr(&code[i]).Clobbers {
				c.calls = append(c.calls, c.core.Live.Start(b)+1+reach.Point(i))
			}
		}
	}
	c.byStart = c.byStart[:0]
	for r := range coalesce.Reg(len(plan.Registers)) {
		c.byStart = append(c.byStart, r)
		for _, member := range plan.Registers[r].Members {
			for _, live := range c.core.Live.Of(member) {
				c.cover(r, live)
			}
		}
	}
	for _, b := range f.Tree.Order {
		for e := f.Blocks[b].Edges.Start; e < f.Blocks[b].Edges.End; e++ {
			c.coverEdge(e)
		}
	}
	slices.SortStableFunc(c.byStart, func(a, b coalesce.Reg) int { return cmp.Compare(c.virtuals[a].From, c.virtuals[b].From) })
}

func (c *chooser) count(v ir.Value, weight float32) {
	if r := c.plan.RegOf[v]; r != coalesce.NoReg {
		c.virtuals[r].traffic += weight
	}
}

func (c *chooser) cover(r coalesce.Reg, live reach.Interval) {
	v := &c.virtuals[r]
	v.From, v.To = min(v.From, live.From), max(v.To, live.To)
	if next, _ := slices.BinarySearch(c.calls, live.From+1); next < len(c.calls) && c.calls[next] < live.To {
		v.crossesCall = true
	}
}

// coverEdge keeps apart all registers that an edge reads or writes, since its moves are in order already.
// Where the plan saves a move because a register holds the value from before, that register must never be spoilt.
func (c *chooser) coverEdge(e int32) {
	f, plan := c.f, c.plan
	edge := &f.Edges[e]
	end := c.core.Live.End(edge.From)
	for _, list := range [...][]phielim.Move{plan.Moves(int(e)), plan.SharedMoves(edge.To)} {
		for _, m := range list {
			c.movedOn[m.Dst] = e + 1
		}
	}
	for i, param := range f.Params(edge.To) {
		dst, arg := plan.RegOf[param], f.EdgeArgs(edge)[i]
		if dst == coalesce.NoReg || f.IsUndef(arg) {
			continue
		}
		c.cover(dst, reach.Interval{From: end, To: end + 1})
		if src := plan.RegOf[arg]; src != coalesce.NoReg {
			c.cover(src, reach.Interval{From: end, To: end + 1})
		}
		if plan.RegOf[arg] != dst && c.movedOn[dst] != e+1 {
			c.cover(dst, reach.Interval{To: reach.Point(c.core.Live.Points())})
		}
	}
}
