package vec4

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/coalesce/coalesce/ir"
)

// Text returns the listing of every allocated function.
func (p *Program) Text() []byte {
	var out []byte
	for _, fn := range p.Funcs {
		if fn == nil {
			continue
		}
		if len(out) > 0 {
			out = append(out, '\n')
		}
		out = fn.appendText(out)
	}
	return out
}

// String returns the function's listing.
func (fn *Func) String() string { return string(fn.appendText(nil)) }

func (fn *Func) appendText(out []byte) []byte {
	f := fn.Source
	p := printer{fn: fn, names: f.Spelling(), out: out}
	p.describe(f, fn.Order)
	p.out = p.names.AppendSignature(p.out)
	p.printf(" {  ; registers: %d, peak lanes: %d, moves: %d", fn.Stats.Registers, fn.Stats.PeakLanes, fn.Stats.Moves)
	if fn.Stats.Scratch > 0 {
		p.printf(", scratch: %d, spills: %d, reloads: %d", fn.Stats.Scratch, fn.Stats.Spills, fn.Stats.Reloads)
	}
	p.text("\n")
	for _, b := range slices.Sorted(slices.Values(fn.Order)) {
		p.block(b)
	}
	return append(p.out, "}\n"...)
}

type printer struct {
	model
	fn    *Func
	names *ir.Spelling
	out   []byte
}

func (p *printer) text(s string) { p.out = append(p.out, s...) }

func (p *printer) printf(format string, args ...any) { p.out = fmt.Appendf(p.out, format, args...) }

// list writes a separator before item i.
func (p *printer) list(i int, first string) {
	if i > 0 {
		first = ", "
	}
	p.text(first)
}

func (p *printer) block(b ir.Block) {
	p.text(p.names.Block(b) + ":")
	shown := 0
	for _, param := range p.f.Params(b) {
		if home := p.fn.Home(param); !home.IsConstant() {
			p.list(shown, "  ; ")
			p.out = append(p.names.AppendValue(p.out, param), " in "...)
			p.operand(home)
			shown++
		}
	}
	p.text("\n")
	code := p.fn.Code(b)
	for i := range code {
		p.moves(p.fn.MovesBefore(&code[i]))
		p.instr(b, &code[i])
	}
	edges := p.f.Blocks[b].Edges
	for e := edges.Start; e < edges.End; e++ {
		if p.hasOwnBlock(e) {
			p.text(p.target(e) + ":\n")
			p.moves(p.fn.EdgeMoves(int(e)))
			p.text("  jump " + p.names.Block(p.f.Edges[e].To) + "\n")
		}
	}
}

func (p *printer) hasOwnBlock(e int32) bool {
	return len(p.fn.EdgeMoves(int(e))) > 0 && p.f.Terminator(p.f.Edges[e].From).Op != ir.OpJump
}

// target returns the label that an edge leads to. No block of the source has a / outside quotes.
func (p *printer) target(e int32) string {
	edge := &p.f.Edges[e]
	if p.hasOwnBlock(e) {
		return p.names.Block(edge.From) + "/" + strconv.Itoa(int(e-p.f.Blocks[edge.From].Edges.Start))
	}
	return p.names.Block(edge.To)
}

func (p *printer) instr(b ir.Block, placed *Instr) {
	f, in := p.f, &p.f.Instrs[placed.Source]
	if p.isConstant(in.Result) && in.Op != ir.OpLocal {
		return // its users spell it out
	}
	edges := f.Blocks[b].Edges
	if in.Op == ir.OpJump {
		p.moves(p.fn.EdgeMoves(int(edges.Start)))
	}
	scalars := p.maskOrder(in, placed.Dst)
	p.text("  ")
	if placed.Dst.Value != ir.None {
		p.masked(placed.Dst, scalars)
		p.text(" = ")
	}
	p.text(in.Op.String())
	switch in.Op {
	case ir.OpOpaque:
		p.printf(" %q", f.Names[in.Sym])
	case ir.OpCall:
		_, call, _ := strings.Cut(string(p.names.AppendInstr(nil, b, &ir.Instr{Op: ir.OpCall, Sym: in.Sym})), "call")
		if placed.Overlays {
			p.text(".overlay")
		}
		p.text(strings.TrimSuffix(call, "()"))
	}
	args := p.fn.Args(placed)
	for i, arg := range args {
		p.list(i, " ")
		p.masked(arg, scalars)
	}
	for e := edges.Start; e < edges.End && in.Op.IsTerminator(); e++ {
		p.list(len(args)+int(e-edges.Start), " ")
		if in.Op == ir.OpSwitch && e > edges.Start {
			p.out = append(ir.AppendScalar(p.out, f.Type(args[0].Value), f.Edges[e].Case), ": "...)
		}
		p.text(p.target(e))
	}
	if f.Hint(placed.Dst.Value) != "" && !p.isConstant(in.Result) {
		p.out = p.names.AppendValue(append(p.out, "  ; "...), in.Result)
	}
	p.text("\n")
}

// maskOrder returns the scalars that a lane-wise operation on vectors computes,
// in the order of the lanes that it writes. For any other it returns nil.
func (p *printer) maskOrder(in *ir.Instr, dst Operand) (scalars []int32) {
	wide := func(v ir.Value) bool { return !p.layout(v).isVector() }
	if !in.Op.Is(ir.Lanewise) || !p.f.Type(in.Result).IsVector() || wide(in.Result) || slices.ContainsFunc(p.f.Args(in), wide) {
		return nil
	}
	lanes, lay := p.fn.Lanes(dst), p.layout(dst.Value)
	for i := range lay.size / lay.stride {
		if lanes[i*lay.stride] != NoLane {
			scalars = append(scalars, i)
		}
	}
	slices.SortFunc(scalars, func(i, j int32) int { return int(lanes[i*lay.stride] - lanes[j*lay.stride]) })
	return scalars
}

// masked writes the chosen scalars of a vector, or else the whole operand.
func (p *printer) masked(o Operand, scalars []int32) {
	if scalars == nil || !p.f.Type(o.Value).IsVector() || o.IsConstant() && p.f.Values[o.Value].Kind != ir.Composite {
		p.operand(o)
		return
	}
	lanes, stride := p.fn.Lanes(o), p.layout(o.Value).stride
	if o.IsConstant() {
		lanes = p.appendConstant(nil, o.Value)
	}
	var chosen []Lane
	for _, i := range scalars {
		chosen = append(chosen, lanes[i*stride:][:stride]...)
	}
	p.vector(chosen)
}

func (p *printer) moves(moves []Move) {
	for _, m := range moves {
		var to, from []Lane
		for i, src := range m.From {
			if src != NoLane {
				to, from = append(to, At(int(m.Register), i)), append(from, src)
			}
		}
		p.text("  ")
		if m.Kind == Swap {
			p.text("swap ")
		}
		p.vector(to)
		p.text([...]string{Copy: " = move ", Swap: ", ", Undef: " = undef", Load: " = reload ", Store: " = spill "}[m.Kind])
		if m.Kind != Undef {
			p.vector(from)
		}
		p.text("\n")
	}
}

func (p *printer) operand(o Operand) {
	lanes, lay := p.fn.Lanes(o), p.layout(o.Value)
	switch {
	case o.IsConstant():
		p.constant(o.Value)
	case o.Block:
		p.out = appendRegister(p.out, lanes[0].Register())
		if last := (lanes[0] + Lane(lay.size) - 1).Register(); last != lanes[0].Register() {
			p.out = appendRegister(append(p.out, ".."...), last)
		}
	case lay.isVector():
		p.vector(lanes)
	default:
		for vector := range lay.vectors(lay.used) {
			p.list(bits.TrailingZeros64(vector), "{")
			p.vector(lanes[bits.TrailingZeros64(vector):bits.Len64(vector)])
		}
		p.text("}")
	}
}

// vector writes lanes of one register as r0.xy_w, or constants as (1.0, _, 0.0).
func (p *printer) vector(lanes []Lane) {
	switch highest := slices.Max(lanes); {
	case highest > NoLane:
		p.out = append(appendRegister(p.out, highest.Register()), '.')
		for _, lane := range lanes {
			if lane == NoLane {
				p.text("_")
			} else {
				p.out = append(p.out, "xyzw"[lane.Index()])
			}
		}
	case slices.Min(lanes) == highest:
		p.scalar(highest)
	default:
		for i, lane := range lanes {
			p.list(i, "(")
			p.scalar(lane)
		}
		p.text(")")
	}
}

func (p *printer) scalar(lane Lane) {
	v, upper, ok := lane.Constant()
	switch {
	case !ok:
		p.text("_")
		return
	case upper:
		p.text("hi ")
	case p.layout(v).paired&1 != 0:
		p.text("lo ")
	}
	p.constant(v)
}

// constant spells out a fixed address as @u[2][0], and a bound image as *@tex.
func (p *printer) constant(v ir.Value) {
	switch in := p.f.Def(v); {
	case in == nil || in.Op == ir.OpLocal:
		p.out = p.names.AppendValue(p.out, v)
	case in.Op == ir.OpAccess:
		p.constant(p.f.Args(in)[0])
		for _, index := range p.f.Args(in)[1:] {
			p.out = append(p.names.AppendValue(append(p.out, '['), index), ']')
		}
	case in.Op == ir.OpLoad:
		p.text("*")
		p.constant(p.f.Args(in)[0])
	default:
		p.text(in.Op.String())
	}
}
