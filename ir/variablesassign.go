package ir

import (
	"math"
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
)

// assigner gives each variable values of its own, of which no two are ever needed at once.
// The source's variables are then a possible allocation, so the best one is no worse. In
//
//	Set(prev, Get(n));  old := Get(n);  Set(n, old - 1);  use(old)
//
// prev gets a copy of n, the subtraction is n's next value as it stands, and old,
// which outlives that, becomes a copy that belongs to no variable.
type assigner struct {
	*Builder
	reads  []read // by value
	copies []pendingCopy
	sets   []int32 // by block: the access last met there that sets a variable, plus one
}

// read is what is known of the uses of a value, and for the result of a Get, where its variable holds it.
type read struct {
	uses    uint8 // 0, 1, or 2 for more
	isGet   bool
	outlive bool // it is used where the variable may hold something else
	block   Block
	// The next Set in the block, as an index in accesses and as a count of the instructions before it.
	nextSet, until int32
}

type pendingCopy struct {
	result, operand Value
	access          *access
}

func (a *assigner) place(b *Builder, byVariable *graph.Lists) {
	if !slices.ContainsFunc(b.accesses, func(a access) bool { return a.tracked }) {
		return
	}
	a.Builder, a.reads, a.copies = b, scratch.Zeroed(a.reads, len(b.f.Values)), a.copies[:0]
	b.f.Conventional = a.ownsVariables()
	a.findNextSets(byVariable)
	a.findUses()
	for i := range b.accesses {
		switch access := &b.accesses[i]; {
		case !access.tracked:
		case access.set:
			a.assign(access, i == 0 || b.accesses[i-1].at < access.at)
		case a.reads[access.value].outlive:
			a.save(access)
		}
	}
	a.insertCopies()
	a.Builder = nil
}

// ownsVariables reports whether the caller has left all that concerns the variables to the builder.
func (a *assigner) ownsVariables() bool {
	last := int32(0)
	for i := range a.variables {
		if id := a.variables[i].def.Variable; id > last {
			last = id
		} else if id != 0 {
			return false
		}
	}
	return !slices.ContainsFunc(a.accesses, func(access access) bool { return !access.tracked && a.variables[access.variable].def.Variable != 0 }) &&
		!slices.ContainsFunc(a.f.Values, func(def ValueDef) bool { return def.Variable != 0 && def.Kind != Reserved })
}

func (a *assigner) findNextSets(byVariable *graph.Lists) {
	a.sets = scratch.Zeroed(a.sets, len(a.f.Blocks))
	sets := a.sets
	for x := range Variable(len(a.variables)) {
		for _, i := range slices.Backward(byVariable.Of(int32(x))) {
			access := &a.accesses[i]
			if access.set {
				sets[access.block] = i + 1
				continue
			}
			r := read{isGet: access.tracked, block: access.block, nextSet: math.MaxInt32, until: math.MaxInt32}
			if next := sets[access.block] - 1; next >= 0 && a.accesses[next].variable == x {
				r.nextSet, r.until = next, a.accesses[next].at
			}
			a.reads[access.value] = r
		}
	}
}

func (a *assigner) findUses() {
	f := a.f
	for i := range f.Instrs {
		for _, v := range f.Args(&f.Instrs[i]) {
			a.use(v, Block(a.instrBlock[i]), int32(i) >= a.reads[v].until)
		}
	}
	for e := range f.Edges {
		for _, v := range f.EdgeArgs(&f.Edges[e]) {
			a.use(v, f.Edges[e].From, a.reads[v].until != math.MaxInt32)
		}
	}
	for i := range a.accesses {
		if access := &a.accesses[i]; access.set {
			a.use(access.value, access.block, !access.tracked || int32(i) > a.reads[access.value].nextSet)
		}
	}
	for _, alias := range a.aliases {
		a.use(alias.to, NoBlock, true)
	}
}

func (a *assigner) use(v Value, block Block, afterSet bool) {
	r := &a.reads[v]
	r.uses = min(r.uses+1, 2)
	r.outlive = r.outlive || r.isGet && (afterSet || block != r.block)
}

// assign makes the value of a Set the variable's, or else a copy of it. First says that no other access follows the latest instruction.
func (a *assigner) assign(set *access, first bool) {
	v, variable := set.value, a.variables[set.variable].def
	switch def := &a.f.Values[v]; {
	case def.Kind == Undef:
	case first && a.isMadeFor(set):
		def.Variable, def.Hint = variable.Variable, variable.Hint
		def.Flags |= variable.Flags
	default:
		variable.Kind = Result
		set.value = a.add(variable)
		a.copies = append(a.copies, pendingCopy{set.value, v, set})
	}
}

// isMadeFor reports whether the instruction just before a Set computes its value, which fits the variable and has no other use.
func (a *assigner) isMadeFor(set *access) bool {
	const qualifiers = Relaxed | NonUniform | Pinned
	def, variable := &a.f.Values[set.value], &a.variables[set.variable].def
	if def.Kind != Result || def.Block != set.block || def.Variable != 0 || a.reads[set.value].uses != 1 || set.at == 0 {
		return false
	}
	in := &a.f.Instrs[set.at-1]
	return in.Result == set.value && in.Op != OpCopy && (def.Hint == 0 || def.Hint == variable.Hint) &&
		def.Class == variable.Class && def.Flags&qualifiers == variable.Flags&qualifiers
}

// save turns the result of a Get into a copy of what the variable holds there.
func (a *assigner) save(get *access) {
	saved, variable := get.value, a.variables[get.variable].def
	get.value = a.add(variable)
	def := &a.f.Values[saved]
	def.Kind, def.Variable = Result, 0
	def.Flags &^= Addressed
	if def.Hint == variable.Hint {
		def.Hint = 0
	}
	a.copies = append(a.copies, pendingCopy{saved, get.value, get})
}

// insertCopies merges the copies, which are in call order, into the instructions.
func (a *assigner) insertCopies() {
	f, end := a.f, int32(len(a.f.Instrs))
	a.displaced = a.displaced || len(a.copies) > 0
	scratch.Extend(&f.Instrs, len(a.copies))
	scratch.Extend(&a.instrBlock, len(a.copies))
	for i, c := range slices.Backward(a.copies) {
		from := c.access.at
		to := int(from) + i
		copy(f.Instrs[to+1:], f.Instrs[from:end])
		copy(a.instrBlock[to+1:], a.instrBlock[from:end])
		f.Instrs[to] = Instr{Op: OpCopy, Result: c.result, Args: a.store([]Value{c.operand}), Pos: c.access.pos}
		a.instrBlock[to] = int32(c.access.block)
		end = from
	}
}
