package spirv_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// generator writes functions (int, int) -> int in SPIR-V assembly. Their control
// flow is structured but uses the shapes that no GLSL gives: branches without a
// merge, single-block loops, headers that branch, and edges straight to a merge block.
type generator struct {
	strings.Builder
	*rand.Rand
	ids  int
	name string // of the function; it prefixes its variables
}

// exits are the blocks that code may branch to from where it is.
type exits struct {
	ofLoop []string // its merge block and continue target
	outer  []string // from any selection inside: those, and the merge block of a switch
	own    string   // only from here: the merge block of this selection
	final  bool     // in a continue construct, which nothing may leave
}

func generate(seed uint64, functions int) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	for i := range functions {
		g.function(fmt.Sprintf("%%f%d", i))
	}
	return preamble + types + g.String()
}

func (g *generator) line(format string, args ...any) { fmt.Fprintf(g, format+"\n", args...) }

func (g *generator) id() string {
	g.ids++
	return fmt.Sprintf("%%t%d", g.ids)
}

func (g *generator) value(format string, args ...any) string {
	id := g.id()
	g.line("%s = %s", id, fmt.Sprintf(format, args...))
	return id
}

func (g *generator) label(id string) { g.line("%s = OpLabel", id) }

func (g *generator) scalar() string { return fmt.Sprint(g.name, "x", g.IntN(4)) }
func (g *generator) array() string  { return fmt.Sprint(g.name, "a", g.IntN(2)) }
func (g *generator) load() string   { return g.value("OpLoad %%int %s", g.scalar()) }

func (g *generator) mix(a, b string) string {
	return g.value("OpIAdd %%int %s %s", g.value("OpIMul %%int %s %%31", a), b)
}

func (g *generator) small() string { return g.value("OpBitwiseAnd %%int %s %%3", g.load()) }

func (g *generator) condition() string {
	return g.value("OpSLessThan %%bool %s %%2", g.small())
}

func (g *generator) element() string {
	index := fmt.Sprint("%", g.IntN(4))
	if g.IntN(2) == 0 {
		index = g.small()
	}
	return g.value("OpAccessChain %%pint %s %s", g.array(), index)
}

func (g *generator) function(name string) {
	g.name = name
	g.line("%s = OpFunction %%int None %%fn", name)
	a, b := g.value("OpFunctionParameter %%int"), g.value("OpFunctionParameter %%int")
	g.label(g.id())
	for i := range 4 {
		g.line("%sx%d = OpVariable %%pint Function %%%d", name, i, i)
	}
	g.line("%[1]sa0 = OpVariable %%parray Function %%table\n%[1]sa1 = OpVariable %%parray Function %%table", name)
	g.line("%[1]sfuel = OpVariable %%pint Function %%31\nOpStore %[1]sx0 %[2]s\nOpStore %[1]sx1 %[3]s", name, a, b)
	g.statements(3, exits{})
	g.leave()
	g.line("OpFunctionEnd")
}

func (g *generator) leave() {
	sum := g.value("OpLoad %%int %s", g.element())
	for range 3 {
		sum = g.mix(sum, g.load())
	}
	g.line("OpReturnValue %s", sum)
}

func (g *generator) statements(depth int, to exits) {
	for range 1 + g.IntN(4) {
		switch kind := g.IntN(10); {
		case depth == 0 || kind < 3:
			g.assignments()
		case kind == 3:
			old := g.load()
			g.statements(depth-1, to)
			g.line("OpStore %s %s", g.scalar(), old)
		case kind < 6:
			g.selection(depth-1, to)
		case kind == 6:
			g.cases(depth-1, to)
		case kind == 7 && !to.final:
			g.loop(depth - 1)
		default:
			if exit := g.exit(to); exit != "" {
				next := g.id()
				g.branch("", g.condition(), exit, next)
				g.label(next)
			}
		}
	}
}

func (g *generator) assignments() {
	for range 1 + g.IntN(3) {
		switch x, y := g.scalar(), g.scalar(); g.IntN(9) {
		case 0, 1:
			g.swap("%int", x, y)
		case 2:
			g.swap("%array", g.array(), g.array())
		case 3:
			g.line("OpStore %s %%%d", x, g.IntN(4))
		case 4:
			g.line("OpStore %s %s", g.element(), g.load())
		case 5:
			g.line("OpCopyMemory %s %s", x, g.element())
		case 6:
			g.line("OpCopyMemory %s %s", g.array(), g.array())
		default:
			g.line("OpStore %s %s", x, g.mix(g.load(), g.load()))
		}
	}
}

func (g *generator) swap(t, x, y string) {
	g.line("OpStore %s %s\nOpStore %s %s", x, g.value("OpLoad %s %s", t, y), y, g.value("OpLoad %s %s", t, x))
}

func (g *generator) exit(to exits) string {
	if i := g.IntN(len(to.outer) + 1); i < len(to.outer) {
		return to.outer[i]
	}
	return to.own
}

func (g *generator) branch(merge, condition, a, b string) {
	if g.IntN(2) == 0 {
		a, b = b, a
	}
	g.line("%s\nOpBranchConditional %s %s %s", merge, condition, a, b)
}

// arm writes a block of statements that usually goes on to next.
func (g *generator) arm(label, next string, depth int, to exits) {
	g.label(label)
	g.statements(depth, to)
	switch kind, exit := g.IntN(10), g.exit(to); {
	case kind == 0 && !to.final:
		g.leave()
	case kind == 1 && exit != "":
		g.line("OpBranch %s", exit)
	case kind == 2 && exit != "":
		g.branch("", g.condition(), exit, next)
	default:
		g.line("OpBranch %s", next)
	}
}

func (g *generator) selection(depth int, to exits) {
	merge := g.id()
	to.own = merge
	arms := [2]string{g.id(), g.id()}
	targets := arms
	for i := range targets {
		if g.IntN(3) == 0 {
			targets[i] = g.exit(to)
		}
	}
	g.branch("OpSelectionMerge "+merge+" None", g.condition(), targets[0], targets[1])
	for i, arm := range arms {
		if targets[i] == arm {
			g.arm(arm, merge, depth, to)
		}
	}
	g.label(merge)
}

func (g *generator) cases(depth int, to exits) {
	merge, selector := g.id(), g.small()
	if g.IntN(2) == 0 {
		selector = g.value("OpSConvert %%long %s", selector)
	}
	var arms []string
	list, otherwise, cases := "", merge, g.IntN(5)
	if g.IntN(3) == 0 {
		cases-- // this one goes straight to the merge block
		list = fmt.Sprintf(" %d %s", max(cases, 0), merge)
	}
	for value := range cases {
		if value == 0 || g.IntN(4) > 0 {
			arms = append(arms, g.id())
		}
		list += fmt.Sprintf(" %d %s", value, arms[len(arms)-1])
	}
	if len(arms) > 0 && g.IntN(2) == 0 {
		otherwise = arms[g.IntN(len(arms))]
	}
	g.line("OpSelectionMerge %s None\nOpSwitch %s %s%s", merge, selector, otherwise, list)
	to.own, to.outer = "", append(slices.Clip(to.ofLoop), merge)
	for i, arm := range arms {
		next := merge
		if i+1 < len(arms) && g.IntN(2) == 0 {
			next = arms[i+1]
		}
		g.arm(arm, next, depth, to)
	}
	g.label(merge)
}

// burn returns a condition that is false at the latest when the function's fuel is gone.
func (g *generator) burn() string {
	fuel := g.value("OpISub %%int %s %%1", g.value("OpLoad %%int %sfuel", g.name))
	g.line("OpStore %sfuel %s", g.name, fuel)
	return g.value("OpSGreaterThan %%bool %s %s", g.value("OpSRem %%int %s %%31", fuel), g.value("OpIMul %%int %s %%3", g.small()))
}

func (g *generator) loop(depth int) {
	header, body, latch, merge := g.id(), g.id(), g.id(), g.id()
	g.line("OpBranch %s", header)
	g.label(header)
	g.assignments()
	again, shape := g.burn(), g.IntN(5)
	switch to := (exits{ofLoop: []string{merge, latch}, outer: []string{merge, latch}}); shape {
	case 0:
		g.line("OpLoopMerge %s %s None\nOpBranchConditional %s %s %s", merge, header, again, header, merge)
		g.label(merge)
		return
	case 1:
		g.line("OpLoopMerge %s %s None\nOpBranchConditional %s %s %s", merge, latch, again, latch, merge)
	case 2:
		g.line("OpLoopMerge %s %s None\nOpBranchConditional %s %s %s", merge, latch, again, body, merge)
		g.arm(body, latch, depth, to)
	case 3:
		g.branch("OpLoopMerge "+merge+" "+latch+" None", g.condition(), body, latch)
		g.arm(body, latch, depth, to)
	default:
		g.line("OpLoopMerge %s %s None\nOpBranch %s", merge, latch, body)
		g.arm(body, latch, depth, to)
	}
	g.label(latch)
	if g.statements(depth, exits{final: true}); shape < 3 && g.IntN(2) == 0 {
		g.line("OpBranch %s", header)
	} else {
		g.line("OpBranchConditional %s %s %s", again, header, merge)
	}
	g.label(merge)
}
