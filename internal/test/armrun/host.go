package armrun

import (
	"fmt"
	"math"
	"strings"

	"github.com/coalesce/coalesce/arm64/shader"
	"github.com/coalesce/coalesce/internal/decl"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

// Host does for the interpreter what the driver does for compiled shaders.
// Every image is noise: a result is a hash of the operation and its operands,
// so that one wrong bit in a coordinate shows. Floats lie in [0, 1), and integers in [1, 256].
type Host struct {
	Types   *ir.Types
	Effects uint64 // the sum of the hashes of operations without a result, such as image writes
}

// Call is an interp.Host.
func (h *Host) Call(name string, result ir.Type, args []interp.Value) (interp.Value, error) {
	hash := hashText(name)
	for _, arg := range args {
		eachScalar(h.Types, arg.Type, 0, func(t ir.Type, _, _ int) {
			word := arg.Bits[0]
			arg.Bits = arg.Bits[1:]
			if t.IsFloat() {
				x := ir.FloatValue(t, word)
				word = math.Float64bits(x)
				if math.IsNaN(x) {
					word = 0
				}
			}
			if h.Types.Info(t).Kind != ir.PointerKind { // addresses differ between the two
				hash = mix(hash, word)
			}
		})
	}
	if result == ir.Void {
		h.Effects += hash
	}
	v := interp.Value{Type: result}
	eachScalar(h.Types, result, 0, func(t ir.Type, _, _ int) {
		hash = mix(hash, 1)
		word := hash>>56 + 1
		if t.IsFloat() {
			word = ir.FloatBits(t, float64(hash>>56)/256)
		}
		v.Bits = append(v.Bits, word)
	})
	return v, nil
}

func mix(hash, word uint64) uint64 {
	hash = (hash ^ word) * 0x9e3779b97f4a7c15
	return hash ^ hash>>29
}

func hashText(text string) (hash uint64) {
	for _, c := range []byte(text) {
		hash = mix(hash, uint64(c))
	}
	return hash
}

// defineHost writes Host.Call in C for one signature.
func (b *Batch) defineHost(types *ir.Types, h shader.Host) {
	if h.Operation == "barrier" {
		return
	}
	b.define(h.Symbol, func() string {
		c := decl.C{Types: types, Prefix: h.Symbol}
		var body strings.Builder
		for i, t := range h.Params {
			eachScalar(types, t, 0, func(t ir.Type, offset, size int) {
				if at := fmt.Sprintf("((char *)&a%d + %d)", i, offset); t.IsFloat() {
					fmt.Fprintf(&body, "hash = mix(hash, float_bits(*(%s *)%s));\n", c.Value(t), at)
				} else if types.Info(t).Kind != ir.PointerKind {
					fmt.Fprintf(&body, "hash = mix(hash, bits(%s, %d));\n", at, size)
				}
			})
		}
		result, end := c.Value(h.Result), "effects += hash; spoil();"
		if h.Result != ir.Void {
			body.WriteString(result + " result; memset(&result, CANARY, sizeof result);\n")
			end = "spoil(); return result;"
		}
		eachScalar(types, h.Result, 0, func(t ir.Type, offset, _ int) {
			word := " + 1"
			if t.IsFloat() {
				word = " / 256.0"
			}
			fmt.Fprintf(&body, "hash = mix(hash, 1); *(%s *)((char *)&result + %d) = (hash >> 56)%s;\n", c.Value(t), offset, word)
		})
		params := strings.Join(append([]string{"void *invocation"}, c.Params(h.Params)...), ", ")
		return fmt.Sprintf(`%s%s %s(%s) {
if (current->invocation && invocation != current->invocation) fail("the host was passed the wrong struct");
uint64_t hash = %du;
%s%s
}
`, c.Definitions(), result, h.Symbol, params, hashText(h.Operation), body.String(), end)
	})
}
