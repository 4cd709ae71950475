package spirv

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// Specialised returns the module as it was read, with the values of Options.Spec as
// its defaults. That is the input against which [Check] can prove what is written.
func (m *Module) Specialised() []byte {
	return m.encode(slices.Clone(m.words))
}

// specialise makes the value that Options.Spec gives a constant its default, in the module's own words.
func (r *reader) specialise(in spv.Inst, t *typeInfo) {
	if !r.decorated(in[2], whole, spv.SpecID) {
		return
	}
	r.specConstants = append(r.specConstants, in[2])
	number, name := fmt.Sprint(r.operand(in[2], whole, spv.SpecID)), r.nameOf(in[2])
	text, byNumber := r.Spec[number]
	named, byName := r.Spec[name]
	switch {
	case byNumber && byName && text != named:
		r.failSpec("the specialisation constant %s is set twice, by its id and by its name", r.describeSpec(in[2]))
	case byName:
		text = named
	case !byNumber:
		return
	}
	definition := r.inst(int(r.ids[t.id].at))
	signed := definition.Op() == spv.OpTypeInt && definition[3] != 0
	bits, err := parseScalar(text, t.value, signed)
	if err != nil {
		r.failSpec("the specialisation constant %s takes %v, not %q", r.describeSpec(in[2]), err, text)
	}
	switch {
	case in.Op() == spv.OpSpecConstant:
		copy(in[3:], []uint32{uint32(bits), uint32(bits >> 32)})
	case bits != 0:
		in[0] = spv.OpSpecConstantTrue.Head(len(in))
	default:
		in[0] = spv.OpSpecConstantFalse.Head(len(in))
	}
}

// parseScalar returns a value's bits, extended as SPIR-V wants. Its error says what was expected.
func parseScalar(text string, t ir.Type, signed bool) (uint64, error) {
	base := 10
	if strings.Contains(strings.ToLower(text), "0x") {
		base = 0
	}
	switch {
	case t == ir.Bool:
		holds, err := strconv.ParseBool(text)
		if err != nil {
			return 0, errors.New("true or false")
		}
		if holds {
			return 1, nil
		}
		return 0, nil
	case !t.IsScalar():
		return 0, errors.New("a value of a type that the IR lacks")
	case t.IsFloat():
		x, err := strconv.ParseFloat(text, t.Bits())
		if err != nil {
			return 0, fmt.Errorf("a float of %d bits", t.Bits())
		}
		return ir.FloatBits(t, x), nil
	case signed:
		n, err := strconv.ParseInt(text, base, t.Bits())
		if err != nil {
			return 0, fmt.Errorf("a signed integer of %d bits", t.Bits())
		}
		return uint64(n), nil
	}
	n, err := strconv.ParseUint(text, base, t.Bits())
	if err != nil {
		return 0, fmt.Errorf("an unsigned integer of %d bits", t.Bits())
	}
	return n, nil
}

// checkSpec refuses a key of Options.Spec that is no constant's id or name.
func (r *reader) checkSpec() {
	if len(r.Spec) == 0 {
		return
	}
	known := map[string]bool{}
	for _, id := range r.specConstants {
		known[fmt.Sprint(r.operand(id, whole, spv.SpecID))] = true
		known[r.nameOf(id)] = true
	}
	for _, key := range slices.Sorted(maps.Keys(r.Spec)) {
		if key == "" || !known[key] {
			r.failSpec("there is no specialisation constant %q; the module has %s", key, r.listSpec())
		}
	}
}

// failSpec is fail for a fault of the options, which has no place in the module.
func (r *reader) failSpec(format string, args ...any) {
	r.at = 0
	r.fail(format, args...)
}

func (r *reader) describeSpec(id uint32) string {
	text := fmt.Sprint(r.operand(id, whole, spv.SpecID))
	if name := r.nameOf(id); name != "" {
		text += fmt.Sprintf(" (%s)", name)
	}
	return text
}

func (r *reader) listSpec() string {
	if len(r.specConstants) == 0 {
		return "no such constants"
	}
	byNumber := slices.SortedStableFunc(slices.Values(r.specConstants), func(a, b uint32) int {
		return cmp.Compare(r.operand(a, whole, spv.SpecID), r.operand(b, whole, spv.SpecID))
	})
	var list []string
	for _, id := range byNumber {
		list = append(list, r.describeSpec(id))
	}
	list = slices.Compact(list) // glslang gives a workgroup's size the id of a constant that it declares too
	if len(list) == 1 {
		return "the id " + list[0]
	}
	return "the ids " + strings.Join(list, ", ")
}

// specAdvice ends the message about a size that the specialisation constants give.
func (r *reader) specAdvice() string {
	return "; set the specialisation constants with --spec ID=VALUE. The module has " + r.listSpec()
}

// lengthOf returns the length that the IR gives an array type.
func (r *reader) lengthOf(length *constant) int {
	n := ir.SignExtend(length.typ.value, length.bits)
	switch {
	case length.fixed && length.bits == 0:
		r.fail("an array needs at least one element")
	case length.fixed:
	case r.unsized != nil:
		return 1
	case length.bits == 0 || n < 0 && length.typ.value >= ir.I32:
		r.specSized = true
		r.fail("an array has the length %d", n)
	default:
		r.specSized = true
	}
	return int(min(length.bits, ir.MaxTypeSize+1))
}
