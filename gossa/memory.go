package gossa

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/coalesce/coalesce/internal/pass/promote"
	"github.com/coalesce/coalesce/ir"
)

// definePlace reports whether the address is within a local that becomes a value.
func (fn *function) definePlace(address ssa.Value) bool {
	switch address := address.(type) {
	case *ssa.Alloc:
		if !fn.staysLocal(address, false) {
			return false
		}
		whole := fn.typeOf(pointee(address))
		fn.places[address] = promote.Declare(fn.b, whole, hint(address.Comment), fn.b.Zero(whole))
		return true
	case *ssa.FieldAddr:
		return fn.narrowPlace(address, address.X, func() ir.Value { return fn.field(address.Field) })
	case *ssa.IndexAddr:
		return fn.narrowPlace(address, address.X, func() ir.Value { return fn.index(address.Index) })
	}
	return false
}

func (fn *function) narrowPlace(address, base ssa.Value, index func() ir.Value) bool {
	p, ok := fn.places[base]
	if ok {
		fn.places[address] = p.Part(fn.typeOf(pointee(address)), index())
	}
	return ok
}

// staysLocal reports whether an address and those derived from it are only
// loaded and stored through or, if allowed, lent to callees that do no more.
func (fn *function) staysLocal(address ssa.Value, lend bool) bool {
	for _, user := range *address.Referrers() {
		ok := false
		switch user := user.(type) {
		case *ssa.DebugRef:
			ok = true
		case *ssa.UnOp:
			ok = user.Op == token.MUL
		case *ssa.Store:
			ok = user.Val != address
		case *ssa.FieldAddr, *ssa.IndexAddr:
			ok = fn.table.Info(fn.typeOf(pointee(address))).IsComposite() && fn.staysLocal(user.(ssa.Value), lend)
		case *ssa.Phi:
			ok = lend && isLoopVariable(user)
		case *ssa.Call:
			ok = lend && fn.onlyBorrows(&user.Call, address)
		}
		if !ok {
			return false
		}
	}
	return true
}

func (fn *function) onlyBorrows(call *ssa.CallCommon, address ssa.Value) bool {
	callee := fn.callee(call)
	if callee == nil {
		return false
	}
	for i, param := range callee.Params {
		if call.Args[i] != address {
			continue
		}
		if _, known := fn.lent[param]; !known {
			fn.lent[param] = false // the answer that recursion gets
			fn.lent[param] = fn.staysLocal(param, true)
		}
		if !fn.lent[param] {
			return false
		}
	}
	return true
}

// isLoopVariable reports whether a phi joins the copies that a for statement makes of its variable, one for each iteration.
func isLoopVariable(phi *ssa.Phi) bool {
	return !slices.ContainsFunc(phi.Edges, func(edge ssa.Value) bool {
		alloc, ok := edge.(*ssa.Alloc)
		return !ok || alloc.Pos() != phi.Pos()
	})
}

// loopVariableOf returns the loop variable of which in is a copy, or nil.
func loopVariableOf(in *ssa.Alloc) *ssa.Phi {
	for _, user := range *in.Referrers() {
		if phi, ok := user.(*ssa.Phi); ok && isLoopVariable(phi) {
			return phi
		}
	}
	return nil
}

// sharesMemory reports whether a phi is a loop variable whose address outlives no iteration, so that one local serves them all.
func (fn *function) sharesMemory(phi *ssa.Phi) bool {
	return isLoopVariable(phi) && fn.isPointer(phi) && fn.staysLocal(phi, true) &&
		!slices.ContainsFunc(phi.Edges, func(edge ssa.Value) bool { return !fn.staysLocal(edge, true) })
}

func pointee(address ssa.Value) types.Type {
	return address.Type().Underlying().(*types.Pointer).Elem()
}

// The methods below return None where the operation has to be opaque.

func (fn *function) allocate(in *ssa.Alloc, t ir.Type) ir.Value {
	phi := loopVariableOf(in)
	if phi != nil && fn.sharesMemory(phi) {
		if fn.values[phi] == ir.None {
			fn.values[phi] = fn.local(in, t)
		}
		return fn.values[phi]
	}
	if phi != nil || !fn.isPointer(in) || !fn.staysLocal(in, true) {
		return ir.None
	}
	return fn.local(in, t)
}

func (fn *function) local(in *ssa.Alloc, t ir.Type) ir.Value {
	local := fn.name(fn.b.Op(ir.OpLocal, t), in.Comment)
	fn.b.Op(ir.OpStore, ir.Void, local, fn.b.Zero(fn.table.Info(t).Elem))
	return local
}

func (fn *function) access(t ir.Type, base ssa.Value, index ir.Value) ir.Value {
	if !fn.isPointer(base) || !fn.table.Info(fn.typeOf(pointee(base))).IsComposite() {
		return ir.None
	}
	return fn.b.Op(ir.OpAccess, t, fn.value(base), index)
}

func (fn *function) extract(t ir.Type, whole ssa.Value, index ir.Value) ir.Value {
	if !fn.table.Info(fn.typeOf(whole.Type())).IsComposite() {
		return ir.None
	}
	return fn.b.Op(ir.OpExtract, t, fn.value(whole), index)
}

func (fn *function) load(t ir.Type, address ssa.Value) ir.Value {
	p, promoted := fn.places[address]
	switch {
	case promoted:
		return p.Load(fn.b, t)
	case fn.isPointer(address):
		return fn.b.Op(ir.OpLoad, t, fn.value(address))
	}
	return ir.None
}

func (fn *function) store(in *ssa.Store) {
	p, promoted := fn.places[in.Addr]
	if !promoted && !fn.isPointer(in.Addr) {
		fn.opaque(in, ir.Void)
		return
	}
	v := fn.valueAs(in.Val, fn.typeOf(pointee(in.Addr)))
	if promoted {
		p.Store(fn.b, v)
	} else {
		fn.b.Op(ir.OpStore, ir.Void, fn.value(in.Addr), v)
	}
}

func (fn *function) isPointer(address ssa.Value) bool {
	return fn.table.Info(fn.typeOf(address.Type())).Kind == ir.PointerKind
}

func (fn *function) field(i int) ir.Value { return fn.number(ir.I32, uint64(i)) }

// index widens a short unsigned index, because the IR reads every index as signed.
func (fn *function) index(source ssa.Value) ir.Value {
	v := fn.value(source)
	if isUnsigned(source.Type()) && fn.b.Def(v).Type.Bits() < 32 {
		return fn.resize(v, ir.I32, true)
	}
	return v
}
