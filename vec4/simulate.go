package vec4

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

// Simulator runs a Program on a simulated file. An instruction writes only the
// lanes of its mask, and reading a lane that the running call has not written is
// an error. Give each goroutine its own.
type Simulator struct {
	// Memory holds the globals and evaluates the operations. Bind buffers and
	// write inputs there before a run, and read outputs there after it.
	Memory *interp.Machine

	program *Program
	options interp.Options
	taken   [][]int64 // by function and edge
	calls   []int64   // by function
	layouts

	file      []cell // the export register, then each call's registers
	scratch   []cell // each call's
	frames    []frame
	constants map[constantKey]interp.Value
	steps     int64
	fault     error
	args      []interp.Value
	words     []uint64 // of args
}

// maxScratch bounds the scratch memory of all calls in progress, in registers.
const maxScratch = 8 * MaxRegisters

type frame struct {
	*Func
	base    int // in file
	scratch int
	block   ir.Block
	code    []Instr // what is left of the block
}

// NewSimulator returns a simulator with the given limits and host.
func NewSimulator(p *Program, options interp.Options) *Simulator {
	options.MaxSteps = cmp.Or(options.MaxSteps, interp.DefaultMaxSteps)
	options.MaxDepth = cmp.Or(options.MaxDepth, interp.DefaultMaxDepth)
	s := &Simulator{
		Memory: interp.New(p.Module, options), program: p, options: options,
		taken: make([][]int64, len(p.Funcs)), calls: make([]int64, len(p.Funcs)), constants: map[constantKey]interp.Value{},
	}
	for i, f := range p.Module.Funcs {
		s.taken[i] = make([]int64, len(f.Edges))
	}
	return s
}

// Run runs f on a new Simulator with the default options.
func (p *Program) Run(ctx context.Context, f *ir.Func, args ...interp.Value) (interp.Value, error) {
	return NewSimulator(p, interp.Options{}).Run(ctx, f, args...)
}

// Counts returns how often f has been entered and each of its edges taken, over all runs.
func (s *Simulator) Counts(f *ir.Func) (calls int64, edges []int64) {
	return s.calls[f.Index], s.taken[f.Index]
}

// Run runs f as one invocation, so private globals and outputs start afresh,
// and returns its result. A discarded invocation returns interp.ErrDiscarded.
func (s *Simulator) Run(ctx context.Context, f *ir.Func, args ...interp.Value) (result interp.Value, err error) {
	defer guard.Recover(&err, "the vec4 simulator")
	if int(f.Index) >= len(s.program.Funcs) || s.program.Funcs[f.Index] == nil {
		return result, f.Errorf(f.Pos, "the function is not in the program")
	}
	s.reset(f.Module.Types)
	if !slices.EqualFunc(args, f.ParamTypes, s.fits) {
		return result, f.Errorf(f.Pos, "the arguments are not of the parameters' types")
	}
	s.Memory.Reset()
	clear(s.constants)
	s.file, s.frames, s.steps, s.fault = scratch.Zeroed(s.file, 4), s.frames[:0], 0, nil
	s.scratch = s.scratch[:0]
	s.enter(s.program.Funcs[f.Index], args)
	for n := 0; len(s.frames) > 0; n++ {
		top := s.top()
		source, placed := top.Source, &top.code[0]
		if n%1024 == 0 && ctx.Err() != nil {
			return interp.Value{}, ctx.Err()
		}
		result = s.execute(placed)
		if s.steps > s.options.MaxSteps {
			s.trap(fmt.Errorf("the run is past the step limit of %d", s.options.MaxSteps))
		}
		if s.fault != nil {
			return interp.Value{}, placeFault(s.fault, source, source.Instrs[placed.Source].Pos)
		}
	}
	if s.isDemoted() {
		return interp.Value{}, interp.ErrDiscarded
	}
	return result, nil
}

func (s *Simulator) isDemoted() bool {
	demoted, err := s.Memory.Eval(ir.OpDemoted, ir.Bool)
	return err == nil && demoted.Bits[0] != 0
}

// placeFault gives a position to a fault of the code. Those of the host stay as they are.
func placeFault(fault error, f *ir.Func, pos ir.Pos) error {
	if own, ok := errors.AsType[trapError](fault); ok {
		return f.Errorf(pos, "%v", own.error)
	}
	if inner, ok := errors.AsType[*ir.Error](fault); ok && inner.Pos == (ir.Pos{}) {
		return f.Errorf(pos, "%s", inner.Msg)
	}
	return fault
}

type trapError struct{ error }

func (s *Simulator) trap(err error) { s.note(trapError{err}) }

func (s *Simulator) note(err error) {
	if s.fault == nil {
		s.fault = err
	}
}

func (s *Simulator) top() *frame { return &s.frames[len(s.frames)-1] }

func (s *Simulator) enter(fn *Func, args []interp.Value) {
	switch {
	case len(s.frames) == s.options.MaxDepth:
		s.trap(fmt.Errorf("the run is past the call-depth limit of %d", s.options.MaxDepth))
		return
	case len(s.file)/4-1+fn.Stats.Registers > s.program.file:
		s.trap(fmt.Errorf("the calls in progress need more than the file's %d registers", s.program.file))
		return
	case len(s.scratch)/4+fn.Stats.Scratch > maxScratch:
		s.trap(fmt.Errorf("the calls in progress are past the limit of %d registers of scratch memory", maxScratch))
		return
	}
	s.calls[fn.Source.Index]++
	s.frames = append(s.frames, frame{fn, len(s.file), len(s.scratch), ir.Entry, fn.Code(ir.Entry)})
	s.file = append(s.file, make([]cell, 4*fn.Stats.Registers)...)
	s.scratch = append(s.scratch, make([]cell, 4*fn.Stats.Scratch)...)
	s.steps += int64((fn.Stats.Registers + fn.Stats.Scratch) / 4)
	for i, param := range fn.Source.Params(ir.Entry) {
		if home := fn.Home(param); !home.IsConstant() {
			s.write(home, args[i])
		}
	}
}

// execute runs the next instruction and returns what it returns, if it is a ret.
func (s *Simulator) execute(placed *Instr) (returned interp.Value) {
	top := s.top()
	f, in := top.Source, &top.Source.Instrs[placed.Source]
	s.steps++
	s.move(top.MovesBefore(placed))
	s.args, s.words = s.args[:0], s.words[:0]
	if (in.Op == ir.OpExtract || in.Op == ir.OpUpdate) && top.Args(placed)[0].Block {
		s.index(in, placed)
		top.code = top.code[1:]
		return returned
	}
	for _, arg := range top.Args(placed) {
		s.args = append(s.args, s.read(arg))
	}
	switch {
	case s.fault != nil:
	case in.Op == ir.OpRet:
		return s.leave()
	case in.Op == ir.OpDiscard:
		s.note(interp.ErrDiscarded)
	case in.Op == ir.OpUnreachable:
		s.trap(errors.New("unreachable was reached"))
	case in.Op.IsTerminator():
		s.branch(in.Op)
	case in.Op == ir.OpCall && s.program.Funcs[in.Sym] != nil:
		if placed.Overlays {
			s.file = s.file[:top.base]
		}
		s.enter(s.program.Funcs[in.Sym], s.args)
	default:
		s.complete(s.evaluate(f, in))
	}
	return returned
}

// complete ends the current instruction with its result.
func (s *Simulator) complete(result interp.Value) {
	top := s.top()
	if dst := top.code[0].Dst; s.fault == nil && dst.Value != ir.None {
		s.write(dst, result)
	}
	top.code = top.code[1:]
}

func (s *Simulator) leave() (result interp.Value) {
	if len(s.args) > 0 {
		result = s.args[0]
	}
	ended := scratch.Pop(&s.frames)
	s.file, s.scratch = s.file[:ended.base], s.scratch[:ended.scratch]
	clear(s.file[:4])
	if len(s.frames) > 0 {
		if top := s.top(); top.code[0].Overlays {
			s.file = append(s.file, make([]cell, 4*top.Stats.Registers)...)
		}
		s.complete(result)
		return interp.Value{}
	}
	return interp.Value{Type: result.Type, Bits: slices.Clone(result.Bits)}
}

func (s *Simulator) branch(op ir.Op) {
	top := s.top()
	edges, choice := top.Source.Out(top.block), 0
	switch op {
	case ir.OpBr:
		choice = int(1 - s.args[0].Bits[0]&1)
	case ir.OpSwitch:
		choice = 1 + slices.IndexFunc(edges[1:], func(e ir.Edge) bool { return e.Case == s.args[0].Bits[0] })
		s.steps += int64(len(edges) / 64)
	}
	e := int(top.Source.Blocks[top.block].Edges.Start) + choice
	s.taken[top.Source.Index][e]++
	s.move(top.EdgeMoves(e))
	top.block, top.code = edges[choice].To, top.Code(edges[choice].To)
}

func (s *Simulator) evaluate(f *ir.Func, in *ir.Instr) (result interp.Value) {
	t := cmp.Or(f.Type(in.Result), ir.Void)
	var err error
	switch in.Op {
	case ir.OpCall:
		return s.askHost(f.Module.Funcs[in.Sym].Name, t)
	case ir.OpOpaque:
		return s.askHost(f.Names[in.Sym], t)
	case ir.OpLocal:
		// A call at this depth has made the variable before, and is over: clear it and use it again.
		if address, ok := s.constants[s.key(in.Result)]; ok {
			pointee := s.types.Info(s.types.Info(t).Elem).Shape
			zero := interp.Value{Type: pointee, Bits: make([]uint64, s.countWords(pointee))}
			s.steps += int64(len(zero.Bits) / 16)
			_, err = s.Memory.Eval(ir.OpStore, ir.Void, address, zero)
			s.note(err)
			return address
		}
	}
	result, err = s.Memory.Eval(in.Op, t, s.args...)
	s.note(err)
	return result
}

func (s *Simulator) askHost(name string, t ir.Type) (result interp.Value) {
	if opaque.Writes(name) && s.isDemoted() {
		return interp.Value{Type: t, Bits: make([]uint64, t.Lanes())}
	}
	if s.options.Host == nil {
		s.trap(fmt.Errorf("cannot run %q: only a host knows what it means", name))
		return result
	}
	result, err := s.options.Host(name, t, s.args)
	s.note(err)
	if t != ir.Void && !s.fits(result, t) {
		s.trap(fmt.Errorf("the host's result for %q is not a value of type %s", name, s.types.String(t)))
	}
	return result
}

// index runs an extract or update on consecutive registers, touching only the part that it chooses.
func (s *Simulator) index(in *ir.Instr, placed *Instr) {
	top := s.top()
	args := top.Args(placed)
	t, lane := top.Source.Type(args[0].Value), int32(top.Lanes(args[0])[0])
	for _, arg := range args[1:][:len(indices(top.Source, in))] {
		t, lane = s.step(t, s.read(arg).Int(0), lane)
	}
	if in.Op == ir.OpUpdate {
		s.scatter(s.read(args[len(args)-1]), func(i int32) Lane { return Lane(lane + i) })
	} else {
		s.write(placed.Dst, s.collect(t, func(i int32) Lane { return Lane(lane + i) }))
	}
}
