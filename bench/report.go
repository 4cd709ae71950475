package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// section prints a heading and says how its figures were taken.
func (b *bench) section(title, method string) {
	fmt.Fprintf(b.out, "\n## %s\n\n%s\n", title, method)
}

// header starts a table.
func (b *bench) header(columns ...string) {
	fmt.Fprintf(b.out, "\n| %s |\n|---%s|\n", strings.Join(columns, " | "), strings.Repeat("|--:", len(columns)-1))
}

// row prints integers with separators, durations to three digits, and anything else as fmt does.
func (b *bench) row(cells ...any) {
	for _, cell := range cells {
		switch value := cell.(type) {
		case int:
			cell = grouped(int64(value))
		case int64:
			cell = grouped(value)
		case time.Duration:
			cell = threeDigits(value.Seconds()*1000) + " ms"
		}
		fmt.Fprintf(b.out, "| %v ", cell)
	}
	fmt.Fprintln(b.out, "|")
}

type number interface {
	~int | ~int64 | ~uint64 | ~float64
}

// ratio spells a / b to three digits.
func ratio[T number](a, b T) string {
	if b == 0 {
		return "–"
	}
	return threeDigits(float64(a)/float64(b)) + "×"
}

func megabytes(bytes int64) string { return threeDigits(float64(bytes)/1e6) + " MB" }

func threeDigits(x float64) string {
	if x >= 100 || x <= 0 {
		return grouped(int64(math.Round(max(x, 0))))
	}
	return strconv.FormatFloat(x, 'f', min(3, 2-int(math.Floor(math.Log10(x)))), 64)
}

func grouped(n int64) string {
	if n > -1000 && n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), max(n, -n)%1000)
}

func describeMachine(ctx context.Context) string {
	find := func(pattern string, text []byte) string {
		if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
			return string(match[1])
		}
		return "unknown"
	}
	// What cannot be read is reported as unknown.
	cpu, _ := os.ReadFile("/proc/cpuinfo")
	llc, _ := exec.CommandContext(ctx, "llc-22", "--version").CombinedOutput()
	opt, _ := exec.CommandContext(ctx, "spirv-opt", "--version").CombinedOutput()
	return fmt.Sprintf("Machine: %s, %d cores, %s/%s. %s, LLVM %s, SPIRV-Tools %s.", find(`model name\s*: (.*)`, cpu), runtime.NumCPU(),
		runtime.GOOS, runtime.GOARCH, runtime.Version(), find(`version (\S+)`, llc), find(`Tools (\S+)`, opt))
}

func geometricMean(ratios []float64) float64 {
	sum := 0.0
	for _, r := range ratios {
		sum += math.Log(r)
	}
	return math.Exp(sum / float64(len(ratios)))
}
