package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/internal/app/outfile"
	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv"
)

// The sections that every snapshot has, and the one that names the input's file.
const (
	optionsSection = "options"
	inputSection   = "input"
	statsSection   = "stats"
	fileSection    = "file"
)

const (
	statsLine        = "values %d, registers %d, copies %d, cost %d"
	machineStatsLine = "moves %d, spills %d, reloads %d, remakes %d, registers %d"
)

// listings are the sections that hold an output of the command, under the name that --emit has for it.
func listings() []string { return []string{"ir", "spirv", "arm64", "vec4", "alloc"} }

// run records the snapshot at path anew, and reports or saves what differs. The module may be nil.
func run(ctx context.Context, path string, m *ir.Module, options Options) (result Result) {
	result.Path = path
	defer guard.Recover(&result.Err, "the snapshot runner")
	r := recording{path: path, Options: options, module: m, names: newNamer()}
	result.Updated, result.Err = r.compare(ctx)
	return result
}

func (r *recording) compare(ctx context.Context) (updated *Mismatch, err error) {
	text, err := os.ReadFile(r.path)
	if errors.Is(err, fs.ErrNotExist) && !r.Update {
		return nil, ErrNotRecorded
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	old := txtar.Parse(plainLines(text))
	r.Archive = &txtar.Archive{Comment: old.Comment, Files: slices.Clone(old.Files)}
	mismatch := &Mismatch{Before: r.totals()}
	if err := r.record(ctx); err != nil {
		return nil, err
	}
	text = txtar.Format(r.Archive)
	if bytes.Equal(text, txtar.Format(old)) {
		return nil, nil
	}
	mismatch.After = r.totals()
	if err := mismatch.describe(r.path, old, txtar.Parse(text)); err != nil {
		return nil, err
	}
	if !r.Update {
		return nil, mismatch
	}
	if err := os.MkdirAll(filepath.Dir(r.path), 0o777); err != nil {
		return nil, err
	}
	return mismatch, outfile.Write(outfile.File{Path: r.path, Data: text})
}

// plainLines undoes what editors and checkouts on Windows do to text.
func plainLines(text []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(text, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
}

type recording struct {
	*txtar.Archive
	Options
	path   string
	module *ir.Module // the caller's, or nil
	names  *namer

	flags  driver.Options
	file   string        // beside the snapshot, or ""
	input  *driver.Input // read from the section
	binary *driver.Input // read from the file, if that is SPIR-V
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
	if err := r.addSections(); err != nil {
		return err
	}
	for i := range r.Files {
		f := &r.Files[i]
		if r.index(f.Name) != i {
			return fmt.Errorf("there are two sections %q", f.Name)
		}
		text, err := r.contents(ctx, f)
		if err != nil {
			return err
		}
		f.Data = text
	}
	return r.checkRuns(ctx)
}

func isBuiltIn(section string) bool {
	return slices.Contains(append(listings(), optionsSection, inputSection, statsSection, fileSection), section)
}

// addSections adds those that are missing, empty but for the file's.
func (r *recording) addSections() error {
	if len(r.Files) == 2 && len(r.Record) == 0 {
		r.Record = []string{"ir", statsSection, "arm64"}
		if r.input.Machine != nil {
			r.Record = []string{"alloc"}
		}
	}
	for _, name := range r.Record {
		if name != statsSection && !slices.Contains(listings(), name) {
			return fmt.Errorf("cannot record %q: the choices are %s", name, strings.Join(listings(), ", "))
		}
		r.section(name)
	}
	r.section(statsSection)
	for _, own := range r.Sections {
		if own.Name == "" || isBuiltIn(own.Name) || own.Name != strings.Join(strings.Fields(own.Name), " ") || own.Emit == nil {
			return fmt.Errorf("the section %q of Options.Sections needs an Emit, and a plain name that is not built in", own.Name)
		}
		r.section(own.Name)
	}
	if r.file != "" {
		*r.section(fileSection) = []byte(filepath.Base(r.file) + "\n")
	}
	return nil
}

func (r *recording) contents(ctx context.Context, f *txtar.File) ([]byte, error) {
	own := slices.IndexFunc(r.Sections, func(s Section) bool { return s.Name == f.Name })
	switch {
	case own >= 0:
		return r.emit(ctx, r.Sections[own])
	case f.Name == statsSection:
		return r.stats(ctx)
	case slices.Contains(listings(), f.Name):
		return r.code(ctx, driver.Format(f.Name))
	case isBuiltIn(f.Name):
		return f.Data, nil
	}
	return nil, fmt.Errorf("the section %q is not one of options, input, file, stats, %s, nor one that a Go test has passed in Options.Sections",
		f.Name, strings.Join(listings(), ", "))
}

func (r *recording) emit(ctx context.Context, s Section) ([]byte, error) {
	text, err := s.Emit(ctx, r.input.Module, r.flags.Options)
	if err != nil {
		return nil, fmt.Errorf("in the section %q: %w", s.Name, err)
	}
	text = plainLines(text)
	if inner := txtar.Parse(text).Files; len(inner) > 0 {
		return nil, fmt.Errorf("the section %q has the line \"-- %s --\", which would start another", s.Name, inner[0].Name)
	}
	return text, nil
}

// code returns a listing. A back end's refusal is recorded like any other output, but a failed check is not.
func (r *recording) code(ctx context.Context, format driver.Format) ([]byte, error) {
	options := r.flags
	options.Emit = format
	if format == driver.SPIRV {
		return r.spirv(ctx, options)
	}
	out, err := driver.Compile(ctx, r.input, options)
	if refusal, ok := errors.AsType[*ir.Error](err); ok && format != driver.IR {
		return fmt.Appendf(nil, "refused %v\n", &ir.Error{Func: refusal.Func, Msg: refusal.Msg}), nil
	}
	if err != nil {
		return nil, err
	}
	return r.names.rename(string(format), out.Code), nil
}

func (r *recording) spirv(ctx context.Context, options driver.Options) ([]byte, error) {
	if r.binary == nil {
		return nil, errors.New("the section spirv needs a SPIR-V file beside the snapshot as its input")
	}
	out, err := driver.Compile(ctx, r.binary, options)
	if err != nil {
		return nil, err
	}
	text, err := spirv.Text(out.Code)
	return r.names.rename(string(driver.SPIRV), text), err
}

// stats gives each function a line without padding, so that one change moves no other line.
func (r *recording) stats(ctx context.Context) (text []byte, err error) {
	options := r.flags
	options.Emit, options.NoCode, options.Stats = driver.IR, true, true
	if r.input.Machine != nil {
		return r.machineStats(ctx, options)
	}
	out, err := driver.Compile(ctx, r.input, options)
	if err != nil {
		return nil, err
	}
	for _, f := range out.Stats {
		text = fmt.Appendf(text, "%s: "+statsLine+"\n", driver.Printable("@"+f.Name), f.Get("values"), f.Get("registers"), f.Get("copies"), f.Get("cost"))
	}
	return text, nil
}

// machineStats are empty if the allocator refuses the input, which the section alloc records.
func (r *recording) machineStats(ctx context.Context, options driver.Options) (text []byte, err error) {
	options.Emit = driver.Alloc
	out, err := driver.Compile(ctx, r.input, options)
	if _, refused := errors.AsType[*ir.Error](err); refused && r.index("alloc") >= 0 {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	for _, f := range out.Stats {
		text = fmt.Appendf(text, "%s: "+machineStatsLine+"\n", driver.Printable("@"+f.Name),
			f.Get("moves")+f.Get("half_moves"), f.Get("spills"), f.Get("reloads"), f.Get("remakes"), f.MachineRegisters())
	}
	return text, nil
}

func (r *recording) totals() (sum Totals) {
	if r.index(statsSection) < 0 {
		return sum
	}
	for line := range strings.Lines(string(*r.section(statsSection))) {
		var values, registers, copies, cost, spills, reloads, remakes int64
		figures := line[strings.LastIndex(line, ":")+1:]
		if _, err := fmt.Sscanf(figures, " "+machineStatsLine, &copies, &spills, &reloads, &remakes, &registers); err == nil {
			cost = copies + spills + reloads + remakes
		} else if _, err := fmt.Sscanf(figures, " "+statsLine, &values, &registers, &copies, &cost); err != nil {
			continue
		}
		sum = Totals{sum.Copies + copies, sum.Cost + cost, sum.Registers + registers}
	}
	return sum
}
