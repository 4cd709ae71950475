package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/internal/app/explain"
	"github.com/coalesce/coalesce/ir"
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
			f, err := loadFunc(cmd.Context(), args[0], args[1], options.Spec)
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
	return cmd
}

// findValue looks up a value as --emit ssa spells it, with or without the %.
func findValue(a *explain.Analysis, name string) (ir.Value, error) {
	name = "%" + strings.TrimPrefix(name, "%")
	var names []string
	var values []ir.Value
	for v, def := range a.Func.Values {
		if def.Kind == ir.Param || def.Kind == ir.Result {
			names, values = append(names, a.Names.Value(ir.Value(v))), append(values, ir.Value(v))
		}
	}
	if i := slices.Index(names, name); i >= 0 {
		return values[i], nil
	}
	return ir.None, a.Func.Errorf(ir.Pos{}, "there is no value %s%s", driver.Printable(name), driver.Suggest(name, names))
}
