package vec4

import (
	"slices"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/ir"
)

// Stats describes a function's code. Instructions count once, however often they run.
type Stats struct {
	Values    int   `json:"values"`     // parameters and results of the source
	Registers int   `json:"registers"`  // the highest four-lane register used, plus one
	PeakLanes int   `json:"peak_lanes"` // the most lanes of the file live at once, with those that values share counted once
	Moves     int   `json:"moves"`      // the sum of Func.MovesIn and Func.MovesOn
	Copies    int   `json:"copies"`     // those of them that read a register
	MoveCost  int64 `json:"move_cost"`  // the lanes that those copy, times the weights of their places
	Spills    int   `json:"spills"`     // stores to scratch memory, of up to one register each
	Reloads   int   `json:"reloads"`    // and loads
	Scratch   int   `json:"scratch"`    // the size of that memory, in registers
}

// MovesIn returns how many of the instructions that b runs only move data into a register of the file or into out, and load nothing.
func (fn *Func) MovesIn(b ir.Block) int {
	var s Stats
	s.addCode(fn, fn.Code(b), 1)
	return s.Moves
}

// MovesOn is MovesIn for edge e.
func (fn *Func) MovesOn(e int) int {
	var s Stats
	s.addMoves(fn.EdgeMoves(e), 1)
	return s.Moves
}

func (s *Stats) count(fn *Func, tree *dom.Tree) {
	for _, b := range fn.Order {
		s.addCode(fn, fn.Code(b), tree.BlockWeight(b))
	}
	for e := range fn.edges {
		if moves := fn.EdgeMoves(e); len(moves) > 0 {
			s.addMoves(moves, tree.EdgeWeight(&fn.Source.Edges[e]))
		}
	}
}

func (s *Stats) addMoves(moves []Move, weight int64) {
	for i := range moves {
		switch m := &moves[i]; m.Kind {
		case Load:
			s.Reloads++
		case Store:
			s.Spills++
		default:
			s.Moves += m.Cost()
			if m.source() == Out {
				continue
			}
			s.Copies += m.Cost()
			for _, from := range m.From {
				if from != NoLane {
					s.MoveCost += weight * int64(min(m.Cost(), 2)) // a swap copies both ways
				}
			}
		}
	}
}

func (s *Stats) addCode(fn *Func, code []Instr, weight int64) {
	f := fn.Source
	for i := range code {
		placed, in := &code[i], &f.Instrs[code[i].Source]
		s.addMoves(fn.MovesBefore(placed), weight)
		if fn.Stats.Scratch > 0 && s.addTransfers(fn, placed) {
			continue
		}
		if !mayRearrange(in.Op) || !rearranges(f, in) {
			continue
		}
		// It is a move for each register's worth.
		moved := fn.movedPart(placed)
		words := f.Info(moved.Value).Words
		s.Moves += (words + 3) / 4
		if !moved.IsConstant() {
			s.Copies += (words + 3) / 4
			s.MoveCost += weight * int64(words)
		}
	}
}

// movedPart returns what an update puts in, or else the result.
func (fn *Func) movedPart(placed *Instr) Operand {
	if args := fn.Args(placed); fn.Source.Instrs[placed.Source].Op == ir.OpUpdate {
		return args[len(args)-1]
	}
	return placed.Dst
}

// addTransfers counts the scratch memory that an instruction names itself, and reports whether there is any.
func (s *Stats) addTransfers(fn *Func, placed *Instr) bool {
	before, op := *s, fn.Source.Instrs[placed.Source].Op
	for i, arg := range fn.Args(placed) {
		switch {
		case i == 0 && arg.Block && op == ir.OpUpdate:
		case i == 0 && arg.Block && op == ir.OpExtract:
			s.Reloads += fn.inScratch(arg, placed.Dst.Value)
		default:
			s.Reloads += fn.inScratch(arg, arg.Value)
		}
	}
	s.Spills += fn.inScratch(placed.Dst, fn.movedPart(placed).Value)
	return *s != before
}

// inScratch returns how many registers of scratch an operand names. Of a block, only so much is touched as holds the given value.
func (fn *Func) inScratch(o Operand, touched ir.Value) int {
	var registers []int
	for _, lane := range fn.Lanes(o) {
		if lane.InScratch() {
			registers = append(registers, lane.Register())
		}
	}
	if o.Block && registers != nil {
		return (fn.Source.Info(touched).Words + 3) / 4
	}
	return len(slices.Compact(registers))
}
