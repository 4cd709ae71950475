package glslgen

import (
	"fmt"
	"slices"
)

// block writes n statements, counting nested ones, in a scope of their own.
func (g *generator) block(n int) {
	outer := len(g.scope)
	for n > 0 {
		nested := 0
		if n > 1 && g.indent <= maxNesting && g.IntN(3) == 0 {
			nested = min(n-1, 2+g.IntN(24/g.indent))
		}
		switch roll := g.IntN(5); {
		case nested == 0:
			g.simple()
		case roll < 2 && len(g.counters) < maxLoops:
			g.loop(nested)
		case roll == 2:
			g.switchOn(nested)
		default:
			g.branch(nested)
		}
		n -= nested + 1
	}
	g.scope = g.scope[:outer]
}

// someType returns a type of which there is a place in scope.
func (g *generator) someType() *glslType {
	for {
		t := pick(g, everyType)
		if slices.ContainsFunc(g.scope, func(v variable) bool { return v.t.holds(t) }) {
			return t
		}
	}
}

func (g *generator) simple() {
	t := g.someType()
	switch roll := g.IntN(18); {
	case roll < 3:
		g.rotate(t)
	case roll < 5 && g.indent > 1:
		g.declare(t, g.expr(t, 1))
	case roll < 7:
		g.line("hash = hash * 31u + %s;", g.expr(tUint, 2))
	case roll < 9 && g.jump():
	case roll == 9 && !g.inHelper:
		i := g.IntN(len(g.helpers))
		g.line("hash ^= helper%d(%s, %s, %s);", i, g.expr(tUint, 1), g.place(g.helpers[i][0]), g.place(g.helpers[i][1]))
	case roll == 10:
		g.line("%s.%s = %s.xy;", g.place(tUvec4), pick(g, []string{"yx", "zw", "wx"}), g.expr(tUvec4, 1))
	case roll >= 16:
		g.idiom(t)
	default:
		g.line("%s = %s;", g.place(t), g.expr(t, 2))
	}
}

// rotate swaps two places or rotates three. The old value stays in scope, so that it may outlive the edit.
func (g *generator) rotate(t *glslType) {
	last := g.place(t)
	outer := len(g.scope)
	old := g.declare(t, last)
	for range 1 + g.IntN(2) {
		next := g.place(t)
		g.line("%s = %s;", last, next)
		last = next
	}
	g.line("%s = %s;", last, old)
	if g.indent == 1 {
		g.scope = g.scope[:outer]
	}
}

// jump writes a conditional way out, if there is anything to leave.
func (g *generator) jump() bool {
	var exits []string
	if len(g.counters) > 0 {
		exits = append(exits, "continue", "break")
	}
	if g.inSwitch {
		exits = append(exits, "break")
	}
	if g.inHelper {
		exits = append(exits, "return hash")
	}
	if exits == nil {
		return false
	}
	g.open(fmt.Sprintf("if (%s)", g.expr(tBool, 2)))
	g.block(g.IntN(2))
	g.line("%s;", pick(g, exits))
	g.close("")
	return true
}

func (g *generator) branch(n int) {
	first := 1 + g.IntN(n)
	g.open(fmt.Sprintf("if (%s)", g.expr(tBool, 2)))
	g.block(first)
	if first < n {
		g.close("")
		g.open("else")
		g.block(n - first)
	}
	g.close("")
}

// loop writes one of GLSL's three loops, with a counter that ends it within four rounds.
func (g *generator) loop(n int) {
	i, limit, trailer := g.name("i"), fmt.Sprintf("%s %% 4u", g.uintVariable()), ""
	switch g.IntN(3) {
	case 0:
		g.open(fmt.Sprintf("for (uint %s = 0u; %[1]s <= %s; %[1]s++, %[3]s += %[1]s)", i, limit, g.place(tUint)))
	case 1:
		g.line("uint %s = 0u;", i)
		g.open(fmt.Sprintf("while (%s++ <= %s)", i, limit))
	default:
		g.line("uint %s = 0u;", i)
		g.open("do")
		trailer = fmt.Sprintf(" while (%s++ < %s);", i, limit)
	}
	g.counters = append(g.counters, i)
	g.block(n)
	g.counters = g.counters[:len(g.counters)-1]
	g.close(trailer)
}

// switchOn writes cases that share a body, fall through or break, and perhaps a default among them.
func (g *generator) switchOn(n int) {
	const selectors = 6
	g.open(fmt.Sprintf("switch (%s %% %du)", g.expr(tUint, 1), selectors))
	outer := g.inSwitch
	g.inSwitch = true
	labels := g.Perm(selectors)
	for n > 0 {
		for shared := true; shared; shared = len(labels) > 0 && g.IntN(4) == 0 {
			if labels[0] == 0 {
				g.line("default:")
			} else {
				g.line("case %du:", labels[0])
			}
			labels = labels[1:]
		}
		size := n
		if len(labels) > 0 {
			size = 1 + g.IntN((n+1)/2)
		}
		g.open("")
		g.block(size)
		g.close(pick(g, []string{" break;", " break;", ""}))
		n -= size
	}
	g.inSwitch = outer
	g.close("")
}
