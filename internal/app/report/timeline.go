package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/regalloc"
	"github.com/coalesce/coalesce/regalloc/mir"
)

// timeline finds what each register and slot holds along a listing. It runs the listing
// forwards to see what is where, and follows each read back to the writes that it may see.
type timeline struct {
	machine
	f       *mir.Func
	r       *regalloc.Result
	listing []mir.Line

	files     []fileRows
	firstSlot int
	pieces    []piece
	liveOut   map[[2]int]bool // by piece and row
}

// fileRows says where a file's rows are. One with halves has two for each register.
type fileRows struct{ first, perRegister int }

// piece is the lines of a block, or of an edge that has a block of its own.
type piece struct {
	from, to int
	parents  []parent
	writes   map[int]bool // by row
}

type parent struct {
	piece int
	kind  regalloc.EdgeKind
}

// access is a line's read or write of a row.
type access struct {
	row    int
	value  regalloc.Value
	writes bool
}

func newTimeline(f *mir.Func, r *regalloc.Result, budget map[string]int, listing []mir.Line) *timeline {
	t := &timeline{f: f, r: r, listing: listing, liveOut: map[[2]int]bool{}}
	t.layOutRows(budget)
	t.findPieces()
	for p := range t.pieces {
		t.findLiveness(p)
	}
	t.drawBars()
	return t
}

func (t *timeline) layOutRows(budget map[string]int) {
	t.files = slices.Repeat([]fileRows{{perRegister: 1}}, len(t.f.Machine.Files))
	for _, v := range t.f.Values[1:] {
		if v.Class != regalloc.Memory && t.f.Machine.Classes[v.Class].Halves {
			t.files[t.f.Machine.Classes[v.Class].File].perRegister = 2
		}
	}
	var notes []string
	for id, usage := range t.r.Files {
		file, rows := &t.f.Machine.Files[id], &t.files[id]
		rows.first = len(t.Rows)
		if usage.Registers == 0 {
			continue
		}
		note, shown := fmt.Sprintf("%s: %d used", file.Name, usage.Registers), max(usage.Registers, min(max(usage.Step, budget[file.Name]), file.Size))
		if file.Granule != 0 {
			note += fmt.Sprintf(", peak %d, step %d", usage.Peak, usage.Step)
		}
		if n := min(budget[file.Name], file.Size); n > 0 {
			note += fmt.Sprint(", budget ", n)
			t.Limits = append(t.Limits, limit{rows.first + n*rows.perRegister, fmt.Sprintf("budget of %s: %d", file.Name, n)})
		} else if file.Granule != 0 {
			t.Limits = append(t.Limits, limit{rows.first + shown*rows.perRegister, fmt.Sprintf("step of %s: %d", file.Name, usage.Step)})
		}
		notes = append(notes, note)
		for n := range shown {
			name := "$" + t.f.Machine.LocName(regalloc.FileID(id).Reg(n))
			if rows.perRegister == 2 {
				t.Rows = append(t.Rows, row{Label: name + ".lo"}, row{Label: name + ".hi"})
			} else {
				t.Rows = append(t.Rows, row{Label: name})
			}
		}
	}
	t.Note, t.firstSlot = strings.Join(notes, "; "), len(t.Rows)
	for n := range t.r.Slots {
		t.Rows = append(t.Rows, row{Label: t.f.Machine.LocName(regalloc.SlotLoc(n)), Slot: true})
	}
}

// rowOf returns otherwise for what has no row: no location, or a register that does not count as used.
func (t *timeline) rowOf(l regalloc.Loc, otherwise int) int {
	if l.IsSlot() {
		return t.firstSlot + l.Number()
	}
	if !l.IsReg() || l.Number() >= t.r.Files[l.File()].Registers {
		return otherwise
	}
	rows := t.files[l.File()]
	if l.IsUpper() {
		return rows.first + 2*l.Number() + 1
	}
	return rows.first + l.Number()*rows.perRegister
}

// span returns the rows of so many halves from a location on.
func (t *timeline) span(l regalloc.Loc, halves int) (first, count int) {
	first = t.rowOf(l, -1)
	switch {
	case first < 0:
		return 0, 0
	case l.IsSlot():
		return first, 1
	}
	return first, min(halves*t.files[l.File()].perRegister/2, t.firstSlot-first)
}

// accesses returns a line's reads, and then its writes. A write of no value is of the next that was read.
func (t *timeline) accesses(l mir.Line) (all []access) {
	add := func(at regalloc.Loc, halves int, v regalloc.Value, writes bool) {
		first, count := t.span(at, halves)
		for i := range count {
			all = append(all, access{first + i, v, writes})
		}
	}
	if l.Edit >= 0 {
		e := &t.r.Edits[l.Edit]
		halves := halvesOf(e.Half)
		add(e.Src, halves, regalloc.None, false)
		if e.Kind != regalloc.Exchange {
			add(e.Dst, halves, cmp.Or(e.For, e.Value), true)
			return all
		}
		add(e.Dst, halves, regalloc.None, false)
		add(e.Dst, halves, regalloc.None, true)
		add(e.Src, halves, regalloc.None, true)
		return all
	}
	for _, writes := range []bool{false, true} {
		for i := 0; l.Instr >= 0 && i < len(t.f.OperandsOf(l.Instr)); i++ {
			if o := t.f.OperandsOf(l.Instr)[i]; o.Writes == writes && (writes || t.f.Values[o.Value].Kind != regalloc.Undefined) {
				add(t.r.LocsOf(l.Instr)[i], t.f.Halves(o.Value), o.Value, writes)
			}
		}
	}
	return all
}

func (t *timeline) findPieces() {
	ofBlock, ofEdge := map[regalloc.Block]int{}, map[int]int{}
	for point, l := range t.listing {
		if l.Block < 0 {
			continue
		}
		if before := t.listing[point-1]; before.Block != l.Block || before.Edge != l.Edge {
			if l.Edge < 0 {
				ofBlock[l.Block] = len(t.pieces)
			} else {
				ofEdge[l.Edge] = len(t.pieces)
			}
			t.pieces = append(t.pieces, piece{from: point, writes: map[int]bool{}})
		}
		last := &t.pieces[len(t.pieces)-1]
		last.to = point + 1
		for _, a := range t.accesses(l) {
			if a.writes {
				last.writes[a.row] = true
			}
		}
	}
	for e, edge := range t.f.Edges {
		from, reached := ofBlock[edge.From]
		if !reached {
			continue
		}
		if own, has := ofEdge[e]; has {
			t.pieces[own].parents, from = []parent{{from, edge.Kind}}, own
		}
		to := &t.pieces[ofBlock[edge.To]]
		to.parents = append(to.parents, parent{from, edge.Kind})
	}
}

// carries reports whether a row keeps its contents along a kind of edge. Slots are taken to on all.
func (t *timeline) carries(kind regalloc.EdgeKind, row int) bool {
	if kind == regalloc.BothEdge || row >= t.firstSlot {
		return true
	}
	file := len(t.files) - 1
	for t.files[file].first > row {
		file--
	}
	return t.f.Machine.Files[file].Uniform == (kind == regalloc.WaveEdge)
}

// findLiveness follows the rows that a piece reads before it writes them.
func (t *timeline) findLiveness(start int) {
	seen := map[int]bool{}
	for _, l := range t.listing[t.pieces[start].from:t.pieces[start].to] {
		for _, a := range t.accesses(l) {
			if !a.writes && !seen[a.row] {
				t.followBack(start, a.row)
			}
			seen[a.row] = true
		}
	}
}

func (t *timeline) followBack(start, row int) {
	for work := []int{start}; len(work) > 0; {
		p := scratch.Pop(&work)
		for _, from := range t.pieces[p].parents {
			if key := [2]int{from.piece, row}; t.carries(from.kind, row) && !t.liveOut[key] {
				t.liveOut[key] = true
				if !t.pieces[from.piece].writes[row] {
					work = append(work, from.piece)
				}
			}
		}
	}
}

// drawBars relies on a piece coming after some parent, from which it learns what the rows hold.
func (t *timeline) drawBars() {
	leaves := make([]map[int]regalloc.Value, len(t.pieces))
	for p, piece := range t.pieces {
		open := map[int]*bar{}
		enter := func(row int, v regalloc.Value) {
			open[row] = &bar{From: piece.from, To: piece.from, Values: []regalloc.Value{v}}
		}
		for _, from := range piece.parents {
			for row, v := range leaves[from.piece] {
				if open[row] == nil && t.carries(from.kind, row) {
					enter(row, v)
				}
			}
		}
		if head := t.listing[piece.from]; head.Edge < 0 {
			arrivals := t.r.Blocks[head.Block].Arrivals
			for _, a := range t.r.Arrivals[arrivals.Start:arrivals.End] {
				first, count := t.span(a.Loc, halvesOf(a.Half))
				for i := range count {
					enter(first+i, a.Value)
				}
			}
		}
		for point := piece.from; point < piece.to; point++ {
			t.run(point, open)
		}
		leaves[p] = map[int]regalloc.Value{}
		for _, row := range slices.Sorted(maps.Keys(open)) {
			if t.liveOut[[2]int{p, row}] {
				open[row].To, leaves[p][row] = piece.to, open[row].Values[0]
			}
			t.close(row, open[row])
		}
	}
}

func halvesOf(isHalf bool) int {
	if isHalf {
		return 1
	}
	return 2
}

// run ends a bar at its last read, and starts one at each write.
func (t *timeline) run(point int, open map[int]*bar) {
	l := t.listing[point]
	var read []regalloc.Value // what an edit finds in its rows
	for _, a := range t.accesses(l) {
		b := open[a.row]
		switch {
		case a.writes:
			t.close(a.row, b)
			if a.value == regalloc.None && len(read) > 0 {
				a.value, read = read[0], read[1:]
			}
			open[a.row] = &bar{From: point, To: point + 1, Values: []regalloc.Value{a.value}}
		case b != nil:
			b.To, read = max(b.To, point), append(read, b.Values[0])
			if a.value != regalloc.None && !slices.Contains(b.Values, a.value) {
				b.Values = append(b.Values, a.value)
			}
		}
	}
	for i := 0; l.Instr >= 0 && i < len(t.f.OperandsOf(l.Instr)); i++ {
		halves := t.f.Halves(t.f.OperandsOf(l.Instr)[i].Value)
		if first, count := t.span(t.r.LocsOf(l.Instr)[i], halves); count > 1 && halves > 2 {
			t.Tuples = append(t.Tuples, mark{point, first, first + count - 1})
		}
	}
}

// close joins a bar to the one before it if that is the same value in the block above.
func (t *timeline) close(row int, b *bar) {
	if b == nil || b.To == b.From {
		return
	}
	bars := &t.Rows[row].Bars
	if n := len(*bars); n > 0 && (*bars)[n-1].To == b.From && (*bars)[n-1].Values[0] == b.Values[0] {
		last := (*bars)[n-1]
		last.To = b.To
		for _, v := range b.Values[1:] {
			if !slices.Contains(last.Values, v) {
				last.Values = append(last.Values, v)
			}
		}
		return
	}
	*bars = append(*bars, b)
}
