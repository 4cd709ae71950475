// Package tuning lets the benchmark turn off the heuristics of the allocator and the arm64 back end one at
// a time, to show what each earns. The switches exist only under the build tag "tuning". The code is right with any of them off.
package tuning

// Heuristics is a set of heuristics.
type Heuristics uint32

// The heuristics.
const (
	NextUse       Heuristics = 1 << iota // evict what is needed last, and not what was defined first
	LoopDistance                         // a use round the loop is nearer than any after it
	CheapVictims                         // sooner evict what needs no store
	HoistReloads                         // load before a loop what it reads
	CallingLoops                         // in a loop that calls, keep only what survives the calls, and first what would need a store
	HoistSpills                          // a value that a loop does not read leaves before the loop
	StoreOnce                            // one store in place of several, where that runs less often
	StoreOnEdges                         // a spilled parameter is stored only by the edges that change it
	MergeStates                          // a join keeps what only some of its edges have in registers
	ClassHints                           // a phi class, and a reloaded value, return to their last register
	Claims                               // others keep out of a register that a class will return to
	FixedHints                           // prefer the register in which a value is passed or returned
	SinkArguments                        // compute a loop's next value after the last read of the old one
	SlotBases                            // keep in a spare register the address of an aggregate that a loop indexes
	DeadMoves                            // drop moves and reloads that nothing reads
	HoistMoves                           // make one move for several with the same ends
	Layout                               // order blocks for fall-through, with loops tested at the bottom
	Pairs                                // join neighbouring loads and stores
)

// Names names the heuristics: Names[i] is that of 1<<i.
var Names = [...]string{
	"next use", "loop distance", "cheap victims", "hoist reloads", "calling loops", "hoist spills", "store once", "store on edges",
	"merge states", "class hints", "claims", "fixed hints", "sink arguments", "slot bases", "dead moves", "hoist moves", "layout", "pairs",
}
