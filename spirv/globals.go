package spirv

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// perVertex is the BuiltIn of a block of built-ins, such as gl_PerVertex.
const perVertex = "PerVertex"

func (r *reader) readGlobal(in spv.Inst) {
	id, pointee := in[2], r.pointee(in[1])
	if pointee == nil {
		r.readConstant(in)
		return
	}
	inner := pointee
	for r.IR.Types.Info(inner.value).Kind == ir.ArrayKind {
		inner = r.partType(inner, 0)
	}
	g := ir.Global{
		Name:  r.symbols.claim(cmp.Or(r.nameOf(id), r.nameOf(inner.id), fmt.Sprint("g", id))),
		Type:  r.IR.Types.Info(r.typeAt(in[1]).value).Elem,
		Space: r.space(in[3], inner),
	}
	if g.Space == ir.Foreign && in[3] == spv.Workgroup {
		g.Cause = "an explicit layout in workgroup memory"
	} else if g.Space == ir.Foreign {
		g.Cause = "the storage class " + cmp.Or(spv.StorageClassName(in[3]), fmt.Sprint(in[3]))
	}
	if len(in) > 4 {
		if r.kind(in[4]) == constantID && r.constantAt(in[4]).kind != ir.Reserved && r.constantAt(in[4]).typ.value == g.Type {
			g.Init = r.initialBytes(r.constantAt(in[4]))
		} else {
			g.Space, g.Cause = ir.Foreign, "an initialiser whose value is not known"
		}
	} else if g.Space == ir.Private && r.decorated(id, whole, spv.LinkageAttributes) {
		g.Space, g.Cause = ir.Foreign, "the decoration LinkageAttributes"
	}
	switch {
	case g.Space == ir.Uniform || g.Space == ir.Storage || g.Space == ir.Handle:
		g.Set, g.Binding = r.operand(id, whole, spv.DescriptorSet), r.operand(id, whole, spv.Binding)
	case g.Space != ir.Input && g.Space != ir.Output:
	case r.decorated(id, whole, spv.BuiltIn):
		g.BuiltIn = cmp.Or(spv.BuiltInName(r.operand(id, whole, spv.BuiltIn)), "Unknown")
	case r.decorated(inner.id, 0, spv.BuiltIn):
		g.BuiltIn = perVertex
	default:
		g.Location = cmp.Or(r.operand(id, whole, spv.Location), r.operand(inner.id, 0, spv.Location))
		g.Component = r.operand(id, whole, spv.Component)
	}
	r.declare(id, globalID, len(r.IR.Globals))
	r.IR.Globals = append(r.IR.Globals, g)
}

// space returns the space of a global of the given storage class that holds a t, or arrays of them.
func (r *reader) space(class uint32, t *typeInfo) ir.Space {
	switch {
	case class == spv.Private:
		return ir.Private
	case class == spv.Workgroup && !r.decorated(t.id, whole, spv.Block): // such blocks overlay each other
		return ir.Workgroup
	case class == spv.Input:
		return ir.Input
	case class == spv.Output:
		return ir.Output
	case class == spv.StorageBuffer || class == spv.Uniform && r.decorated(t.id, whole, spv.BufferBlock):
		return ir.Storage
	case class == spv.Uniform:
		return ir.Uniform
	case class == spv.PushConstant:
		return ir.Push
	case class == spv.UniformConstant && r.IR.Types.Info(t.value).Kind == ir.OpaqueKind:
		return ir.Handle
	}
	return ir.Foreign
}

func (r *reader) declareFunction(body *body) {
	r.at = body.start
	in := r.inst(body.start)
	var params []ir.Type
	for at := body.start; at < body.end && spv.Op(r.words[at]) != spv.OpLabel; at += len(r.inst(at)) {
		if param := r.inst(at); param.Op() == spv.OpFunctionParameter {
			params = append(params, r.typeAt(param[1]).value)
		}
	}
	// glslang appends the parameter types, as in "blend(vf3;f1;".
	name, _, _ := strings.Cut(r.nameOf(in[2]), "(")
	f := r.IR.Declare(name, r.typeAt(in[1]).value, params...)
	f.File, f.Pos = r.file, ir.WordPos(body.start)
	r.declare(in[2], functionID, int(f.Index))
}

func (r *reader) functionAt(id uint32) int32 {
	if r.id(id).at == 0 {
		r.failTruncated("the function %%%d is missing", id)
	}
	return r.indexOf(id, functionID, "function")
}

// readEntryPoints also settles the functions' names, since an entry point may give one.
func (r *reader) readEntryPoints(entries, modes []int) {
	sizes, earlier := r.localSizes(modes), len(r.IR.Refusals)
	for _, r.at = range entries {
		in := r.inst(r.at)
		f, name := r.IR.Funcs[r.functionAt(in[2])], spv.String(in[3:])
		f.Name = cmp.Or(f.Name, name)
		r.vet(f.Index, executionModels, in[1])
		r.IR.Entries = append(r.IR.Entries, ir.EntryPoint{
			Name: name, Stage: cmp.Or(spv.ExecutionModelName(in[1]), "Unknown"), Func: f.Index, LocalSize: sizes[in[2]],
		})
	}
	r.vetModes(entries, modes)
	// What is wrong with an entry point says more than one of its decorations does.
	r.IR.Refusals = slices.Concat(r.IR.Refusals[earlier:], r.IR.Refusals[:earlier])
	for i := range r.constants {
		if c := r.constants[i]; c.kind == ir.Composite && r.operand(c.id, whole, spv.BuiltIn) == spv.WorkgroupSize {
			r.overrideLocalSizes(c)
			break
		}
	}
	r.at = 0
	for _, entry := range r.IR.Entries {
		if size := entry.LocalSize; len(r.specConstants) > 0 && entry.Stage == "GLCompute" && slices.Contains(size[:], 0) {
			r.refuse(entry.Func, fmt.Sprintf("the workgroup has the size %d by %d by %d%s", size[0], size[1], size[2], r.specAdvice()))
		}
	}
	for i, f := range r.IR.Funcs {
		f.Name = r.symbols.claim(cmp.Or(f.Name, fmt.Sprint("f", r.words[r.bodies[i].start+2])))
	}
}

// vetModes holds the mode of a module's only entry point against all its functions, since the mode governs them too.
func (r *reader) vetModes(entries, modes []int) {
	for _, r.at = range modes {
		in := r.inst(r.at)
		function := int32(ir.WholeModule)
		if len(entries) > 1 && r.kind(in[1]) == functionID {
			function = r.ids[in[1]].index
		}
		r.vet(function, executionModes, in[2])
	}
}

func (r *reader) localSizes(modes []int) map[uint32][3]uint32 {
	sizes := map[uint32][3]uint32{}
	for _, r.at = range modes {
		in := r.inst(r.at)
		if len(in) != 6 || in[2] != spv.LocalSize && in[2] != spv.LocalSizeID {
			continue
		}
		size := [3]uint32(in[3:])
		for i := 0; i < len(size) && in[2] == spv.LocalSizeID; i++ {
			size[i] = uint32(r.constantAt(size[i]).bits)
		}
		sizes[in[1]] = size
	}
	return sizes
}

func (r *reader) overrideLocalSizes(size constant) {
	for i := range r.IR.Entries {
		entry := &r.IR.Entries[i]
		for axis := range entry.LocalSize {
			if entry.LocalSize[axis] != 0 || entry.Stage == "GLCompute" {
				entry.LocalSize[axis] = uint32(r.constantPart(size, uint32(axis)).bits)
			}
		}
	}
}
