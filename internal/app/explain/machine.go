package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
	"github.com/coalesce/coalesce/regalloc/mir"
)

// Machine accounts for the allocation of a machine function, from its constraints and the result alone.
type Machine struct {
	f *mir.Func
	r *regalloc.Result

	reloads  map[regalloc.Value]int // how many edits load a value from a slot
	branches map[int]bool           // the terminators that have several edges
}

// NewMachine analyses a result.
func NewMachine(f *mir.Func, r *regalloc.Result) *Machine {
	m := &Machine{f: f, r: r, reloads: map[regalloc.Value]int{}, branches: map[int]bool{}}
	for _, b := range f.Blocks {
		m.branches[int(b.Instrs.End-1)] = b.Edges.Len() > 1
	}
	for _, e := range r.Edits {
		if e.Src.IsSlot() {
			m.reloads[e.Value]++
		}
	}
	return m
}

// Edits lists the edits, those that run most often first.
func (m *Machine) Edits() (all []Edit) {
	add := func(edits []regalloc.Edit, instr int, weight float32, where string, reason func(i int) string) {
		for i := range edits {
			title := &ir.Error{File: m.f.File, Pos: m.f.PosOf(instr), Msg: m.title(&edits[i]) + " " + where}
			reasons := []string{cmp.Or(m.cycle(edits, i), reason(i))}
			if weight != 1 {
				reasons = append(reasons, fmt.Sprintf("taken to run %.3g times", weight))
			}
			all = append(all, Edit{&edits[i], weight, title.Msg, reasons, paragraph(title.Error(), reasons)})
		}
	}
	for _, b := range m.r.Order {
		def := &m.f.Blocks[b]
		for instr := int(def.Instrs.Start); instr < int(def.Instrs.End); instr++ {
			edits := m.r.Before(instr)
			add(edits, instr, m.r.Blocks[b].Weight, "before "+m.f.Op(instr), func(i int) string { return m.beforeInstr(&edits[i], instr) })
		}
		for e := int(def.Edges.Start); e < int(def.Edges.End); e++ {
			edits, where := m.r.OnEdge(e), "on the edge "+m.f.Labels[b]+" -> "+m.f.Labels[m.f.Edges[e].To]
			add(edits, int(def.Instrs.End-1), m.r.Edges[e].Weight, where, func(i int) string { return m.onEdge(&edits[i], e) })
		}
	}
	slices.SortStableFunc(all, func(a, b Edit) int { return cmp.Compare(b.Weight, a.Weight) })
	return all
}

// Edit says why allocation added an instruction.
type Edit struct {
	*regalloc.Edit
	Weight  float32
	Title   string
	Reasons []string
	text    string // all of that as a paragraph, with the place in the file
}

// Summary counts the edits.
func (m *Machine) Summary() string {
	s := m.r.Stats
	return strings.Join([]string{
		count(s.Moves+s.HalfMoves, "move", "moves"), count(s.Spills, "spill", "spills"),
		count(s.Reloads, "reload", "reloads"), count(s.Remakes, "remake", "remakes"),
	}, ", ")
}

// Text is the totals and every edit.
func (m *Machine) Text() string {
	var out strings.Builder
	fmt.Fprintln(&out, strings.TrimPrefix((&ir.Error{Func: m.f.Name, Msg: m.Summary()}).Error(), "in "))
	for _, a := range m.Edits() {
		out.WriteString("\n" + a.text)
	}
	return out.String()
}

// Pair says whether coalescing joined two values, where each starts, and what moves them.
func (m *Machine) Pair(x, y regalloc.Value) string {
	verdict := " were not joined by coalescing"
	if m.joined(x, y) {
		verdict = " were joined by coalescing, so they share a register wherever constraints allow"
	}
	text := paragraph(m.f.Spellings[x]+" and "+m.f.Spellings[y]+verdict, []string{m.Start(x), m.Start(y)})
	for _, a := range m.Edits() {
		if e := a.Edit; e.Value == x || e.Value == y || e.For == x || e.For == y {
			text += "\n" + a.text
		}
	}
	return text
}

func (m *Machine) joined(x, y regalloc.Value) bool {
	return x == y || m.r.Values[x].Group >= 0 && m.r.Values[x].Group == m.r.Values[y].Group
}

// Start says where a value first is.
func (m *Machine) Start(v regalloc.Value) string {
	name := m.f.Spellings[v]
	if i := slices.IndexFunc(m.r.Arrivals, func(a regalloc.Arrival) bool { return a.Value == v }); i >= 0 {
		return name + " enters its block in " + m.place(m.r.Arrivals[i].Loc)
	}
	switch i := slices.IndexFunc(m.f.Operands, func(o regalloc.Operand) bool { return o.Writes && o.Value == v }); {
	case m.f.Values[v].Kind != regalloc.Computed:
		return name + " has no definition, and is made where it is needed"
	case i < 0:
		return name + " is never read"
	case m.r.Locs[i] == regalloc.NoLoc:
		return name + " is a copy, and starts wherever its source is, or its block is never reached"
	default:
		return name + " is written to " + m.place(m.r.Locs[i])
	}
}

func (m *Machine) place(l regalloc.Loc) string { return m.f.Machine.LocName(l) }

func (m *Machine) title(e *regalloc.Edit) string {
	carried := "what it holds"
	if e.Value != regalloc.None {
		carried = m.f.Part(e.Value, e.Part, e.Half)
	}
	switch e.Kind {
	case regalloc.Remake:
		return fmt.Sprintf("remake of %s in %s", carried, m.place(e.Dst))
	case regalloc.Exchange:
		return fmt.Sprintf("exchange of %s and %s", m.place(e.Dst), m.place(e.Src))
	}
	kind := [...]string{regalloc.Move: "move", regalloc.Spill: "spill", regalloc.Reload: "reload", regalloc.SlotMove: "move"}[e.Kind]
	return fmt.Sprintf("%s of %s from %s to %s", kind, carried, m.place(e.Src), m.place(e.Dst))
}

// cycle accounts for an edit that only sets something aside among the edits of one place.
func (m *Machine) cycle(edits []regalloc.Edit, i int) string {
	dst := edits[i].Dst
	if edits[i].Kind == regalloc.Exchange {
		return "the moves here form a cycle"
	}
	if slices.ContainsFunc(edits[i+1:min(len(edits), i+2*regalloc.MaxRegisters)], func(e regalloc.Edit) bool { return e.Src == dst }) &&
		(edits[i].Value == regalloc.None || dst.IsReg() && slices.Contains(m.f.Machine.Files[dst.File()].Scratch, dst.Number())) {
		return "it waits there for a later edit, to break a cycle or to get from slot to slot"
	}
	return ""
}

// covers reports whether an operand takes all or part of a location.
func (m *Machine) covers(instr, operand int, l regalloc.Loc) bool {
	first, class := m.r.LocsOf(instr)[operand], m.f.Values[m.f.OperandsOf(instr)[operand].Value].Class
	if !first.IsReg() || !l.IsReg() {
		return first == l && l != regalloc.NoLoc
	}
	size := m.f.Machine.Classes[class].Size
	if m.f.Machine.Classes[class].Halves {
		size = (size + 1) / 2
	}
	return first.File() == l.File() && first.Number() <= l.Number() && l.Number() < first.Number()+size
}

func (m *Machine) beforeInstr(e *regalloc.Edit, instr int) string {
	op, operands := m.f.Op(instr), m.f.OperandsOf(instr)
	if e.Kind == regalloc.Move && e.Dst.File() != e.Src.File() {
		return "the copy takes it to another file"
	}
	for i := range operands {
		if !operands[i].Writes && m.covers(instr, i, e.Dst) {
			return m.forOperand(e, instr, i)
		}
	}
	if clobber := m.f.Instrs[instr].Clobber; clobber != regalloc.NoClobber && e.Src.IsReg() {
		c, reg := &m.f.Machine.Clobbers[clobber], e.Src.File().Reg(e.Src.Number())
		if slices.Contains(c.Registers, reg) || slices.Contains(c.Trimmed, reg) {
			return fmt.Sprintf("%s spoils %s, and the value is needed afterwards", op, m.place(e.Src))
		}
	}
	for i, o := range operands {
		if m.covers(instr, i, e.Src) && (o.Writes || o.Value != e.Value) {
			return fmt.Sprintf("it is needed afterwards, and %s has %s in %s", op, m.f.Spellings[o.Value], m.place(m.r.LocsOf(instr)[i]))
		}
	}
	if e.Dst.IsSlot() {
		return m.spill(e)
	}
	if !e.Src.IsSlot() && m.branches[instr] {
		return "several of the ways on from here need it there, so it is made once"
	}
	return "it is put in place for what comes later"
}

func (m *Machine) spill(e *regalloc.Edit) string {
	return "it does not keep a register for all its life, and is loaded from its slot by " + count(m.reloads[e.Value], "edit", "edits")
}

// forOperand accounts for an edit that brings a value to where it is read.
func (m *Machine) forOperand(e *regalloc.Edit, instr, i int) string {
	operands := m.f.OperandsOf(instr)
	o, op := &operands[i], m.f.Op(instr)
	name, class := m.f.Spellings[o.Value], m.f.Values[o.Value].Class
	tied := slices.IndexFunc(operands, func(other regalloc.Operand) bool { return other.Constraint == regalloc.Tied && int(other.Tie) == i })
	if o.Constraint == regalloc.InClass {
		class = o.Class
	}
	switch {
	case o.Constraint == regalloc.Fixed:
		return fmt.Sprintf("%s needs %s in %s", op, name, m.place(o.Reg))
	case e.Kind == regalloc.Remake || e.Kind == regalloc.Reload:
		return fmt.Sprintf("%s reads %s, which no register holds at that point", op, name)
	case tied >= 0:
		return fmt.Sprintf("%s writes %s over this operand, so it gets a copy of %s", op, m.f.Spellings[operands[tied].Value], name)
	case class == regalloc.Memory || e.Dst.IsSlot():
		return fmt.Sprintf("%s reads %s from a slot", op, name)
	case m.f.Machine.Classes[class].Size > 1:
		return fmt.Sprintf("%s reads %s from consecutive registers of class %s, and this part was elsewhere", op, name, m.f.Machine.Classes[class].Name)
	case len(m.f.Machine.Classes[class].Only) > 0 || o.Constraint == regalloc.InClass:
		return fmt.Sprintf("%s needs %s in a register of class %s", op, name, m.f.Machine.Classes[class].Name)
	}
	return fmt.Sprintf("%s cannot read %s from %s: that register is not one to allocate, or the instruction needs it", op, name, m.place(e.Src))
}

func (m *Machine) onEdge(e *regalloc.Edit, edge int) string {
	to := m.f.Edges[edge].To
	param := slices.Index(m.f.Params(to), e.For)
	switch {
	case param < 0 && e.Dst.IsSlot():
		return m.spill(e)
	case param < 0:
		return fmt.Sprintf("%s expects it there, and on this way it was elsewhere", m.f.Labels[to])
	}
	arg := m.f.Args(edge)[param]
	passes := fmt.Sprintf("the edge passes %s to %s", m.f.Spellings[arg], m.f.Spellings[e.For])
	switch {
	case e.Kind == regalloc.Remake:
		return passes
	case m.joined(arg, e.For):
		return passes + "; coalescing joined them, but a constraint or a spill has put them in different places"
	}
	return passes + "; coalescing left them apart, as it must when they or values joined to them are live at once"
}
