package driver

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/internal/app/report"
	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/parallel"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
	"github.com/coalesce/coalesce/regalloc/mir"
)

// BindBudget defines the flag that limits the files of a machine.
func (o *Options) BindBudget(flags *pflag.FlagSet) {
	o.Budget = map[string]int{}
	flags.Func("budget", "alloc: use at most so many registers of a file, as `FILE=N`; may be repeated", func(text string) error {
		file, number, _ := strings.Cut(text, "=")
		n, err := strconv.Atoi(strings.TrimSpace(number))
		if err != nil || n < 1 {
			return errors.New("write a file of the machine, = and a number of registers from 1 up, as in v=24")
		}
		o.Budget[strings.TrimSpace(file)] = n
		return nil
	})
}

// declaresMachine also finds one that does not come first, since the parser of machines has the better message for that.
func declaresMachine(text []byte) bool {
	return mir.Is(text) || regexp.MustCompile(`(?m)^\s*machine\s+\S+\s*\{`).Match(text[:min(len(text), 16<<10)])
}

func decodeMachine(name string, text []byte, spec map[string]string) (*Input, error) {
	if len(spec) > 0 {
		return nil, errNoSpec(name)
	}
	funcs, err := mir.Parse(name, text)
	if err == nil && len(funcs) == 0 {
		err = fileErrorf(name, "the file holds a machine but no function; one starts like this: func @name {")
	}
	if err != nil {
		return nil, err
	}
	return &Input{Name: name, Module: ir.NewModule(), Machine: funcs}, nil
}

// MachineFunc finds a machine function by its name, with or without the @.
func (in *Input) MachineFunc(name string) (*mir.Func, error) {
	bare := strings.TrimPrefix(name, "@")
	var names []string
	for _, f := range in.Machine {
		if f.Name == name || f.Name == bare {
			return f, nil
		}
		names = append(names, "@"+Printable(f.Name))
	}
	return nil, in.noFunc(bare, names)
}

// Allocate allocates a machine function, and checks the result if o says so. The result is valid until c is used again.
func Allocate(ctx context.Context, c *regalloc.Context, f *mir.Func, o Options) (*regalloc.Result, error) {
	options := regalloc.Options{Names: o.Names, Effort: o.Effort, Budget: make([]int, len(f.Machine.Files))}
	for _, name := range slices.Sorted(maps.Keys(o.Budget)) {
		id := slices.IndexFunc(f.Machine.Files, func(file regalloc.File) bool { return file.Name == name })
		if id < 0 {
			return nil, fileErrorf(f.File, "--budget names the file %s, which the machine %s does not have", Printable(name), Printable(f.Machine.Name))
		}
		options.Budget[id] = o.Budget[name]
	}
	r, err := c.Allocate(ctx, f.Func, options)
	if err == nil && o.Check {
		err = check.Allocation(r)
	}
	if fault, ok := errors.AsType[*check.Error](err); ok {
		fault.File = f.File
	}
	return r, f.Locate(err)
}

// compileMachine is Compile for machine functions.
func compileMachine(ctx context.Context, in *Input, o Options) (*Output, error) {
	funcs := in.Machine
	switch {
	case funcs == nil:
		return nil, fileErrorf(in.Name, "--emit alloc reads machine functions, whose text starts with a machine; see docs/machine-text.md")
	case o.Emit != Alloc && o.Emit != SSA && o.Emit != HTML:
		return nil, fileErrorf(in.Name, "the file holds machine functions, which are for --emit alloc or html")
	case o.Func != "":
		f, err := in.MachineFunc(o.Func)
		if err != nil {
			return nil, err
		}
		funcs = []*mir.Func{f}
	}
	out := new(Output)
	if o.Emit == SSA && !o.NoCode {
		out.Code, o.NoCode = mir.Text(funcs...), true
	}
	if o.NoCode && !o.Stats && !o.Check {
		return out, nil
	}
	listings, stats := make([][]byte, len(funcs)), make(Stats, len(funcs))
	if o.Emit == HTML {
		out.Report = make([]*report.Func, len(funcs))
	}
	err := parallel.Each(ctx, len(funcs), func(c *regalloc.Context, i int) (err error) {
		defer guard.Recover(&err, "compiling @"+funcs[i].Name)
		if o.Progress != nil {
			defer o.Progress(1 / float64(len(funcs)))
		}
		r, err := Allocate(ctx, c, funcs[i], o)
		if err != nil {
			return err
		}
		stats[i] = machineStats(funcs[i], r)
		if o.Emit == HTML {
			out.Report[i] = report.DescribeMachine(funcs[i], r, o.Budget)
		} else if !o.NoCode {
			listings[i] = funcs[i].Listing(r)
		}
		return nil
	})
	if !o.NoCode && o.Emit != HTML {
		out.Code = bytes.Join(listings, []byte("\n"))
	}
	if o.Stats {
		out.Stats = stats
	}
	return out, err
}

func machineStats(f *mir.Func, r *regalloc.Result) FuncStats {
	stats := FuncStats{File: f.File, Name: f.Name, Counts: withCounts(Counts{{"instructions", int64(len(f.Instrs))}}, r.Stats)}
	*stats.at("slot_bytes") = int64(r.SlotBytes)
	for id, usage := range r.Files {
		file := &f.Machine.Files[id]
		*stats.at(registersOf + file.Name) = int64(usage.Registers)
		if file.Granule != 0 {
			*stats.at(peakOf + file.Name) = int64(usage.Peak)
			*stats.at(stepOf + file.Name) = int64(usage.Step)
		}
	}
	return stats
}
