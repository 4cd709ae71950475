package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/coalesce/coalesce/internal/app/driver"
)

// addCompletionCommand adds cobra's, which by itself would answer an unknown shell with help and success.
func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.Name() == "completion" {
			cmd.RunE = func(*cobra.Command, []string) error { return usagef("expected bash, zsh, fish or powershell") }
		}
	}
}

// completeFlags lets the shell complete --func, and each flag whose help ends in its words, a|b|c.
func completeFlags(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		// Registering fails only for a flag that is unknown or has been registered.
		if words := flag.Usage[strings.LastIndexByte(flag.Usage, ' ')+1:]; strings.Contains(words, "|") {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(strings.Split(words, "|"), cobra.ShellCompDirectiveNoFileComp))
		} else if flag.Name == "func" {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, completeFunc)
		}
	})
}

// completeFunc offers files, and after a file the names of its functions.
func completeFunc(cmd *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	if len(args) == 1 && args[0] != driver.Stdin {
		if in, err := driver.OneSource(args[0], nil).Load(cmd.Context(), loadGo); err == nil {
			for _, f := range in.Bodies() {
				names = append(names, f.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
