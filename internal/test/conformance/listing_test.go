package conformance

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/tool"
)

// A listing is a module as spirv-dis reads it.
type listing struct {
	instructions []*instruction
	byID         map[string]*instruction
	decorations  map[string][]string // by id, without their operands
}

type instruction struct {
	id, op   string
	operands []string
	block    string // the label of its block, if it is in one
	line     string // the operands of the OpLine in force
}

func list(t *testing.T, module []byte) listing {
	t.Helper()
	text, err := tool.Disassemble(t.Context(), module, "--raw-id", "--no-header", "--no-indent")
	require.NoError(t, err)
	l := listing{byID: map[string]*instruction{}, decorations: map[string][]string{}}
	var block, line string
	for text := range strings.Lines(text) {
		words := strings.Fields(text)
		in := &instruction{}
		if len(words) > 2 && words[0][0] == '%' && words[1] == "=" {
			in.id, words = words[0], words[2:]
			l.byID[in.id] = in
		}
		if len(words) == 0 || !strings.HasPrefix(words[0], "Op") {
			continue // within a string
		}
		in.op, in.operands = words[0], words[1:]
		switch in.op {
		case "OpLabel":
			block, line = in.id, ""
		case "OpFunctionEnd":
			block = ""
		case "OpLine", "OpNoLine":
			line = strings.Join(in.operands, " ")
		case "OpDecorate":
			l.decorations[in.operands[0]] = append(l.decorations[in.operands[0]], in.operands[1])
		}
		in.block, in.line = block, line
		l.instructions = append(l.instructions, in)
	}
	return l
}

func (l listing) count(op string) (n int) {
	for _, in := range l.instructions {
		if in.op == op {
			n++
		}
	}
	return n
}

// arrayTraffic counts the instructions that make or move a whole array.
func (l listing) arrayTraffic() (n int) {
	for _, in := range l.instructions {
		switch in.op {
		case "OpLoad", "OpPhi", "OpCompositeInsert", "OpCopyObject":
			if l.byID[in.operands[0]].op == "OpTypeArray" {
				n++
			}
		case "OpCopyMemory":
			n++
		}
	}
	return n
}

var (
	// rewritable are the instructions with a result that the product may drop or replace.
	rewritable = regexp.MustCompile(`^Op(Label|Phi|Variable|Load|Undef|Copy.*|.*AccessChain|Composite(Insert|Extract)|Vector(Insert|Extract)Dynamic)$`)
	// convergent are those that depend on which invocations reach them.
	convergent = regexp.MustCompile(`^Op(DPd|Fwidth|Image.*ImplicitLod|GroupNonUniform|ControlBarrier)`)
)

// assertPreserves checks that every computation and declaration of before is in
// after with its id, line and decorations, and that no convergent one changed blocks.
func assertPreserves(t *testing.T, before, after listing) {
	t.Helper()
	reachable := before.reachable()
	for _, in := range before.instructions {
		if in.id == "" || rewritable.MatchString(in.op) || in.block != "" && !reachable[in.block] {
			continue
		}
		out := after.byID[in.id]
		if out == nil && in.op == "OpExtInst" && in.operands[2] == "DebugDeclare" {
			continue
		}
		require.NotNil(t, out, "%v is gone", in)
		require.Equal(t, in.op, out.op, in.id)
		require.ElementsMatch(t, before.decorations[in.id], after.decorations[in.id], "decorations of %v", in)
		if in.block != "" {
			require.Equal(t, in.line, out.line, "line of %v", in)
		}
	}
	assert.Equal(t, before.convergentPlaces(), after.convergentPlaces())
}

func (l listing) convergentPlaces() (places []string) {
	for _, in := range l.instructions {
		if convergent.MatchString(in.op) {
			places = append(places, in.op+" in "+in.block)
		}
	}
	return places
}

// reachable relies on each block coming after its dominators.
func (l listing) reachable() map[string]bool {
	reached, first := map[string]bool{}, false
	for _, in := range l.instructions {
		switch in.op {
		case "OpFunction":
			first = true
		case "OpLabel":
			reached[in.id], first = reached[in.id] || first, false
		case "OpBranch", "OpBranchConditional", "OpSwitch":
			for _, target := range in.operands {
				reached[target] = reached[target] || reached[in.block]
			}
		}
	}
	return reached
}

// mixesInPhi reports whether a phi lacks a decoration that one of its arguments
// has, as after spirv-opt. The argument then has to be copied to the phi's variable.
func (l listing) mixesInPhi(decoration string) bool {
	decorated := func(id string) bool { return slices.Contains(l.decorations[id], decoration) }
	return slices.ContainsFunc(l.instructions, func(in *instruction) bool {
		return in.op == "OpPhi" && !decorated(in.id) && slices.ContainsFunc(in.operands, decorated)
	})
}

// assertApart checks that some computed values with the decoration are stored in
// variables and some without, but never in the same one.
func (l listing) assertApart(t *testing.T, decoration string) {
	t.Helper()
	holds := map[bool][]string{}
	for _, in := range l.instructions {
		if in.op != "OpStore" {
			continue
		}
		variable, value := l.byID[in.operands[0]], l.byID[in.operands[1]]
		if variable.op == "OpVariable" && variable.block != "" && value.block != "" {
			decorated := slices.Contains(l.decorations[value.id], decoration)
			holds[decorated] = append(holds[decorated], variable.id)
		}
	}
	require.NotEmpty(t, holds[true])
	require.NotEmpty(t, holds[false])
	for _, variable := range holds[true] {
		assert.NotContains(t, holds[false], variable, "holds values with and without %s", decoration)
	}
}
