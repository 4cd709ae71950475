package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/coalesce/coalesce/bench/plain"
	"github.com/coalesce/coalesce/internal/test/tool"
)

const (
	release      = "5e97836"
	releaseTurns = 4
)

func releaseTable(ctx context.Context, b *bench) error {
	sets, err := b.load(ctx, realInputs()...)
	if err != nil {
		return err
	}
	then, now, err := b.buildBothWays(ctx)
	if err != nil {
		return err
	}
	b.section("An unchanged program", fmt.Sprintf("CPU time of one program, built against commit %s and against this one. "+
		"It takes a new builder for each function, names things by strings, and calls `Finish` and `phielim.Eliminate`.", release))
	b.header("Input", "Scope phi: then", "Now", "Faster by", "Scope all: then", "Now", "Faster by")
	for _, set := range sets {
		var input bytes.Buffer
		if err := plain.Encode(&input, programsOf(sample(asValues(set.funcs)))); err != nil {
			return err
		}
		times, err := timeInTurns(ctx, input.Bytes(), then, now)
		if err != nil {
			return err
		}
		b.row(set.name, times[0][0], times[1][0], ratio(times[0][0], times[1][0]), times[0][1], times[1][1], ratio(times[0][1], times[1][1]))
	}
	return nil
}

// timeInTurns returns the least times that each program prints, by scope.
func timeInTurns(ctx context.Context, input []byte, programs ...string) ([][2]time.Duration, error) {
	least := slices.Repeat([][2]time.Duration{{time.Hour, time.Hour}}, len(programs))
	for range releaseTurns {
		for i, program := range programs {
			out, err := tool.Run(ctx, "", input, program)
			if err != nil {
				return nil, err
			}
			var phi, all time.Duration
			if _, err := fmt.Sscan(string(out), &phi, &all); err != nil {
				return nil, err
			}
			least[i] = [2]time.Duration{min(least[i][0], phi), min(least[i][1], all)}
		}
	}
	return least, nil
}

// buildBothWays builds bench/plain/timed in a copy of the release and in the checkout.
func (b *bench) buildBothWays(ctx context.Context) (then, now string, _ error) {
	top, err := tool.Run(ctx, "", nil, "git", "rev-parse", "--show-toplevel")
	if err != nil {
		return "", "", err
	}
	checkout, old := strings.TrimSpace(string(top)), filepath.Join(b.dir, "release")
	if err := os.CopyFS(filepath.Join(old, "bench", "plain"), os.DirFS(filepath.Join(checkout, "bench", "plain"))); err != nil {
		return "", "", err
	}
	archive, err := tool.Run(ctx, checkout, nil, "git", "archive", release)
	if err != nil {
		return "", "", err
	}
	if _, err := tool.Run(ctx, old, archive, "tar", "-x"); err != nil {
		return "", "", err
	}
	then, now = filepath.Join(b.dir, "then"), filepath.Join(b.dir, "now")
	if _, err := tool.Run(ctx, old, nil, "go", "build", "-o", then, "./bench/plain/timed"); err != nil {
		return "", "", err
	}
	_, err = tool.Run(ctx, checkout, nil, "go", "build", "-o", now, "./bench/plain/timed")
	return then, now, err
}
