package machgen

import (
	"slices"

	"github.com/coalesce/coalesce/regalloc"
)

func (g *generator) fill() (*regalloc.Func, error) {
	g.b = regalloc.NewBuilder(g.m, "f")
	f, dominators := g.b.Func(), g.dominators()
	for b := 1; b < len(g.blocks); b++ {
		var params []regalloc.Value
		for n := g.IntN(2 + 3*len(dominators.Preds.Of(int32(b)))); n > 0; n-- {
			if param := g.anyClass(); !g.isUniform(param) || g.blocks[b].together {
				params = append(params, g.newValue(param))
			}
		}
		g.b.NewBlock(params...)
	}
	order := slices.Clone(dominators.ByDFS)
	for b, node := range dominators.Nodes {
		if node.Pre < 0 {
			order = append(order, int32(b))
		}
	}
	frequencies, visible := g.oneIn(4), make([][]regalloc.Value, len(g.blocks))
	for _, b := range order {
		g.visible = nil
		if idom := dominators.Nodes[b].Idom; idom >= 0 {
			g.inherit(visible[idom], false)
			g.inherit(visible[g.blocks[b].scope], true)
		}
		g.fillBlock(regalloc.Block(b))
		visible[b] = g.visible[max(0, len(g.visible)-g.Visible):]
		f.Blocks[b].Divergent = g.blocks[b].divergent
		if frequencies {
			f.Blocks[b].Frequency = 1 << g.IntN(10)
		}
	}
	return g.b.Finish()
}

func (g *generator) inherit(values []regalloc.Value, uniform bool) {
	for _, v := range values {
		if g.isUniform(g.classOf(v)) == uniform {
			g.visible = append(g.visible, v)
		}
	}
}

func (g *generator) fillBlock(b regalloc.Block) {
	f := g.b.Func()
	g.b.SetBlock(b)
	g.visible = append(g.visible, f.Params(b)...)
	if b == 0 {
		g.instr(0, 8)
	}
	for range g.IntN(8) {
		if !g.oneIn(4) || !g.copy() {
			g.instr(g.IntN(5), pick(g, []int{0, 1, 1, 1, 1, 2, 3}))
		}
	}
	succs := g.blocks[b].succs
	for n := g.IntN(8); len(succs) == 0 && n > 0; n-- {
		g.instr(6, 0) // keeps many values alive to the end
	}
	g.instr(g.IntN(3), g.IntN(6)/4)
	for _, to := range succs {
		var args []regalloc.Value
		for _, param := range f.Params(regalloc.Block(to)) {
			args = append(args, g.argument(param))
		}
		g.b.Edge(regalloc.Block(to), args...)
	}
}

func (g *generator) classOf(v regalloc.Value) regalloc.ClassID { return g.b.Func().Values[v].Class }

func (g *generator) isUniform(class regalloc.ClassID) bool {
	return class != regalloc.Memory && g.m.Files[g.m.Classes[class].File].Uniform
}

func (g *generator) anyClass() regalloc.ClassID {
	if g.oneIn(24) {
		return regalloc.Memory
	}
	return regalloc.ClassID(g.IntN(len(g.m.Classes)))
}

// likeClass returns a class with the file and size of the given one.
func (g *generator) likeClass(id regalloc.ClassID) regalloc.ClassID {
	if other := g.anyClass(); id != regalloc.Memory && other != regalloc.Memory {
		a, b := &g.m.Classes[id], &g.m.Classes[other]
		if a.File == b.File && a.Size == b.Size && a.Halves == b.Halves && a.Bytes == b.Bytes {
			return other
		}
	}
	return id
}

const memoryBytes = 24

func (g *generator) newValue(class regalloc.ClassID) (v regalloc.Value) {
	if class == regalloc.Memory {
		v = g.b.Memory(memoryBytes)
	} else {
		v = g.b.Value(class)
	}
	g.b.Func().Values[v].Variable = int32(g.IntN(6))
	return v
}

// existing returns a value that passes a test, more often a recent one, or None.
func (g *generator) existing(fits func(regalloc.Value) bool) regalloc.Value {
	for try := 0; try < 24 && len(g.visible) > 0; try++ {
		n := len(g.visible)
		if v := g.visible[n-1-g.IntN(min(n, pick(g, []int{3, 12, n})))]; fits(v) {
			return v
		}
	}
	return regalloc.None
}

// literal returns a remade value, or at times an undefined one.
func (g *generator) literal(class regalloc.ClassID) regalloc.Value {
	if i := slices.IndexFunc(g.free, func(v regalloc.Value) bool { return g.classOf(v) == class && g.oneIn(2) }); i >= 0 {
		return g.free[i]
	}
	var v regalloc.Value
	switch {
	case class == regalloc.Memory:
		v = g.b.Undefined(class)
		g.b.Func().Values[v].Bytes = memoryBytes
	case g.oneIn(4):
		v = g.b.Undefined(class)
	default:
		v = g.b.Remade(class, g.oneIn(2))
	}
	g.free = append(g.free, v)
	return v
}

// valueOf returns a value that can be read as one of the class.
func (g *generator) valueOf(class regalloc.ClassID) regalloc.Value {
	other := g.likeClass(class)
	if v := g.existing(func(v regalloc.Value) bool { return g.classOf(v) == class || g.classOf(v) == other }); v != regalloc.None && !g.oneIn(12) {
		return v
	}
	return g.literal(class)
}

func (g *generator) argument(param regalloc.Value) regalloc.Value { return g.valueOf(g.classOf(param)) }

func (g *generator) isFull(class *regalloc.Class) bool {
	return class.Halves || class.Bytes == g.m.Files[class.File].Bytes
}

// copy adds a copy, a collect, a split or an extract, if it finds classes that fit.
func (g *generator) copy() bool {
	wholeID := g.anyClass()
	if wholeID == regalloc.Memory {
		return false
	}
	id, whole := int32(len(g.b.Func().Instrs)), &g.m.Classes[wholeID]
	parts := g.partition(whole)
	var results []regalloc.Value
	crossing := 0
	switch roll := g.IntN(4); {
	case roll == 0 || parts == nil:
		results = append(results, g.newValue(wholeID))
		g.b.Copy(id, results[0], g.source(wholeID, &crossing))
	case roll == 1:
		var sources []regalloc.Value
		for _, class := range parts {
			sources = append(sources, g.source(class, &crossing))
		}
		results = append(results, g.newValue(wholeID))
		g.b.Collect(id, results[0], sources...)
	case roll == 2:
		for _, class := range parts {
			results = append(results, g.newValue(class))
		}
		g.b.Split(id, results, g.valueOf(wholeID))
	default:
		part := &g.m.Classes[parts[0]]
		results = append(results, g.newValue(parts[0]))
		room := (inHalves(whole, whole.Size) - inHalves(part, part.Size)) / inHalves(part, 1)
		g.b.Extract(id, results[0], g.valueOf(wholeID), g.IntN(room+1))
	}
	g.visible = append(g.visible, results...)
	return true
}

// source is valueOf, but at times a uniform value for a class that is not. One copy
// reads all its uniform registers at once, so crossing counts them, to keep them within their file.
func (g *generator) source(id regalloc.ClassID, crossing *int) regalloc.Value {
	class := &g.m.Classes[id]
	registers := (inHalves(class, class.Size) + 1) / 2
	if g.Divergent && *crossing+registers <= len(g.m.Files[uniformFile].Order) && g.isFull(class) && g.oneIn(3) {
		if v := g.existing(func(v regalloc.Value) bool {
			if !g.isUniform(g.classOf(v)) {
				return false
			}
			other := &g.m.Classes[g.classOf(v)]
			return g.isFull(other) && other.Size == class.Size && other.Halves == class.Halves
		}); v != regalloc.None {
			*crossing += registers
			return v
		}
	}
	return g.valueOf(id)
}

// partition returns classes that laid end to end fill a tuple, or nil.
func (g *generator) partition(whole *regalloc.Class) (parts []regalloc.ClassID) {
	size := inHalves(whole, whole.Size)
	for at, try := 0, 0; try < 100 && g.isFull(whole); try++ {
		id := regalloc.ClassID(g.IntN(len(g.m.Classes)))
		part := &g.m.Classes[id]
		end := at + inHalves(part, part.Size)
		if part.File != whole.File || !g.isFull(part) || end > size || !part.Halves && at%2 != 0 {
			continue
		}
		parts, at = append(parts, id), end
		if at == size {
			return parts
		}
	}
	return nil
}
