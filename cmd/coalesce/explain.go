package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/internal/app/explain"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

func explainCommand() *cobra.Command {
	var options driver.Options
	cmd := &cobra.Command{
		Use:   "explain FILE FUNC [VALUE VALUE]",
		Short: "Say why each copy remains, or why two values do or do not share a register",
		Example: `  coalesce explain shader.spv main
  coalesce explain loop.ir f %x %x.1 --scope all`,
		ValidArgsFunction: completeFunc,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 && len(args) != 4 {
				return expected(cmd)
			}
			in, err := driver.OneSource(args[0], options.Spec).Load(cmd.Context(), loadGo)
			switch {
			case err != nil:
				return err
			case in.Machine != nil:
				return explainMachine(cmd.Context(), in, args[1], args[2:], options)
			case len(options.Budget) > 0:
				return usagef("--budget is for machine functions")
			}
			f, err := in.Func(args[1])
			if err != nil {
				return err
			}
			analysis, err := explain.New(cmd.Context(), f, options.Options)
			if err != nil {
				return err
			}
			if len(args) == 2 {
				return write("", []byte(analysis.Text()))
			}
			var pair [2]ir.Value
			for i := range pair {
				if pair[i], err = findValue(analysis, args[2+i]); err != nil {
					return err
				}
			}
			return write("", []byte(analysis.Pair(pair[0], pair[1])))
		},
	}
	options.BindCoalescing(cmd.Flags())
	options.BindSpec(cmd.Flags())
	options.BindBudget(cmd.Flags())
	return cmd
}

func explainMachine(ctx context.Context, in *driver.Input, name string, values []string, options driver.Options) error {
	f, err := in.MachineFunc(name)
	if err != nil {
		return err
	}
	result, err := driver.Allocate(ctx, new(regalloc.Context), f, options)
	if err != nil {
		return err
	}
	analysis := explain.NewMachine(f, result)
	if len(values) == 0 {
		return write("", []byte(analysis.Text()))
	}
	var pair [2]regalloc.Value
	for i := range pair {
		v, err := findName(f.Spellings[1:], values[i], ir.Error{File: f.File, Func: f.Name})
		if err != nil {
			return err
		}
		pair[i] = regalloc.Value(1 + v)
	}
	return write("", []byte(analysis.Pair(pair[0], pair[1])))
}

// findName looks up the name of a value, with or without the %. The error is placed as given.
func findName(names []string, name string, missing ir.Error) (int, error) {
	name = "%" + strings.TrimPrefix(name, "%")
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	missing.Msg = "there is no value " + driver.Printable(name) + driver.Suggest(name, names)
	return 0, &missing
}

// findValue looks up a value as --emit ssa spells it.
func findValue(a *explain.Analysis, name string) (ir.Value, error) {
	var names []string
	var values []ir.Value
	for v, def := range a.Func.Values {
		if def.Kind == ir.Param || def.Kind == ir.Result {
			names, values = append(names, a.Names.Value(ir.Value(v))), append(values, ir.Value(v))
		}
	}
	i, err := findName(names, name, ir.Error{File: a.Func.File, Func: a.Func.Name})
	if err != nil {
		return ir.None, err
	}
	return values[i], nil
}
