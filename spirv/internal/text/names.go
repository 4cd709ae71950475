package text

import (
	"fmt"
	"strings"

	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// maxName keeps the names of deeply nested types short.
const maxName = 80

// names are those of the ids that have an OpName, and of types and scalar constants. One
// that is taken gets two underscores and a number, which sets it apart from a name that ends in a digit.
type names struct {
	stems, unique map[uint32]string
	taken         map[string]int
}

func (n *names) id(id uint32) string {
	if name := n.unique[id]; name != "" {
		return "%" + name
	}
	return fmt.Sprint("%", id)
}

func (p *printer) nameAll(instructions []spv.Inst) {
	p.names = names{map[uint32]string{}, map[uint32]string{}, map[string]int{}}
	for _, in := range instructions {
		p.note(in)
		if in.Op() == spv.OpName {
			name, _, _ := strings.Cut(spv.String(in[2:]), "(") // glslang adds a function's signature
			p.name(in[1], name)
		} else if result := in.Op().Info().Result; result != 0 {
			p.name(in[result], p.describe(in))
		}
	}
}

func (n *names) name(id uint32, text string) {
	if text == "" || n.unique[id] != "" {
		return
	}
	stem := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, text[:min(len(text), maxName)])
	if stem[0] <= '9' {
		stem = "_" + stem
	}
	name := stem
	for n.taken[name] > 0 {
		name = fmt.Sprint(stem, "__", n.taken[stem])
		n.taken[stem]++
	}
	n.taken[name]++
	n.stems[id], n.unique[id] = stem, name
}

// describe returns a name that says what a type or a constant is, or "".
func (p *printer) describe(in spv.Inst) string {
	switch op := in.Op(); op {
	case spv.OpTypeInt:
		if in[3] == 0 {
			return strings.TrimSuffix(fmt.Sprint("uint", in[2]), "32")
		}
		return strings.TrimSuffix(fmt.Sprint("int", in[2]), "32")
	case spv.OpTypeFloat:
		return strings.TrimSuffix(fmt.Sprint("float", in[2]), "32")
	case spv.OpTypeVector:
		return fmt.Sprint("v", in[3], p.stems[in[2]])
	case spv.OpTypeMatrix:
		return fmt.Sprint("mat", in[3], p.stems[in[2]])
	case spv.OpTypeArray:
		return "_arr_" + p.stems[in[2]] + "_" + p.stems[in[3]]
	case spv.OpTypeRuntimeArray:
		return "_runtimearr_" + p.stems[in[2]]
	case spv.OpTypePointer:
		return "_ptr_" + spv.StorageClassName(in[2]) + "_" + p.stems[in[3]]
	case spv.OpTypeVoid, spv.OpTypeBool, spv.OpTypeStruct, spv.OpTypeFunction, spv.OpTypeImage, spv.OpTypeSampler, spv.OpTypeSampledImage:
		return strings.ToLower(strings.TrimPrefix(op.String(), "OpType"))
	case spv.OpConstantTrue:
		return "true"
	case spv.OpConstantFalse:
		return "false"
	case spv.OpConstant:
		text, _ := number(p.numbers[in[1]], in[3:])
		return p.stems[in[1]] + "_" + strings.ReplaceAll(text, "-", "n")
	}
	return ""
}
