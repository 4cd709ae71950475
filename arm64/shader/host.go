package shader

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/ir"
)

// isHosted reports whether an opaque operation goes to the host: image access, and
// derivatives, which need the neighbouring invocations that only the host knows.
func isHosted(f *ir.Func, in *ir.Instr) bool {
	name, prefixes := f.Names[in.Sym], []string{"OpImage", "OpSampledImage", "OpDPd", "OpFwidth"}
	if in.Args.Len() > 0 && opaque.TexelPointer(f, f.Args(in)[0]) != nil {
		prefixes = append(prefixes, "OpAtomic")
	}
	return strings.TrimFunc(name, func(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }) == "" &&
		slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// hostCall is a declaration of a host's function. Handles of different types share a symbol, but need one each.
type hostCall struct {
	op     ir.Op
	name   string
	result ir.Type
	params string
}

// host returns the index of the function that does a barrier or an opaque operation.
func (r *rewriter) host(in *ir.Instr) int32 {
	h := Host{Symbol: BarrierSymbol, Operation: "barrier", Result: ir.Void}
	if in.Op == ir.OpOpaque {
		if h.Operation = r.In.Names[in.Sym]; !isHosted(r.In, in) {
			r.fail("arm64 cannot run the operation %q", h.Operation)
		}
	}
	if in.Result != ir.None {
		h.Result = r.Out.Type(in.Result)
	}
	params := make([]byte, 0, 32)
	for _, v := range r.In.Args(in) {
		params = binary.AppendUvarint(params, uint64(r.In.Type(v)))
	}
	key := hostCall{in.Op, h.Operation, h.Result, string(params)}
	if f := r.hosts[key]; f != nil {
		return f.Index
	}
	for _, v := range r.In.Args(in) {
		h.Params = append(h.Params, r.In.Type(v))
	}
	if in.Op == ir.OpOpaque {
		h.Symbol = "coalesce_" + strings.TrimPrefix(h.Operation, "Op") + "_" + r.mangle(h.Result)
		for _, t := range h.Params {
			h.Symbol += "_" + r.mangle(t)
		}
	}
	if !slices.ContainsFunc(r.layout.Hosts, func(known Host) bool { return known.Symbol == h.Symbol }) {
		if r.source.Func(h.Symbol) != nil {
			r.fail("%s needs the symbol %s, which a function has taken", h.Operation, h.Symbol)
		}
		r.layout.Hosts = append(r.layout.Hosts, h)
	}
	r.hosts[key] = r.out.Declare(h.Symbol, h.Result, slices.Insert(slices.Clone(h.Params), 0, r.pointer)...)
	return r.hosts[key].Index
}

// mangle spells a type for a symbol.
func (r *rewriter) mangle(t ir.Type) string {
	switch info := r.types.Info(t); {
	case t == ir.Void:
		return "void"
	case t.IsScalar():
		return r.types.String(t)
	case t.IsVector():
		return fmt.Sprintf("v%d%s", info.Len, r.mangle(info.Elem))
	case info.Kind == ir.OpaqueKind && info.Size == 8:
		return "h"
	case info.Kind == ir.PointerKind:
		return "p"
	case info.Kind == ir.ArrayKind:
		return fmt.Sprintf("a%d%s", info.Len, r.mangle(info.Elem))
	case info.Kind == ir.StructKind && len(info.Fields) == 2 && info.Fields[0].IsScalar(): // from a sparse read
		return "s" + r.mangle(info.Fields[0]) + r.mangle(info.Fields[1])
	}
	r.fail("the host cannot be passed a value of type %s", r.types.String(t))
	return ""
}
