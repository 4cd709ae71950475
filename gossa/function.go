package gossa

import (
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/coalesce/coalesce/internal/pass/promote"
	"github.com/coalesce/coalesce/ir"
)

// function translates one function.
type function struct {
	*importer
	b       *ir.Builder
	values  map[ssa.Value]ir.Value
	places  map[ssa.Value]promote.Place // addresses within the locals that became values
	numbers map[number]ir.Value
	blocks  []ir.Block
	slots   map[edge]int // the place of an edge among its target's predecessors
}

type number struct {
	t    ir.Type
	bits uint64
}

type edge struct{ from, to *ssa.BasicBlock }

func (im *importer) translate(source *ssa.Function) error {
	fn := &function{
		importer: im, b: ir.NewBuilder(im.funcs[source]), blocks: make([]ir.Block, len(source.Blocks)),
		values: map[ssa.Value]ir.Value{}, places: map[ssa.Value]promote.Place{}, slots: map[edge]int{}, numbers: map[number]ir.Value{},
	}
	for i, input := range inputs(source) {
		fn.values[input] = fn.name(fn.b.Arg(i), input.Name())
	}
	// In this order every value comes before its uses, phis aside. Only a panic leads to Recover.
	order := slices.DeleteFunc(source.DomPreorder(), func(block *ssa.BasicBlock) bool { return block == source.Recover })
	for _, block := range order[1:] {
		fn.declareBlock(block)
	}
	for _, block := range order {
		fn.b.SetBlock(fn.blocks[block.Index])
		for _, in := range block.Instrs {
			fn.moveTo(in)
			fn.instruction(in)
		}
	}
	return fn.b.Finish()
}

func (fn *function) moveTo(in ssa.Instruction) {
	if in.Pos().IsValid() {
		fn.b.SetPos(fn.position(in.Pos()))
	}
}

func (fn *function) declareBlock(block *ssa.BasicBlock) {
	fn.moveTo(block.Instrs[0])
	fn.blocks[block.Index] = fn.b.NewBlock(block.Comment)
	for _, phi := range fn.phis(block) {
		fn.values[phi] = fn.name(fn.b.AddParam(fn.blocks[block.Index], fn.typeOf(phi.Type())), phi.Comment)
	}
	for i, from := range block.Preds {
		fn.slots[edge{from, block}] = i
	}
}

// phis returns those that become parameters.
func (fn *function) phis(block *ssa.BasicBlock) (list []*ssa.Phi) {
	for _, in := range block.Instrs {
		phi, ok := in.(*ssa.Phi)
		if !ok {
			break
		}
		if !fn.sharesMemory(phi) {
			list = append(list, phi)
		}
	}
	return list
}

// name gives v its first hint.
func (fn *function) name(v ir.Value, name string) ir.Value {
	if def := fn.b.Def(v); def.Hint == 0 && !def.IsLiteral() {
		fn.b.SetHint(v, hint(name))
	}
	return v
}

// hint drops the names that go/ssa makes up, such as "&&".
func hint(name string) string {
	if !token.IsIdentifier(name) || name == "_" || name == "rangeindex" || name == "complit" {
		return ""
	}
	return name
}

func (fn *function) instruction(in ssa.Instruction) {
	switch in := in.(type) {
	case *ssa.Phi:
	case *ssa.DebugRef:
		variable, _ := in.Object().(*types.Var)
		if v := fn.values[in.X]; v != ir.None && !in.IsAddr && variable != nil && !variable.IsField() && variable.Kind() != types.PackageVar {
			fn.name(v, variable.Name())
		}
	case *ssa.Jump:
		to := fn.target(in.Block(), 0)
		fn.b.Jump(to.Block, to.Args...)
	case *ssa.If:
		fn.b.Branch(fn.value(in.Cond), fn.target(in.Block(), 0), fn.target(in.Block(), 1))
	case *ssa.Return:
		fn.ret(in.Results)
	case *ssa.Panic:
		fn.opaque(in, ir.Void)
		fn.b.Emit(ir.OpUnreachable, ir.None, 0)
	case *ssa.Store:
		fn.store(in)
	case ssa.Value:
		if !fn.definePlace(in) {
			fn.values[in] = fn.compute(in)
		}
	default:
		fn.opaque(in, ir.Void)
	}
}

func (fn *function) compute(in ssa.Value) (v ir.Value) {
	t := fn.typeOf(in.Type())
	switch in := in.(type) {
	case *ssa.BinOp:
		v = fn.binary(in, t)
	case *ssa.UnOp:
		v = fn.unary(in, t)
	case *ssa.Convert:
		v = fn.convert(in.X, in.Type())
	case *ssa.ChangeType:
		v = fn.convert(in.X, in.Type())
	case *ssa.Alloc:
		v = fn.allocate(in, t)
	case *ssa.FieldAddr:
		v = fn.access(t, in.X, fn.field(in.Field))
	case *ssa.IndexAddr:
		v = fn.access(t, in.X, fn.index(in.Index))
	case *ssa.Field:
		v = fn.extract(t, in.X, fn.field(in.Field))
	case *ssa.Extract:
		v = fn.extract(t, in.Tuple, fn.field(in.Index))
	case *ssa.Index:
		v = fn.extract(t, in.X, fn.index(in.Index))
	case *ssa.Call:
		v = fn.intrinsic(&in.Call, t)
		if v == ir.None {
			if callee := fn.callee(&in.Call); callee != nil {
				return fn.b.Call(fn.funcs[callee], fn.operands(in.Call.Args, fn.funcs[callee].ParamTypes)...)
			}
		}
	}
	if v == ir.None {
		return fn.opaque(in.(ssa.Instruction), t)
	}
	return v
}

// opaque names the operation after the function that it calls, or else after its kind in go/ssa.
func (fn *function) opaque(in ssa.Instruction, t ir.Type) ir.Value {
	name, operands := "go."+strings.ToLower(reflect.TypeOf(in).Elem().Name()), in.Operands(nil)
	if call, ok := in.(*ssa.Call); ok {
		switch callee := call.Call.Value.(type) {
		case *ssa.Function:
			name, operands = callee.String(), operands[1:]
		case *ssa.Builtin:
			name, operands = "go."+callee.Name(), operands[1:]
		}
	}
	var args []ir.Value
	for _, operand := range operands {
		if *operand != nil {
			args = append(args, fn.value(*operand))
		}
	}
	return fn.b.Opaque(name, t, args...)
}

func (fn *function) target(from *ssa.BasicBlock, successor int) ir.Target {
	to := from.Succs[successor]
	target, slot := ir.To(fn.blocks[to.Index]), fn.slots[edge{from, to}]
	for _, phi := range fn.phis(to) {
		target.Args = append(target.Args, fn.valueAs(phi.Edges[slot], fn.typeOf(phi.Type())))
	}
	return target
}

func (fn *function) ret(results []ssa.Value) {
	switch t := fn.b.Func().Result; len(results) {
	case 0:
		fn.b.Ret(ir.None)
	case 1:
		fn.b.Ret(fn.valueAs(results[0], t))
	default:
		fn.b.Ret(fn.b.Op(ir.OpConstruct, t, fn.operands(results, fn.table.Info(t).Fields)...))
	}
}

func (fn *function) operands(sources []ssa.Value, wanted []ir.Type) []ir.Value {
	values := make([]ir.Value, len(sources))
	for i, source := range sources {
		values[i] = fn.valueAs(source, wanted[i])
	}
	return values
}

// valueAs covers the few places where go/ssa lets two spellings of an opaque type meet.
func (fn *function) valueAs(source ssa.Value, t ir.Type) ir.Value {
	v := fn.value(source)
	if fn.b.Def(v).Type != t {
		return fn.b.Opaque("go.changetype", t, v)
	}
	return v
}

func (fn *function) value(source ssa.Value) ir.Value {
	switch source := source.(type) {
	case *ssa.Const:
		return fn.constant(source)
	case *ssa.Global, *ssa.Function, *ssa.Builtin:
		return fn.b.Opaque("&"+source.String(), fn.typeOf(source.Type()))
	}
	return fn.values[source]
}

func (fn *function) constant(c *ssa.Const) ir.Value {
	switch t := fn.typeOf(c.Type()); {
	case c.Value == nil:
		return fn.b.Zero(t)
	case t == ir.Bool:
		return fn.b.Bool(constant.BoolVal(c.Value))
	case t == ir.F32:
		x, _ := constant.Float32Val(constant.ToFloat(c.Value))
		return fn.number(t, ir.FloatBits(t, float64(x)))
	case t == ir.F64:
		return fn.number(t, ir.FloatBits(t, c.Float64()))
	case t.IsInt() && isUnsigned(c.Type()):
		return fn.number(t, c.Uint64())
	case t.IsInt():
		return fn.number(t, uint64(c.Int64()))
	default:
		return fn.b.Opaque("go.const", t)
	}
}

// number makes each literal once, as every later stage spends time on each.
func (fn *function) number(t ir.Type, bits uint64) ir.Value {
	key := number{t, bits}
	if fn.numbers[key] == ir.None {
		fn.numbers[key] = fn.b.Const(t, bits)
	}
	return fn.numbers[key]
}
