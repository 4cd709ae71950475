package shader

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/ir"
)

// isHosted reports whether an opaque operation goes to the host: image access, and
// derivatives, which need the neighbouring invocations that only the host knows.
func isHosted(f *ir.Func, in *ir.Instr) bool {
	name := f.Names[in.Sym]
	for _, c := range []byte(name) {
		if lower := c | 0x20; lower < 'a' || lower > 'z' {
			return false
		}
	}
	has := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return has("OpImage") || has("OpSampledImage") || has("OpDPd") || has("OpFwidth") ||
		has("OpAtomic") && in.Args.Len() > 0 && opaque.TexelPointer(f, f.Args(in)[0]) != nil
}

// host returns the index of the function that does a barrier or an opaque operation.
// Handles of different types share a symbol, but need a declaration each.
func (r *rewriter) host(in *ir.Instr) int32 {
	h := Host{Symbol: BarrierSymbol, Operation: "barrier", Result: cmp.Or(r.In.Type(in.Result), ir.Void)}
	if in.Op == ir.OpOpaque {
		h.Operation = r.In.Names[in.Sym]
		if !isHosted(r.In, in) {
			r.fail("arm64 cannot run the operation %q", h.Operation)
		}
	}
	r.key = binary.AppendUvarint(append(append(r.key[:0], h.Operation...), 0), uint64(h.Result))
	for _, v := range r.In.Args(in) {
		r.key = binary.AppendUvarint(r.key, uint64(r.In.Type(v)))
	}
	index, known := r.hosts[string(r.key)]
	if !known {
		index = r.declareHost(h, in)
		r.hosts[string(r.key)] = index
	}
	return index
}

func (r *rewriter) declareHost(h Host, in *ir.Instr) int32 {
	params := append(make([]ir.Type, 0, 1+in.Args.Len()), r.pointer)
	for _, v := range r.In.Args(in) {
		params = append(params, r.In.Type(v))
	}
	if len(params) > 1 {
		h.Params = params[1:]
	}
	if in.Op == ir.OpOpaque {
		symbol := append(append(make([]byte, 0, 64), "coalesce_"...), strings.TrimPrefix(h.Operation, "Op")...)
		symbol = r.mangle(append(symbol, '_'), h.Result)
		for _, t := range h.Params {
			symbol = r.mangle(append(symbol, '_'), t)
		}
		h.Symbol = string(symbol)
	}
	if !slices.ContainsFunc(r.layout.Hosts, func(known Host) bool { return known.Symbol == h.Symbol }) {
		if r.source.Func(h.Symbol) != nil {
			r.fail("%s needs the symbol %s, which a function has taken", h.Operation, h.Symbol)
		}
		r.layout.Hosts = append(r.layout.Hosts, h)
	}
	return r.out.Declare(h.Symbol, h.Result, params...).Index
}

// mangle appends the spelling of a type to a symbol.
func (r *rewriter) mangle(symbol []byte, t ir.Type) []byte {
	switch info := r.types.Info(t); {
	case t == ir.Void:
		return append(symbol, "void"...)
	case t.IsScalar():
		return append(symbol, r.types.String(t)...)
	case t.IsVector():
		return r.mangle(strconv.AppendInt(append(symbol, 'v'), int64(info.Len), 10), info.Elem)
	case info.Kind == ir.OpaqueKind && info.Size == 8:
		return append(symbol, 'h')
	case info.Kind == ir.PointerKind:
		return append(symbol, 'p')
	case info.Kind == ir.ArrayKind:
		return r.mangle(strconv.AppendInt(append(symbol, 'a'), int64(info.Len), 10), info.Elem)
	case info.Kind == ir.StructKind && len(info.Fields) == 2 && info.Fields[0].IsScalar(): // from a sparse read
		return r.mangle(r.mangle(append(symbol, 's'), info.Fields[0]), info.Fields[1])
	}
	r.fail("the host cannot be passed a value of type %s", r.types.String(t))
	return symbol
}
