package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coalesce/coalesce/internal/app/outfile"
	"github.com/coalesce/coalesce/snapshot"
)

func testCommand() *cobra.Command {
	var options snapshot.Options
	cmd := &cobra.Command{
		Use:   "test DIR...",
		Short: "Compare the output with recorded snapshots",
		Long: `Compare the output with the snapshots, NAME.txtar, in DIR and below.

To start, put text IR or SPIR-V files in DIR and run with --update.`,
		Example: `  coalesce test shaders/ --update
  coalesce test shaders/`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return expected(cmd)
			}
			outfile.TidyOnInterrupt()
			var results []snapshot.Result
			for _, dir := range args {
				found, err := snapshot.Run(cmd.Context(), dir, options)
				if err != nil {
					return err
				}
				results = append(results, found...)
			}
			return printResults(results, args, options)
		},
	}
	cmd.Flags().BoolVar(&options.Update, "update", false, "record what differs instead of failing on it")
	cmd.Flags().StringSliceVar(&options.Record, "record", nil, "`SECTIONS` that each snapshot must have, such as ir,spirv (default ir,arm64 for a new one)")
	return cmd
}

func printResults(results []snapshot.Result, dirs []string, options snapshot.Options) error {
	var passed, updated, failed int
	for _, result := range results {
		switch {
		case result.Err != nil:
			fmt.Fprintf(os.Stderr, "FAIL %s: %v\n", result.Path, result.Err)
			failed++
		case result.Updated != nil:
			fmt.Printf("updated %s: %s\n", result.Path, result.Updated.Change())
			updated++
		default:
			passed++
		}
	}
	if slices.ContainsFunc(results, snapshot.Result.NeedsUpdate) {
		if len(options.Record) > 0 {
			dirs = append(dirs, "--record", strings.Join(options.Record, ","))
		}
		fmt.Fprintf(os.Stderr, "to record today's output: coalesce test %s --update\n", strings.Join(dirs, " "))
	}
	fmt.Printf("%d passed, %d updated, %d failed\n", passed, updated, failed)
	if failed > 0 {
		return errReported
	}
	return nil
}
