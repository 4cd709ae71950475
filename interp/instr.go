package interp

import (
	"slices"

	"github.com/coalesce/coalesce/internal/arith"
	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/pass/simplify"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/subgroup"
	"github.com/coalesce/coalesce/ir"
)

// instr compiles an instruction that is not a terminator.
func (c *compiler) instr(in *ir.Instr) {
	args, dst, n := c.f.Args(in), c.slot(in.Result), c.widthOf(in.Result)
	others := args
	if in.Op == ir.OpUpdate {
		others = args[1:]
	}
	if !slices.Contains(others, in.Result) {
		c.compute(in, dst, n)
		return
	}
	// A register that is an operand too must not change before it has been read.
	result := c.fresh(n)
	c.compute(in, result, n)
	c.copyWords(dst, result, n)
}

func (c *compiler) compute(in *ir.Instr, dst, n int32) {
	f, args := c.f, c.f.Args(in)
	switch op := in.Op; {
	case op == ir.OpUndef, op == ir.OpZero:
		if f.Values[in.Result].Kind == ir.Register {
			c.copyWords(dst, c.fresh(n), n)
		}
	case op == ir.OpCopy, op == ir.OpMove, op == ir.OpConstruct, op == ir.OpBitcast && c.widthOf(args[0]) == n:
		for _, arg := range args {
			c.copyWords(dst, c.slot(arg), c.widthOf(arg))
			dst += c.widthOf(arg)
		}
	case op == ir.OpBitcast:
		c.emit(step{opcode: opRepack, dst: dst, a: c.slot(args[0]), b: int32(f.Type(in.Result)), c: int32(f.Type(args[0]))})
	case op == ir.OpSelect && f.Type(args[0]) == ir.Bool && n != 1:
		c.emitBulk(step{opcode: opChoose, n: n, dst: dst, a: c.slot(args[0]), b: c.slot(args[1]), c: c.slot(args[2])})
	case op == ir.OpExtract:
		fixed, varying := c.locate(f.Type(args[0]), args[1:])
		c.emitBulk(step{opcode: opGather, n: n, dst: dst, a: c.slot(args[0]) + fixed, b: varying})
	case op == ir.OpUpdate:
		part := args[len(args)-1]
		fixed, varying := c.locate(f.Type(args[0]), args[1:len(args)-1])
		c.copyWords(dst, c.slot(args[0]), n)
		c.emitBulk(step{opcode: opScatter, n: c.widthOf(part), dst: dst + fixed, a: c.slot(part), b: varying})
	case op == ir.OpShuffle:
		both, _ := c.pack(args[:2])
		for i, arg := range args[2:] {
			lane, _ := f.Int(arg)
			c.copyWords(dst+int32(i), both+int32(lane), 1)
		}
	case op == ir.OpAny, op == ir.OpAll:
		c.reduce(op, dst, args[0])
	case op == ir.OpCall, op == ir.OpOpaque:
		c.call(in, dst)
	case op.Is(ir.Memory):
		c.memoryInstr(in, dst)
	case !op.Is(ir.Derived):
		s := step{n: n, dst: dst, apply: arith.Of(op, f.Type(in.Result), f.Type(args[0]))}
		s.a, s.b, s.c = c.slot(args[0]), c.slot(args[len(args)/2]), c.slot(args[len(args)-1])
		if n > 1 {
			s.opcode = opApplyN
		}
		c.emit(s)
	default:
		c.derived(in, dst, n)
	}
}

func (c *compiler) reduce(op ir.Op, dst int32, lanes ir.Value) {
	join, from := arith.Of(ir.OpAnd, ir.Bool, ir.Bool), c.slot(lanes)
	if op == ir.OpAny {
		join = arith.Of(ir.OpOr, ir.Bool, ir.Bool)
	}
	c.copyWords(dst, from, 1)
	for lane := int32(1); lane < c.widthOf(lanes); lane++ {
		c.emit(step{dst: dst, a: dst, b: from + lane, c: dst, apply: join})
	}
}

// locate returns the offset in words of a part of a t, as a constant and the slot of what to add.
func (c *compiler) locate(t ir.Type, indices []ir.Value) (fixed, varying int32) {
	varying = c.splat(0)
	for _, index := range indices {
		info := c.types.Info(t)
		i, constant := c.constantIndex(info, index)
		t, _ = info.Part(i)
		fixed += c.partOffset(info, i)
		if !constant {
			varying = c.index(opIndex, varying, index, info.Len, int(c.width(t)))
		}
	}
	return fixed, varying
}

func (c *compiler) constantIndex(info *ir.TypeInfo, index ir.Value) (int, bool) {
	i, constant := c.f.Int(index)
	return int(max(0, min(i, int64(info.Parts()-1)))), constant
}

func (c *compiler) index(op opcode, base int32, index ir.Value, length, stride int) int32 {
	dst := c.fresh(1)
	c.emit(step{dst: dst, a: c.slot(index), b: dst, c: dst, apply: arith.Of(ir.OpSExt, ir.I64, c.f.Type(index))})
	c.emit(step{opcode: op, dst: dst, a: base, b: dst, n: int32(length), c: int32(stride)})
	return dst
}

func (c *compiler) call(in *ir.Instr, dst int32) {
	if opaque.IsNonSemantic(c.f, in) {
		return
	}
	s := step{opcode: opCall, dst: dst}
	s.a, s.n = c.pack(c.f.Args(in))
	if in.Op == ir.OpCall && len(c.module.Funcs[in.Sym].Blocks) > 0 {
		s.b = int32(len(c.r.callees))
		c.r.callees = append(c.r.callees, c.routineOf(c.module.Funcs[in.Sym]))
		c.emitBulk(s)
		return
	}
	call := request{result: max(ir.Void, c.f.Type(in.Result))}
	if in.Op == ir.OpCall {
		call.name = c.module.Funcs[in.Sym].Name
	} else {
		call.name = c.f.Names[in.Sym]
	}
	for _, arg := range c.f.Args(in) {
		call.args = append(call.args, c.f.Type(arg))
	}
	s.opcode, s.b = opHost, int32(len(c.r.requests))
	c.r.requests = append(c.r.requests, call)
	if c.order != nil && subgroup.Is(c.f, in) {
		c.meet(s, in)
		return
	}
	c.emit(s)
}

// derived compiles the expansion of a derived operation in its place.
func (c *compiler) derived(in *ir.Instr, dst, n int32) {
	outer, args := c.body, c.f.Args(in)
	types := make([]ir.Type, len(args))
	for i, arg := range args {
		types[i] = c.f.Type(arg)
	}
	key := string(signatureKey(in.Op, c.f.Type(in.Result), types))
	kernel := c.kernels[key]
	if kernel == nil {
		var err error
		if kernel, err = simplify.Kernel(c.module, in.Op, c.f.Type(in.Result), types); err != nil {
			c.fail(c.r.f.Errorf(c.pos(), "%v", err))
			return
		}
		c.kernels[key] = kernel
	}
	slots := scratch.Filled([]int32(nil), len(kernel.Values), -1)
	for i, param := range kernel.Params(ir.Entry) {
		slots[param] = c.slot(args[i])
	}
	c.body = body{kernel, slots}
	code := kernel.Code(ir.Entry)
	for i := range code[:len(code)-1] {
		c.instr(&code[i])
	}
	c.copyWords(dst, c.slot(kernel.Args(kernel.Terminator(ir.Entry))[0]), n)
	c.body = outer
}

func (c *compiler) memoryInstr(in *ir.Instr, dst int32) {
	args := c.f.Args(in)
	switch in.Op {
	case ir.OpFence: // invocations take turns, so memory is always coherent
	case ir.OpDemote:
		c.emit(step{opcode: opDemote})
	case ir.OpDemoted:
		c.emit(step{opcode: opDemoted, dst: dst})
	case ir.OpBarrier:
		c.emit(step{opcode: opBarrier})
	case ir.OpLocal:
		size := c.types.Info(c.f.Info(in.Result).Elem).Size
		if c.r.locals+size > min(c.options.MaxMemory, 1<<30) {
			c.fail(c.outOfMemory(c.r.f, c.pos()))
		}
		c.cost += int64(size / 8 / wordsPerStep)
		c.emit(step{opcode: opLocal, dst: dst, a: int32(c.r.locals), n: int32(size)})
		c.r.locals += size
	case ir.OpAccess:
		c.access(dst, args[0], args[1:])
	case ir.OpArrayLen:
		if array := c.types.Info(c.f.Info(args[0]).Elem); array.Len > 0 {
			c.copyWords(dst, c.splat(uint64(array.Len)), 1)
		} else {
			c.emit(step{opcode: opLength, dst: dst, a: c.slot(args[0]), c: int32(array.Stride)})
		}
	case ir.OpLoad, ir.OpAtomicLoad:
		c.transfer(opLoad, args[0], dst)
	case ir.OpStore, ir.OpAtomicStore:
		c.transfer(opStore, args[0], c.slot(args[1]))
	default:
		c.transfer(opLoad, args[0], dst)
		next := c.fresh(1)
		c.emit(step{dst: next, a: dst, b: c.slot(args[1]), c: c.slot(args[len(args)-1]), apply: atomicUpdate(in.Op, c.f.Type(in.Result))})
		c.transfer(opStore, args[0], next)
	}
}

func atomicUpdate(op ir.Op, t ir.Type) arith.Func {
	switch op {
	case ir.OpAtomicSwap:
		return func(_, next, _ uint64) uint64 { return next }
	case ir.OpAtomicCAS:
		return func(old, expected, next uint64) uint64 {
			if old == expected {
				return next
			}
			return old
		}
	}
	return arith.Of(atomicArithmetic[op], t, t)
}

var atomicArithmetic = [ir.NumOps]ir.Op{
	ir.OpAtomicAdd: ir.OpAdd, ir.OpAtomicSub: ir.OpSub, ir.OpAtomicAnd: ir.OpAnd, ir.OpAtomicOr: ir.OpOr, ir.OpAtomicXor: ir.OpXor,
	ir.OpAtomicSMin: ir.OpSMin, ir.OpAtomicSMax: ir.OpSMax, ir.OpAtomicUMin: ir.OpUMin, ir.OpAtomicUMax: ir.OpUMax,
	ir.OpAtomicFAdd: ir.OpFAdd, ir.OpAtomicFMin: ir.OpFMin, ir.OpAtomicFMax: ir.OpFMax,
}

func (c *compiler) transfer(op opcode, pointer ir.Value, words int32) {
	t := c.f.Info(pointer).Elem
	if c.isUnsized(t) {
		op = opUnsized
	}
	c.cost += int64(c.width(t) / 4)
	c.emit(step{opcode: op, dst: words, a: c.slot(pointer), b: words, c: int32(t)})
}

func (c *compiler) access(dst int32, base ir.Value, indices []ir.Value) {
	t, address, add := c.f.Info(base).Elem, c.slot(base), arith.Of(ir.OpAdd, ir.I64, ir.I64)
	for _, index := range indices {
		info := c.types.Info(t)
		i, constant := c.constantIndex(info, index)
		var offset int
		t, offset = info.Part(i)
		switch {
		case info.Parts() == 0:
			address = c.index(opIndexOpen, address, index, 0, info.Stride)
		case !constant:
			address = c.index(opIndex, address, index, info.Len, info.Stride)
		case offset > 0:
			c.emit(step{dst: dst, a: address, b: c.splat(uint64(offset)), c: dst, apply: add})
			address = dst
		}
	}
	c.copyWords(dst, address, 1)
}
