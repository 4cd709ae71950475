// Package gossa imports Go functions into the IR, through golang.org/x/tools/go/ssa.
//
// Numbers, arrays, structs, pointers to those, and calls between the imported
// functions become real operations, which return what Go returns whenever Go
// does not panic. All else becomes opaque operations on opaque types, which can
// be coalesced but not run. Variable names become hints. So
//
//	func Sum(xs [4]int32) (sum int32) {
//		for i := 0; i < 4; i++ {
//			sum += xs[i]
//		}
//		return sum
//	}
//
// becomes a loop with the parameters %sum and %i around an extract and two adds.
package gossa

import (
	"context"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"

	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/ir"
)

// Options says how the go command finds the packages. The zero value behaves as go build does.
type Options struct {
	Dir string   // where patterns are resolved; the current directory if empty
	Env []string // the go command's environment; the process's if nil
}

// Load imports every function of the packages that the patterns match, a generic
// one once for each instance that is called. A pattern is what go build takes:
// "./pkg/...", "std", or the files of one package. Functions of a single package
// are named "F" or "(*T).M"; those of several carry their import path. A fault
// in the source is an *ir.Error.
func Load(ctx context.Context, options Options, patterns ...string) (module *ir.Module, err error) {
	defer guard.Recover(&err, "the Go importer")
	config := &packages.Config{Context: ctx, Mode: packages.LoadAllSyntax, Dir: options.Dir, Env: options.Env}
	loaded, err := packages.Load(config, patterns...)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("loading Go packages: %w", err)
	}
	if len(loaded) == 0 {
		return nil, &ir.Error{File: strings.Join(patterns, " "), Msg: "matches no Go package"}
	}
	if err := firstFault(loaded); err != nil {
		return nil, err
	}
	slices.SortFunc(loaded, func(a, b *packages.Package) int { return strings.Compare(a.ID, b.ID) })
	program, built := ssautil.Packages(loaded, ssa.GlobalDebug|ssa.InstantiateGenerics)
	program.Build()

	im := newImporter(program.Fset, loaded[0].TypesSizes)
	if len(loaded) == 1 {
		im.home = loaded[0].Types
	}
	for i, pkg := range loaded {
		im.declarePackage(pkg, built[i])
	}
	// Translating a call may declare an instance of a generic function, so the list grows.
	for i := 0; i < len(im.sources); i++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := im.translate(im.sources[i]); err != nil {
			return nil, err
		}
	}
	return im.module, nil
}

func firstFault(loaded []*packages.Package) error {
	for pkg := range packages.Postorder(loaded) {
		if len(pkg.Errors) == 0 {
			continue
		}
		place := regexp.MustCompile(`^(.*?)(?::(\d+))?(?::(\d+))?$`).FindStringSubmatch(pkg.Errors[0].Pos)
		line, _ := strconv.ParseUint(place[2], 10, 32)
		column, _ := strconv.ParseUint(place[3], 10, 32)
		return &ir.Error{File: place[1], Pos: ir.Pos{Line: uint32(line), Col: uint32(column)}, Msg: pkg.Errors[0].Msg}
	}
	return nil
}

// importer holds what the functions of a module share.
type importer struct {
	typeMap
	module  *ir.Module
	files   *token.FileSet
	home    *types.Package // names are relative to it
	sources []*ssa.Function
	funcs   map[*ssa.Function]*ir.Func
	generic map[*ssa.Function]bool
	names   map[string]int
	lent    map[*ssa.Parameter]bool // pointer parameters: does the callee only use it while it runs?
}

func newImporter(files *token.FileSet, sizes types.Sizes) *importer {
	module := ir.NewModule()
	return &importer{
		typeMap: typeMap{table: module.Types, sizes: sizes}, module: module, files: files,
		funcs: map[*ssa.Function]*ir.Func{}, generic: map[*ssa.Function]bool{},
		names: map[string]int{}, lent: map[*ssa.Parameter]bool{},
	}
}

func (im *importer) declarePackage(pkg *packages.Package, built *ssa.Package) {
	for _, file := range pkg.Syntax {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && decl.Body != nil && decl.Name.Name != "_" {
				im.declare(built.Prog.FuncValue(pkg.TypesInfo.Defs[decl.Name].(*types.Func)))
			}
		}
	}
	for _, literal := range built.Func("init").AnonFuncs {
		im.declare(literal)
	}
}

// declare adds fn and the function literals in it. Captured variables follow the parameters.
func (im *importer) declare(fn *ssa.Function) {
	if fn.TypeParams().Len() > len(fn.TypeArgs()) { // only its instances are code
		im.generic[fn] = true
		return
	}
	var params []ir.Type
	for _, input := range inputs(fn) {
		params = append(params, im.typeOf(input.Type()))
	}
	name := fn.RelString(im.home)
	im.names[name]++
	if im.names[name] > 1 { // instances for local types of one name
		name += "#" + strconv.Itoa(im.names[name])
	}
	f := im.module.Declare(name, im.typeOf(fn.Signature.Results()), params...)
	f.File, f.Pos = im.files.Position(fn.Pos()).Filename, im.position(fn.Pos())
	im.funcs[fn], im.sources = f, append(im.sources, fn)
	for _, literal := range fn.AnonFuncs {
		im.declare(literal)
	}
}

// callee returns the imported function that a call always reaches, or nil.
func (im *importer) callee(call *ssa.CallCommon) *ssa.Function {
	fn, _ := call.Value.(*ssa.Function)
	if fn == nil || im.funcs[fn] != nil {
		return fn
	}
	if !im.generic[fn.Origin()] {
		return nil
	}
	im.declare(fn)
	return fn
}

func (im *importer) position(pos token.Pos) ir.Pos {
	place := im.files.Position(pos)
	return ir.Pos{Line: uint32(place.Line), Col: uint32(place.Column)}
}

func inputs(fn *ssa.Function) []ssa.Value {
	var values []ssa.Value
	for _, param := range fn.Params {
		values = append(values, param)
	}
	for _, captured := range fn.FreeVars {
		values = append(values, captured)
	}
	return values
}
