package ir

import (
	"errors"
	"fmt"
)

// operandType returns the type that operand i of in must have, or Invalid if
// the operand is free to choose. Where operands only have to agree with each
// other, literals get a say only if trustLiterals is set.
func (f *Func) operandType(in *Instr, i int, trustLiterals bool) Type {
	args, result, types := f.Args(in), f.Type(in.Result), f.Module.Types
	last := i == len(args)-1
	switch signatures[in.Op].form {
	case same:
		return result
	case shift:
		return onlyIf(i == 0, result)
	case bitField:
		return onlyIf(i < len(args)-2, result)
	case scalarLast:
		if last {
			return result.Scalar()
		}
		return result
	case pair:
		if fields := types.Info(result).Fields; len(fields) > 0 {
			return fields[0]
		}
	case compare, reduce:
		for _, peer := range args {
			if def := &f.Values[peer]; def.Type != Invalid && (trustLiterals || !def.IsLiteral()) {
				return def.Type
			}
		}
	case packing:
		operand, _ := packingTypes(in.Op)
		return operand
	case memory:
		if i > 0 && in.Op != OpAccess {
			if pointee := f.Info(args[0]).Elem; in.Op != OpStore && in.Op != OpAtomicStore || pointee.Scalar() != Invalid {
				return pointee
			}
		}
	case special:
		return f.specialOperandType(in, i)
	}
	return Invalid
}

func (f *Func) specialOperandType(in *Instr, i int) Type {
	args, result := f.Args(in), f.Type(in.Result)
	switch in.Op {
	case OpSelect:
		return onlyIf(i > 0, result)
	case OpConstruct:
		if info := f.Info(in.Result); info.Parts() == len(args) {
			part, _ := info.Part(i)
			return part
		}
	case OpUpdate:
		if i == len(args)-1 && i > 0 {
			part, _ := f.follow(result, args[1:i])
			return part
		}
		return onlyIf(i == 0, result)
	case OpCall:
		if params := f.Module.Funcs[in.Sym].ParamTypes; i < len(params) {
			return params[i]
		}
	case OpBr:
		return Bool
	case OpRet:
		return onlyIf(f.Result != Void, f.Result)
	}
	return Invalid
}

func onlyIf(condition bool, t Type) Type {
	if condition {
		return t
	}
	return Invalid
}

func packingTypes(op Op) (operand, result Type) {
	switch op {
	case OpPackSnorm4x8, OpPackUnorm4x8:
		return Vec(F32, 4), I32
	case OpUnpackSnorm4x8, OpUnpackUnorm4x8:
		return I32, Vec(F32, 4)
	case OpPackSnorm2x16, OpPackUnorm2x16, OpPackHalf2x16:
		return Vec(F32, 2), I32
	}
	return I32, Vec(F32, 2)
}

// follow returns the type of the part of t that the indices select.
func (f *Func) follow(t Type, indices []Value) (Type, error) {
	types := f.Module.Types
	for _, index := range indices {
		info := types.Info(t)
		n, constant := f.Int(index)
		switch {
		case !info.IsComposite():
			return Invalid, fmt.Errorf("cannot index %s", types.String(t))
		case !isScalarInt(f.Type(index)):
			return Invalid, fmt.Errorf("index %s is not an integer", f.Describe(index))
		case info.Kind != StructKind:
			t = info.Elem
		case !constant || n < 0 || n >= int64(len(info.Fields)):
			return Invalid, fmt.Errorf("a field of %s is chosen by a literal below %d, not by %s", types.String(t), len(info.Fields), f.Describe(index))
		default:
			t = info.Fields[n]
		}
	}
	return t, nil
}

func isScalarInt(t Type) bool { return t >= I8 && t <= I64 }

// checkTypes checks the operands and the result of an instruction against its operation.
func (f *Func) checkTypes(in *Instr) error {
	sig, args, types := &signatures[in.Op], f.Args(in), f.Module.Types
	if want := f.arity(in); len(args) != want {
		return errOperandCount(want, len(args))
	}
	for i, arg := range args {
		if want := f.operandType(in, i, true); want != Invalid && f.Type(arg) != want {
			return f.mismatch(arg, want)
		}
	}
	if sig.domain != anyType && sig.form != memory && !sig.domain.holds(f.Type(args[0])) {
		return fmt.Errorf("works on %s, not on %s", sig.domain, types.String(f.Type(args[0])))
	}
	got := f.Type(in.Result)
	if in.Result == None {
		got = Void
	}
	want, err := f.resultType(in, got)
	switch {
	case err != nil:
		return err
	case want == Invalid || want == Void && got == Void && !in.Op.HasEffects():
		return fmt.Errorf("cannot yield %s from these operands", types.String(got))
	case got != want:
		if got == Void {
			return fmt.Errorf("yields %s, which needs a name, as in %%x: %[1]s = %s", types.String(want), in.Op)
		}
		return fmt.Errorf("yields %s, not %s", types.String(want), types.String(got))
	}
	return nil
}

func (f *Func) arity(in *Instr) int {
	switch sig := &signatures[in.Op]; {
	case in.Op == OpCall:
		return len(f.Module.Funcs[in.Sym].ParamTypes)
	case in.Op == OpRet && f.Result != Void:
		return 1
	case sig.variadic && in.Op != OpRet:
		return max(in.Args.Len(), int(sig.operands))
	default:
		return int(sig.operands)
	}
}

func errOperandCount(want, got int) error {
	return fmt.Errorf("takes %s, not %d", plural(want, "operand"), got)
}

func (f *Func) mismatch(v Value, want Type) error {
	types, defined := f.Module.Types, ""
	if pos := f.DefPos(v); !f.Values[v].IsLiteral() && pos != (Pos{}) {
		defined = fmt.Sprintf(" (defined at %s)", pos)
	}
	return fmt.Errorf("%s%s is %s where %s is needed", f.Describe(v), defined, types.String(f.Type(v)), types.String(want))
}

// resultType returns the type that in yields. Where it has a choice, that is
// the stated type if allowed and Invalid if not.
func (f *Func) resultType(in *Instr, stated Type) (Type, error) {
	args, first := f.Args(in), Invalid
	if len(args) > 0 {
		first = f.Type(args[0])
	}
	switch signatures[in.Op].form {
	case free:
		return stated, nil
	case same, scalarLast:
		return onlyIf(in.Op != OpCross || first.Lanes() == 3, first), nil
	case shift:
		count := f.Type(args[1])
		return onlyIf(count.IsInt() && count.Lanes() == first.Lanes(), first), nil
	case bitField:
		return onlyIf(isScalarInt(f.Type(args[len(args)-2])) && isScalarInt(f.Type(args[len(args)-1])), first), nil
	case pair:
		second, fields := first, f.Info(in.Result).Fields
		if in.Op == OpFrexp {
			second = Vec(I32, first.Lanes())
		}
		return onlyIf(len(fields) == 2 && fields[1] == second, stated), nil
	case compare:
		return Vec(Bool, first.Lanes()), nil
	case reduce:
		return first.Scalar(), nil
	case matrix:
		return matrixResult(in.Op, first, f.Type(args[len(args)-1])), nil
	case convert:
		return onlyIf(converts(in.Op, first, stated), stated), nil
	case packing:
		_, result := packingTypes(in.Op)
		return result, nil
	case memory:
		return f.memoryResult(in, stated)
	}
	return f.specialResult(in, first, stated)
}

func matrixResult(op Op, left, right Type) Type {
	scalar := onlyIf(left.Scalar() == right.Scalar(), left.Scalar())
	columns, rows := left.Dims()
	rightColumns, rightRows := right.Dims()
	switch {
	case op == OpTranspose:
		return Mat(scalar, rows, columns)
	case op == OpDeterminant:
		return onlyIf(left.IsMatrix() && columns == rows, scalar)
	case op == OpInverse:
		return onlyIf(left.IsMatrix() && columns == rows, left)
	case op == OpOuter:
		return Mat(scalar, right.Lanes(), left.Lanes())
	case left.IsVector():
		return onlyIf(left.Lanes() == rightRows, Vec(scalar, rightColumns))
	case right.IsVector():
		return onlyIf(right.Lanes() == columns, Vec(scalar, rows))
	}
	return onlyIf(columns == rightRows, Mat(scalar, rightColumns, rows))
}

func converts(op Op, from, to Type) bool {
	if from.Lanes() != to.Lanes() {
		return false
	}
	switch op {
	case OpSExt, OpZExt:
		return to.IsInt() && to.Bits() > from.Bits()
	case OpNarrow:
		return to.IsInt() && to.Bits() < from.Bits()
	case OpFPToSI, OpFPToUI:
		return to.IsInt()
	}
	return to.IsFloat()
}

func (f *Func) memoryResult(in *Instr, stated Type) (Type, error) {
	types, args := f.Module.Types, f.Args(in)
	result := types.Info(stated)
	if in.Op == OpLocal {
		return onlyIf(result.Kind == PointerKind && types.Info(result.Elem).Size <= MaxValueSize, stated), nil
	}
	pointer := f.Info(args[0])
	if pointer.Kind != PointerKind {
		return Invalid, fmt.Errorf("%s is not a pointer", f.Describe(args[0]))
	}
	pointee := types.Info(pointer.Elem)
	switch in.Op {
	case OpAccess:
		part, err := f.follow(pointer.Elem, args[1:])
		return onlyIf(result.Kind == PointerKind && result.Elem == part, stated), err
	case OpArrayLen:
		return onlyIf(pointee.Kind == ArrayKind, I32), nil
	case OpLoad, OpAtomicLoad:
		return onlyIf(result.Shape == pointee.Shape, stated), nil
	case OpStore, OpAtomicStore:
		if f.Info(args[1]).Shape != pointee.Shape {
			return Invalid, f.mismatch(args[1], pointee.Shape)
		}
		return Void, nil
	}
	if domain := signatures[in.Op].domain; !pointer.Elem.IsScalar() || !domain.holds(pointer.Elem) {
		return Invalid, fmt.Errorf("cannot work on %s", types.String(pointer.Elem))
	}
	return pointer.Elem, nil
}

func (f *Func) specialResult(in *Instr, first, stated Type) (Type, error) {
	types, args := f.Module.Types, f.Args(in)
	switch in.Op {
	case OpCopy:
		return onlyIf(types.Info(first).Shape == types.Info(stated).Shape, stated), nil
	case OpSelect:
		return onlyIf(first == Bool || first == Vec(Bool, stated.Lanes()), stated), nil
	case OpConstruct:
		return stated, f.checkConstruct(args, stated)
	case OpExtract:
		return f.follow(first, args[1:])
	case OpUpdate:
		_, err := f.follow(first, args[1:len(args)-1])
		return first, err
	case OpShuffle:
		return f.shuffleResult(args)
	case OpBitcast:
		plain := func(t Type) bool { return t.Lanes() > 0 && t.Scalar() != Bool }
		return onlyIf(plain(first) && plain(stated) && types.Info(first).Size == types.Info(stated).Size, stated), nil
	case OpDemoted:
		return Bool, nil
	case OpCall:
		return f.Module.Funcs[in.Sym].Result, nil
	case OpSwitch:
		if !isScalarInt(first) {
			return Invalid, fmt.Errorf("selector %s is not an integer", f.Describe(args[0]))
		}
	}
	return Void, nil
}

func (f *Func) checkConstruct(args []Value, t Type) error {
	types, given := f.Module.Types, len(args)
	info := types.Info(t)
	if !info.IsComposite() {
		return fmt.Errorf("%s is not a composite", types.String(t))
	}
	if t.IsVector() {
		for _, arg := range args {
			if Vec(t.Scalar(), f.Type(arg).Lanes()) != f.Type(arg) {
				return f.mismatch(arg, t.Scalar())
			}
			given += f.Type(arg).Lanes() - 1
		}
	}
	if given != info.Parts() {
		return fmt.Errorf("%s has %s, not %d", types.String(t), plural(info.Parts(), "part"), given)
	}
	return nil
}

func (f *Func) shuffleResult(args []Value) (Type, error) {
	left, right := f.Type(args[0]), f.Type(args[1])
	if !left.IsVector() || !right.IsVector() || left.Scalar() != right.Scalar() {
		return Invalid, errors.New("needs two vectors of one scalar")
	}
	for _, lane := range args[2:] {
		if n, ok := f.Int(lane); !ok || n < 0 || n >= int64(left.Lanes()+right.Lanes()) {
			return Invalid, fmt.Errorf("lane %s is not a literal below %d", f.Describe(lane), left.Lanes()+right.Lanes())
		}
	}
	return Vec(left.Scalar(), len(args)-2), nil
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
