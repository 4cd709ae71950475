package armrun

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/coalesce/coalesce/arm64/shader"
	"github.com/coalesce/coalesce/ir"
)

// canary fills memory that the code must not depend on.
const canary = 0xa5

// Memory holds the contents of globals, by index in the module.
type Memory map[int][]byte

// Bind sets the contents of the uniform, storage and handle globals with a set and binding.
func (mem Memory) Bind(m *ir.Module, set, binding uint32, data []byte) {
	for i, g := range m.Globals {
		if (g.Space == ir.Uniform || g.Space == ir.Storage || g.Space == ir.Handle) && g.Set == set && g.Binding == binding {
			mem[i] = data
		}
	}
}

// Shader is an entry point with its memory.
type Shader struct {
	Module *ir.Module // as it was before compilation
	Entry  ir.EntryPoint
	Layout *shader.Layout
	// Memory holds what all invocations start with. A global that it lacks is
	// zero, and as short as it may be. It is not changed.
	Memory Memory
}

// Outcome is what a shader gives, once its batch has run.
type Outcome struct {
	Buffers  Memory
	Statuses []shader.Status // by invocation
	Outputs  []Memory        // by invocation
	Effects  uint64          // as in Host
}

// Invoke adds one invocation for each set of inputs, to run one after another.
func (u *Unit) Invoke(s Shader, inputs ...Memory) *Outcome { return u.shade(s, 1, inputs) }

// Dispatch adds a grid of workgroups. They run in the order of interp.Machine.Dispatch.
func (u *Unit) Dispatch(s Shader, groups [3]uint32) *Outcome {
	var inputs []Memory
	size := s.Entry.LocalSize
	for axis := range size {
		size[axis] = max(size[axis], 1)
	}
	point := func(n uint32, in [3]uint32) [3]uint32 {
		return [3]uint32{n % in[0], n / in[0] % in[1], n / in[0] / in[1]}
	}
	groupSize := size[0] * size[1] * size[2]
	for n := range groups[0] * groups[1] * groups[2] * groupSize {
		group, local := point(n/groupSize, groups), point(n%groupSize, size)
		builtIns := map[string][3]uint32{
			"NumWorkgroups": groups, "WorkgroupSize": size, "WorkgroupId": group, "LocalInvocationId": local,
			"LocalInvocationIndex": {n % groupSize},
			"GlobalInvocationId":   {group[0]*size[0] + local[0], group[1]*size[1] + local[1], group[2]*size[2] + local[2]},
		}
		input := Memory{}
		for _, f := range s.Layout.Fields {
			if id, known := builtIns[f.BuiltIn]; known {
				input[f.Index], _ = binary.Append(nil, binary.LittleEndian, id)
			}
		}
		inputs = append(inputs, input)
	}
	return u.shade(s, int(groupSize), inputs)
}

func (u *Unit) shade(s Shader, groupSize int, inputs []Memory) *Outcome {
	size := s.Layout.Size
	structs := bytes.Repeat([]byte{canary}, size*len(inputs))
	blobs := [][]byte{nil, make([]byte, 4*len(inputs)), structs}
	out := &Outcome{Buffers: Memory{}}
	var workgroup int
	var offsets []int
	for _, f := range s.Layout.Fields {
		data, given := s.Memory[f.Index]
		if f.Buffer {
			data = slices.Clone(data)
			if !given {
				data = make([]byte, f.MinSize)
			}
			if f.Space == ir.Workgroup {
				workgroup = len(blobs)
			} else {
				out.Buffers[f.Index] = data
			}
			offsets, blobs = append(offsets, f.Offset, len(blobs)), append(blobs, data)
			continue
		}
		for i, input := range inputs {
			field := structs[i*size+f.Offset:][:f.Size]
			clear(field)
			copy(field, data)
			copy(field, input[f.Index])
		}
	}
	blobs[0] = appendWords(appendWords(nil, 0, size, groupSize, workgroup, len(offsets)/2), offsets...)
	for _, h := range s.Layout.Hosts {
		u.batch.defineHost(s.Module.Types, h)
	}
	entry := u.entry(s.Module.Funcs[s.Entry.Func], func() string { return "run_shader" })
	u.batch.jobs = append(u.batch.jobs, job{u.name, entry, blobs, func() {
		out.Effects = binary.LittleEndian.Uint64(blobs[0])
		for i := range inputs {
			outputs := Memory{}
			for _, f := range s.Layout.Fields {
				if f.Space == ir.Output {
					outputs[f.Index] = structs[i*size+f.Offset:][:f.Size]
				}
			}
			out.Outputs = append(out.Outputs, outputs)
			out.Statuses = append(out.Statuses, shader.Status(binary.LittleEndian.Uint32(blobs[1][4*i:])))
		}
	}})
	return out
}
