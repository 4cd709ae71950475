package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/pflag"
	"golang.org/x/tools/txtar"

	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/internal/app/outfile"
	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/ir"
)

const statsLine = "values %d, registers %d, copies %d, cost %d"

// compare records the snapshot at path anew, and reports or saves what differs.
func compare(ctx context.Context, path string, options Options) (updated *Mismatch, err error) {
	defer guard.Recover(&err, "the snapshot runner")
	old, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && !options.Update {
		return nil, errors.New("the snapshot does not exist yet; an update records it")
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	r := recording{Archive: txtar.Parse(plainLines(old)), path: path}
	old = txtar.Format(r.Archive)
	mismatch := &Mismatch{Before: r.totals()}
	if err := r.record(ctx); err != nil {
		return nil, err
	}
	now := txtar.Format(r.Archive)
	if bytes.Equal(old, now) {
		return nil, nil
	}
	mismatch.After, mismatch.Diff = r.totals(), udiff.Unified(path, path, string(old), string(now))
	if !options.Update {
		return nil, mismatch
	}
	return mismatch, outfile.Write(outfile.File{Path: path, Data: now})
}

// plainLines undoes what editors and checkouts on Windows do to text.
func plainLines(text []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(text, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
}

type recording struct {
	*txtar.Archive
	path    string
	options driver.Options
	input   *driver.Input
}

func (r *recording) index(name string) int {
	return slices.IndexFunc(r.Files, func(f txtar.File) bool { return f.Name == name })
}

// section returns the contents of the named section, which it adds if need be.
func (r *recording) section(name string) *[]byte {
	if r.index(name) < 0 {
		r.Files = append(r.Files, txtar.File{Name: name})
	}
	return &r.Files[r.index(name)].Data
}

func (r *recording) record(ctx context.Context) error {
	if err := r.readOptions(); err != nil {
		return err
	}
	if err := r.readInput(ctx); err != nil {
		return err
	}
	if len(r.Files) == 2 {
		for _, name := range []string{"ir", "stats", "arm64"} {
			r.section(name)
		}
	}
	r.section("stats")
	for i := range r.Files {
		var err error
		switch f := &r.Files[i]; {
		case r.index(f.Name) != i:
			err = fmt.Errorf("there are two sections %q", f.Name)
		case f.Name == "stats":
			f.Data, err = r.stats(ctx)
		case f.Name == "ir" || f.Name == "arm64" || f.Name == "vec4":
			f.Data, err = r.code(ctx, driver.Format(f.Name))
		case f.Name != "options" && f.Name != "input":
			err = fmt.Errorf("the section %q is not one of options, input, ir, stats, arm64 and vec4", f.Name)
		}
		if err != nil {
			return err
		}
	}
	return r.checkRuns(ctx)
}

func (r *recording) readOptions() error {
	flags := pflag.NewFlagSet("options", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	r.options.BindCoalescing(flags)
	r.options.BindStages(flags)
	if r.index("options") < 0 {
		defaults := fmt.Appendf(nil, "--scope %s --names %s --effort %s\n", r.options.Scope, r.options.Names, r.options.Effort)
		r.Files = slices.Insert(r.Files, 0, txtar.File{Name: "options", Data: defaults})
	}
	if err := flags.Parse(strings.Fields(string(*r.section("options")))); err != nil {
		return fmt.Errorf("in the options: %w", err)
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("in the options: %q is not a flag", flags.Arg(0))
	}
	r.options.Check = true
	return nil
}

func (r *recording) readInput(ctx context.Context) (err error) {
	source := ""
	for _, ext := range driver.Extensions() {
		path := strings.TrimSuffix(r.path, extension) + ext
		if _, err := os.Stat(path); err != nil {
			continue
		}
		if source != "" {
			return fmt.Errorf("both %s and %s could be the input; rename one", source, path)
		}
		source = path
	}
	name := "input"
	if source != "" {
		text, err := driver.LoadAsText(ctx, source)
		if err != nil {
			return err
		}
		*r.section("input"), name = plainLines(text), filepath.Base(source)
	}
	if r.index("input") < 0 {
		return errors.New("there is no section -- input --, and no file of the same name to take it from")
	}
	r.input, err = driver.Decode(name, *r.section("input"))
	return err
}

// code returns a listing. A back end's refusal is recorded like any other output, but a failed check is not.
func (r *recording) code(ctx context.Context, format driver.Format) ([]byte, error) {
	options := r.options
	options.Emit = format
	out, err := driver.Compile(ctx, r.input, options)
	if refusal, ok := errors.AsType[*ir.Error](err); ok && format != driver.IR {
		return fmt.Appendf(nil, "refused %v\n", &ir.Error{Func: refusal.Func, Msg: refusal.Msg}), nil
	}
	if err != nil {
		return nil, err
	}
	return out.Code, nil
}

// stats gives each function a line without padding, so that one change moves no other line.
func (r *recording) stats(ctx context.Context) (text []byte, err error) {
	options := r.options
	options.Emit, options.NoCode, options.Stats = driver.IR, true, true
	out, err := driver.Compile(ctx, r.input, options)
	if err != nil {
		return nil, err
	}
	for _, f := range out.Stats {
		text = fmt.Appendf(text, "%s: "+statsLine+"\n", driver.Printable("@"+f.Name), f.Get("values"), f.Get("registers"), f.Get("copies"), f.Get("cost"))
	}
	return text, nil
}

func (r *recording) totals() (sum Totals) {
	if r.index("stats") < 0 {
		return sum
	}
	for line := range strings.Lines(string(*r.section("stats"))) {
		var values, registers, copies, cost int64
		if _, err := fmt.Sscanf(line[strings.LastIndex(line, ":")+1:], " "+statsLine, &values, &registers, &copies, &cost); err == nil {
			sum = Totals{sum.Copies + copies, sum.Cost + cost, sum.Registers + registers}
		}
	}
	return sum
}
