package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/coalesce/coalesce/internal/driver"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

func runCommand() *cobra.Command {
	var options driver.RunOptions
	cmd := &cobra.Command{
		Use:   "run FILE FUNC -- ARG...",
		Short: "Run a function at some stage and print its result",
		Example: `  coalesce run loop.ir f -- 5 -1
  coalesce run shade.ir tint --stage coalesced --scope all -- '{1.0, 0.5, 0.0}'`,
		ValidArgsFunction: completeFunc,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 || 0 <= cmd.ArgsLenAtDash() && cmd.ArgsLenAtDash() < 2 {
				return expected(cmd)
			}
			f, err := loadFunc(cmd.Context(), args[0], args[1])
			if err != nil {
				return err
			}
			values, err := interp.ParseArgs(f, args[2:])
			if err != nil {
				return usageError{err}
			}
			result, err := driver.Run(cmd.Context(), f, values, options)
			if err != nil {
				return err
			}
			_, err = fmt.Println(result.Format(f.Module.Types))
			return err
		},
	}
	flags := cmd.Flags()
	driver.Choice(flags, &options.Stage, "stage", "the form to run", driver.StageSSA, driver.StageCoalesced, driver.StageVec4)
	options.BindCoalescing(flags)
	flags.BoolVar(&options.Check, "check", false, "prove the stage's result right before running it")
	flags.IntVar(&options.Vec4Registers, "registers", 0, "give vec4 a file of `N` registers (default as many as it needs)")
	flags.BoolVar(&options.Inline, "inline", false, "inline all calls before vec4")
	flags.Int64Var(&options.Limits.MaxSteps, "max-steps", interp.DefaultMaxSteps, "stop after `N` instructions")
	flags.IntVar(&options.Limits.MaxDepth, "max-depth", interp.DefaultMaxDepth, "stop at `N` calls in progress")
	return cmd
}

func loadFunc(ctx context.Context, path, name string) (*ir.Func, error) {
	in, err := driver.Load(ctx, path)
	if err != nil {
		return nil, err
	}
	return in.Func(name)
}
