package main

import (
	"cmp"
	"context"
	"fmt"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/internal/app/outfile"
	"github.com/coalesce/coalesce/internal/app/report"
	"github.com/coalesce/coalesce/internal/parallel"
)

type compilation struct {
	driver.Options
	output, stats, header string
	scopeGiven            bool

	sources []driver.Source
	paths   []string // by source: its file in the output directory; nil if there is one output for all
}

func compileCommand() *cobra.Command {
	var c compilation
	cmd := &cobra.Command{
		Use: "coalesce FILE...",
		Long: `Take shader functions out of SSA with the fewest copies, and map them to registers.

FILE is text IR, a SPIR-V module, a Go file, a Go pattern such as ./pkg/...,
a directory, or - for standard input.
The exit status is 0 when done, 1 for bad input and 2 for bad usage.`,
		Example: `  coalesce loop.ir                                  the phi-free form
  coalesce in.spv --emit spirv --check -o out.spv   SPIR-V without phis, proven right
  coalesce shaders/ --emit arm64 -o build/          assembly for each shader
  coalesce ./pkg/... --effort exact --stats text    the copies that remain
  coalesce in.spv --emit html -o report.html        a page to explore the result`,
		Args:              cobra.ArbitraryArgs,
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || slices.Contains(args, "") {
				return expected(cmd)
			}
			if _, err := os.Stat(args[0]); err != nil && !strings.ContainsAny(args[0], "./") && len(args) > 1 {
				if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
					return usagef("there is no file or command %q; did you mean %s?", args[0], near[0])
				}
			}
			c.scopeGiven = cmd.Flags().Changed("scope")
			return c.run(cmd.Context(), args)
		},
		SuggestionsMinimumDistance: 2,
	}
	flags := cmd.Flags()
	driver.Choice(flags, &c.Emit, "emit", "what to write", driver.IR, driver.SSA, driver.SPIRV, driver.ARM64, driver.GoAsm, driver.Vec4, driver.Alloc, driver.HTML)
	flags.StringVarP(&c.output, "output", "o", "", "write to the file or directory `OUT`")
	c.BindCoalescing(flags)
	flags.BoolVar(&c.Check, "check", false, "prove the result: all of ir, alloc and spirv; of arm64, goasm and vec4 only\nthe placement of values, while lowering and encoding are only tested")
	driver.Choice(flags, &c.stats, "stats", "print statistics in place of the code", "", "text", "json")
	c.BindStages(flags)
	c.BindSpec(flags)
	flags.StringVar(&c.header, "header", "", "arm64: also write a C header to `FILE`")
	flags.StringVar(&c.Package, "package", "", "goasm: the package's `NAME` (default that of the output's directory, or main)")
	return cmd
}

func (c *compilation) run(ctx context.Context, args []string) error {
	c.Stats, c.Header = c.stats != "", c.header != ""
	c.NoCode = c.Stats && toStdout(c.output) && !c.Header
	if err := c.validate(); err != nil {
		return err
	}
	if err := c.plan(args); err != nil {
		return err
	}
	if !toStdout(c.output) {
		go outfile.TidyOnInterrupt() // it waits for new threads, which the work need not
	}
	outputs, errs := make([]*driver.Output, len(c.sources)), make([]error, len(c.sources))
	bar := startProgress()
	c.Progress = func(share float64) { bar.advance(share / float64(len(c.sources))) }
	err := parallel.Each(ctx, len(c.sources), func(_ *struct{}, i int) error {
		outputs[i], errs[i] = c.compile(ctx, i)
		return nil // a failing file does not stop the others
	})
	bar.stop()
	if err != nil {
		return err
	}
	failed := 0
	for _, err := range errs {
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			failed++
		}
	}
	if failed < len(errs) {
		err = c.finish(outputs, failed == 0)
	}
	if failed > 0 && len(errs) > 1 {
		fmt.Fprintf(os.Stderr, "%d of %d inputs failed\n", failed, len(errs))
	}
	if failed > 0 {
		return cmp.Or(err, errReported)
	}
	return err
}

// validate refuses a flag that the output would ignore.
func (c *compilation) validate() error {
	usesARM64 := c.Emit == driver.ARM64 || c.Emit == driver.GoAsm || c.Emit == driver.HTML
	switch {
	case c.Vec4Registers != 0 && c.Emit != driver.Vec4:
		return usagef("a number of --registers is for --emit vec4; arm64 takes a list such as x9-x11,v16-v18")
	case len(c.Budget) > 0 && c.Emit != driver.Alloc && c.Emit != driver.HTML:
		return usagef("--budget is for --emit alloc or html")
	case c.scopeGiven && c.Scope != coalesce.ScopeAll && slices.Contains([]driver.Format{driver.ARM64, driver.GoAsm, driver.Vec4, driver.Alloc}, c.Emit):
		return usagef("--emit %s gives every value a place, so its --scope is all", c.Emit)
	case c.Inline && c.Emit != driver.Vec4:
		return usagef("--inline is for --emit vec4")
	case c.NoSpill && c.Emit != driver.Vec4:
		return usagef("--no-spill is for --emit vec4")
	case !usesARM64 && (c.ARM64.Registers != 0 || c.ARM64.FixedHomes || c.ARM64.Dispatch != 0 || c.Prefix != ""):
		return usagef("a list of --registers, --dispatch, --fixed-homes and --prefix are for arm64, not for --emit %s", c.Emit)
	case c.Target != "linux" && (!usesARM64 || c.Emit == driver.GoAsm):
		return usagef("--target is for --emit arm64")
	case c.Header && c.Emit != driver.ARM64:
		return usagef("--header is for --emit arm64")
	case c.Package != "" && (c.Emit != driver.GoAsm || !token.IsIdentifier(c.Package)):
		return usagef("--package takes a Go name, and is for --emit goasm")
	}
	return nil
}

// plan finds the inputs and where their outputs go, and refuses what cannot work before any work is done.
func (c *compilation) plan(args []string) (err error) {
	sources, fromDir := driver.Sources(args, c.output)
	c.sources = sources
	many := fromDir || len(sources) > 1
	switch {
	case c.NoCode:
	case c.Header && len(sources) > 1:
		err = usagef("--header takes one input")
	case isDirectory(c.output) || many && !toStdout(c.output) && !isSpecial(c.output) && (c.Emit != driver.HTML || !isPage(c.output)):
		c.paths, err = outputPaths(c.output, args, sources, c.Emit)
	case c.Emit == driver.GoAsm && !toStdout(c.output) && !isSpecial(c.output) && filepath.Ext(c.output) != ".s":
		err = usagef("--emit goasm writes NAME.s and NAME.go; give -o a name that ends in .s")
	case len(sources) > 1 && (c.Emit == driver.SPIRV || c.Emit == driver.GoAsm):
		err = usagef("--emit %s makes a file for each input; name a directory with -o", c.Emit)
	case c.Emit == driver.SPIRV && isTerminal(c.output):
		err = usagef("SPIR-V is binary, and the output is a terminal; name a file with -o")
	}
	if err != nil {
		return err
	}
	return c.refuseClashes()
}

// goDeclarations returns the file that goes with the Go assembly at path, if there is one.
func (c *compilation) goDeclarations(path string) string {
	if c.Emit != driver.GoAsm || toStdout(path) || isSpecial(path) {
		return ""
	}
	return strings.TrimSuffix(path, ".s") + ".go"
}

func (c *compilation) compile(ctx context.Context, i int) (*driver.Output, error) {
	source := c.sources[i]
	source.Spec = c.Spec
	in, err := source.Load(ctx, loadGo)
	if err != nil {
		return nil, err
	}
	options, path := c.Options, c.output
	if c.paths != nil {
		path = c.paths[i]
	}
	if c.Emit == driver.GoAsm && c.Package == "" {
		options.Package = packageOf(filepath.Dir(path))
	}
	out, err := driver.Compile(ctx, in, options)
	if err != nil || c.paths == nil {
		return out, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	if err := c.save(path, out); err != nil {
		return nil, err
	}
	return &driver.Output{Stats: out.Stats}, nil
}

// finish writes what all inputs share. An output file is replaced only if it is complete.
func (c *compilation) finish(outputs []*driver.Output, complete bool) error {
	var all driver.Output
	for i, out := range outputs {
		if out == nil {
			continue
		}
		if len(outputs) > 1 && len(out.Code) > 0 {
			all.Code = fmt.Appendf(all.Code, "%s %s\n", c.Emit.Comment(), driver.Printable(c.sources[i].Path))
		}
		all.Append(out)
	}
	if !c.NoCode && c.paths == nil && (complete || toStdout(c.output)) {
		if err := c.save(c.output, &all); err != nil {
			return err
		}
	}
	switch c.stats {
	case "json":
		return write("", all.Stats.JSON())
	case "text":
		return write("", all.Stats.Text())
	}
	return nil
}

func (c *compilation) save(path string, out *driver.Output) (err error) {
	if c.Emit == driver.HTML {
		if out.Code, err = report.Page(out.Report); err != nil {
			return err
		}
	}
	declarations := cmp.Or(c.header, c.goDeclarations(path))
	var files []outfile.File
	if declarations != "" {
		files = append(files, outfile.File{Path: declarations, Data: out.Declarations})
	}
	if !c.Stats || !toStdout(path) {
		files = append(files, outfile.File{Path: path, Data: out.Code})
	}
	return writeAll(files...)
}
