package vec4

import (
	"cmp"
	"maps"
	"slices"

	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/internal/pass/readonly"
	"github.com/coalesce/coalesce/ir"
)

// pin is a value that is in given lanes when the function starts.
type pin struct {
	value ir.Value
	first Lane
	name  string
	lanes ir.Span // once the function is lowered
}

// pinInputs lists the pinned inputs of f. If globals are among them, it returns
// a copy of f that starts by loading those, and has the same values otherwise.
func pinInputs(f *ir.Func, options Options) (*ir.Func, []pin, error) {
	if len(f.Blocks) == 0 {
		return f, nil, nil
	}
	var pins []pin
	params := options.Params[f.Name]
	if len(params) > len(f.ParamTypes) {
		return nil, nil, f.Errorf(f.Pos, "%d parameters are pinned, but the function has only %d", len(params), len(f.ParamTypes))
	}
	for i, first := range params {
		if param := f.Params(ir.Entry)[i]; first != NoLane {
			pins = append(pins, pin{value: param, first: first, name: f.Describe(param)})
		}
	}
	m := f.Module
	if len(options.Inputs) == 0 || !slices.ContainsFunc(m.Entries, func(e ir.EntryPoint) bool { return e.Func == f.Index }) {
		return f, pins, nil
	}
	e := edit.New(f)
	e.Begin(len(options.Inputs))
	e.Open(ir.Entry, f.Params(ir.Entry)...)
	arrived, unchanging := make([]ir.Value, len(m.Globals)), readonly.Globals(m)
	for _, name := range slices.Sorted(maps.Keys(options.Inputs)) {
		g := slices.IndexFunc(m.Globals, func(g ir.Global) bool { return g.Name == name && g.Space == ir.Input })
		if g < 0 {
			return nil, nil, f.Errorf(f.Pos, "there is no input @%s to pin", name)
		}
		pointer, err := m.Types.Pointer(m.Globals[g].Type)
		if err != nil || m.Types.Info(m.Globals[g].Type).MemoryOnly || m.Types.Info(m.Globals[g].Type).Size > ir.MaxValueSize {
			return nil, nil, f.Errorf(f.Pos, "input @%s has a type that no register can hold", name)
		}
		input := e.Op(ir.OpLoad, m.Globals[g].Type, e.Add(ir.ValueDef{Type: pointer, Kind: ir.GlobalRef, Index: int32(g)}))
		if unchanging[g] {
			arrived[g] = input
		}
		pins = append(pins, pin{value: input, first: options.Inputs[name], name: "@" + name})
	}
	for in := range e.Instrs() {
		switch input, path := arrivedPart(f, in, arrived); {
		case input == ir.None:
			e.Copy(in)
		case len(path) == 0:
			e.Replace(in, ir.OpCopy, input)
		default:
			e.Replace(in, ir.OpExtract, slices.Insert(path, 0, input)...)
		}
	}
	return e.Finish(), pins, nil
}

// arrivedPart returns the input in registers that in loads from, if it does, and the indices of the part.
func arrivedPart(f *ir.Func, in *ir.Instr, arrived []ir.Value) (input ir.Value, path []ir.Value) {
	if in.Op != ir.OpLoad || f.Info(f.Args(in)[0]).Elem != f.Type(in.Result) {
		return ir.None, nil
	}
	address, path := origin(f, f.Args(in)[0])
	if root := &f.Values[address]; root.Kind == ir.GlobalRef {
		return arrived[root.Index], slices.Clip(path)
	}
	return ir.None, nil
}

// checkPins refuses inputs that the file cannot hold where they are pinned.
func (m *model) checkPins(pins []pin, file int) error {
	f := m.f
	slices.SortStableFunc(pins, func(a, b pin) int { return cmp.Compare(a.first, b.first) })
	for i, p := range pins {
		switch lay, index := m.layout(p.value), p.first.Index(); {
		case p.first < 0 || int(p.first)+int(lay.size) > 4*file:
			return f.Errorf(f.Pos, "input %s is pinned outside the file of %d registers", p.name, file)
		case index != 0 && (!lay.isVector() || index+int(lay.size) > 4 || lay.paired != 0 && index != 2):
			return f.Errorf(f.Pos, "input %s cannot start at %s: only a vector may start within a register, and not so that it or a 64-bit scalar is split", p.name, p.first)
		case i+1 < len(pins) && pins[i+1].first < p.first+Lane(lay.size):
			return f.Errorf(f.Pos, "inputs %s and %s are both pinned to %s", p.name, pins[i+1].name, pins[i+1].first)
		}
	}
	return nil
}

// placePins comes before all other placement, so nothing is in its way.
func (p *packer) placePins(pins []pin) {
	for _, pinned := range pins {
		lay := p.layout(pinned.value)
		p.file.top = max(p.file.top, (int32(pinned.first)+lay.size+3)/4)
		if lay.block && p.wanted[pinned.value] != 0 {
			p.settleBlock(pinned.value, pinned.first, p.groupLive(pinned.value))
			continue
		}
		var r request
		for k, a := range part(p.lanes, pinned.lanes) {
			if a == NoLane {
				continue
			}
			b := &p.bundles[p.atoms[a].bundle]
			i := int32(a) - b.first
			r.lanes[i] = pinned.first + Lane(k)
			if i == int32(b.n)-1 {
				p.ask(&r, b)
				p.settle(b, &r)
			}
		}
	}
}
