package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/tool"
)

func memoryTable(ctx context.Context, b *bench) error {
	command, err := b.command(ctx)
	if err != nil {
		return err
	}
	b.section("Peak memory", "Peak resident size, by GNU `time`, of `coalesce FILE --stats json` on 1,000,000 instructions of text IR. It includes reading and parsing.")
	b.header("Shape", "File", "Scope phi", "Scope all")
	file, report := filepath.Join(b.dir, "shape.ir"), filepath.Join(b.dir, "peak.txt")
	for _, shape := range gen.Shapes {
		if !b.wants(shape.Name) {
			continue
		}
		text := shape.Build(1_000_000).Text()
		if err := os.WriteFile(file, text, 0o666); err != nil {
			return err
		}
		cells := []any{shape.Name, megabytes(int64(len(text)))}
		for _, scope := range scopes {
			// A direct child would report this process's peak, which it inherits.
			if _, err := tool.Run(ctx, "", nil, "time", "-f", "%M", "-o", report, command, file, "--stats", "json", "--scope", scope.String()); err != nil {
				return err
			}
			peak, err := os.ReadFile(report)
			if err != nil {
				return err
			}
			kibibytes, err := strconv.ParseInt(strings.TrimSpace(string(peak)), 10, 64)
			if err != nil {
				return fmt.Errorf("reading the report of time: %w", err)
			}
			cells = append(cells, megabytes(kibibytes<<10))
		}
		b.row(cells...)
	}
	return nil
}
