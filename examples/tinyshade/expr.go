package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

func (t *translator) typed(node ast.Expr, want kind) expr {
	e := t.expr(node)
	if e.kind != want {
		t.fail(node, "expected a %s, found a %s", want, e.kind)
	}
	return e
}

func (t *translator) expr(node ast.Expr) expr {
	switch node := node.(type) {
	case *ast.Ident:
		if v, known := t.scope[node.Name]; known {
			return expr{"%s", t.values[v].kind, []int{v}}
		}
	case *ast.BasicLit:
		if k, known := map[token.Token]kind{token.INT: integer, token.FLOAT: float}[node.Kind]; known {
			return expr{format: node.Value, kind: k}
		}
	case *ast.ParenExpr:
		return t.combine("(", "", ")", node.X)
	case *ast.UnaryExpr:
		return t.combine(node.Op.String(), "", "", node.X)
	case *ast.BinaryExpr:
		if e := t.combine("", " "+node.Op.String()+" ", "", node.X, node.Y); node.Op.Precedence() <= token.EQL.Precedence() {
			return e.as(boolean)
		} else if node.Op >= token.ADD && node.Op <= token.QUO {
			return e
		}
	case *ast.SelectorExpr:
		if lanes := len(node.Sel.Name); lanes <= 4 {
			return t.combine("", "", "."+node.Sel.Name, node.X).as(float + kind(lanes-1))
		}
	case *ast.CallExpr:
		if callee, ok := node.Fun.(*ast.Ident); ok {
			return t.call(callee.Name, node.Args)
		}
	}
	t.fail(node, "%s is not known here", types.ExprString(node))
	return expr{}
}

func (t *translator) call(callee string, args []ast.Expr) expr {
	e := t.combine(callee+"(", ", ", ")", args...)
	for k := range vec4 + 1 {
		if callee == k.String() {
			return e.as(k)
		}
	}
	if callee == "dot" || callee == "length" || callee == "distance" {
		return e.as(float)
	}
	return e
}

func (t *translator) combine(before, between, after string, parts ...ast.Expr) (all expr) {
	var formats []string
	for _, e := range each(parts, t.expr) {
		formats, all.operands, all.kind = append(formats, e.format), append(all.operands, e.operands...), max(all.kind, e.kind)
	}
	all.format = before + strings.Join(formats, between) + after
	return all
}

func (e expr) as(k kind) expr {
	e.kind = k
	return e
}
