package driver

import (
	"context"
	"strings"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/ir"
)

func (j *job) emitARM64(ctx context.Context) error {
	var roots []*ir.Func
	if j.root != nil {
		roots = append(roots, j.root)
	}
	program, compiled, err := j.compileARM64(ctx, j.in.Module, roots)
	if err == nil && j.Stats {
		j.countARM64(program, compiled)
	}
	if err != nil || j.NoCode {
		return err
	}
	if j.Emit == GoAsm {
		j.out.Code, j.out.Declarations, err = program.GoAssembly(j.Package)
		return err
	}
	if j.Header {
		j.out.Declarations = program.Header()
	}
	j.out.Code, err = program.Assembly()
	return err
}

// compileARM64 also returns the compiled functions by their symbols.
func (j *job) compileARM64(ctx context.Context, m *ir.Module, roots []*ir.Func) (*arm64.Program, map[string]*arm64.Function, error) {
	options := j.ARM64
	options.Check, options.Names, options.Effort = j.Check, j.Names, j.Effort
	if j.Emit == HTML {
		options.Dispatch = arm64.NoDispatch // the page shows the input's functions
	}
	switch {
	case j.Emit == GoAsm:
		options.Target = arm64.Go
	case j.Target == "apple":
		options.Target = arm64.Apple
	}
	for _, f := range roots {
		options.Funcs = append(options.Funcs, j.Prefix+f.Name)
	}
	if j.Prefix != "" {
		m = m.With()
		for _, f := range m.Funcs {
			if len(f.Blocks) > 0 {
				f.Name = j.Prefix + f.Name
			}
		}
	}
	program, err := arm64.Compile(ctx, m, options)
	if err != nil {
		return nil, nil, err
	}
	compiled := map[string]*arm64.Function{}
	for _, f := range program.Functions {
		compiled[f.Name] = f
	}
	return program, compiled, nil
}

// countARM64 takes every figure from the code. A function that is inlined everywhere has none of its own.
// What else is in the listing, such as a dispatch, follows the functions that were asked for.
func (j *job) countARM64(program *arm64.Program, compiled map[string]*arm64.Function) {
	add := func(name string, stats arm64.Stats) {
		counts := withCounts(nil, coalesce.Stats{Copies: stats.Moves, Cost: stats.MoveCost})
		j.out.Stats = append(j.out.Stats, FuncStats{File: j.in.Name, Name: name, Counts: withCounts(counts, stats)})
	}
	for _, f := range j.funcs {
		var stats arm64.Stats
		if code := compiled[j.Prefix+f.Name]; code != nil {
			stats = code.Stats
			delete(compiled, code.Name)
		}
		add(f.Name, stats)
	}
	for _, code := range program.Functions {
		if compiled[code.Name] != nil {
			add(strings.TrimPrefix(code.Name, j.Prefix), code.Stats)
		}
	}
}
