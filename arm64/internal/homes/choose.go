package homes

import (
	"cmp"
	"math"
	"slices"

	"github.com/emirpasic/gods/trees/binaryheap"
	"github.com/emirpasic/gods/trees/redblacktree"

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
	f     *mach.Func
	plain *ir.Func
	plan  *phielim.Plan
	core  *coalesce.Context

	virtuals []virtual
	order    []coalesce.Reg
	calls    []reach.Point
	movedOn  []int32 // by virtual register: 1 + the last edge that has a move to it
}

type virtual struct {
	home           mach.Loc
	reach.Interval // from the first point at which it matters to the last
	traffic        float32
	wish           mach.Set // a register in which it is passed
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
	members, values, tree := c.plan.Registers[r].Members, c.plain.Values, c.f.Tree
	at, found := slices.BinarySearchFunc(members, tree.Index(b), func(v ir.Value, index int32) int { return cmp.Compare(tree.Index(values[v].Block), index) })
	if !found {
		return 0, false
	}
	return values[members[at]].Index, true
}

// choose gives the registers to the lifetimes with the most traffic for their length, and slots to the rest. It returns the slots.
func (c *chooser) choose(f *mach.Func, plain *ir.Func, plan *phielim.Plan, core *coalesce.Context, registers, vectorScratch mach.Set) []regalloc.Slot {
	c.f, c.plain, c.plan, c.core = f, plain, plan, core
	c.measure()
	slices.SortStableFunc(c.order, func(a, b coalesce.Reg) int { return cmp.Compare(c.virtuals[b].density(), c.virtuals[a].density()) })
	var taken tenancies
	for _, r := range c.order {
		v, key := &c.virtuals[r], plan.Registers[r].Key
		switch class := c.classOf(r); {
		case class == mach.Condition:
			v.home = mach.Flags
		case class == mach.Memory:
		case len(plan.Registers[r].Members) == 0:
			v.home = temp(class, vectorScratch)
		case v.crossesCall:
			taken.admit(v, registers.Of(class)&mach.Preserved(f.Source.Module.Types.Info(key.Type).Size))
		default:
			taken.admit(v, registers.Of(class))
		}
	}
	slices.SortStableFunc(c.order, func(a, b coalesce.Reg) int { return cmp.Compare(c.virtuals[a].From, c.virtuals[b].From) })
	return c.shareSlots()
}

// tenancies has, for each register, the ends of the lifetimes that it is home to, by their starts.
type tenancies [asm.ZR]*redblacktree.Tree

// admit gives v one of some registers, if any is free for all its life.
func (t *tenancies) admit(v *virtual, usable mach.Set) {
	for usable != 0 {
		r := usable.Prefer(^mach.CalleeSaved).Prefer(v.wish).First()
		if t[r] == nil {
			t[r] = redblacktree.NewWithIntComparator()
		}
		if before, found := t[r].Floor(int(v.To) - 1); !found || before.Value.(reach.Point) <= v.From {
			t[r].Put(int(v.From), v.To)
			v.home = r
			return
		}
		usable &^= mach.Only(r)
	}
}

// shareSlots gives a slot to each virtual register that has no home yet: the one of its size that fell free first, if any has.
func (c *chooser) shareSlots() (slots []regalloc.Slot) {
	tenants := map[int]*binaryheap.Heap{}
	for _, r := range c.order {
		v := &c.virtuals[r]
		if v.home != mach.Nowhere {
			continue
		}
		bytes := c.f.Source.Module.Types.Info(c.plan.Registers[r].Type).Size
		if c.classOf(r) == mach.Memory {
			bytes = round.Up(max(bytes, 1), 16)
		}
		if tenants[bytes] == nil {
			tenants[bytes] = binaryheap.NewWith(func(a, b any) int { return cmp.Compare(a.(*virtual).To, b.(*virtual).To) })
		}
		if first, ok := tenants[bytes].Peek(); ok && first.(*virtual).To < v.From {
			v.home = first.(*virtual).home
			tenants[bytes].Pop()
		} else {
			v.home = mach.FirstSlot + mach.Loc(len(slots))
			slots = append(slots, regalloc.Slot{Bytes: bytes})
		}
		tenants[bytes].Push(v)
	}
	return slots
}

func (c *chooser) classOf(r coalesce.Reg) mach.Class { return mach.Class(c.plan.Registers[r].Class) }

// density counts traffic twice, since a long life does not keep out others in proportion.
func (v *virtual) density() float32 { return v.traffic * v.traffic / float32(v.To-v.From) }

func (c *chooser) measure() {
	f, tree, plan := c.plain, c.f.Tree, c.plan
	c.virtuals = scratch.Filled(c.virtuals, len(plan.Registers), virtual{home: mach.Nowhere, Interval: reach.Interval{From: math.MaxInt32}})
	c.calls, c.movedOn = c.calls[:0], scratch.Zeroed(c.movedOn, len(plan.Registers))
	for _, b := range tree.Order {
		code, weight := f.Code(b), float32(tree.BlockWeight(b))
		for i := range code {
			c.count(code[i].Result, weight)
			operands := c.f.OperandsOf(int(code[i].Sym))
			for k, arg := range f.Args(&code[i]) {
				c.count(arg, weight)
				if r := plan.RegOf[arg]; operands[k].Constraint == regalloc.Fixed && r != coalesce.NoReg {
					c.virtuals[r].wish = mach.Only(mach.FromAllocator(operands[k].Reg))
				}
			}
			if c.f.Instrs[code[i].Sym].Clobber == mach.ByCall {
				c.calls = append(c.calls, c.core.Live.Start(b)+1+reach.Point(i))
			}
		}
	}
	c.order = c.order[:0]
	for r := range coalesce.Reg(len(plan.Registers)) {
		c.order = append(c.order, r)
		if len(plan.Registers[r].Members) == 0 { // it breaks cycles
			c.cover(r, reach.Interval{To: reach.Point(c.core.Live.Points())})
		}
		for _, member := range plan.Registers[r].Members {
			for _, live := range c.core.Live.Of(member) {
				c.cover(r, live)
			}
		}
	}
	for _, b := range tree.Order {
		for e := f.Blocks[b].Edges.Start; e < f.Blocks[b].Edges.End; e++ {
			c.coverEdge(e)
		}
	}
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
	f, tree, plan := c.plain, c.f.Tree, c.plan
	edge := &f.Edges[e]
	end, weight := c.core.Live.End(edge.From), float32(tree.EdgeWeight(edge))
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
		if plan.RegOf[arg] != dst {
			c.count(param, weight)
			c.count(arg, weight)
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
