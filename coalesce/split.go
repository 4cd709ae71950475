package coalesce

import (
	"cmp"
	"slices"
	"sort"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// Splitting is linear because it looks only so far for each copy.
const (
	maxSplitClimb  = 16 // dominators tried as its place
	maxSplitRivals = 8  // other copies of its group that it may clear the way for
	maxSplitBlocks = 64 // blocks that it may move across
)

// splitter finds copies on edges that are better made earlier, which splits the live range of their source. In
//
//	loop(%cur: i32, %prev: i32):
//	  %next: i32 = add %cur, 1
//	  br %c, loop(%next, %cur), done
//
// the edge needs two copies, as %cur outlives the add. If %cur is copied to the register
// of %prev before the add, %next can take its place. Likewise one copy in a dominator
// can stand for those on several edges, or for one in a loop.
type splitter struct {
	*problem
	*groups
	splits []split
	cuts   []int32 // the affinities on edges that are copies, by source and then by the destination's group

	allCuts []int32
	rivals  graph.Lists // by group: twice the index in allCuts of each copy into it or out of it, plus one if it is the source's
	ends    []int32
	flat    flatLists // by group
	seen    []int32   // by block
	stamp   int32
	stack   []ir.Block
	changed []bool  // by node: a split has changed its live range or its affinities
	splitOf []int32 // by value: its split that clears the way for a rival, plus one
}

// split is a copy of value before an instruction, which then serves the affinities cuts.
type split struct {
	value  ir.Value
	block  ir.Block
	before int32 // in the function's Instrs
	cuts   []int32
	clears bool // it saves nothing itself, but ends the value's life where a rival starts
}

// find lists splits that leave the groups as they are possible, at no higher cost.
func (s *splitter) find(p *problem, g *groups, cuts []int32) {
	s.problem, s.groups, s.splits, s.cuts = p, g, s.splits[:0], s.cuts[:0]
	for _, i := range cuts {
		if a := &p.affinities[i]; a.Edge >= 0 && p.key(a.Src) == p.key(a.Dst) && !p.keeps(&p.f.Values[a.Dst]) {
			s.cuts = append(s.cuts, i)
		}
	}
	if len(s.cuts) == 0 {
		return
	}
	s.prepare(cuts)
	slices.SortStableFunc(s.cuts, s.compare)
	for rest := s.cuts; len(rest) > 0; {
		n := 1
		for n < len(rest) && s.compare(rest[0], rest[n]) == 0 {
			n++
		}
		s.consider(rest[:n])
		rest = rest[n:]
	}
	s.dropFutile()
}

func (s *splitter) groupIndex(v ir.Value) int32 { return s.ofNode[s.nodeOf[v]] }

func (s *splitter) compare(i, j int32) int {
	a, b := &s.affinities[i], &s.affinities[j]
	return cmp.Or(cmp.Compare(a.Src, b.Src), cmp.Compare(s.groupIndex(a.Dst), s.groupIndex(b.Dst)))
}

func (s *splitter) prepare(cuts []int32) {
	s.allCuts, s.ends = cuts, s.ends[:0]
	for _, i := range cuts {
		s.ends = append(s.ends, s.groupIndex(s.affinities[i].Dst), s.groupIndex(s.affinities[i].Src))
	}
	s.rivals.Group(len(s.list), s.ends)
	s.flat.reset(len(s.list))
	s.seen, s.stamp = scratch.Zeroed(s.seen, len(s.f.Blocks)), 0
}

// consider looks for a better place for the copies of one value into one group.
func (s *splitter) consider(cuts []int32) {
	value := s.affinities[cuts[0]].Src
	top, cost := s.f.Edges[s.affinities[cuts[0]].Edge].From, int64(0)
	for _, i := range cuts {
		top = s.tree.Common(top, s.f.Edges[s.affinities[i].Edge].From)
		cost += s.affinities[i].Cost
	}
	weight := cost / int64(s.f.Info(value).Words)
	hoisted, isHoisted := s.hoist(split{value: value, block: top, cuts: cuts}, weight)
	if isHoisted {
		weight = s.tree.BlockWeight(hoisted.block)
	}
	if early, ok := s.clear(split{value: value, block: top, cuts: cuts, clears: !isHoisted}, weight); ok {
		s.splits = append(s.splits, early)
	} else if isHoisted {
		s.splits = append(s.splits, hoisted)
	}
}

// hoist tries the end of the split's block and of its dominators, for the least weight below the given one.
func (s *splitter) hoist(try split, weight int64) (best split, ok bool) {
	for range maxSplitClimb {
		try.before = s.f.Blocks[try.block].Instrs.End - 1
		if less := s.tree.BlockWeight(try.block); less < weight {
			if !s.fits(&try) {
				break
			}
			best, weight, ok = try, less, true
		}
		if try.block == s.f.Values[try.value].Block {
			break
		}
		try.block = s.tree.Idom(try.block)
	}
	return best, ok
}

// clear tries the places just before the values that could join the source's group if the source were dead by then.
func (s *splitter) clear(try split, weight int64) (split, bool) {
	top, rivals := try.block, s.rivals.Of(s.groupIndex(try.value))
	for _, end := range rivals[:min(len(rivals), maxSplitRivals)] {
		rival := s.affinities[s.allCuts[end/2]].Src
		if end%2 == 1 {
			rival = s.affinities[s.allCuts[end/2]].Dst
		}
		def := &s.f.Values[rival]
		if def.Kind != ir.Result || s.isSettled(def) || !s.tree.Dominates(def.Block, top) || s.tree.BlockWeight(def.Block) > weight ||
			!s.live.LiveAt(try.value, s.live.Of(rival)[0].From) {
			continue
		}
		try.block, try.before = def.Block, def.Index
		if s.fits(&try) {
			return try, true
		}
	}
	return try, false
}

// fits reports whether the destination's group is idle all the way from the split to its edges.
func (s *splitter) fits(try *split) bool {
	group := s.groupIndex(s.affinities[try.cuts[0]].Dst)
	busy := s.flat.of(group, s.links, s.list[group].head)
	idle := func(from reach.Point, b ir.Block) bool {
		i := sort.Search(len(busy), func(i int) bool { return busy[i].To > from })
		return i == len(busy) || busy[i].From > s.live.End(b)
	}
	s.stamp++
	s.seen[try.block], s.stack = s.stamp, s.stack[:0]
	for _, i := range try.cuts {
		s.visit(s.f.Edges[s.affinities[i].Edge].From)
	}
	for budget := maxSplitBlocks + 2*len(try.cuts); len(s.stack) > 0; {
		b := scratch.Pop(&s.stack)
		budget -= len(s.f.In(b))
		if budget < 0 || !idle(s.live.Start(b), b) {
			return false
		}
		for _, e := range s.f.In(b) {
			s.visit(s.f.Edges[e].From)
		}
	}
	return idle(s.live.Start(try.block)+reach.Point(try.before-s.f.Blocks[try.block].Instrs.Start), try.block)
}

func (s *splitter) visit(b ir.Block) {
	if s.seen[b] != s.stamp && s.tree.Reachable(b) {
		s.seen[b], s.stack = s.stamp, append(s.stack, b)
	}
}

// dropFutile drops each split that was to end a value's life, where an instruction after it still reads the value.
func (s *splitter) dropFutile() {
	if !slices.ContainsFunc(s.splits, func(c split) bool { return c.clears }) {
		return
	}
	f := s.f
	s.splitOf = scratch.Zeroed(s.splitOf, len(f.Values))
	var values []int32
	for i, c := range s.splits {
		if c.clears {
			if s.splitOf[c.value] == 0 {
				values = append(values, int32(c.value))
			}
			s.splitOf[c.value] = int32(i) + 1
		}
	}
	for b := range s.live.BlocksOf(values) {
		for at := f.Blocks[b].Instrs.Start; at < f.Blocks[b].Instrs.End; at++ {
			for _, v := range f.Args(&f.Instrs[at]) {
				if s.splitOf[v] == 0 {
					continue
				}
				if c := &s.splits[s.splitOf[v]-1]; s.tree.Dominates(c.block, b) && (b != c.block || at > c.before) {
					s.splitOf[v] = 0
				}
			}
		}
	}
	s.splits = slices.DeleteFunc(s.splits, func(c split) bool { return c.clears && s.splitOf[c.value] == 0 })
}
