// Package driver is the pipeline behind the command and the snapshot runner:
// it loads an input, runs the stages that an output needs, and counts what they left.
package driver

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/vec4"
)

// Format is a kind of output.
type Format string

// The formats.
const (
	IR    Format = "ir"
	SSA   Format = "ssa"
	SPIRV Format = "spirv"
	ARM64 Format = "arm64"
	GoAsm Format = "goasm"
	Vec4  Format = "vec4"
	HTML  Format = "html"
	Alloc Format = "alloc"
)

// Extension returns the ending for a file of this format.
func (f Format) Extension() string {
	switch f {
	case SPIRV:
		return ".spv"
	case ARM64:
		return ".s"
	case GoAsm:
		return "_arm64.s"
	case SSA:
		return ".ssa.ir"
	}
	return "." + string(f)
}

// Comment returns what starts a comment in a text format.
func (f Format) Comment() string {
	if f == ARM64 {
		return "//"
	}
	return ";"
}

// Options say what to make of an input.
type Options struct {
	coalesce.Options
	Emit   Format
	Func   string // only this function, if set
	Check  bool
	Spec   map[string]string // for whoever loads the input
	Stats  bool              // the caller wants Output.Stats
	NoCode bool              // and nothing else
	// Progress, if set, is told of each share of one input's work as it is done, from any goroutine.
	Progress func(share float64)

	Budget        map[string]int // for alloc, by the name of a file
	Vec4Registers int
	Inline        bool // for vec4
	NoSpill       bool // for vec4
	ARM64         arm64.Options
	Target        string // linux or apple
	Prefix        string // for the symbols of the functions that the input defines
	Package       string // of Go assembly
	Header        bool   // the caller wants a C header
}

// BindCoalescing defines the flags that steer coalescing.
func (o *Options) BindCoalescing(flags *pflag.FlagSet) {
	flags.TextVar(&o.Scope, "scope", o.Scope, "the `SCOPE` of values that get registers: phi|composite|all")
	flags.TextVar(&o.Names, "names", o.Names, "the `POLICY` for values' names: prefer|separate|ignore")
	flags.TextVar(&o.Effort, "effort", o.Effort, "the `EFFORT` spent on the fewest copies: fast|exact")
}

// BindStages defines the flags that choose a function and steer the back ends.
func (o *Options) BindStages(flags *pflag.FlagSet) {
	flags.StringVar(&o.Func, "func", "", "take only the function `NAME`")
	flags.Func("registers", "vec4: their number (default 64); arm64: all, or a `SET` such as x9-x11,v16-v18", o.setRegisters)
	flags.BoolVar(&o.Inline, "inline", false, "vec4: inline all calls, and list only the entry points")
	flags.BoolVar(&o.NoSpill, "no-spill", false, "vec4: refuse what does not fit the file, for a machine without scratch memory")
	flags.BoolVar(&o.ARM64.FixedHomes, "fixed-homes", false, "arm64: keep each value in one register or slot for life")
	Choice(flags, &o.Target, "target", "arm64: the object format and calling convention", "linux", "apple")
	flags.TextVar(&o.ARM64.Dispatch, "dispatch", o.ARM64.Dispatch, "arm64: the `WAY` to run whole workgroups of a compute shader: best|narrow|wide|none")
	flags.StringVar(&o.Prefix, "prefix", "", "arm64: put `TEXT` before each function's name")
	o.BindBudget(flags)
}

// BindSpec defines the flag that sets specialisation constants.
func (o *Options) BindSpec(flags *pflag.FlagSet) {
	o.Spec = map[string]string{}
	flags.Func("spec", "set a specialisation constant, as `ID=VALUE` or NAME=VALUE; may be repeated", func(text string) error {
		key, value, found := strings.Cut(text, "=")
		if !found {
			return errors.New("write an id or a name, = and a value, as in 0=64")
		}
		o.Spec[strings.TrimSpace(key)] = strings.TrimSpace(value)
		return nil
	})
}

func (o *Options) setRegisters(text string) error {
	if _, err := strconv.Atoi(text); errors.Is(err, strconv.ErrSyntax) {
		return o.ARM64.Registers.UnmarshalText([]byte(text))
	}
	return o.SetVec4Registers(text)
}

// SetVec4Registers takes the size of the vec4 file from a flag.
func (o *Options) SetVec4Registers(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > vec4.MaxRegisters {
		return fmt.Errorf("a vec4 file has from 1 to %d registers", vec4.MaxRegisters)
	}
	o.Vec4Registers = n
	return nil
}
