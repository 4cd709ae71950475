package lower

import "github.com/coalesce/coalesce/ir"

// A value of a split type is always a literal or a construct of its parts, so
// taking it apart needs no instruction, and the construct dies unless something
// needs the whole. What is not split is a leaf.

const maxLeaves = 16

// typeFacts hold for the function of the given generation.
type typeFacts struct {
	generation uint32
	indexed    bool  // at run time, so it has to stay in one piece
	leaves     int16 // 0 if not yet known; whole if it is not split
	pointer    ir.Type
}

const whole = -1

func (r *rewriter) factsOf(t ir.Type) *typeFacts {
	if int(t) >= len(r.facts) {
		r.facts = append(r.facts, make([]typeFacts, r.types.Len()-len(r.facts))...)
	}
	facts := &r.facts[t]
	if facts.generation != r.generation {
		*facts = typeFacts{generation: r.generation}
	}
	return facts
}

func (r *rewriter) findIndexedTypes() {
	r.generation++
	for i := range r.f.Instrs {
		in := &r.f.Instrs[i]
		if in.Op != ir.OpExtract && in.Op != ir.OpUpdate {
			continue
		}
		args := r.f.Args(in)
		t, indices := r.f.Type(args[0]), args[1:]
		if in.Op == ir.OpUpdate {
			indices = indices[:len(indices)-1]
		}
		for _, index := range indices {
			if t.IsVector() {
				break
			}
			info := r.types.Info(t)
			field, constant := r.f.Int(index)
			if t = info.Elem; info.Kind == ir.StructKind {
				t = info.Fields[field]
			} else if !constant {
				r.factsOf(info.Shape).indexed = true
			}
		}
	}
}

func (r *rewriter) isSplit(t ir.Type) bool {
	return t > ir.F64 && (r.Whole != nil || !t.IsVector()) && r.leaves(t) != whole
}

func (r *rewriter) leaves(t ir.Type) int16 {
	if r.factsOf(t).leaves == 0 {
		n := r.countLeaves(t)
		r.factsOf(t).leaves = n
	}
	return r.facts[t].leaves
}

func (r *rewriter) countLeaves(t ir.Type) int16 {
	info, n := r.types.Info(t), int16(0)
	if info.Parts() == 0 || t.IsVector() && (r.Whole == nil || r.Whole(t)) || r.factsOf(info.Shape).indexed {
		return whole
	}
	for i := range info.Parts() {
		part, _ := info.Part(i)
		if r.isSplit(part) {
			n += r.leaves(part)
		} else if n++; part.Lanes() == 0 && r.types.Info(part).IsComposite() {
			return whole
		}
		if n > maxLeaves {
			return whole
		}
	}
	return n
}

func (r *rewriter) partType(t ir.Type, i int) ir.Type {
	part, _ := r.types.Info(t).Part(i)
	return part
}

func (r *rewriter) eachLeafType(t ir.Type, visit func(ir.Type)) {
	if !r.isSplit(t) {
		visit(t)
		return
	}
	for i := range r.types.Info(t).Parts() {
		r.eachLeafType(r.partType(t, i), visit)
	}
}

func (r *rewriter) pushLeaves(v val) {
	if !r.isSplit(r.typeOf(v)) {
		r.push(v)
		return
	}
	for i := range r.types.Info(r.typeOf(v)).Parts() {
		r.pushLeaves(r.part(v, i))
	}
}

// assemble makes a value of type t from the first of the leaves, and drops them.
func (r *rewriter) assemble(t ir.Type, leaves *[]val) val {
	if r.isSplit(t) {
		return r.build(t, func(i int) val { return r.assemble(r.partType(t, i), leaves) })
	}
	v := (*leaves)[0]
	*leaves = (*leaves)[1:]
	return v
}

// build constructs a composite from what part returns for each index.
func (r *rewriter) build(t ir.Type, part func(i int) val) val {
	mark := len(r.stack)
	for i := range r.types.Info(t).Parts() {
		r.push(part(i))
	}
	return r.constructFrom(t, mark)
}

// explode takes apart a value that an instruction yields whole, if its type is split.
func (r *rewriter) explode(v val) val {
	if !r.isSplit(r.typeOf(v)) {
		return v
	}
	mark := len(r.stack)
	r.push(v)
	v = r.extractLeaves(r.typeOf(v), mark)
	r.stack = r.stack[:mark]
	return v
}

// extractLeaves extracts a t from the aggregate at mark in the stack, by the
// indices above it. Doing it all now lets the aggregate be updated in place afterwards.
func (r *rewriter) extractLeaves(t ir.Type, mark int) val {
	if !r.isSplit(t) {
		return r.pure(ir.OpExtract, t, r.stack[mark:]...)
	}
	var parts [maxLeaves]val
	n := r.types.Info(t).Parts()
	for i := range n {
		r.push(r.index(i))
		parts[i] = r.extractLeaves(r.partType(t, i), mark)
		r.stack = r.stack[:len(r.stack)-1]
	}
	return r.construct(t, parts[:n]...)
}

// updateLeaves is the reverse: it replaces the aggregate at mark by one that holds v.
func (r *rewriter) updateLeaves(v val, mark int) {
	top := len(r.stack)
	if t := r.typeOf(v); r.isSplit(t) && !r.isLiteral(v) {
		for i := range r.types.Info(t).Parts() {
			r.push(r.index(i))
			r.updateLeaves(r.part(v, i), mark)
			r.stack = r.stack[:top]
		}
		return
	}
	r.push(v)
	updated := r.pure(ir.OpUpdate, r.typeOf(r.stack[mark]), r.stack[mark:]...)
	r.stack[mark], r.stack = updated, r.stack[:top]
}
