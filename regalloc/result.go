package regalloc

import "github.com/coalesce/coalesce/phielim"

// Result says where everything is. For each reachable block, a compiler emits each instruction
// after the edits Before it, with its operands in their Locs; and on each edge the edits OnEdge.
type Result struct {
	Func   *Func
	Order  []Block // the reachable blocks, each loop in one run
	Locs   []Loc   // by index in Func.Operands: its first register, or its slot
	Edits  []Edit
	Instrs []Span        // by instruction, of Edits: those before it
	Edges  []EdgeResult  // by edge
	Blocks []BlockResult // by block

	Slots     []Slot
	SlotBytes int   // the size of the area that holds them, a multiple of 16
	Saved     []Loc // the callee-saved registers that are written, ascending

	Values   []ValueResult // by value
	Arrivals []Arrival
	Files    []Usage // by file
	Stats    Stats
}

// EdgeResult is the result for one edge.
type EdgeResult struct {
	Edits  Span          // of Result.Edits
	Place  phielim.Place // where they can go without a new block; on the edge itself is always right
	Weight float32       // how often it is taken to run
}

// BlockResult is the result for one block.
type BlockResult struct {
	Arrivals Span // of Result.Arrivals: where its live parameters start
	Weight   float32
}

// ValueResult is the result for one value.
type ValueResult struct {
	Group int32 // shared by the values that coalescing joined; -1 if it has no definition that matters
	Slot  Loc   // for class Memory
}

// Arrival says that a part of a value is in a location. Together with the locations of results
// and the edits, which name their values, it tells a debugger where each value is.
type Arrival struct {
	Value Value
	Part  uint8 // as in Edit
	Half  bool
	Loc   Loc
}

// EditKind says what an edit does.
type EditKind uint8

// The kinds of edit.
const (
	Move     EditKind = iota // from a register to another
	Spill                    // from a register to a slot
	Reload                   // from a slot to a register
	Remake                   // Value into Dst, which is a slot only with File.SlotToSlot
	Exchange                 // of two registers; only with File.Exchanges
	SlotMove                 // from a slot to another; only with File.SlotToSlot or for class Memory, which may spoil all scratch
)

// Edit is an instruction that allocation adds. It writes one register, half of one, or one slot.
type Edit struct {
	Kind     EditKind
	Half     bool  // its registers are halves, and it must leave their other halves alone
	Part     uint8 // which register of Value it carries, or with Half which half
	Dst, Src Loc
	Bytes    int32 // how many matter
	Value    Value // what it carries; None if that is whatever the register held
	For      Value // the parameter or the copy that Dst then stands for, or None
}

// Slot is a piece of the area for slots. It is aligned to its size, up to 16 bytes.
// That of a value of class Memory is a multiple of 16 bytes long.
type Slot struct{ Offset, Bytes int }

// Usage says how much of a file a function takes.
type Usage struct {
	Registers int // 1 + the highest number that is used
	// For a file with a granule: the most registers that are live at once if nothing
	// is spilled, and Registers rounded up to the granule.
	Peak, Step int
}

// Stats counts the edits, however often they run.
type Stats struct {
	Moves     int `json:"moves"`      // within a file, or from slot to slot for class Memory; an exchange is two
	HalfMoves int `json:"half_moves"` // of halves, which are not among Moves
	Spills    int `json:"spills"`
	Reloads   int `json:"reloads"` // any other move from slot to slot is a reload and a spill
	Remakes   int `json:"remakes"`
}

// Before returns the edits to make, in order, before an instruction.
func (r *Result) Before(instr int) []Edit { return slice(r.Edits, r.Instrs[instr]) }

// OnEdge returns the edits to make, in order, when an edge is taken.
func (r *Result) OnEdge(edge int) []Edit { return slice(r.Edits, r.Edges[edge].Edits) }

// LocsOf returns the locations of an instruction's operands.
func (r *Result) LocsOf(instr int) []Loc { return slice(r.Locs, r.Func.Instrs[instr].Operands) }
