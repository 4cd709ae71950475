package spirv

import (
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// maxArgumentReach is how many instructions before a call its arguments are looked for.
const maxArgumentReach = 128

// arguments takes out the temporaries through which glslang passes arguments.
// Where the callee only reads its parameter and x stays as it is until the call,
//
//	param = x;  f(param);
//
// becomes f(x).
type arguments struct {
	uses []use // by value; empty if the function has no calls
}

// use is how often a value is read, up to manyUses, or what has become of it.
type use uint8

const (
	manyUses use = 3 + iota
	replaced     // a temporary, whose new id is that of the variable to pass
	unread       // a load that only fed one
)

func (a *arguments) isReplaced(v ir.Value) bool { return len(a.uses) > 0 && a.uses[v] == replaced }

func (a *arguments) isUnread(v ir.Value) bool { return len(a.uses) > 0 && a.uses[v] == unread }

func (w *funcWriter) findArguments() {
	f, a := w.f, &w.arguments
	a.uses = a.uses[:0]
	if w.body.locals == 0 || !slices.ContainsFunc(f.Instrs, func(in ir.Instr) bool { return in.Op == ir.OpCall }) {
		return
	}
	if w.parameters.first == nil {
		w.parameters = findParameterUse(w.IR)
	}
	uses := scratch.Zeroed(a.uses, len(f.Values))
	for _, v := range f.Operands {
		uses[v] = min(uses[v]+1, manyUses)
	}
	a.uses = uses
	for b := range ir.Block(len(f.Blocks)) {
		code := f.Code(b)
		for i := range code {
			if code[i].Op != ir.OpCall || !w.plan.Blocks[b].Reachable {
				continue
			}
			for arg, v := range f.Args(&code[i]) {
				if a.uses[v] == 2 && w.isArgumentTemporary(v) && w.parameters.isReadOnly(&code[i], arg) {
					w.replaceArgument(v, code[max(0, i-maxArgumentReach):i+1])
				}
			}
		}
	}
}

func (w *funcWriter) isArgumentTemporary(v ir.Value) bool {
	in := w.f.Def(v)
	if in == nil || in.Op != ir.OpLocal {
		return false
	}
	id := w.f.Values[v].ID
	name := w.nameOf(id)
	return (name == "" || isTemporary(name)) && len(w.inst(int(w.ids[id].at))) == 4
}

// replaceArgument looks for a variable that holds what the temporary does, in code that ends with its call.
func (w *funcWriter) replaceArgument(temporary ir.Value, code []ir.Instr) {
	f := w.f
	store := len(code) - 1
	for store >= 0 && (code[store].Op != ir.OpStore || f.Args(&code[store])[0] != temporary) {
		store--
	}
	if store < 0 || !w.isPlain(&code[store], spv.OpStore, 3) {
		return
	}
	id, v := f.Values[temporary].ID, f.Args(&code[store])[1]
	if r := w.regOf[v]; r != coalesce.NoReg {
		reg := &w.registers[r]
		written := slices.ContainsFunc(code[store:len(code)-1], func(in ir.Instr) bool { return w.regOf[in.Result] == r })
		if !written && reg.pointerType == w.typeOfID(id) && w.plan.Registers[r].Flags == w.ids[id].flags {
			w.pass(reg.variable, temporary)
		}
		return
	}
	load := slices.IndexFunc(code[:store], func(in ir.Instr) bool { return in.Result == v })
	if load < 0 || code[load].Op != ir.OpLoad || !w.isPlain(&code[load], spv.OpLoad, 4) {
		return
	}
	source := f.Args(&code[load])[0]
	from := f.Values[source].ID
	if !isOwnMemory(f, source) || w.typeOfID(from) != w.typeOfID(id) || w.ids[from].flags != w.ids[id].flags || w.arguments.isReplaced(source) {
		return
	}
	if !slices.ContainsFunc(code[load:], func(in ir.Instr) bool { return w.mayWrite(&in, source) }) {
		w.pass(from, temporary)
		if w.arguments.uses[v] == 1 {
			w.arguments.uses[v] = unread
		}
	}
}

// pass puts a variable in the place of a temporary.
func (w *funcWriter) pass(variable uint32, temporary ir.Value) {
	w.newIDs[temporary], w.arguments.uses[temporary] = variable, replaced
}

func (m *Module) typeOfID(id uint32) uint32 { return m.words[m.ids[id].at+1] }

// isPlain reports whether in stands for an instruction of that opcode and length, and so has no memory operands.
func (w *funcWriter) isPlain(in *ir.Instr, op spv.Op, words int) bool {
	at, _ := in.Pos.Word()
	return w.words[at] == op.Head(words)
}

// isOwnMemory reports whether a pointer is a variable of the function, or one of its parameters.
func isOwnMemory(f *ir.Func, pointer ir.Value) bool {
	if in := f.Def(pointer); in != nil {
		return in.Op == ir.OpLocal
	}
	return f.Values[pointer].Kind == ir.Param && f.Values[pointer].Block == ir.Entry
}

// mayWrite reports whether in may change a variable or a parameter. Any two parameters may point to the same thing.
func (w *funcWriter) mayWrite(in *ir.Instr, memory ir.Value) bool {
	f := w.f
	if in.Op == ir.OpLoad || in.Op == ir.OpAccess {
		return false
	}
	for arg, v := range f.Args(in) {
		if f.Info(v).Kind != ir.PointerKind || in.Op == ir.OpCall && w.parameters.isReadOnly(in, arg) {
			continue
		}
		root := rootOf(f, v)
		bothParameters := f.Values[root].Kind == ir.Param && f.Values[memory].Kind == ir.Param
		if root == memory || bothParameters || !isOwnMemory(f, root) && f.Values[root].Kind != ir.GlobalRef {
			return true
		}
	}
	return false
}
