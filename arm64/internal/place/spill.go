package place

import (
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/ir"
)

// spill says how a value gets to its home.
//
// A site is a place where the value leaves the registers while it is still
// needed. Either each site stores it, or one store dominates them all. The value
// is live at such a store, so it spoils no other member of its virtual register;
// and it is in a register there, or a site would lie before it.
type spill struct {
	cost     float32  // the weight of the sites
	above    ir.Block // the nearest block that dominates them
	storeIn  ir.Block // where the one store is: after the definition, or at the start; NoBlock if there is none
	storedIn ir.Block // a block that the walk has seen it stored or reloaded in
	atHome   bool     // a parameter that its edges put in its home
	staying  bool     // a mark of findLeavers
}

// leaver is a site on an edge.
type leaver struct {
	edge  int32
	value ir.Value
}

// isStored reports whether the walk can take v out of its register without a store.
func (p *Placer) isStored(v ir.Value) bool {
	info := &p.values[v]
	return info.virtual < 0 || info.atHome || info.storedIn != ir.NoBlock && p.core.Tree.Dominates(info.storedIn, p.block)
}

// storesAtSites reports whether each site of v has a store of its own.
func (p *Placer) storesAtSites(v ir.Value) bool {
	return !p.values[v].atHome && p.values[v].storeIn == ir.NoBlock
}

func (p *Placer) evict(v ir.Value) {
	if info := &p.values[v]; !p.withdraw(v) && !p.isStored(v) {
		p.move(p.home(v), info.reg, v)
		p.addSite(v, p.block, p.weight(p.block))
		info.storedIn = p.block
	}
	p.release(v)
}

// withdraw undoes the choice to keep v in a register through loops that do not
// read it, and reports whether there are any. The edges into them become its sites.
func (p *Placer) withdraw(v ir.Value) bool {
	tree, first := &p.core.Tree, int32(-1)
	for id, seen := tree.LoopOf(p.block), 0; id != dom.NoLoop && seen < maxLoopsSeen; id, seen = tree.Loops[id].Parent, seen+1 {
		l := &p.loops[id]
		if p.values[v].defined >= l.start || p.usedIn(v, l) || !p.on(tuning.HoistSpills) {
			break
		}
		first = l.first
	}
	if first < 0 {
		return false
	}
	for i := p.blocks[p.out.Order[first]].entry.Start; int(i) < len(p.bindings); i++ {
		if p.bindings[i].value == v {
			p.bindings[i].value = ir.None
		}
	}
	return true
}

func (p *Placer) addSite(v ir.Value, b ir.Block, weight float32) {
	info := &p.values[v]
	if info.cost += weight; info.above != ir.NoBlock {
		b = p.core.Tree.Common(b, info.above)
	}
	info.above, p.virtuals[info.virtual].needsSlot = b, true
}

// findLeavers makes an edge a site of each live value that it takes out of the registers.
func (p *Placer) findLeavers(e int32) {
	edge := &p.f.Edges[e]
	entry := p.state(p.blocks[edge.To].entry)
	for _, b := range entry {
		p.values[b.value].staying = true
	}
	for _, b := range p.state(p.blocks[edge.From].exit) {
		if v := b.value; !b.stored && v != ir.None && !p.values[v].staying && p.liveInto(v, edge.To) {
			p.addSite(v, edge.From, p.out.OnEdge[e].Weight)
			p.leavers = append(p.leavers, leaver{e, v})
		}
	}
	for _, b := range entry {
		p.values[b.value].staying = false
	}
}

// unstored returns the register in which a block ends with v, unless it is also known to be stored; else Nowhere.
func (p *Placer) unstored(v ir.Value, b ir.Block) mach.Loc {
	for _, held := range p.state(p.blocks[b].exit) {
		if held.value == v && !held.stored {
			return mach.Loc(held.reg)
		}
	}
	return mach.Nowhere
}

// chooseStores adds the sites on edges and decides where each spilled value is stored.
func (p *Placer) chooseStores() {
	f := p.f
	for _, b := range p.out.Order {
		for e := f.Blocks[b].Edges.Start; e < f.Blocks[b].Edges.End; e++ {
			if !p.inherits(f.Edges[e].To) {
				p.findLeavers(e)
			}
		}
	}
	for _, b := range p.out.Order[1:] {
		for _, param := range f.Params(b) {
			if p.values[param].atHome {
				p.work = append(p.work, int32(param))
			} else {
				p.reconsider(param)
			}
		}
	}
	for len(p.work) > 0 {
		p.deliverHome(ir.Value(scratch.Pop(&p.work)))
	}
	for v := range ir.Value(len(p.values)) {
		if info := &p.values[v]; info.cost > 0 && !info.atHome {
			info.storeIn = p.cheapestStore(v)
		}
	}
}

// reconsider has the edges store a parameter that would be stored at the start of
// its block. That costs no more, and nothing on an edge whose argument is stored already.
func (p *Placer) reconsider(v ir.Value) {
	info, def := &p.values[v], &p.f.Values[v]
	if def.Kind == ir.Param && def.Block != ir.Entry && info.cost > 0 && !info.atHome && p.on(tuning.StoreOnEdges) && p.cheapestStore(v) == def.Block {
		info.atHome, p.work = true, append(p.work, int32(v))
	}
}

// deliverHome makes each edge a site of its argument for a parameter that starts at home.
func (p *Placer) deliverHome(param ir.Value) {
	f, id := p.f, p.values[param].virtual
	p.virtuals[id].needsSlot = true
	for _, e := range f.In(f.Values[param].Block) {
		edge := &f.Edges[e]
		if p.blocks[edge.From].index < 0 {
			continue
		}
		if arg := f.EdgeArgs(edge)[f.Values[param].Index]; p.values[arg].virtual == id && p.unstored(arg, edge.From) != mach.Nowhere {
			p.addSite(arg, edge.From, p.out.OnEdge[e].Weight)
			p.reconsider(arg)
		}
	}
}

// cheapestStore returns the block for one store of v, or NoBlock if its sites run less often.
func (p *Placer) cheapestStore(v ir.Value) ir.Block {
	if !p.on(tuning.StoreOnce) {
		return ir.NoBlock
	}
	const slack = 1.001 // weights are rounded, and a tie goes to the single store
	info, tree := &p.values[v], &p.core.Tree
	best, least := ir.NoBlock, info.cost
	consider := func(b ir.Block) {
		if p.weight(b) <= least*slack {
			best, least = b, p.weight(b)
		}
	}
	b := info.above
	for range maxLoopsSeen {
		consider(b)
		id := tree.LoopOf(b)
		if id == dom.NoLoop || info.defined >= p.loops[id].start {
			break
		}
		b = tree.Loops[id].Idom
	}
	consider(p.values[v].block)
	return best
}
