package glslgen

import (
	"fmt"
	"strconv"
	"strings"
)

// recipes gives the ways to compute a value of a type. In a recipe, $u stands
// for an expression of the type that operandTypes has for u. A float is always a
// whole number below 64, so that no driver can round, fuse or reorder its way to
// another result.
var (
	recipes = map[*glslType][]string{
		tUint: {
			"($u + $u)", "($u - $u)", "($u * 2654435761u + $u)", "($u ^ $u)", "($u ^ $u >> 7)", "($u << ($u & 31u))",
			"($u / ($u % 9u + 1u))", "min($u, $u)", "uint($i)", "uint($f)", "uint($b)", "uint(bitCount($u))",
		},
		tInt:   {"int($u)", "($i - $i)", "($i >> 3)", "max($i, $i)", "(-$i)"},
		tBool:  {"($u < $u)", "($i >= $i)", "($f > $f)", "($u % 3u == 0u)", "($u % 5u < 2u)", "($b && $b)", "($b || $b)", "($b != $b)", "any(lessThan($U, $U))"},
		tFloat: {"float($u & 63u)", "mod($f * $f + $f, 64.0)", "abs($f - $f)", "mod(dot($V, $V), 64.0)"},
		tUvec4: {"($U + $U)", "($U * $u)", "($U ^ $U.wxyz)", "$U.yxwz", "uvec4($U.zw, $U.xy)"},
		tVec3:  {"mod($M * $V, 64.0)", "mod($V * $M, 64.0)", "mod($V * $f + $V, 64.0)", "$V.zxy", "max($V, $V)", "mod(abs(cross($V, $V)), 64.0)"},
		tMat3:  {"transpose($M)", "wrap($M * $M)", "wrap(outerProduct($V, $V))"},
	}
	operandTypes = map[byte]*glslType{'u': tUint, 'i': tInt, 'b': tBool, 'f': tFloat, 'U': tUvec4, 'V': tVec3, 'M': tMat3}
)

// expr returns an expression of type t with up to depth levels of operations.
func (g *generator) expr(t *glslType, depth int) string {
	switch roll := g.IntN(10); {
	case depth <= 0 || roll < 2:
		return g.place(t)
	case roll == 2:
		return fmt.Sprintf("(%s ? %s : %s)", g.expr(tBool, 1), g.expr(t, depth-1), g.expr(t, depth-1))
	case roll == 3 && t.parts != nil:
		return construct(t, func(part *glslType) string { return g.expr(part, depth-1) })
	case roll == 3 && t != tBool:
		return fmt.Sprintf("%s(%d)", t.name, g.IntN(64))
	case recipes[t] == nil:
		return g.place(t)
	}
	pieces := strings.Split(pick(g, recipes[t]), "$")
	for i, piece := range pieces[1:] {
		pieces[i+1] = g.expr(operandTypes[piece[0]], depth-1) + piece[1:]
	}
	return strings.Join(pieces, "")
}

func construct(t *glslType, part func(*glslType) string) string {
	parts := make([]string, len(t.parts))
	for i, p := range t.parts {
		parts[i] = part(p)
	}
	return t.name + "(" + strings.Join(parts, ", ") + ")"
}

// scramble returns a value of type t that depends on the uint expression from alone.
func (g *generator) scramble(t *glslType, from string) string {
	if t.parts != nil {
		return construct(t, func(part *glslType) string { return g.scramble(part, from) })
	}
	bits := fmt.Sprintf("%s * %du", from, g.Uint32()|1)
	switch t {
	case tFloat:
		bits += " >> 26"
	case tBool:
		bits += " >> 31"
	}
	return t.name + "(" + bits + ")"
}

// place returns a variable, or a part of one, of type want.
func (g *generator) place(want *glslType) string {
	v := pick(g, g.scope)
	for !v.t.holds(want) {
		v = pick(g, g.scope)
	}
	for v.t != want {
		i := g.IntN(len(v.t.parts))
		if !v.t.parts[i].holds(want) {
			continue
		}
		index := strconv.Itoa(i)
		if g.IntN(2) == 0 {
			index = fmt.Sprintf("%s %% %du", g.uintVariable(), len(v.t.parts))
		}
		v = v.part(i, index)
	}
	return v.name
}

func (g *generator) uintVariable() string {
	if len(g.counters) > 0 && g.IntN(2) == 0 {
		return pick(g, g.counters)
	}
	for {
		if v := pick(g, g.scope); v.t == tUint {
			return v.name
		}
	}
}
