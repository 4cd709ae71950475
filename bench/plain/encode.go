package plain

import (
	"encoding/gob"
	"io"

	"github.com/coalesce/coalesce/ir"
)

// encoded is a Program with its types as the definitions that give the same ids again.
type encoded struct {
	Types []ir.TypeDef
	Names []string
	Funcs []Func
}

// Encode writes programs for another build of this package.
func Encode(w io.Writer, programs []*Program) error {
	all := make([]encoded, len(programs))
	for i, p := range programs {
		all[i] = encoded{Names: p.Names, Funcs: p.Funcs}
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
