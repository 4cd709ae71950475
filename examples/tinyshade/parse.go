package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"
)

// translator builds SSA straight from structured code. An assignment of one
// variable to another makes no instruction, so swaps end up in the phis.
type translator struct {
	shader
	files   *token.FileSet
	current int
	scope   map[string]int // the value that each variable has here
	err     error
}

func parse(file, source string) (*shader, error) {
	t := translator{files: token.NewFileSet(), scope: map[string]int{}}
	tree, err := parser.ParseFile(t.files, file, "package shader;/*line "+file+":1:1*/"+source, 0)
	if err != nil {
		return nil, err
	}
	var f *ast.FuncDecl
	if len(tree.Decls) == 1 {
		f, _ = tree.Decls[0].(*ast.FuncDecl)
	}
	if f == nil || f.Body == nil || len(f.Body.List) == 0 || types.ExprString(f.Type) != "func(uv vec2, time float) vec4" {
		return nil, fmt.Errorf("%s: expected one func shade(uv vec2, time float) vec4", file)
	}
	t.values, t.current = []value{{"uv", vec2}, {"time", float}}, t.newBlock()
	t.scope["uv"], t.scope["time"] = 0, 1
	body, last := f.Body.List[:len(f.Body.List)-1], f.Body.List[len(f.Body.List)-1]
	t.statements(body)
	if ret, ok := last.(*ast.ReturnStmt); ok && len(ret.Results) == 1 {
		t.blocks[t.current].test = t.typed(ret.Results[0], vec4)
	} else {
		t.fail(last, "the last statement must return the colour")
	}
	return &t.shader, t.err
}

func (t *translator) fail(at ast.Node, format string, args ...any) {
	if t.err == nil {
		t.err = fmt.Errorf("%s: %s", t.files.Position(at.Pos()), fmt.Sprintf(format, args...))
	}
}

func (t *translator) newBlock() int {
	t.blocks = append(t.blocks, block{})
	return len(t.blocks) - 1
}

func (t *translator) newValue(name string, k kind) int {
	t.values = append(t.values, value{name, k})
	return len(t.values) - 1
}

func (t *translator) statements(list []ast.Stmt) {
	for _, stmt := range list {
		switch stmt := stmt.(type) {
		case nil:
		case *ast.BlockStmt:
			t.statements(stmt.List)
		case *ast.AssignStmt:
			t.assign(stmt)
		case *ast.IfStmt:
			t.choice(stmt)
		case *ast.ForStmt:
			t.loop(stmt)
		default:
			t.fail(stmt, "expected an assignment, if or for")
		}
	}
}

func (t *translator) assign(stmt *ast.AssignStmt) {
	if len(stmt.Lhs) != len(stmt.Rhs) || stmt.Tok != token.ASSIGN && stmt.Tok != token.DEFINE {
		t.fail(stmt, "expected = or := and one value for each variable")
		return
	}
	assigned := map[string]int{}
	for i, target := range stmt.Lhs {
		name, e := types.ExprString(target), t.expr(stmt.Rhs[i])
		if old, known := t.scope[name]; known == (stmt.Tok == token.DEFINE) || known && t.values[old].kind != e.kind || !token.IsIdentifier(name) {
			t.fail(target, "cannot assign a %s to %s with %s", e.kind, name, stmt.Tok)
		}
		if e.format == "%s" {
			assigned[name] = e.operands[0]
			continue
		}
		assigned[name] = t.newValue(name, e.kind)
		t.blocks[t.current].instrs = append(t.blocks[t.current].instrs, instr{assigned[name], e})
	}
	maps.Copy(t.scope, assigned)
}

// arm translates statements from block start to a jump to target. It returns its last block and the variables there.
func (t *translator) arm(start, target int, list ...ast.Stmt) (end int, scope map[string]int) {
	outer := t.scope
	t.current, t.scope = start, maps.Clone(outer)
	t.statements(list)
	t.blocks[t.current].succs = []int{target}
	scope, t.scope = t.scope, outer
	return t.current, scope
}

// newPhis gives every variable a phi in block b. Those that are not needed cost nothing.
func (t *translator) newPhis(b int, from func(name string) map[int]int) {
	for _, name := range slices.Sorted(maps.Keys(t.scope)) {
		p := phi{t.newValue(name, t.values[t.scope[name]].kind), from(name)}
		t.blocks[b].phis, t.scope[name] = append(t.blocks[b].phis, p), p.result
	}
}

func (t *translator) choice(stmt *ast.IfStmt) {
	t.statements([]ast.Stmt{stmt.Init})
	yes, no, join := t.newBlock(), t.newBlock(), t.newBlock()
	at := &t.blocks[t.current]
	at.test, at.succs, at.join = t.typed(stmt.Cond, boolean), []int{yes, no}, join
	yes, ifYes := t.arm(yes, join, stmt.Body)
	no, ifNo := t.arm(no, join, stmt.Else)
	t.newPhis(join, func(name string) map[int]int { return map[int]int{yes: ifYes[name], no: ifNo[name]} })
	t.current = join
}

func (t *translator) loop(stmt *ast.ForStmt) {
	if stmt.Cond == nil {
		t.fail(stmt, "a loop needs a condition")
		return
	}
	t.statements([]ast.Stmt{stmt.Init})
	header, body, exit := t.newBlock(), t.newBlock(), t.newBlock()
	t.blocks[t.current].succs = []int{header}
	t.newPhis(header, func(name string) map[int]int { return map[int]int{t.current: t.scope[name]} })
	at := &t.blocks[header]
	at.test, at.succs, at.loop = t.typed(stmt.Cond, boolean), []int{body, exit}, true
	latch, next := t.arm(body, header, stmt.Body, stmt.Post)
	for _, p := range t.blocks[header].phis {
		p.from[latch] = next[t.values[p.result].name]
	}
	t.current = exit
}
