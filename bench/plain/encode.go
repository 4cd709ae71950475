package plain

import (
	"encoding/gob"
	"io"
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// encoded is a Program with its types as the definitions that give the same ids again.
type encoded struct {
	Types []ir.TypeDef
	Names []string
	Funcs []Func
	Ops   []ir.Op // the writer's numbers for usedOps
}

func usedOps() []ir.Op {
	return []ir.Op{ir.OpOpaque, ir.OpUpdate, ir.OpJump, ir.OpBr, ir.OpSwitch, ir.OpRet, ir.OpDiscard, ir.OpUnreachable}
}

// renumber gives the operations this build's numbers.
func (e *encoded) renumber() {
	ours := usedOps()
	for _, f := range e.Funcs {
		for _, block := range f.Blocks {
			for i, in := range block.Instrs {
				block.Instrs[i].Op = ours[slices.Index(e.Ops, in.Op)]
			}
		}
	}
}

// Encode writes programs for another build of this package.
func Encode(w io.Writer, programs []*Program) error {
	all := make([]encoded, len(programs))
	for i, p := range programs {
		all[i] = encoded{Names: p.Names, Funcs: p.Funcs, Ops: usedOps()}
		for t := ir.NewModule().Types.Len(); t < p.Types.Len(); t++ {
			all[i].Types = append(all[i].Types, p.Types.Info(ir.Type(t)).TypeDef)
		}
	}
	return gob.NewEncoder(w).Encode(all)
}

// Decode reads what Encode wrote.
func Decode(r io.Reader) (programs []*Program, _ error) {
	var all []encoded
	if err := gob.NewDecoder(r).Decode(&all); err != nil {
		return nil, err
	}
	for _, e := range all {
		e.renumber()
		p := &Program{Types: ir.NewModule().Types, Names: e.Names, Funcs: e.Funcs}
		for _, def := range e.Types {
			if _, err := p.Types.Intern(def); err != nil {
				return nil, err
			}
		}
		programs = append(programs, p)
	}
	return programs, nil
}
