package shader

import (
	"github.com/coalesce/coalesce/internal/literal"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// storage is the way in which a global is held.
type storage uint8

const (
	refused storage = iota
	inline          // in the struct
	buffer          // behind an address in the struct, which its length follows
	grouped         // in the workgroup's buffer
)

// home says where a global lives.
type home struct {
	storage  storage
	member   int // of the struct; for grouped, of the workgroup's buffer
	minSize  int
	used     bool
	inCallee bool // a function other than an entry point names it

	// For a buffer that ends in an array sized at run time:
	tailOffset, tailStride int
	count                  int // the member of the struct that holds its length, for callees
}

// placement is the struct, as the rewritten code sees it.
type placement struct {
	types     *ir.Types
	homes     []home // by global
	members   []ir.Type
	workgroup home    // of its buffer
	stopped   int     // the member that a discarding callee sets
	demoted   int     // and that demote sets
	pointer   ir.Type // to the struct
	err       error
}

func (p *placement) must(t ir.Type, err error) ir.Type {
	if p.err == nil {
		p.err = err
	}
	return t
}

func (p *placement) pointerTo(t ir.Type) ir.Type { return p.must(p.types.Pointer(t)) }

func (p *placement) add(members ...ir.Type) int {
	p.members = append(p.members, members...)
	return len(p.members) - len(members)
}

func (p *placement) addBuffer(h *home, t ir.Type) {
	h.storage, h.member, h.minSize = buffer, p.add(p.pointerTo(t), ir.I64, ir.I64), p.types.Info(t).Size
	h.tailOffset, h.tailStride = tail(p.types, t)
	if h.tailStride > 0 {
		h.minSize = max(h.minSize, h.tailOffset+h.tailStride)
	}
}

// tail finds the array sized at run time that ends t. The stride is 0 if there is none.
func tail(types *ir.Types, t ir.Type) (offset, stride int) {
	info := types.Info(t)
	for info.Kind == ir.StructKind && info.Parts() > 0 {
		part, at := info.Part(info.Parts() - 1)
		info, offset = types.Info(part), offset+at
	}
	if !isUnsized(info) {
		return 0, 0
	}
	return offset, max(1, info.Stride, types.Info(info.Elem).Size)
}

func isUnsized(info *ir.TypeInfo) bool { return info.Kind == ir.ArrayKind && info.Len == 0 }

func (p *placement) place(m *ir.Module, uses []usage) (*Layout, error) {
	*p = placement{types: m.Types, homes: scratch.Zeroed(p.homes, len(m.Globals)), members: p.members[:0]}
	for _, u := range uses {
		for _, g := range u.globals {
			p.homes[g].used = true
			p.homes[g].inCallee = p.homes[g].inCallee || !u.entry
		}
	}
	fields := make([]Field, 0, len(m.Globals))
	var group []ir.Type
	expose := func(g *ir.Global, index int, h *home) {
		fields = append(fields, Field{Global: *g, Index: index, Offset: h.member, Buffer: h.storage == buffer, MinSize: h.minSize})
	}
	for i := range m.Globals {
		g := &m.Globals[i]
		_, stride := tail(m.Types, g.Type)
		switch h := &p.homes[i]; {
		case g.Space == ir.Uniform || g.Space == ir.Storage || g.Space == ir.Push || g.Space == ir.Handle && stride > 0:
			p.addBuffer(h, g.Type)
			expose(g, i, h)
		case g.Space == ir.Foreign || stride > 0 || g.Space == ir.Workgroup && !literal.IsZero(g.Init):
		case g.Space == ir.Workgroup:
			h.storage, h.member = grouped, len(group)
			group = append(group, g.Type)
		case g.Space != ir.Private:
			h.storage, h.member = inline, p.add(g.Type)
			expose(g, i, h)
		}
	}
	if len(group) > 0 {
		p.addBuffer(&p.workgroup, p.must(m.Types.Struct("", group...)))
		expose(&ir.Global{Name: "workgroup", Space: ir.Workgroup}, -1, &p.workgroup)
	}
	p.stopped, p.demoted = p.add(ir.Bool), p.add(ir.Bool)
	for i := range m.Globals {
		g := &m.Globals[i]
		_, stride := tail(m.Types, g.Type)
		switch h := &p.homes[i]; {
		case h.tailStride > 0:
			h.count = p.add(ir.I32)
		case g.Space == ir.Private && h.used && stride == 0:
			h.storage, h.member = inline, p.add(g.Type)
		}
	}
	whole := p.must(m.Types.Struct("", p.members...))
	p.pointer = p.pointerTo(whole)
	if p.err != nil {
		return nil, &ir.Error{File: m.Funcs[0].File, Msg: "the shader's globals together: " + p.err.Error()}
	}
	info := m.Types.Info(whole)
	for i := range fields {
		f := &fields[i]
		member, offset := info.Part(f.Offset)
		f.Offset, f.Size = offset, m.Types.Info(member).Size
		if f.Buffer {
			f.Size = BufferSize
		}
	}
	return &Layout{Size: (info.Size + 7) &^ 7, Fields: fields}, nil
}
