package main

import "github.com/coalesce/coalesce/phielim"

// shader is this compiler's own IR: SSA with phis. Values and blocks are known by their indices.
type shader struct {
	values []value // the first two are the parameters
	blocks []block
}

type value struct {
	name string
	kind kind
}

// kind is a type. An operation on several has the greatest of them.
type kind int

const (
	boolean kind = iota
	integer
	float
	vec2
	vec3
	vec4
)

func (k kind) String() string { return [...]string{"bool", "int", "float", "vec2", "vec3", "vec4"}[k] }

// block ends in a return of test if it has no successors, a jump if it has one, and a branch on test if two.
type block struct {
	phis   []phi
	instrs []instr
	test   expr
	succs  []int
	loop   bool // it is a loop's header: succs are the body and the exit
	join   int  // for an if, where its arms meet
}

type phi struct {
	result int
	from   map[int]int // predecessor to value
}

type instr struct {
	result int
	expr
}

// expr is GLSL with a %s for each operand.
type expr struct {
	format   string
	kind     kind
	operands []int
}

// homes is the shader out of SSA, in the shader's own ids.
type homes struct {
	variables  []variable
	variableOf []int                     // by value; -1 if nothing reads it
	onEdge     map[[2]int][]phielim.Move // by the blocks at its ends
}

type variable struct {
	value
	declareIn int
}

func each[From, To any](list []From, convert func(From) To) (out []To) {
	for _, item := range list {
		out = append(out, convert(item))
	}
	return out
}
