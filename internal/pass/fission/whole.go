package fission

import "github.com/coalesce/coalesce/ir"

// writeWhole writes a function that needs no cut: it has no barrier, or the workgroup is one round.
func (s *splitter) writeWhole() {
	s.once, s.loop, s.end, s.counter = s.rounds == 1, ir.Entry, s.NewBlock(), s.index
	latch := s.NewBlock()
	if s.once {
		s.Out.Values[s.index] = ir.ValueDef{Type: ir.I32, Kind: ir.Const}
		s.Jump(ir.Entry)
		s.open(ir.Entry, ir.Entry, 1)
	} else {
		s.Out.Values[s.index].Hint = s.Name("invocation")
		s.Jump(ir.Entry, s.number(0))
		s.open(ir.Entry, ir.Entry, s.rounds, s.index)
	}
	for b := range ir.Block(len(s.In.Blocks)) {
		if b != ir.Entry {
			s.open(b, b, s.rounds, s.In.Params(b)...)
		}
		code := s.In.Code(b)
		for i := range code {
			switch in := &code[i]; in.Op {
			case ir.OpBarrier:
				s.Replace(in, ir.OpFence)
			case ir.OpRet, ir.OpUnreachable:
				s.Jump(latch)
			default:
				s.Copy(in)
			}
		}
	}
	s.open(latch, ir.Entry, s.rounds)
	s.endRound(ir.To(s.end))
	s.open(s.end, ir.Entry, 1)
}
