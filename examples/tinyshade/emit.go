package main

import (
	"cmp"
	"fmt"
	"strings"
)

const frame = `#version 450

layout(location = 0) in vec2 position;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform Clock { float seconds; };

vec4 shade(vec2 %s, float %s) {
%s}

void main() { colour = shade(position, seconds); }
`

type emitter struct {
	*shader
	*homes
	names    []string // by variable
	declared []bool
	out      strings.Builder
	depth    int
}

func emit(s *shader, h *homes) string {
	e := emitter{shader: s, homes: h, declared: make([]bool, len(h.variables)), depth: 1}
	taken := map[string]bool{}
	for _, v := range h.variables {
		name := cmp.Or(v.name, "tmp")
		for n := 1; taken[name]; n++ {
			name = fmt.Sprint(cmp.Or(v.name, "tmp"), "_", n)
		}
		e.names, taken[name] = append(e.names, name), true
	}
	params := [2]string{"unused_uv", "unused_time"}
	for p := range params {
		if v := h.variableOf[p]; v >= 0 {
			params[p], e.declared[v] = e.names[v], true
		}
	}
	e.sequence(0, -1)
	return fmt.Sprintf(frame, params[0], params[1], e.out.String())
}

func (e *emitter) line(format string, args ...any) {
	e.out.WriteString(strings.Repeat("    ", e.depth) + fmt.Sprintf(format, args...) + "\n")
}

// sequence writes the code from block b up to the jump to end.
func (e *emitter) sequence(b, end int) {
	for b != end {
		at := &e.blocks[b]
		for _, in := range at.instrs {
			e.assign(e.variableOf[in.result], e.text(in.expr))
		}
		switch {
		case len(at.succs) == 0:
			e.line("return %s;", e.text(at.test))
			return
		case len(at.succs) == 1:
			for _, m := range e.onEdge[[2]int{b, at.succs[0]}] {
				e.assign(int(m.Dst), e.names[m.Src])
			}
			e.declareRest(b)
			b = at.succs[0]
		case at.loop:
			e.declareRest(b)
			e.line("while (%s) {\n%s}", e.text(at.test), e.nested(at.succs[0], b))
			b = at.succs[1]
		default:
			e.declareRest(b)
			e.declareRest(at.join) // the arms may assign them
			arms := e.nested(at.succs[0], at.join)
			if otherwise := e.nested(at.succs[1], at.join); strings.TrimSpace(otherwise) != "" {
				arms += "} else {\n" + otherwise
			}
			e.line("if (%s) {\n%s}", e.text(at.test), arms)
			b = at.join
		}
	}
}

// nested returns the text of a sequence one level deeper, and the indentation for its closing brace.
func (e *emitter) nested(b, end int) string {
	inner := emitter{shader: e.shader, homes: e.homes, names: e.names, declared: e.declared, depth: e.depth + 1}
	inner.sequence(b, end)
	return inner.out.String() + strings.Repeat("    ", e.depth)
}

// declareRest declares the variables of block b that only later blocks assign.
func (e *emitter) declareRest(b int) {
	for i, v := range e.variables {
		if v.declareIn == b && !e.declared[i] {
			e.line("%s %s;", v.kind, e.names[i])
			e.declared[i] = true
		}
	}
}

func (e *emitter) assign(v int, text string) {
	if e.declared[v] {
		e.line("%s = %s;", e.names[v], text)
	} else {
		e.line("%s %s = %s;", e.variables[v].kind, e.names[v], text)
		e.declared[v] = true
	}
}

func (e *emitter) text(x expr) string {
	return fmt.Sprintf(x.format, each(x.operands, func(v int) any { return e.names[e.variableOf[v]] })...)
}
