package coalesce

import (
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// isDeadStore reports whether v is assigned to a variable and never read. An update has no other place to go.
func (p *problem) isDeadStore(v ir.Value) bool {
	def := &p.f.Values[v]
	return def.Variable != 0 && def.Kind == ir.Result && !p.live.Read(v) && p.f.Def(v).Op != ir.OpUpdate
}

// keepLoneDeadStores keeps the dead stores to variables that stay which are all that an arm or a loop's
// body does, or all that a choice is made for. Without them, emitted source would have an empty block.
func (p *problem) keepLoneDeadStores() {
	f := p.f
	for _, v := range p.copies {
		if def := &f.Values[v]; p.keeps(def) && p.isDeadStore(v) && p.tree.Reachable(def.Block) {
			head := p.chains.head(p.operand(v))
			if from := &f.Values[head]; from.Kind == ir.Param && from.Block != ir.Entry && !p.keeps(from) && !p.live.Read(head) {
				p.live.Observe(v)
			}
		}
	}
	for _, b := range p.tree.Order {
		if f.Terminator(b).Op != ir.OpJump || len(f.In(b)) != 1 && !isCase(f, b) {
			continue
		}
		code := f.Code(b)
		if store := p.loneDeadStore(code[:len(code)-1]); store != ir.None && !p.feedsPhi(b) {
			p.live.Observe(store)
		}
	}
}

// feedsPhi reports whether the jump that ends b gives a value to a phi of the source that is read, if only by a store that was kept.
func (p *problem) feedsPhi(b ir.Block) bool {
	return slices.ContainsFunc(p.f.Params(p.f.Out(b)[0].To), func(v ir.Value) bool { return p.f.Values[v].Variable == 0 && p.live.Read(v) })
}

func isCase(f *ir.Func, b ir.Block) bool {
	return slices.ContainsFunc(f.In(b), func(e int32) bool { return f.Terminator(f.Edges[e].From).Op == ir.OpSwitch })
}

func (p *problem) loneDeadStore(code []ir.Instr) (store ir.Value) {
	for _, in := range slices.Backward(code) {
		switch v := in.Result; {
		case in.Op.HasEffects() || p.wanted[v] && !p.isDeadStore(v):
			return ir.None
		case store == ir.None && p.wanted[v] && p.keeps(&p.f.Values[v]):
			store = v
		}
	}
	return store
}
