package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/app/driver"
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
			if err := validateRun(options, cmd.Flags().Changed("scope")); err != nil {
				return err
			}
			f, err := loadFunc(cmd.Context(), args[0], args[1], options.Spec)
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
			return write("", fmt.Appendln(nil, result.Format(f.Module.Types)))
		},
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && strings.ContainsAny(unknown.GetSpecifiedName(), "0123456789.") {
			return fmt.Errorf("%w; put -- before the arguments, so that a negative one is no flag", err)
		}
		return err
	})
	flags := cmd.Flags()
	driver.Choice(flags, &options.Stage, "stage", "the form to run", driver.StageSSA, driver.StageCoalesced, driver.StageVec4)
	options.BindCoalescing(flags)
	options.BindSpec(flags)
	flags.BoolVar(&options.Check, "check", false, "prove the stage's allocation, but not its lowering, before running it")
	flags.Func("registers", "give vec4 a file of `N` registers (default as many as it needs)", options.SetVec4Registers)
	flags.BoolVar(&options.Inline, "inline", false, "inline all calls before vec4")
	flags.Int64Var(&options.Limits.MaxSteps, "max-steps", interp.DefaultMaxSteps, "stop after `N` instructions")
	flags.IntVar(&options.Limits.MaxDepth, "max-depth", interp.DefaultMaxDepth, "stop at `N` calls in progress")
	return cmd
}

func validateRun(o driver.RunOptions, scopeGiven bool) error {
	switch {
	case o.Limits.MaxSteps < 1 || o.Limits.MaxDepth < 1:
		return usagef("--max-steps and --max-depth must be at least 1")
	case (o.Inline || o.Vec4Registers != 0) && o.Stage != driver.StageVec4:
		return usagef("--inline and --registers are for --stage vec4")
	case scopeGiven && o.Scope != coalesce.ScopeAll && o.Stage == driver.StageVec4:
		return usagef("--stage vec4 gives every value a place, so its --scope is all")
	}
	return nil
}

func loadFunc(ctx context.Context, path, name string, spec map[string]string) (*ir.Func, error) {
	in, err := driver.OneSource(path, spec).Load(ctx, loadGo)
	if err != nil {
		return nil, err
	}
	return in.Func(name)
}
