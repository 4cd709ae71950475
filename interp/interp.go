// Package interp runs IR, in SSA or phi-free form. It is the reference for what
// each operation means: every other stage is tested against it.
//
//	sum, err := interp.Run(ctx, module.Func("add"), interp.Int(ir.I32, 2), interp.Int(ir.I32, 3))
//
// runs one function. A [Machine] keeps a module's memory and compiled code
// between calls, and runs shaders:
//
//	m := interp.New(module, interp.Options{})
//	m.Bind(0, 0, buffer)
//	err := m.Dispatch(ctx, module.Entries[0], [3]uint32{8, 1, 1})
//
// Derived operations such as sin and matmul run as the same primitives that
// the arm64 stage emits, so the two agree bit for bit.
package interp

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/ir"
)

// The limits that apply where Options leaves one zero.
const (
	DefaultMaxSteps  = 200_000_000
	DefaultMaxDepth  = 10_000
	DefaultMaxMemory = 128 << 20
)

// ErrDiscarded is returned when the code executes discard, or ends after demote.
var ErrDiscarded = errors.New("the invocation was discarded")

// Options configure a Machine. Passing a limit ends the run with an *ir.Error.
type Options struct {
	// MaxSteps bounds the instructions of one call, invocation or workgroup.
	// Copying a large value counts as a step for every 16 scalars.
	MaxSteps int64
	// MaxDepth bounds the calls in progress.
	MaxDepth int
	// MaxMemory bounds the bytes of values, locals and globals. Bound buffers do not count.
	MaxMemory int
	// Host runs opaque instructions and calls to functions that are only
	// declared. Without it they are refused, by name, when they are reached.
	Host Host
}

// Host returns the value of the given type, or any value for ir.Void, that the
// named operation yields. It must not keep args, or run code on the calling Machine.
type Host func(name string, result ir.Type, args []Value) (Value, error)

// Machine holds the memory of one module and its compiled code. Give each goroutine its own.
type Machine struct {
	module  *ir.Module
	types   *ir.Types
	options Options

	program
	globals [][]byte // nil until used or bound
	memory  int      // bytes that globals, constants and threads hold
	steps   int64    // left in this run
	main    thread
	group   []thread // the invocations of a workgroup that wait at a barrier
}

// New returns a machine for the module, which must be valid. Nil stands for an empty one.
func New(module *ir.Module, options Options) *Machine {
	if module == nil {
		module = ir.NewModule()
	}
	options.MaxSteps = cmp.Or(options.MaxSteps, DefaultMaxSteps)
	options.MaxDepth = cmp.Or(options.MaxDepth, DefaultMaxDepth)
	options.MaxMemory = cmp.Or(options.MaxMemory, DefaultMaxMemory)
	return &Machine{module: module, types: module.Types, options: options, program: newProgram(module), globals: make([][]byte, len(module.Globals))}
}

func errNoFunction() error { return &ir.Error{Msg: "there is no function to run"} }

// Run calls f on a new machine with the default options.
func Run(ctx context.Context, f *ir.Func, args ...Value) (Value, error) {
	if f == nil {
		return Value{}, errNoFunction()
	}
	return New(f.Module, Options{}).Call(ctx, f, args...)
}

// RunText is Run with the arguments as ParseArgs reads them and the result as Format writes it.
func RunText(ctx context.Context, f *ir.Func, texts ...string) (string, error) {
	if f == nil {
		return "", errNoFunction()
	}
	args, err := ParseArgs(f, texts)
	if err != nil {
		return "", err
	}
	result, err := Run(ctx, f, args...)
	return result.Format(f.Module.Types), err
}

// Call runs f and returns its result. Globals keep their contents from call to
// call. The functions that f calls are those of the machine's module.
func (m *Machine) Call(ctx context.Context, f *ir.Func, args ...Value) (_ Value, err error) {
	defer guard.Recover(&err, "the interpreter")
	r, err := m.prepare(f)
	if err != nil {
		return Value{}, err
	}
	if err := m.start(&m.main, r); err != nil {
		return Value{}, err
	}
	result, err := m.complete(ctx, r, args)
	if err == nil && m.main.demoted {
		return Value{}, ErrDiscarded
	}
	return result, err
}

// complete runs r on the main thread to its end. A lone invocation need not wait at barriers.
func (m *Machine) complete(ctx context.Context, r *routine, args []Value) (Value, error) {
	f, t, at := r.f, &m.main, r.start
	if len(args) != len(f.ParamTypes) {
		return Value{}, argumentCount(f, len(args))
	}
	for i, arg := range args {
		if !m.fits(arg, f.ParamTypes[i]) {
			return Value{}, f.Errorf(f.Pos, "argument %d is not a value of type %s", i+1, m.types.String(f.ParamTypes[i]))
		}
		at += int32(copy(t.words[at:], arg.Bits))
	}
	for m.steps = m.options.MaxSteps; !t.done; {
		if err := m.resume(ctx, t); err != nil {
			return Value{}, err
		}
	}
	if f.Result == ir.Void {
		return Value{}, nil
	}
	return Value{f.Result, slices.Clone(t.result)}, nil
}

func (m *Machine) fits(v Value, t ir.Type) bool { return v.Type == t && len(v.Bits) == int(m.width(t)) }

// reserve accounts for more bytes, and reports whether they are within the limit.
func (m *Machine) reserve(bytes int) bool {
	if m.memory+bytes > m.options.MaxMemory {
		return false
	}
	m.memory += bytes
	return true
}

func (m *Machine) outOfMemory(f *ir.Func, pos ir.Pos) error {
	return f.Errorf(pos, "the run is past the memory limit of %d bytes", m.options.MaxMemory)
}
