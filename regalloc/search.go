package regalloc

import (
	"cmp"
	"slices"
	"strings"
)

// maxTries bounds the search that follows when the greedy choice fails.
const maxTries = 1 << 18

// searchAll tries every way to fit the operands, whatever it costs.
func (s *solver) searchAll() error {
	for _, q := range s.open {
		q.base = inSlot
	}
	s.open = slices.DeleteFunc(s.open, (*request).mayBeInSlot)
	slices.SortStableFunc(s.open, func(a, b *request) int {
		return cmp.Or(s.limits.starts[a.shape].count()-s.limits.starts[b.shape].count(), int(b.size)-int(a.size), s.phases(b)-s.phases(a))
	})
	// Files do not bear on each other, so a failure in one must not undo the choices in another.
	slices.SortStableFunc(s.open, func(a, b *request) int { return cmp.Compare(s.fileOf(a), s.fileOf(b)) })
	for rest := s.open; len(rest) > 0; {
		n := 1
		for n < len(rest) && s.fileOf(rest[n]) == s.fileOf(rest[0]) {
			n++
		}
		s.tries = maxTries
		if !s.search(rest[:n]) {
			return s.explainShortage(s.fileOf(rest[0]))
		}
		rest = rest[n:]
	}
	return nil
}

func (s *solver) fileOf(q *request) FileID { return s.layout.shapes[q.shape].file }

// phases returns in how many of the two q holds its registers.
func (s *solver) phases(q *request) int {
	if early, late := s.cells(q, 0); early != noPart && late != noPart {
		return 2
	}
	return 1
}

func (s *solver) search(open []*request) bool {
	if len(open) == 0 {
		return true
	}
	q, mark := open[0], len(s.trail)
	for base := range s.limits.starts[q.shape].all {
		s.tries--
		if s.tries < 0 {
			break
		}
		if !s.fits(q, base) {
			continue
		}
		s.take(q, base)
		if s.search(open[1:]) {
			return true
		}
		s.undo(mark)
	}
	return false
}

func (s *solver) explainFixed(q *request) error {
	name := s.f.Machine.LocName(s.layout.locs[q.fixed])
	for i := range s.requests {
		if other := &s.requests[i]; other.base != nowhere && other.base < q.fixed+place(q.size) && q.fixed < other.base+place(other.size) {
			return s.explain("they cannot both have "+name, other, q)
		}
	}
	return s.explain("it must outlast the clobber, which spoils "+name, q)
}

func (s *solver) explainShortage(file FileID) error {
	s.short = file
	var culprits []*request
	for i := range s.requests {
		if q := &s.requests[i]; s.fileOf(q) == file && !q.mayBeInSlot() {
			culprits = append(culprits, q)
		}
	}
	if s.tries < 0 {
		return s.explain("no way was found to fit them into the registers of "+s.layout.files[file].Name, culprits...)
	}
	return s.explain("there are too few suitable registers in "+s.layout.files[file].Name, culprits...)
}

// explain returns the error that the constraints of some operands cannot be met.
func (s *solver) explain(cause string, culprits ...*request) error {
	all := s.f.Instrs[s.instr].Operands
	var indices []int
	var names []string
	for _, q := range culprits {
		for _, end := range [...]struct {
			part part
			at   int32
		}{{q.read, q.readAt}, {q.write, q.writeAt}} {
			if end.part != noPart {
				names = append(names, s.f.DescribeValue(s.parts[end.part].value))
			}
			if end.part != noPart && end.at < all.End {
				indices = append(indices, int(end.at-all.Start))
			}
		}
	}
	slices.Sort(indices)
	return s.f.errorAt(int(s.instr), indices, "cannot place %s: %s", strings.Join(names, ", "), cause)
}
