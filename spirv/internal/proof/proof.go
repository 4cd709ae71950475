// Package proof proves that one SPIR-V module does what another does, where the
// two differ in how they keep values: in phis, Function variables and copies. It
// sees only their bytes, and imports nothing of the library but the grammar.
//
// Instructions are of two kinds. Plumbing only carries values about: phis, copies,
// extracts, inserts, and accesses to variables whose address goes nowhere else.
// Every other instruction is a step. Both modules must take the same steps in the
// same order, and each step must read the same values in both.
//
//	input                          output
//	%a = OpPhi %zero %entry ...    OpStore %v %zero ... %l = OpLoad %v
//	%b = OpIAdd %a %one            %b = OpIAdd %l %one
//
// The blocks of both functions are laid over one flow graph (flow.go), and both are
// run on it symbolically (execute.go). A step's result is one term for both. A
// variable's content is a term too, which is a phi where assignments meet
// (phis.go). Above, %l is the phi of %v, and what remains is the claim that it
// equals %a. Claims are proven by induction over the run (claims.go): two phis are
// equal if they are on each edge, given that they were so far.
package proof

import (
	"fmt"
	"slices"
	"sync"

	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// Failure is what could not be proven.
type Failure struct {
	Func string // its name, if the failure is in a function that has one
	Msg  string
}

// prover holds both modules, and its tables for the function at hand.
type prover struct {
	in, out *module
	terms
	flow
	memory
	executor
	claims
}

// Prove returns nil if it has proven that output does what input does.
func Prove(input, output []byte) (failure *Failure) {
	var function uint32
	p := new(prover)
	defer func() {
		failure = failureOf(recover())
		if failure != nil && function != 0 {
			failure.Func = p.in.nameOf(function)
		}
	}()
	p.parseBoth(input, output)
	p.compareGlobals()
	p.defineGlobals()
	if len(p.in.functions) != len(p.out.functions) {
		fail("the input has %d functions and the output %d", len(p.in.functions), len(p.out.functions))
	}
	p.findWrittenParameters()
	for i := range p.in.functions {
		p.in.function, p.out.function = &p.in.functions[i], &p.out.functions[i]
		function = p.in.function.id
		p.proveFunction()
	}
	return nil
}

// parseBoth parses the modules side by side. A failure of the input comes first.
func (p *prover) parseBoth(input, output []byte) {
	var other sync.WaitGroup
	var cause any
	defer other.Wait() // after a failure too, as it reads the caller's bytes
	other.Go(func() {
		defer func() { cause = recover() }()
		p.out = parse("output", output)
	})
	p.in = parse("input", input)
	other.Wait()
	if cause != nil {
		panic(cause)
	}
}

// failureOf takes what recover returns, and passes on a panic that is no failure.
func failureOf(cause any) *Failure {
	switch cause := cause.(type) {
	case nil:
		return nil
	case *Failure:
		return cause
	case strayID:
		return &Failure{Msg: fmt.Sprintf("%%%d is outside the %s's ids", cause.number, cause.name)}
	}
	panic(cause)
}

func (p *prover) proveFunction() {
	if p.isUntouched() {
		return
	}
	if len(p.in.function.blocks) == 0 || len(p.out.function.blocks) == 0 {
		fail("the declaration of function %%%d has changed", p.in.function.id)
	}
	p.resetTerms(int(p.in.function.end-p.in.function.start) / 3)
	p.buildFlow()
	p.findDominators()
	p.findCells()
	p.execute(p.placePhis())
	p.proveReads()
}

// isUntouched reports whether the function has the same words and decorations in both modules.
func (p *prover) isUntouched() bool {
	in, out := p.in.function, p.out.function
	if !slices.Equal(p.in.words[in.start:in.end], p.out.words[out.start:out.end]) {
		return false
	}
	for _, inst := range p.in.instructions(in.span) {
		if id := resultOf(inst); id != 0 && p.in.ids[id].flags != p.out.ids[id].flags {
			return false
		}
	}
	return true
}

// fail ends the proof. Prove recovers.
func fail(format string, args ...any) { panic(&Failure{Msg: fmt.Sprintf(format, args...)}) }

// describe names an instruction as a disassembler shows it.
func (m *module) describe(at int32) string {
	inst := m.inst(at)
	if id := resultOf(inst); id != 0 {
		return fmt.Sprintf("%%%d = %s (word %d of the %s)", id, inst.Op(), at, m.name)
	}
	return fmt.Sprintf("%s (word %d of the %s)", inst.Op(), at, m.name)
}

func (m *module) nameOf(id uint32) string {
	for _, at := range m.globals {
		if inst := m.inst(at); inst.Op() == spv.OpName && inst[1] == id {
			return spv.String(inst[2:])
		}
	}
	return ""
}
