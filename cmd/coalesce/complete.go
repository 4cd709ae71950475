package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// completeChoices lets the shell complete each flag whose help lists its words as a|b|c.
func completeChoices(root *cobra.Command) {
	for _, cmd := range append(root.Commands(), root) {
		cmd.Flags().SortFlags = false
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			complete := cobra.CompletionFunc(nil)
			if words, _ := pflag.UnquoteUsage(flag); strings.Contains(words, "|") {
				complete = cobra.FixedCompletions(strings.Split(words, "|"), cobra.ShellCompDirectiveNoFileComp)
			}
			if complete != nil {
				_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // fails only for an unknown flag
			}
		})
	}
}
