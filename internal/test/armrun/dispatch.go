package armrun

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/coalesce/coalesce/arm64/shader"
	"github.com/coalesce/coalesce/ir"
)

// runDispatch has its plan in blob 0: the effects, the status, the groups, the ends of the ranges, and the buffers' places.
// The struct, in blob 1, cannot be written while the code runs.
const runDispatch = `
static void run_dispatch(struct blob *blobs, void *code) {
	struct { uint64_t effects, status, x, y, z, cut, buffers, offsets[]; } *plan = (void *)blobs[0].data;
	char *invocation = blobs[1].data, *page = (char *)((uintptr_t)invocation & -PAGE);
	for (uint64_t b = 0; b < plan->buffers; b++) memcpy(invocation + plan->offsets[b], &blobs[2 + b], sizeof *blobs);
	int32_t (*run)(void *, uint32_t, uint32_t, uint32_t, uint64_t, uint64_t) = (void *)guarded;
	current = &(struct thread){0};
	effects = 0;
	mprotect(page, span(blobs[1].size), PROT_READ);
	plan->status = run(invocation, plan->x, plan->y, plan->z, 0, plan->cut);
	if (plan->cut != -1) plan->status |= run(invocation, plan->x, plan->y, plan->z, plan->cut, -1);
	mprotect(page, span(blobs[1].size), PROT_READ | PROT_WRITE);
	plan->effects = effects;
}
`

// DispatchAll adds a call of the shader's dispatch function. The outcome has one status.
func (u *Unit) DispatchAll(s Shader, groups [3]uint32) *Outcome {
	return u.dispatch(s, groups, shader.DispatchSuffix, math.MaxUint64)
}

// DispatchInTwo is DispatchAll with two calls of the range form, of which the first runs so many workgroups.
func (u *Unit) DispatchInTwo(s Shader, groups [3]uint32, cut uint64) *Outcome {
	return u.dispatch(s, groups, shader.DispatchSuffix+shader.RangeSuffix, cut)
}

func (u *Unit) dispatch(s Shader, groups [3]uint32, suffix string, cut uint64) *Outcome {
	out := &Outcome{Buffers: Memory{}}
	blobs := [][]byte{nil, bytes.Repeat([]byte{canary}, s.Layout.Size)}
	var offsets []int
	for _, f := range s.Layout.Fields {
		data, given := s.Memory[f.Index]
		switch {
		case f.Space == ir.Workgroup || f.BuiltIn != "":
		case !f.Buffer:
			clear(blobs[1][f.Offset:][:f.Size])
			copy(blobs[1][f.Offset:][:f.Size], data)
		default:
			data = slices.Clone(data)
			if !given {
				data = make([]byte, f.MinSize)
			}
			out.Buffers[f.Index], offsets, blobs = data, append(offsets, f.Offset), append(blobs, data)
		}
	}
	blobs[0] = appendWords(appendWords(nil, 0, 0, int(groups[0]), int(groups[1]), int(groups[2]), int(cut), len(offsets)), offsets...)
	for _, h := range s.Layout.Hosts {
		u.batch.defineHost(s.Module.Types, h)
	}
	u.batch.define("run_dispatch", func() string { return runDispatch })
	entry := u.entry(&ir.Func{Name: s.Module.Funcs[s.Entry.Func].Name + suffix}, func() string { return "run_dispatch" })
	u.batch.jobs = append(u.batch.jobs, job{u.name, entry, blobs, func() {
		out.Effects = binary.LittleEndian.Uint64(blobs[0])
		out.Statuses = []shader.Status{shader.Status(binary.LittleEndian.Uint32(blobs[0][8:]))}
	}})
	return out
}
