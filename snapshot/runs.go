package snapshot

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/interp"
)

// checkRuns tries each line "; run: FUNC ARGS -> RESULT" of the input at every stage that the snapshot records and can execute.
func (r *recording) checkRuns(ctx context.Context) error {
	stages := []driver.Stage{driver.StageSSA, driver.StageCoalesced}
	if r.index("vec4") >= 0 {
		stages = append(stages, driver.StageVec4)
	}
	for line := range strings.Lines(string(*r.section(inputSection))) {
		comment, isComment := strings.CutPrefix(strings.TrimSpace(line), ";")
		if run, isRun := strings.CutPrefix(strings.TrimSpace(comment), "run:"); isComment && isRun {
			if err := r.checkRun(ctx, run, stages); err != nil {
				return fmt.Errorf("; run:%s: %w", run, err)
			}
		}
	}
	return nil
}

func (r *recording) checkRun(ctx context.Context, run string, stages []driver.Stage) error {
	call, result, found := strings.Cut(run, "->")
	words := splitLiterals(call)
	if !found || len(words) == 0 {
		return errors.New("expected FUNC ARGS -> RESULT")
	}
	f, err := r.input.Func(words[0])
	if err != nil {
		return err
	}
	args, err := interp.ParseArgs(f, words[1:])
	if err != nil {
		return err
	}
	want, err := interp.Parse(f.Module.Types, f.Result, strings.TrimSpace(result))
	if err != nil {
		return err
	}
	for _, stage := range stages {
		got, err := driver.Run(ctx, f, args, driver.RunOptions{Options: r.flags, Stage: stage})
		if err != nil {
			return err
		}
		if !got.Equal(f.Module.Types, want) {
			return fmt.Errorf("stage %s gives %s", stage, got.Format(f.Module.Types))
		}
	}
	return nil
}

// splitLiterals splits at spaces outside braces.
func splitLiterals(text string) []string {
	var words []string
	depth := 0
	for _, word := range strings.Fields(text) {
		if depth > 0 {
			words[len(words)-1] += " " + word
		} else {
			words = append(words, word)
		}
		depth += strings.Count(word, "{") - strings.Count(word, "}")
	}
	return words
}
