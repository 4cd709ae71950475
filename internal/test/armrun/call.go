package armrun

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/coalesce/coalesce/internal/decl"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

// Result is what a call gives, once its batch has run.
type Result struct {
	Value    interp.Value
	Pointees []interp.Value // by parameter: what a pointer refers to afterwards
}

// Call adds a call of f, whose name must be its symbol. For a pointer
// parameter, pass the value that it is to refer to.
func (u *Unit) Call(f *ir.Func, args ...interp.Value) *Result {
	types, result := f.Module.Types, &Result{Pointees: make([]interp.Value, len(args))}
	blobs := [][]byte{make([]byte, types.Info(f.Result).Size)}
	var shown []string
	for _, arg := range args {
		blobs, shown = append(blobs, Bytes(types, arg)), append(shown, fmt.Sprintf("%.40s", arg.Format(types)))
	}
	entry := u.entry(f, func() string { return u.batch.thunk(f) })
	name := fmt.Sprintf("%s: @%s(%s)", u.name, f.Name, strings.Join(shown, ", "))
	u.batch.jobs = append(u.batch.jobs, job{name, entry, blobs, func() {
		if f.Result != ir.Void {
			result.Value = Value(types, f.Result, blobs[0])
		}
		for i, t := range f.ParamTypes {
			if types.Info(t).Kind == ir.PointerKind {
				result.Pointees[i] = Value(types, args[i].Type, blobs[i+1])
			}
		}
	}})
	return result
}

// thunk defines the C function that calls one of f's signature on blobs, and returns its name.
func (b *Batch) thunk(f *ir.Func) string {
	types := f.Module.Types
	c := decl.C{Types: types, Prefix: "T"}
	var body strings.Builder
	var args []string
	params := c.Params(f.ParamTypes)
	for i, t := range f.ParamTypes {
		args = append(args, fmt.Sprintf("a%d", i))
		switch {
		case types.Info(t).Kind == ir.PointerKind:
			fmt.Fprintf(&body, "%s = b[%d].data;\n", params[i], i+1)
		case isMask(t):
			fmt.Fprintf(&body, "%s = {1, 2}; for (int i = 0; i < %d; i++) a%d[i] = -b[%d].data[i];\n", params[i], t.Lanes(), i, i+1)
		default:
			fmt.Fprintf(&body, "%s; memset(&a%d, CANARY, sizeof a%[2]d); memcpy(&a%[2]d, b[%d].data, b[%[3]d].size);\n", params[i], i, i+1)
		}
	}
	call := fmt.Sprintf("((%s (*)(%s))call)(%s);\n", c.Value(f.Result), cmp.Or(strings.Join(params, ", "), "void"), strings.Join(args, ", "))
	switch assign := c.Value(f.Result) + " result = " + call; {
	case isMask(f.Result):
		call = assign + "for (int i = 0; i < b[0].size; i++) b[0].data[i] = result[i] == -1 ? 1 : result[i] ? CANARY : 0;\n"
	case f.Result != ir.Void:
		call = assign + "memcpy(b[0].data, &result, b[0].size);\n"
	}
	text := c.Definitions() + body.String() + "void *call = guarded;\n" + call
	name := fmt.Sprintf("thunk%x", hashText(text))
	b.define(name, func() string { return fmt.Sprintf("static void %s(struct blob *b, void *code) {\n%s}\n", name, text) })
	return name
}

func isMask(t ir.Type) bool { return t.IsVector() && t.Scalar() == ir.Bool }

// eachScalar visits the scalars, pointers and handles of a value of type t.
func eachScalar(types *ir.Types, t ir.Type, offset int, visit func(t ir.Type, offset, size int)) {
	info := types.Info(t)
	if !info.IsComposite() && t != ir.Void {
		visit(t, offset, min(info.Size, 8))
	}
	for i := range info.Parts() {
		part, at := info.Part(i)
		eachScalar(types, part, offset+at, visit)
	}
}

// Bytes returns v as it lies in memory.
func Bytes(types *ir.Types, v interp.Value) []byte {
	data := bytes.Repeat([]byte{canary}, types.Info(v.Type).Size)
	eachScalar(types, v.Type, 0, func(_ ir.Type, offset, size int) {
		copy(data[offset:offset+size], binary.LittleEndian.AppendUint64(nil, v.Bits[0]))
		v.Bits = v.Bits[1:]
	})
	return data
}

// Value returns the value of type t that data holds.
func Value(types *ir.Types, t ir.Type, data []byte) interp.Value {
	v := interp.Value{Type: t}
	eachScalar(types, t, 0, func(_ ir.Type, offset, size int) {
		var word [8]byte
		copy(word[:], data[offset:offset+size])
		v.Bits = append(v.Bits, binary.LittleEndian.Uint64(word[:]))
	})
	return v
}
