package arm64

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/coalesce"
)

// Options steer a compilation. The zero Options are the defaults.
type Options struct {
	// Registers are those in which virtual registers live. None at all means DefaultRegisters, but AllRegisters for a dispatch.
	Registers Registers
	// FixedHomes keeps each virtual register in one register or slot for its whole life, for debuggers.
	FixedHomes bool
	// Names says whether values of different source variables may share a virtual register.
	Names coalesce.NamePolicy
	// Effort says how long coalescing searches for the virtual registers with the fewest copies.
	Effort coalesce.Effort
	// Check proves that every instruction reads the values that it should.
	Check  bool
	Target Target
	// Dispatch says how to compile the functions that run whole workgroups of a compute shader.
	Dispatch Dispatching
	// Funcs names the functions to make global symbols of; what they call comes
	// with them. The default is the entry points, or all if there are none.
	Funcs []string
}

//go:generate go tool stringer -type Target -output enums.go

// Target is a platform.
type Target uint8

// The targets.
const (
	Linux Target = iota // AAPCS64, with ELF assembly and branch protection
	Apple               // its variant of AAPCS64, with Mach-O assembly
	Go                  // for Go assembly, which reserves x27 and x28
)

// Registers is a set of machine registers: bit n is xn, and bit 32+n is vn. It needs
// three of each kind. Callee-saved ones are preserved. As text it is "default",
// "all", or a list such as "x9-x11,x19,v16-v18".
type Registers uint64

// The named sets.
const (
	DefaultRegisters Registers = 0x7f<<9 | 0xffff<<(32+16) // x9 to x15 and v16 to v31
	// AllRegisters leaves out x16 and x17, which are scratch, the platform's x18, and x29 and x30.
	AllRegisters = Registers(mach.Allocatable)
)

const goRegisters Registers = 1<<27 | 1<<28

// String returns the set as a list of ranges.
func (r Registers) String() string {
	var parts []string
	for set := mach.Set(r); set != 0; {
		first, last := set.First(), set.First()
		for set &^= mach.Only(last); set.Has(last+1) && last+1 != asm.V0; set &^= mach.Only(last) {
			last++
		}
		parts = append(parts, first.String())
		if last != first {
			parts[len(parts)-1] += "-" + last.String()
		}
	}
	if len(parts) == 0 {
		return "default"
	}
	return strings.Join(parts, ",")
}

// MarshalText returns what String does.
func (r Registers) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads a set and checks that it can be used.
func (r *Registers) UnmarshalText(text []byte) error {
	var set Registers
	for part := range strings.SplitSeq(string(text), ",") {
		part = strings.TrimSpace(part)
		switch part {
		case "default":
			set |= DefaultRegisters
		case "all":
			set |= AllRegisters
		default:
			from, to, isRange := strings.Cut(part, "-")
			if !isRange {
				to = from
			}
			first, last := parseRegister(from), parseRegister(to)
			if first < 0 || last < first || first.IsVector() != last.IsVector() {
				return fmt.Errorf("%q is not default, all, a register such as x9, or a range such as v16-v31", part)
			}
			set |= Registers(mach.Only(last)<<1 - mach.Only(first))
		}
	}
	if err := set.validate(); err != nil {
		return err
	}
	*r = set
	return nil
}

func parseRegister(name string) asm.Reg {
	for class, prefix := range [...]string{"x", "v"} {
		if digits, ok := strings.CutPrefix(name, prefix); ok {
			if n, err := strconv.ParseUint(digits, 10, 5); err == nil {
				return asm.Reg(32*class + int(n))
			}
		}
	}
	return mach.Nowhere
}

func (r Registers) validate() error {
	switch set := mach.Set(r); {
	case r&^AllRegisters != 0:
		return fmt.Errorf("%s cannot hold virtual registers", r&^AllRegisters)
	case min(set.Of(mach.Int).Len(), set.Of(mach.Vector).Len()) < mach.MinRegisters:
		return fmt.Errorf("%s is too few: at least %d x registers and %[2]d v registers are needed", r, mach.MinRegisters)
	}
	return nil
}

// complete checks the options and fills in the registers.
func (o *Options) complete() error {
	if o.Target > Go {
		return fmt.Errorf("there is no target %d", o.Target)
	}
	if o.Dispatch > NoDispatch {
		return fmt.Errorf("there is no way %d to dispatch", o.Dispatch)
	}
	if o.Registers == 0 {
		o.Registers = DefaultRegisters
	}
	if o.Target == Go {
		o.Registers &^= goRegisters
	}
	return o.Registers.validate()
}
