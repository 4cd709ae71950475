package radv

import (
	"fmt"

	"github.com/coalesce/coalesce/regalloc"
)

// The files. The two of one register are reached only by instructions, as on the chip.
const (
	vector regalloc.FileID = iota
	scalar
	scc
	m0
)

// Vector is the file whose use decides how many waves run at once.
const Vector = vector

// The numbers in the scalar file.
const (
	scalars  = 106
	vcc      = scalars
	execMask = vcc + 2
)

const vectors = 256

// machine is RDNA 2 with waves of 64 lanes, with the classes that some shader may need.
type machine struct {
	*regalloc.Machine
	classes map[string]regalloc.ClassID
}

func newMachine() (*machine, error) {
	var names []string
	for n := range scalars {
		names = append(names, fmt.Sprint("s", n))
	}
	d := regalloc.Description{Name: "rdna2", Files: []regalloc.File{
		vector: {Name: "v", Size: vectors, Bytes: 4, Exchanges: true, Granule: 4},
		scalar: {
			Name: "s", Size: execMask + 2, Bytes: 4, Exchanges: true, Uniform: true,
			Names: append(names, "vcc_lo", "vcc_hi", "exec_lo", "exec_hi"), Reserved: []int{execMask, execMask + 1},
		},
		scc: {Name: "scc", Size: 1, Bytes: 4, Uniform: true, Names: []string{"scc"}},
		m0:  {Name: "m0", Size: 1, Bytes: 4, Uniform: true, Names: []string{"m0"}},
	}}
	d.Classes = []regalloc.Class{{Name: "scc", File: scc}, {Name: "m0", File: m0}, {Name: lowHalf, File: vector, Halves: true, Align: 2}}
	for size := 1; size <= regalloc.MaxTuple; size++ {
		d.Classes = append(d.Classes, regalloc.Class{Name: className(vector, 4*size), File: vector, Size: size})
		class := regalloc.Class{Name: className(scalar, 4*size), File: scalar, Size: size, Align: min(size, 2)}
		if size > 2 {
			class.Align = 4
		}
		if size == 3 {
			class.Align = 1
		}
		d.Classes = append(d.Classes, class)
	}
	for size := 1; size < regalloc.MaxTuple; size += 2 {
		d.Classes = append(d.Classes, regalloc.Class{Name: className(vector, 2*size), File: vector, Halves: true, Size: size, Align: min(size, 2)})
	}
	m := &machine{classes: map[string]regalloc.ClassID{}}
	for id, class := range d.Classes {
		m.classes[class.Name] = regalloc.ClassID(id)
	}
	var err error
	m.Machine, err = regalloc.NewMachine(d)
	return m, err
}

// lowHalf is the class of an operand that its instruction takes only from the lower half of a register.
const lowHalf = "v2b.lo"

// className follows ACO's names. A value of an odd number of bytes takes whole halves.
func className(file regalloc.FileID, bytes int) string {
	halves := (bytes + 1) / 2
	switch {
	case file == scc:
		return "scc"
	case file == m0:
		return "m0"
	case file == scalar:
		return fmt.Sprint("s", (bytes+3)/4)
	case halves%2 == 0:
		return fmt.Sprint("v", halves/2)
	}
	return fmt.Sprintf("v%db", 2*halves)
}
