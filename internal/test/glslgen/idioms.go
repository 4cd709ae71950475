package glslgen

import "fmt"

// idiom writes one of the everyday ways in which an author places a copy, or does without one.
func (g *generator) idiom(t *glslType) {
	switch g.IntN(6) {
	case 0:
		g.previousValue(t)
	case 1:
		g.countDown()
	case 2:
		g.checkpoint(t)
	case 3:
		g.defaultValue(t)
	case 4:
		g.search()
	default:
		g.snapshot()
	}
}

// local declares a variable that other statements do not see.
func (g *generator) local(t *glslType, value string) string {
	name := g.name("w")
	g.line("%s %s = %s;", t.name, name, value)
	return name
}

// countedLoop opens a loop of up to three rounds and returns its counter.
func (g *generator) countedLoop() string {
	i := g.name("i")
	g.open(fmt.Sprintf("for (uint %s = 0u; %[1]s < (hash & 3u); %[1]s++)", i))
	return i
}

// edit changes one scalar of a variable.
func (g *generator) edit(v variable) {
	for v.t.parts != nil {
		i := g.IntN(len(v.t.parts))
		v = v.part(i, fmt.Sprint(i))
	}
	g.line("%s = %s;", v.name, g.expr(v.t, 1))
}

func (g *generator) previousValue(t *glslType) {
	current := g.local(t, g.place(t))
	previous := g.local(t, current)
	g.countedLoop()
	g.line("%s = %s;", previous, current)
	g.edit(variable{current, t})
	g.close("")
	g.line("%s = %s;", g.place(t), current)
	g.line("%s = %s;", g.place(t), previous)
}

func (g *generator) countDown() {
	n := g.local(tUint, g.uintVariable()+" % 4u")
	g.open(fmt.Sprintf("while (%s-- > 0u)", n))
	g.line("hash = hash * 31u + %s;", n)
	g.close("")
}

func (g *generator) checkpoint(t *glslType) {
	state := g.local(t, g.place(t))
	saved := g.local(t, state)
	g.countedLoop()
	g.edit(variable{state, t})
	g.line("if (%s) %s = %s; else if (%s) %s = %s;", g.expr(tBool, 1), saved, state, g.expr(tBool, 1), state, saved)
	g.close("")
	g.line("%s = %s;", g.place(t), state)
}

func (g *generator) defaultValue(t *glslType) {
	original := g.local(t, g.place(t))
	result := g.local(t, original)
	g.line("if (%s) { if (%s) { if (%s) %s = %s; } }", g.expr(tBool, 1), g.expr(tBool, 1), g.expr(tBool, 1), result, g.expr(t, 1))
	g.line("%s = %s;", g.place(t), result)
	g.line("%s = %s;", g.place(t), original)
}

func (g *generator) search() {
	found := g.local(tUint, "9u")
	i := g.countedLoop()
	g.line("if (%s) { %s = %s; break; }", g.expr(tBool, 1), found, i)
	g.close("")
	g.line("hash += %s;", found)
}

func (g *generator) snapshot() {
	list := g.local(tList, g.scramble(tList, "hash"))
	g.edit(variable{list, tList})
	view := g.local(tList, list)
	sum := g.local(tUint, "0u")
	i := g.countedLoop()
	g.line("%s += %s[%s] ^ %s[%[3]s + 1u];", sum, view, i, list)
	g.close("")
	g.line("hash += %s;", sum)
}
