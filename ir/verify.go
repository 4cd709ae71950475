package ir

import (
	"fmt"
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/lex"
)

// Verify checks every function of m, and that no two functions or globals share a name,
// and that globals and entry points refer to what m has.
func (m *Module) Verify() (err error) {
	defer guard.Recover(&err, "the verifier")
	v, taken := &verifier{}, make(map[string]bool, len(m.Funcs))
	for _, g := range m.Globals {
		if taken[g.Name] {
			return &Error{Msg: fmt.Sprintf("two globals are named @%s", lex.Quote(g.Name))}
		}
		taken[g.Name] = true
		if g.Type <= Void || int(g.Type) >= m.Types.Len() || g.Init != nil && len(g.Init) != m.Types.Info(g.Type).Size {
			return &Error{Msg: fmt.Sprintf("global @%s has no valid type, or initial contents of another size", lex.Quote(g.Name))}
		}
	}
	for _, entry := range m.Entries {
		if entry.Func < 0 || int(entry.Func) >= len(m.Funcs) {
			return &Error{Msg: fmt.Sprintf("entry point %s names function %d, which is not there", lex.Quote(entry.Name), entry.Func)}
		}
	}
	for _, refusal := range m.Refusals {
		if refusal.Func < WholeModule || int(refusal.Func) >= len(m.Funcs) {
			return &Error{Msg: fmt.Sprintf("a refusal names function %d, which is not there", refusal.Func)}
		}
	}
	for _, f := range m.Funcs {
		if taken[f.Name] {
			return f.Errorf(f.Pos, "another function or a global has the same name")
		}
		taken[f.Name] = true
		v.hasDominators = false
		if err := v.verify(f); err != nil {
			return err
		}
	}
	return nil
}

// Verify checks types, operand and argument counts, and that each definition
// dominates its uses. Blocks that nothing reaches are exempt from dominance.
// The first fault is returned as an *Error.
func (f *Func) Verify() error { return new(verifier).verify(f) }

type verifier struct {
	*Func
	dominators    graph.Dominators
	hasDominators bool // they are found when first needed, which may be by the builder
	hasRegisters  bool
	incoming      graph.Lists
	cases         []uint64
}

func (v *verifier) verify(f *Func) (err error) {
	defer guard.Recover(&err, "the verifier")
	v.Func = f
	if f == nil || f.Module == nil {
		return &Error{Msg: "the function did not come from Module.Declare"}
	}
	if len(f.Blocks) > 0 && !f.isArranged() {
		return f.Errorf(f.Pos, "the function is unfinished: its builder's Finish was not called, or failed")
	}
	if err := v.checkSignature(); err != nil || len(f.Blocks) == 0 {
		return err
	}
	if value, err := v.checkValues(); err != nil {
		return f.Errorf(f.DefPos(value), "%v", err)
	}
	for b := range Block(len(f.Blocks)) {
		for i, param := range f.Params(b) {
			if def := &f.Values[param]; def.Block != b || int(def.Index) != i {
				return f.Errorf(f.Blocks[b].Pos, "%s is a parameter twice", f.Describe(param))
			}
		}
		if i, err := v.checkCode(b); err != nil {
			return f.Errorf(f.Instrs[i].Pos, "%s: %v", f.Instrs[i].Op, err)
		}
	}
	return nil
}

func (v *verifier) checkSignature() error {
	if v.Result != Void {
		if err := v.checkValueType(v.Result); err != nil {
			return v.Errorf(v.Pos, "%v", err)
		}
	}
	for _, t := range v.ParamTypes {
		if err := v.checkValueType(t); err != nil {
			return v.Errorf(v.Pos, "%v", err)
		}
	}
	if len(v.Blocks) > 0 && !slices.EqualFunc(v.Params(Entry), v.ParamTypes, func(p Value, t Type) bool { return v.Type(p) == t }) {
		return v.Errorf(v.Pos, "the entry block's parameters are not the function's")
	}
	return nil
}

func (v *verifier) checkValueType(t Type) error {
	types := v.Module.Types
	if t <= Void || int(t) >= types.Len() {
		return fmt.Errorf("a value cannot have type %s", types.String(t))
	}
	switch info := types.Info(t); {
	case info.MemoryOnly:
		return fmt.Errorf("%s has a layout or a run-time size, so only a pointer can refer to it", types.String(t))
	case max(info.Size, info.scalars) > MaxValueSize:
		return fmt.Errorf("%s is past the size limit of %d bytes or scalars for a value", types.String(t), MaxValueSize)
	}
	return nil
}

// checkValues returns the first faulty value.
func (v *verifier) checkValues() (Value, error) {
	v.hasRegisters = false
	values := v.Values
	for value := 1; value < len(values); value++ {
		// Most values pass at a glance.
		def := &values[value]
		if def.Type > Void && def.Type < firstMatrix && (def.Kind <= Result || def.Kind == Const) && def.Flags&Addressed == 0 && uint32(def.Variable) <= MaxValues {
			continue
		}
		v.hasRegisters = v.hasRegisters || def.Kind == Register
		if err := v.checkValue(Value(value)); err != nil {
			return Value(value), err
		}
	}
	return None, nil
}

func (v *verifier) checkValue(value Value) error {
	def := &v.Values[value]
	if def.Kind == Reserved {
		return nil // a fault only if it is used
	}
	if err := v.checkValueType(def.Type); err != nil {
		return err
	}
	switch {
	case def.Flags&Pinned != 0 && def.Flags&Addressed != 0:
		return fmt.Errorf("%s is both pinned and addressed", v.Describe(value))
	case def.Variable < 0 || def.Variable > MaxValues:
		return fmt.Errorf("%s belongs to variable %d, which is not from 1 to %d", v.Describe(value), def.Variable, MaxValues)
	case def.Variable != 0 && def.Kind == Register:
		return fmt.Errorf("%s is a register, and only an SSA value can be marked var", v.Describe(value))
	case def.Kind == Const && def.Type.Lanes() == 0:
		return fmt.Errorf("a number cannot have type %s", v.Module.Types.String(def.Type))
	case def.Kind != Composite:
		return nil
	}
	info, parts := v.Info(value), v.Elements(value)
	if !info.IsComposite() || info.Parts() != len(parts) {
		return fmt.Errorf("%s cannot be made of %s", v.Module.Types.String(def.Type), plural(len(parts), "part"))
	}
	for i, part := range parts {
		if want, _ := info.Part(i); v.Type(part) != want {
			return v.mismatch(part, want)
		}
		if !v.Values[part].IsLiteral() {
			return fmt.Errorf("%s is part of a literal but is not one itself", v.Describe(part))
		}
	}
	return nil
}

// checkCode returns the first faulty instruction of b.
func (v *verifier) checkCode(b Block) (int32, error) {
	f, span, values := v.Func, v.Blocks[b].Instrs, v.Values
	for index := span.Start; index < span.End; index++ {
		in := &f.Instrs[index]
		switch {
		case in.Op == OpOpaque && uint(in.Sym) < uint(len(f.Names)) && index < span.End-1:
		case in.Op == OpInvalid || in.Op >= NumOps:
			return index, fmt.Errorf("there is no operation %d", in.Op)
		case in.Op == OpCall && uint(in.Sym) >= uint(len(f.Module.Funcs)), in.Op == OpOpaque && uint(in.Sym) >= uint(len(f.Names)):
			return index, fmt.Errorf("there is no symbol %d", in.Sym)
		case in.Op.IsTerminator() != (index == span.End-1):
			return index, fmt.Errorf("block %s must end with its only terminator", f.Label(b))
		}
		for k := in.Args.Start; k < in.Args.End; k++ {
			arg := f.Operands[k]
			if def := &values[arg]; def.IsLiteral() || def.Kind == Result && def.Block == b && def.Index < index {
				continue
			}
			if err := v.checkUse(arg, b, index); err != nil {
				return index, err
			}
		}
		if v.hasRegisters && f.Values[in.Result].Kind == Register {
			if err := v.checkUse(in.Result, b, index); err != nil {
				return index, err
			}
		}
		if in.Op == OpOpaque { // any types will do
			continue
		}
		if err := f.checkTypes(in); err != nil {
			return index, err
		}
	}
	if span.Len() == 0 {
		return 0, nil
	}
	return span.End - 1, v.checkEdges(b, span.End-1)
}

func (v *verifier) checkUse(value Value, b Block, index int32) error {
	def := &v.Values[value]
	switch {
	case def.Kind == Reserved:
		return fmt.Errorf("%s is never defined", v.Describe(value))
	case def.IsLiteral() || def.Block == b && (def.Kind != Result || def.Index < index) || def.Block == Entry && b != Entry:
		return nil
	case !v.hasDominators:
		v.findDominators()
	}
	switch nodes := v.dominators.Nodes; {
	case nodes[b].Pre < 0:
		return nil
	case def.Block == b && def.Kind == Result && def.Index >= index:
		return fmt.Errorf("%s is used before its definition%s", v.Describe(value), at(v.DefPos(value)))
	case nodes[def.Block].Pre < 0 || !v.dominators.Dominates(int32(def.Block), int32(b)):
		return fmt.Errorf("%s is used in block %s, which its definition in block %s%s does not dominate",
			v.Describe(value), v.Label(b), v.Label(def.Block), at(v.DefPos(value)))
	}
	return nil
}

func (v *verifier) checkEdges(b Block, index int32) error {
	op, out, want := v.Instrs[index].Op, v.Out(b), 0
	switch op {
	case OpJump:
		want = 1
	case OpBr:
		want = 2
	case OpSwitch:
		want = max(1, len(out))
	}
	if len(out) != want {
		return fmt.Errorf("needs %s, not %d", plural(want, "target"), len(out))
	}
	for i := range out {
		if err := v.checkEdge(&out[i], index); err != nil {
			return err
		}
	}
	if op != OpSwitch {
		return nil
	}
	v.cases = v.cases[:0]
	for _, edge := range out[1:] {
		v.cases = append(v.cases, edge.Case)
	}
	slices.Sort(v.cases)
	for i := 1; i < len(v.cases); i++ {
		if v.cases[i] == v.cases[i-1] {
			return fmt.Errorf("case %d appears twice", SignExtend(v.Type(v.Args(&v.Instrs[index])[0]), v.cases[i]))
		}
	}
	return nil
}

func (v *verifier) checkEdge(edge *Edge, index int32) error {
	args, params := v.EdgeArgs(edge), v.Params(edge.To)
	if edge.To == Entry {
		return fmt.Errorf("no edge may lead to the entry block %s", v.Label(Entry))
	}
	if len(args) != len(params) {
		return v.argumentCount(edge)
	}
	for i, arg := range args {
		if err := v.checkUse(arg, edge.From, index); err != nil {
			return err
		}
		if want := v.Type(params[i]); v.Type(arg) != want {
			return fmt.Errorf("%w for %s of block %s%s", v.mismatch(arg, want), v.Describe(params[i]), v.Label(edge.To), at(v.Blocks[edge.To].Pos))
		}
	}
	return nil
}

func (f *Func) argumentCount(edge *Edge) error {
	target := &f.Blocks[edge.To]
	return fmt.Errorf("block %s%s takes %s, not %d", f.Label(edge.To), at(target.Pos), plural(target.Params.Len(), "argument"), edge.Args.Len())
}

func at(pos Pos) string {
	if pos == (Pos{}) {
		return ""
	}
	return " at " + pos.String()
}
