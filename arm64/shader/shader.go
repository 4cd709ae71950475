// Package shader defines how a host calls a compiled shader, and rewrites a
// module to match. Package arm64 does that for every module with an entry point.
//
// An entry point becomes the function
//
//	int32_t name(struct invocation *);
//
// which runs one invocation and returns a [Status]. The [Layout] says where the
// struct holds each global. For
//
//	layout(binding = 0) buffer Data { float xs[]; };
//	void main() { xs[gl_GlobalInvocationID.x] *= 2; }
//
// it has a buffer, which is an address and a length, and three inline integers.
// Past the end of xs, a load gives zero and a store is dropped.
package shader

import "github.com/coalesce/coalesce/ir"

//go:generate go tool stringer -type Status -output enums.go

// Status is what an entry point returns.
type Status int32

// The statuses.
const (
	Done        Status = iota
	Discarded          // the invocation executed discard or demote
	ShortBuffer        // a buffer that it uses is shorter than its MinSize, so it did nothing
)

// BufferSize is the size of a field that refers to a buffer. It holds the
// address, the length in bytes and one unused word, as a Go slice of bytes does.
const BufferSize = 24

// Layout describes the struct that entry points take, and what they need from the host.
type Layout struct {
	Size       int // of the struct. What no Field covers is the shader's own
	Fields     []Field
	Hosts      []Host
	Dispatches []Dispatch // of the compute shaders
}

// Field is a part of the struct that the host fills or reads.
type Field struct {
	// Global is the variable that the field stands for. All workgroup variables
	// share one buffer, for which only Name and Space are set.
	ir.Global
	Index   int // in Module.Globals, or -1 for the workgroup's buffer
	Offset  int
	Size    int
	Buffer  bool // the field refers to the memory; otherwise it is the memory
	MinSize int  // of a buffer: its fixed part, and one element of an array sized at run time
}

// BarrierSymbol is the host's function for a barrier.
const BarrierSymbol = "coalesce_barrier"

// Host is a function that the host supplies. It takes the struct's address and then Params.
type Host struct {
	Symbol    string // such as "coalesce_ImageRead_v4f32_h_v2i32"
	Operation string // "barrier", or SPIR-V's name for it, such as "OpImageRead"
	Result    ir.Type
	Params    []ir.Type
}
