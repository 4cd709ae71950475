package report

import (
	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/app/explain"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// Func is all that the page shows of one function. Values, registers and blocks keep their ids.
type Func struct {
	File      string     `json:"file"`
	Name      string     `json:"name"`
	Summary   string     `json:"summary"`
	Figures   figures    `json:"figures"`
	Points    int        `json:"points"`
	Values    []*value   `json:"values"` // nil for a literal
	Registers []string   `json:"registers,omitempty"`
	Blocks    []block    `json:"blocks"`
	Copies    []copyNote `json:"copies,omitempty"`
	SSA       []line     `json:"ssa"`
	PhiFree   []line     `json:"phiFree"`
	Assembly  []line     `json:"assembly,omitempty"`
	Refusal   string     `json:"refusal,omitempty"` // why there is no assembly
	Machine   *machine   `json:"machine,omitempty"` // of a machine function, whose PhiFree is its listing
}

// figures are a function's row in the table of all.
type figures struct {
	Values    int   `json:"values"`
	Registers int   `json:"registers"`
	Copies    int   `json:"copies"`
	Cost      int64 `json:"cost"`
	Spills    *int  `json:"spills"` // nil if there is no code
}

type value struct {
	Name     string           `json:"name"`
	Type     string           `json:"type"`
	Block    ir.Block         `json:"block"`
	Register coalesce.Reg     `json:"register"`
	Homeless string           `json:"homeless,omitempty"`
	Codeless string           `json:"codeless,omitempty"` // why no line of the assembly has it
	Live     [][2]reach.Point `json:"live,omitempty"`
}

type block struct {
	Label  string      `json:"label"`
	Out    []ir.Block  `json:"out,omitempty"`
	Idom   ir.Block    `json:"idom"`
	Depth  int         `json:"depth"`
	Weight float32     `json:"weight,omitempty"` // in a machine function
	Start  reach.Point `json:"start"`            // -1 if it is never reached
}

type copyNote struct {
	Src     ir.Value `json:"src"`
	Dst     ir.Value `json:"dst"`
	From    ir.Block `json:"from"`
	To      ir.Block `json:"to"`
	Update  bool     `json:"update,omitempty"`
	Cost    int64    `json:"cost"`
	Title   string   `json:"title"`
	Reasons []string `json:"reasons"`
}

// Describe gathers what the page shows of an allocation, and of the function's code or why there is none.
// The code must come from a module that went through Tag.
func Describe(a *explain.Analysis, code *arm64.Function, refusal error) *Func {
	f := a.Func
	out := &Func{File: f.File, Name: f.Name, Summary: a.Summary(), Points: a.Live.Points(), Values: describeValues(a)}
	out.Figures = figures{Values: a.Stats.Values, Registers: a.Stats.Registers, Copies: len(a.Remaining()), Cost: a.Totals.MoveCost}
	for r := range a.Registers {
		out.Registers = append(out.Registers, a.Register(coalesce.Reg(r)))
	}
	for b := range ir.Block(len(f.Blocks)) {
		described := block{Label: a.Names.Block(b), Idom: a.Tree.Idom(b), Start: -1}
		if a.Tree.Reachable(b) {
			described.Depth, described.Start = a.Tree.LoopDepth(b), a.Live.Start(b)
		}
		for _, edge := range f.Out(b) {
			described.Out = append(described.Out, edge.To)
		}
		out.Blocks = append(out.Blocks, described)
	}
	for _, c := range a.Copies() {
		note := copyNote{Src: c.Src, Dst: c.Dst, To: f.Values[c.Dst].Block, Update: c.Edge < 0, Cost: c.Cost, Title: c.Title, Reasons: c.Reasons}
		note.From = note.To
		if !note.Update {
			note.From = f.Edges[c.Edge].From
		}
		out.Copies = append(out.Copies, note)
	}
	out.SSA, out.PhiFree = ssaLines(a), phiFreeLines(a, out.Copies)
	if refusal != nil {
		out.Refusal = refusal.Error()
	} else {
		placed := make([]bool, len(f.Values))
		out.Assembly, out.Figures.Spills = assemblyLines(a, code, placed), &code.Stats.Spills
		explainAbsences(a, out, placed)
	}
	return out
}

func describeValues(a *explain.Analysis) []*value {
	f := a.Func
	values, typeNames := make([]*value, len(f.Values)), map[ir.Type]string{}
	for v := range ir.Value(len(f.Values)) {
		def := &f.Values[v]
		if def.Kind != ir.Param && def.Kind != ir.Result {
			continue
		}
		if typeNames[def.Type] == "" {
			typeNames[def.Type] = f.Module.Types.String(def.Type)
		}
		values[v] = &value{Name: a.Names.Value(v), Type: typeNames[def.Type], Block: def.Block, Register: a.RegOf[v]}
		if a.RegOf[v] == coalesce.NoReg {
			values[v].Homeless = a.Homeless(v)
		}
		for _, interval := range a.Live.Of(v) {
			values[v].Live = append(values[v].Live, [2]reach.Point{interval.From, interval.To})
		}
	}
	return values
}
