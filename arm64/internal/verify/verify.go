// Package verify proves a placement right. It reads only the selected function
// and the final steps, and knows nothing of liveness, states or virtual registers.
package verify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/internal/walk"
	"github.com/coalesce/coalesce/ir"
)

const intScratch = mach.Set(1<<mach.Scratch0 | 1<<mach.Scratch1)

type verifier struct {
	*mach.Placed
	trace   check.Trace
	allowed mach.Set
	pos     ir.Pos
	err     error
}

// Placed checks that p runs each selected instruction once and in order, within its
// constraints and the allowed registers, and that each reads the values it read in
// SSA. Source names the values. A fault is returned as a *check.Error.
func Placed(p *mach.Placed, allowed mach.Set, source *ir.Func) error {
	v := verifier{Placed: p, allowed: allowed, pos: p.Pos}
	v.trace.LocName = func(l check.Loc) string { return [...]string{"", "the upper half of "}[l%2] + v.name(mach.Loc(l/2)) }
	v.trace.ValName = func(value check.Val) string {
		if id := p.Values[value].ID; id != 0 {
			return source.Describe(ir.Value(id))
		}
		return fmt.Sprint("temporary ", value)
	}
	v.checkSlots()
	for _, b := range walk.Blocks(&p.Func.Func) {
		v.block(b)
	}
	if v.err != nil {
		return v.err
	}
	return v.trace.Verify(&p.Func.Func)
}

func (v *verifier) fail(format string, args ...any) {
	if v.err == nil {
		v.err = &check.Error{File: v.File, Pos: v.pos, Func: v.Name, Msg: fmt.Sprintf(format, args...)}
	}
}

func (v *verifier) name(l mach.Loc) string {
	switch {
	case l >= mach.FirstSlot:
		return fmt.Sprint("the slot at ", v.Slots[l-mach.FirstSlot].Offset)
	case l == mach.Flags:
		return "the flags register"
	}
	return l.String()
}

func (v *verifier) checkSlots() {
	end := 0
	for _, slot := range slices.SortedFunc(slices.Values(v.Slots), func(a, b mach.Slot) int { return cmp.Compare(a.Offset, b.Offset) }) {
		if slot.Offset < end || slot.Offset+slot.Bytes > v.SlotBytes {
			v.fail("the slot at %d overlaps another part of the frame", slot.Offset)
		}
		end = slot.Offset + slot.Bytes
	}
}

func (v *verifier) values(values []ir.Value) []check.Val {
	out := make([]check.Val, len(values))
	for i, value := range values {
		if out[i] = check.Val(value); v.Values[value].Kind == ir.Undef {
			out[i] = check.Undef
		}
	}
	return out
}

func (v *verifier) block(b ir.Block) {
	if b == ir.Entry {
		v.trace.Block(int(b))
		for i, param := range v.Params(b) {
			v.define(v.Arrivals[i], param)
		}
	} else {
		v.trace.Block(int(b), v.values(v.Params(b))...)
	}
	code, steps := v.Blocks[b].Instrs, v.Of(v.InBlock[b])
	if next := v.steps(steps, code.Start); next != code.End || steps[len(steps)-1].Kind != mach.Execute {
		v.fail("a block does not end with its terminator")
	}
	edges := v.Blocks[b].Edges
	for e := edges.Start; e < edges.End; e++ {
		v.trace.Edge(len(v.Blocks) + int(e))
	}
	for e := edges.Start; e < edges.End; e++ {
		v.trace.Block(len(v.Blocks) + int(e))
		v.steps(v.Of(v.OnEdge[e]), -1)
		v.trace.Edge(int(v.Edges[e].To), v.values(v.EdgeArgs(&v.Edges[e]))...)
	}
}

// steps describes steps whose first instruction must be next, and returns the one after their last.
func (v *verifier) steps(steps []mach.Step, next int32) int32 {
	for i := range steps {
		s := &steps[i]
		if s.Kind == mach.Execute {
			if s.Index != next || next < 0 {
				v.fail("an instruction is missing or out of order")
				break
			}
			v.execute(s)
			next++
			continue
		}
		v.checkPlace(s.Dst, s.Value, true)
		if s.Kind == mach.Remake {
			v.trace.Set(lower(s.Dst), check.Val(s.Index))
			v.writeUpper(s.Dst, lower(s.Dst), s.Value)
		} else {
			v.trace.Move(lower(s.Dst), lower(s.Src[0]))
			v.writeUpper(s.Dst, upper(s.Src[0]), s.Value)
		}
		switch class := v.Classes[s.Value]; {
		case mach.IsRegister(s.Dst) || s.Kind == mach.Move && mach.IsRegister(s.Src[0]):
		case class == mach.Memory:
			v.clobber(intScratch | v.VectorScratch)
		case class == mach.Vector && s.Kind == mach.Move:
			v.clobber(mach.Only(v.VectorScratch.First()))
		default:
			v.clobber(mach.Only(mach.Scratch1))
		}
	}
	return next
}

func (v *verifier) clobber(registers mach.Set) {
	for r := range registers.All {
		v.trace.Clobber(lower(r))
	}
}

// The upper 8 bytes of a vector are a location of their own, since narrow moves and all callees may lose them.
func lower(l mach.Loc) check.Loc { return check.Loc(2 * l) }
func upper(l mach.Loc) check.Loc { return check.Loc(2*l + 1) }

func (v *verifier) isWide(value ir.Value) bool {
	return v.Classes[value] == mach.Vector && v.Bytes(value) > 8
}

func (v *verifier) writeUpper(dst mach.Loc, from check.Loc, value ir.Value) {
	if v.isWide(value) {
		v.trace.Move(upper(dst), from)
	} else if v.Classes[value] == mach.Vector {
		v.trace.Clobber(upper(dst))
	}
}

func (v *verifier) define(dst mach.Loc, value ir.Value) {
	v.trace.Define(lower(dst), check.Val(value))
	v.writeUpper(dst, lower(dst), value)
}

// checkPlace checks that a value fits a location, which may be any register for one that is only passing.
func (v *verifier) checkPlace(l mach.Loc, value ir.Value, passing bool) {
	ok := false
	switch class := v.Classes[value]; {
	case class == mach.Condition:
		ok = l == mach.Flags
	case l >= mach.FirstSlot:
		ok = (passing || class == mach.Memory) && v.Bytes(value) <= v.Slots[l-mach.FirstSlot].Bytes
	case class != mach.Memory:
		ok = v.allowed.Of(class).Has(l) || passing && (mach.Allocatable&^mach.CalleeSaved|mach.Only(mach.Scratch0)).Of(class).Has(l)
	}
	if !ok {
		v.fail("%s may not hold %s", v.name(l), v.trace.ValName(check.Val(value)))
	}
}

func (v *verifier) execute(s *mach.Step) {
	in := &v.Instrs[s.Index]
	selected, sources := v.Instr(in), v.Sources(s)
	fixedResult, fixed := v.FixedPlaces(in)
	v.pos = in.Pos
	v.trace.At(in.Pos)
	for i, arg := range v.Args(in) {
		if selected.Optional && i == len(sources)-1 {
			if sources[i] == mach.Nowhere {
				continue
			}
			if l := v.Literal(arg); v.Starts[l.High] != sources[0] || int64(l.Low) != selected.Imm {
				v.fail("%s holds the address of something else", sources[i])
			}
		}
		if (fixed == nil || fixed[i] == mach.Nowhere) && (i > 0 || !selected.Tied) {
			v.checkPlace(sources[i], arg, false)
		}
		if v.trace.Use(lower(sources[i]), check.Val(arg)); v.isWide(arg) {
			v.trace.Use(upper(sources[i]), check.Val(arg))
		}
		overlaps := selected.Early || v.Classes[arg] == mach.Memory && selected.Tied && i > 0 && arg != v.Args(in)[0]
		if overlaps && sources[i] == s.Dst {
			v.fail("%s is written before it is read", v.name(s.Dst))
		}
	}
	switch {
	case selected.Tied && sources[0] != s.Dst:
		v.fail("an update does not work in place")
	case fixedResult != mach.Nowhere && fixedResult != s.Dst:
		v.fail("a result arrives in %s, not in %s", fixedResult, v.name(s.Dst))
	case in.Result != ir.None && fixedResult == mach.Nowhere:
		v.checkPlace(s.Dst, in.Result, mach.IsRegister(s.Dst)) // it may be made where a call takes it
	}
	if selected.Kind != mach.Plain {
		v.clobber(intScratch)
	}
	switch selected.Kind {
	case mach.Copy, mach.Fill:
		v.clobber(v.VectorScratch)
	case mach.Call:
		v.clobber(^mach.CalleeSaved)
		for r := range mach.CalleeSaved.Of(mach.Vector).All {
			v.trace.Clobber(upper(r))
		}
	}
	if selected.Op.Is(asm.SetsFlags) || selected.Kind == mach.Modify || selected.Kind == mach.Swap {
		v.trace.Clobber(lower(mach.Flags))
	}
	if in.Result != ir.None {
		v.define(s.Dst, in.Result)
	}
}
