// Package fidelity measures a shader as its reader meets it: the words that its
// SPIR-V copies between locals, and the GLSL that spirv-cross prints for it. It
// reads what the outside tools print, and shares nothing with the product.
package fidelity

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/coalesce/coalesce/internal/test/tool"
)

type instruction struct {
	op       string
	operands []string
	block    *block // nil outside functions
}

type block struct {
	code    []*instruction
	parents []*block
	index   int
	loops   []*block // the headers of those that hold it
}

type module struct {
	byID   map[string]*instruction
	blocks map[string]*block
}

// CopiedWords returns, by the id of each function, the words that it copies from one local to another, times
// 8 for each loop round the copy, up to four. A phi and an insert are locals too, so their operands are copied.
func CopiedWords(ctx context.Context, spirv []byte) (map[string]int64, error) {
	text, err := tool.Disassemble(ctx, spirv, "--raw-id", "--no-header", "--no-indent")
	if err != nil {
		return nil, err
	}
	m := module{map[string]*instruction{}, map[string]*block{}}
	words := map[string]int64{}
	for id, blocks := range m.parse(text) {
		m.findLoops(blocks)
		words[id] = 0
		for _, b := range blocks {
			for _, in := range b.code {
				words[id] += m.copied(in)
			}
		}
	}
	return words, nil
}

// parse returns the blocks of each function.
func (m *module) parse(text string) map[string][]*block {
	functions, function := map[string][]*block{}, ""
	var open *block
	for line := range strings.Lines(text) {
		id, words := "", strings.Fields(line)
		if len(words) > 2 && words[0][0] == '%' && words[1] == "=" {
			id, words = words[0], words[2:]
		}
		if len(words) == 0 {
			continue
		}
		switch words[0] {
		case "OpFunction":
			function, open = id, nil
		case "OpLabel":
			open = &block{index: len(functions[function])}
			m.blocks[id], functions[function] = open, append(functions[function], open)
		}
		m.byID[id] = &instruction{words[0], words[1:], open}
		if open != nil {
			open.code = append(open.code, m.byID[id])
		}
	}
	return functions
}

// findLoops takes a loop to be what reaches a backward branch without passing its target.
func (m *module) findLoops(blocks []*block) {
	for _, b := range blocks {
		for _, in := range b.code {
			for _, id := range in.operands {
				if to := m.blocks[id]; to != nil && (strings.HasPrefix(in.op, "OpBranch") || in.op == "OpSwitch") && (b.index == 0 || b.parents != nil) {
					to.parents = append(to.parents, b)
				}
			}
		}
	}
	for _, header := range blocks {
		todo := slices.DeleteFunc(slices.Clone(header.parents), func(b *block) bool { return b.index < header.index })
		isLoop := slices.ContainsFunc(header.code, func(in *instruction) bool { return in.op == "OpLoopMerge" })
		if len(todo) == 0 || !isLoop {
			continue
		}
		header.loops = append(header.loops, header)
		for i := 0; i < len(todo); i++ {
			if b := todo[i]; !slices.Contains(b.loops, header) {
				b.loops, todo = append(b.loops, header), append(todo, b.parents...)
			}
		}
	}
}

func weight(from, to *block) int64 {
	common := 0
	for _, header := range from.loops {
		if slices.Contains(to.loops, header) {
			common++
		}
	}
	return 1 << (3 * min(common, 4))
}

func (m *module) copied(in *instruction) (words int64) {
	here := weight(in.block, in.block)
	switch operands := in.operands; in.op {
	case "OpStore":
		if load := m.byID[operands[1]]; load.op == "OpLoad" && m.isLocal(operands[0]) && m.isLocal(load.operands[1]) {
			return here * m.words(load.operands[0])
		}
	case "OpCopyMemory":
		if m.isLocal(operands[0]) && m.isLocal(operands[1]) {
			return here * m.words(m.byID[m.byID[operands[0]].operands[0]].operands[1])
		}
	case "OpCompositeInsert":
		if m.isComputed(operands[2]) {
			return here * (m.words(operands[0]) + m.words(m.byID[operands[1]].operands[0]))
		}
		return here * m.words(m.byID[operands[1]].operands[0])
	case "OpPhi":
		for pair := range slices.Chunk(operands[1:], 2) {
			if m.isComputed(pair[0]) {
				words += weight(m.blocks[pair[1]], in.block) * m.words(operands[0])
			}
		}
	}
	return words
}

func (m *module) isComputed(id string) bool {
	return m.byID[id].block != nil && m.byID[id].op != "OpUndef"
}

func (m *module) isLocal(pointer string) bool {
	t := m.byID[m.byID[pointer].operands[0]]
	return t.op == "OpTypePointer" && t.operands[0] == "Function"
}

func (m *module) words(id string) int64 {
	number := func(text string) int64 {
		n, _ := strconv.ParseInt(text, 10, 64)
		return max(n, 1)
	}
	switch t := m.byID[id]; t.op {
	case "OpTypeInt", "OpTypeFloat":
		return max(1, number(t.operands[0])/32)
	case "OpTypeVector", "OpTypeMatrix":
		return m.words(t.operands[0]) * number(t.operands[1])
	case "OpTypeArray":
		return m.words(t.operands[0]) * number(m.byID[t.operands[1]].operands[1])
	case "OpTypeStruct":
		sum := int64(0)
		for _, member := range t.operands {
			sum += m.words(member)
		}
		return sum
	}
	return 1
}
