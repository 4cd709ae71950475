package proof

import "github.com/coalesce/coalesce/spirv/internal/spv"

// A callee that only reads through a pointer cannot tell one variable from another with the same
// contents. So such an argument does not escape, and what the call reads is what it points to.

// findWrittenParameters marks the pointer parameters that either module may do more with than read.
func (p *prover) findWrittenParameters() {
	passedTo := map[uint32][]uint32{} // by parameter: those of callers that are its arguments
	var written []uint32
	for _, m := range []*module{p.in, p.out} {
		for _, f := range m.functions {
			if !f.takesPointers {
				continue
			}
			if len(f.blocks) == 0 {
				written = append(written, f.parameters...)
			}
			for _, inst := range m.instructions(f.span) {
				if m.isRemark(inst) {
					continue
				}
				for _, i := range m.operands(inst) {
					switch root, callees := m.id(inst[i]).root, m.parameterFor(inst, i); {
					case !m.isParameter(root) || m.isPlainRead(inst, i):
					case callees != 0:
						passedTo[callees] = append(passedTo[callees], root)
					default:
						written = append(written, root)
					}
				}
			}
		}
	}
	p.written = map[uint32]bool{}
	for len(written) > 0 {
		if id := pop(&written); !p.written[id] {
			p.written[id] = true
			written = append(written, passedTo[id]...)
		}
	}
}

func (m *module) isParameter(id uint32) bool {
	return m.defines(id) && m.definition(id).Op() == spv.OpFunctionParameter
}

// parameterFor returns the Function pointer parameter that word i of an instruction is the argument for, or 0.
func (m *module) parameterFor(inst spv.Inst, i int) uint32 {
	if inst.Op() != spv.OpFunctionCall || i < 4 || m.definition(inst[3]).Op() != spv.OpFunction {
		return 0
	}
	parameters := m.functions[m.ids[inst[3]].block].parameters
	if i-4 >= len(parameters) || m.ids[parameters[i-4]].root == 0 {
		return 0
	}
	return parameters[i-4]
}

// isLent reports whether word i of an instruction is an argument that the callee only reads through.
func (p *prover) isLent(m *module, inst spv.Inst, i int) bool {
	parameter := m.parameterFor(inst, i)
	return parameter != 0 && !p.written[parameter] && m.ids[parameter].flags&volatile == 0
}

// memoryClass is the same for roots that may be the same memory: a variable is only itself, but parameters may be each other.
func (m *module) memoryClass(root uint32) uint32 {
	if m.isParameter(root) {
		return 0
	}
	return root
}

// noteWrites takes in the latest step of the input.
func (p *prover) noteWrites(inst spv.Inst, operands []operand) {
	for _, o := range operands {
		if root := p.in.ids[inst[o.word]].root; root != 0 && !p.in.isPlainRead(inst, int(o.word)) && !p.isLent(p.in, inst, int(o.word)) {
			p.lastWrite[p.in.memoryClass(root)] = moment{p.node, len(p.steps) - 1}
		}
	}
}

// moment is a step of the input.
type moment struct {
	node int32
	step int
}

// stillIn returns a pointer to Function memory that a value was loaded from in this node and that no step has written since, or none.
func (p *prover) stillIn(value term) term {
	def := p.defs[p.unrelaxed(value)]
	if def.kind != leafTerm || def.depth != p.stepDepth() || !p.in.hasLogicalPointers {
		return none
	}
	load := p.steps[def.number]
	if !p.in.isLocalLoad(load.inst) {
		return none
	}
	write, found := p.lastWrite[p.in.memoryClass(p.in.ids[load.inst[3]].root)]
	if found && write.node == p.node && write.step > int(def.number) {
		return none
	}
	return p.operands[load.operands.start].value
}

// isLocalLoad reports whether a step only reads Function memory.
func (m *module) isLocalLoad(inst spv.Inst) bool {
	if inst.Op() != spv.OpLoad || !m.isPlainRead(inst, 3) {
		return false
	}
	root := m.ids[inst[3]].root
	return root != 0 && m.ids[root].flags&volatile == 0
}
