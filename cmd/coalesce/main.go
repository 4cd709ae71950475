// Command coalesce takes shader functions out of SSA with the fewest copies and
// maps them to registers. See docs/command.md, or run coalesce --help.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coalesce/coalesce/internal/guard"
)

const (
	exitBadInput = 1
	exitBadUsage = 2
)

// errReported ends a command whose failures are on standard error already.
var errReported = errors.New("failed")

// usageError is a command line that parses but makes no sense.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	root := compileCommand()
	root.Version, root.SilenceErrors, root.SilenceUsage = version(), true, true
	root.AddCommand(runCommand(), explainCommand(), testCommand(), reduceCommand())
	addCompletionCommand(root)
	for _, cmd := range append(root.Commands(), root) {
		cmd.Flags().SortFlags = false
		completeFlags(cmd)
	}

	// Whatever fails before a command starts is a fault in the command line.
	started := false
	root.PersistentPreRun = func(_ *cobra.Command, args []string) {
		started = true
		prepareHeap(args, root.Flag("emit").Value.String())
	}
	cmd, err := execute(root)
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil:
	case cmd != nil && (misused || !started):
		fmt.Fprintf(os.Stderr, "coalesce: %v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
		os.Exit(exitBadUsage)
	case errors.Is(err, errReported):
		os.Exit(exitBadInput)
	default:
		fmt.Fprintln(os.Stderr, err)
		os.Exit(exitBadInput)
	}
}

// execute returns the command that ran, or nil after a panic.
func execute(root *cobra.Command) (cmd *cobra.Command, err error) {
	defer guard.Recover(&err, "the command")
	return root.ExecuteC()
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// expected is the error for the wrong number of arguments.
func expected(cmd *cobra.Command) error {
	return usagef("expected %s", strings.TrimSuffix(cmd.UseLine(), " [flags]"))
}
