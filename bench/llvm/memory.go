package llvm

import (
	"fmt"

	"github.com/coalesce/coalesce/ir"
)

func (w *writer) info(t ir.Type) *ir.TypeInfo { return w.f.Module.Types.Info(t) }

func (w *writer) inMemory(t ir.Type) bool { return !w.outline && isAggregate(w.info(t)) }

// passedAs gives a small aggregate as its words, and a large one as its address.
func (w *writer) passedAs(t ir.Type) string {
	if size := w.info(t).Size; w.inMemory(t) && size <= 16 {
		return fmt.Sprintf("[%d x i64]", words(size))
	}
	return typeName(t)
}

func (w *writer) returnedAs(t ir.Type) string {
	if w.inMemory(t) && w.passedAs(t) == "ptr" {
		return "void"
	}
	return w.passedAs(t)
}

func (w *writer) arrivesInWords(v ir.Value) bool { return w.passedAs(w.f.Type(v)) != w.typeOf(v) }

func (w *writer) frame() {
	if w.outline {
		w.line("%%sink = alloca [32 x i8], align 16")
		return
	}
	allocate := func(v ir.Value, t ir.Type) { w.line("%s = alloca [%d x i64]", w.value(v), words(w.info(t).Size)) }
	for v := range ir.Value(len(w.f.Values)) {
		switch def, in := &w.f.Values[v], w.f.Def(v); {
		case def.Kind == ir.Register, def.Kind == ir.Param && w.inMemory(def.Type):
			allocate(v, def.Type)
		case in != nil && in.Op == ir.OpLocal:
			allocate(v, w.f.Info(v).Elem)
		}
	}
	for _, param := range w.f.Params(ir.Entry) {
		switch t, passed := w.f.Type(param), fmt.Sprintf("%%passed%d", param); {
		case w.arrivesInWords(param):
			w.line("store %s %s, %s", w.passedAs(t), passed, w.typed(param))
		case w.inMemory(t):
			w.copy(w.value(param), passed, t)
		}
	}
}

func (w *writer) argument(v ir.Value) string {
	if !w.arrivesInWords(v) {
		return w.typed(v)
	}
	t := w.passedAs(w.f.Type(v))
	return t + " " + w.temp("load %s, %s", t, w.typed(v))
}

func (w *writer) ret(args []ir.Value) {
	if w.returnedAs(w.f.Result) != "void" {
		w.line("ret %s", w.argument(args[0]))
		return
	}
	if len(args) > 0 {
		w.store("%result", args[0])
	}
	w.line("ret void")
}

// call may pass one address as both argument and result, since a callee copies its parameters first.
func (w *writer) call(name string, in *ir.Instr) {
	t, args := w.f.Type(in.Result), w.list(w.f.Args(in), w.argument)
	switch {
	case in.Result == ir.None:
		w.line("call void %s(%s)", symbol(name), args)
	case w.returnedAs(t) == "void":
		if args != "" {
			args = ", " + args
		}
		w.line("call void %s(ptr sret(i8) %s%s)", symbol(name), w.value(in.Result), args)
	case w.inMemory(t):
		w.line("store %s %s, %s", w.passedAs(t), w.temp("call %s %s(%s)", w.passedAs(t), symbol(name), args), w.typed(in.Result))
	default:
		w.line("%s = call %s %s(%s)", w.value(in.Result), typeName(t), symbol(name), args)
	}
}

var atomics = map[ir.Op]string{
	ir.OpAtomicSwap: "xchg", ir.OpAtomicAdd: "add", ir.OpAtomicSub: "sub", ir.OpAtomicAnd: "and", ir.OpAtomicOr: "or", ir.OpAtomicXor: "xor",
	ir.OpAtomicSMin: "min", ir.OpAtomicSMax: "max", ir.OpAtomicUMin: "umin", ir.OpAtomicUMax: "umax",
}

// memory writes the operations on aggregates, pointers and functions.
func (w *writer) memory(in *ir.Instr) {
	args, result := w.f.Args(in), w.value(in.Result)
	if in.Op == ir.OpLoad || in.Op == ir.OpStore {
		if w.info(w.f.Info(args[0]).Elem).MemoryOnly {
			w.refuse(in.Op.String() + " with an explicit layout")
		}
	}
	switch in.Op {
	case ir.OpLocal: // in the frame
	case ir.OpZero:
		w.clear(result, w.f.Type(in.Result))
	case ir.OpCopy, ir.OpMove:
		w.store(result, args[0])
	case ir.OpSelect:
		w.load(w.temp("select %s", w.list(args, w.typed)))
	case ir.OpConstruct:
		for i, part := range args {
			_, offset := w.f.Info(in.Result).Part(i)
			w.store(w.temp("getelementptr inbounds i8, ptr %s, i64 %d", result, offset), part)
		}
	case ir.OpExtract:
		w.load(w.address(w.value(args[0]), w.f.Type(args[0]), args[1:]))
	case ir.OpUpdate:
		w.store(w.address(result, w.f.Type(in.Result), args[1:len(args)-1]), args[len(args)-1])
	case ir.OpAccess:
		w.define("ptr " + w.address(w.value(args[0]), w.f.Info(args[0]).Elem, args[1:]))
	case ir.OpLoad:
		w.load(w.value(args[0]))
	case ir.OpStore:
		w.store(w.value(args[0]), args[1])
	case ir.OpCall:
		w.call(w.f.Module.Funcs[in.Sym].Name, in)
	case ir.OpOpaque:
		w.declare(w.f.Names[in.Sym])
		w.call(w.f.Names[in.Sym], in)
	default:
		w.atomic(in)
	}
}

func (w *writer) atomic(in *ir.Instr) {
	operands, result := w.list(w.f.Args(in), w.typed), w.value(in.Result)
	switch args := w.f.Args(in); {
	case in.Op == ir.OpFence:
		w.line("fence seq_cst")
	case in.Op == ir.OpAtomicLoad:
		w.line("%s = load atomic %s, %s seq_cst, align %d", result, w.typeOf(in.Result), operands, w.f.Info(in.Result).Size)
	case in.Op == ir.OpAtomicStore:
		w.line("store atomic %s, %s seq_cst, align %d", w.typed(args[1]), w.typed(args[0]), w.f.Info(args[1]).Size)
	case atomics[in.Op] != "":
		w.line("%s = atomicrmw %s %s seq_cst", result, atomics[in.Op], operands)
	default:
		w.refuse(in.Op.String())
	}
}

func (w *writer) address(base string, t ir.Type, indices []ir.Value) string {
	for _, index := range indices {
		info := w.info(t)
		if info.Kind == ir.StructKind {
			field, _ := w.f.Int(index)
			base, t = w.temp("getelementptr inbounds i8, ptr %s, i64 %d", base, info.Offsets[field]), info.Fields[field]
		} else {
			base, t = w.temp("getelementptr inbounds [%d x i8], ptr %s, i64 %s", info.Stride, base, w.clamp(index, info.Len)), info.Elem
		}
	}
	return base
}

// load reads the result of the current instruction.
func (w *writer) load(address string) {
	switch v, t := w.at.Result, w.f.Type(w.at.Result); {
	case w.inMemory(t):
		w.copy(w.value(v), address, t)
	case t.Scalar() == ir.Bool:
		bytes := typeName(ir.Vec(ir.I8, t.Lanes()))
		w.line("%s = trunc nuw %s %s to %s", w.value(v), bytes, w.temp("load %s, ptr %s, align 1", bytes, address), typeName(t))
	default:
		w.line("%s = load %s, ptr %s, align %d", w.value(v), typeName(t), address, w.info(t).Align)
	}
}

func (w *writer) store(address string, v ir.Value) {
	switch t := w.f.Type(v); {
	case w.f.IsUndef(v):
	case w.inMemory(t) && w.f.Values[v].Kind == ir.Zero:
		w.clear(address, t)
	case w.inMemory(t):
		w.copy(address, w.value(v), t)
	case t.Scalar() == ir.Bool:
		bytes := typeName(ir.Vec(ir.I8, t.Lanes()))
		w.line("store %s %s, ptr %s, align 1", bytes, w.temp("zext %s to %s", w.typed(v), bytes), address)
	default:
		w.line("store %s, ptr %s, align %d", w.typed(v), address, w.info(t).Align)
	}
}

func (w *writer) copy(to, from string, t ir.Type) {
	w.line("call void @llvm.memcpy(ptr align %d %s, ptr align %[1]d %[3]s, i64 %d, i1 false)", w.info(t).Align, to, from, w.info(t).Size)
}

func (w *writer) clear(address string, t ir.Type) {
	w.line("call void @llvm.memset(ptr align %d %s, i8 0, i64 %d, i1 false)", w.info(t).Align, address, w.info(t).Size)
}
