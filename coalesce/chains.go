package coalesce

import (
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// chains decides the scope of the assignments to variables that need not stay. In
//
//	%a: f32 var = fmul %x, %x
//	%b: f32 var = copy %a
//	%c: f32 var = copy %b
//
// %b and %c are only other names for %a. They have registers if %a has, and are then
// free to share its own. Otherwise their uses can read %a, which is how constants spread.
type chains struct {
	links []ir.Value // those assignments
	of    []chain    // by value
	uses  []int32    // by head
	stack []ir.Value

	results scratch.Results[ir.Value]
}

// chain is where an assignment's value comes from. It is zero for any other value.
type chain struct {
	origin ir.Value // the first value that is not such an assignment
	head   ir.Value // the first that may get a register, if any may
}

func (c *chains) follow(s *scope) {
	c.links, c.of = c.links[:0], c.of[:0]
	if s.variables == 0 {
		return
	}
	if slices.ContainsFunc(s.copies, s.isLink) {
		c.of = scratch.Zeroed(c.of, len(s.f.Values))
	}
	for _, v := range s.copies {
		for ; len(c.of) > 0 && c.of[v].origin == ir.None && s.isLink(v); v = s.operand(v) {
			c.of[v].origin = v // ends the walk round a cycle, which unreachable code may have
			c.stack = append(c.stack, v)
		}
		for len(c.stack) > 0 {
			c.extend(s, scratch.Pop(&c.stack))
		}
	}
	if s.options.Scope != ScopeAll {
		c.chooseCarried(s)
	}
	for _, v := range c.links {
		s.wanted[v] = s.wanted[c.head(v)]
	}
}

// isLink reports whether v is an assignment that can be left out.
func (s *scope) isLink(v ir.Value) bool {
	def, in := &s.f.Values[v], s.f.Def(v)
	if in == nil || !s.f.IsAssignment(in) || s.keeps(def) || def.Flags&(ir.Addressed|ir.Pinned) != 0 {
		return false
	}
	operand := &s.f.Values[s.operand(v)]
	return operand.IsLiteral() || KeyOf(operand) == KeyOf(def) || s.options.Scope == ScopeAll && operand.Class == def.Class
}

// key is KeyOf, but for another name of a value in a register it is that value's.
func (s *scope) key(v ir.Value) Key {
	return KeyOf(&s.f.Values[s.chains.head(v)])
}

func (c *chains) extend(s *scope, link ir.Value) {
	operand := s.operand(link)
	from := c.of[operand]
	if from.origin == ir.None {
		from = chain{origin: operand, head: operand}
		// A register for a result that no variable owns would be a store that the source does not have.
		if def := &s.f.Values[operand]; def.Kind == ir.Result && def.Variable == 0 && !s.wanted[operand] {
			from.head = link
		}
	}
	c.of[link], c.links = from, append(c.links, link)
}

func (c *chains) head(v ir.Value) ir.Value {
	if len(c.of) > 0 && c.of[v].head != ir.None {
		return c.of[v].head
	}
	return v
}

// chooseCarried keeps "x += y" in a loop from becoming "t = x + y" and later "x = t". That
// happens to an argument of a variable's parameter that has no register, unless its edge alone uses it, at once.
func (c *chains) chooseCarried(s *scope) {
	f, counted := s.f, false
	for e := range f.Edges {
		edge := &f.Edges[e]
		for i, arg := range f.EdgeArgs(edge) {
			head := c.head(arg)
			def, param := &f.Values[head], &f.Values[f.Params(edge.To)[i]]
			if s.wanted[head] || def.Variable == 0 || param.Variable == 0 || def.Flags&ir.Pinned != 0 || f.IsUndef(head) {
				continue
			}
			if !counted {
				c.countUses(f)
				counted = true
			}
			s.wanted[head] = c.uses[head] > 1 || def.Block != edge.From
		}
	}
}

func (c *chains) countUses(f *ir.Func) {
	c.uses = scratch.Zeroed(c.uses, len(f.Values))
	for _, v := range f.Operands {
		c.uses[c.head(v)]++
	}
	for _, v := range c.links {
		if head := c.head(v); head != v {
			c.uses[head]--
		}
	}
}

// origins returns Allocation.origins: what each assignment that was left without a register stands for.
func (c *chains) origins(wanted []bool, reuse bool) (origins []ir.Value) {
	for _, v := range c.links {
		if wanted[v] {
			continue
		}
		if origins == nil {
			origins = c.results.Take(len(wanted), reuse)
		}
		origins[v] = c.of[v].origin
	}
	return origins
}
