package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/internal/app/reduce"
)

type reduction struct {
	command       []string
	match, output string
	scratch       string // the file that holds each variant
}

func reduceCommand() *cobra.Command {
	var r reduction
	cmd := &cobra.Command{
		Use:   "reduce FILE -- COMMAND [ARG...]",
		Short: "Shrink an input on which a command fails, for a bug report",
		Long: `Shrink an input on which a command fails, for a bug report.

COMMAND runs on ever smaller variants of FILE, as text IR. {} stands for the
variant's path, which is otherwise added as the last argument. A variant counts
if the exit status and the first line of standard error, up to any semicolon,
stay the same but for numbers and the names of values. Interrupt to get the
smallest so far.`,
		Example: `  coalesce reduce big.spv -o small.ir -- coalesce {} --emit arm64 --check
  coalesce reduce big.ir --match 'wrong pixel' -- ./compare.sh`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 || cmd.ArgsLenAtDash() > 1 {
				return expected(cmd)
			}
			r.command = args[1:]
			return r.run(cmd.Context(), args[0])
		},
	}
	cmd.Flags().StringVarP(&r.output, "output", "o", "", "write the result to `OUT`")
	cmd.Flags().StringVar(&r.match, "match", "", "count any failure whose output holds `TEXT`")
	return cmd
}

func (r *reduction) run(ctx context.Context, path string) error {
	text, _, err := driver.OneSource(path, nil).LoadAsText(ctx, loadGo)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "coalesce-reduce-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	r.scratch = filepath.Join(dir, "input.ir")

	start := time.Now()
	want, err := r.failure(ctx, text)
	if err != nil {
		return err
	}
	if want == "" {
		return fmt.Errorf("%s: the command does not fail%s on this input as text IR, so there is nothing to reduce", path, r.matching())
	}
	fmt.Fprintln(os.Stderr, "keeping this failure:", want)
	// A variant may loop for ever.
	patience, runs := time.Second+10*time.Since(start), 0
	small := reduce.Text(ctx, text, func(variant []byte) bool {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		runs++
		got, err := r.failure(ctx, variant)
		return err == nil && got == want
	})
	fmt.Fprintf(os.Stderr, "reduced %d lines to %d in %d runs\n", bytes.Count(text, []byte("\n")), bytes.Count(small, []byte("\n")), runs)
	return write(r.output, small)
}

func (r *reduction) matching() string {
	if r.match == "" {
		return ""
	}
	return fmt.Sprintf(" with %q", r.match)
}

// failure runs the command on text and describes how it fails, or returns "" if it does not.
func (r *reduction) failure(ctx context.Context, text []byte) (string, error) {
	if err := os.WriteFile(r.scratch, text, 0o600); err != nil {
		return "", err
	}
	args := slices.Clone(r.command)
	for i, arg := range args {
		args[i] = strings.ReplaceAll(arg, "{}", r.scratch)
	}
	if slices.Equal(args, r.command) {
		args = append(args, r.scratch)
	}
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	err := cmd.Run()
	exit, failed := errors.AsType[*exec.ExitError](err)
	switch {
	case !failed || ctx.Err() != nil:
		return "", cmp.Or(ctx.Err(), err)
	case !strings.Contains(stdout.String()+stderr.String(), r.match):
		return "", nil
	case r.match != "":
		return "any" + r.matching(), nil
	}
	line := regexp.MustCompile(`^[^;\n]*`).FindString(strings.TrimSpace(stderr.String()))
	incidental := regexp.MustCompile(`(([%$][\pL\pN_.]+|\b(0x[0-9a-f]+|[a-z]?\d+)\b)(, )?)+`)
	line = incidental.ReplaceAllString(strings.ReplaceAll(line, r.scratch, "{}"), "_")
	return strings.TrimSuffix(exit.String()+", "+line, ", "), nil
}
