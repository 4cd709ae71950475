package radv

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/coalesce/coalesce/regalloc"
)

// listing is a shader as ACO prints it.
type listing struct {
	stage  string
	blocks []block
	temps  map[int]temp // by id
}

type block struct {
	lanePreds, wavePreds []int // ACO's logical and linear ones
	phis, code           []instr
}

type instr struct {
	op, text   string
	defs, args []operand
}

// operand is a temporary in its register, a bare register, a constant or undef.
type operand struct {
	id       int // 0 for all but a temporary
	bytes    int // 0 if the listing does not tell
	reg      regalloc.Loc
	byteAt   int // within reg
	constant string
	lateKill bool
	linear   bool // a vector register that is live in all lanes, whichever are active
}

type temp struct {
	operand
	block int
}

func (o *operand) isUndef() bool { return o.reg == regalloc.NoLoc && o.constant == "" }

func (o *operand) isExec() bool { return o.reg.File() == scalar && o.reg.Number() >= execMask }

// isSpecial reports whether only an instruction can take a value to or from there.
func (o *operand) isSpecial() bool { return o.isExec() || o.reg.File() == scc || o.reg.File() == m0 }

func (o *operand) isVCC() bool {
	return o.reg.File() == scalar && o.reg.Number() >= vcc && !o.isExec()
}

// loc returns the register, or the half of it, in which an operand starts.
func (o *operand) loc() regalloc.Loc {
	if o.byteAt >= 2 {
		return o.reg.Upper()
	}
	return o.reg
}

var (
	predsLine   = regexp.MustCompile(`^/\* logical preds:(.*?)/ linear preds:(.*?)/`)
	number      = regexp.MustCompile(`\d+`)
	classPrefix = regexp.MustCompile(`^\s*(l?)[sv](\d+)(b?): `)
	placed      = regexp.MustCompile(`%(\d+):(?:([sv])\[(\d+)(?:-\d+)?\]|(\w+))(?:\[(\d+):\d+\])?`)
)

func parseListing(text string) (*listing, error) {
	l := &listing{temps: map[int]temp{}}
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \n")
		if stage, ok := strings.CutPrefix(line, "ACO shader stage: "); ok {
			l.stage = stage
		} else if preds := predsLine.FindStringSubmatch(line); preds != nil {
			l.blocks = append(l.blocks, block{lanePreds: numbers(preds[1]), wavePreds: numbers(preds[2])})
		} else if strings.HasPrefix(line, "\t") && len(l.blocks) > 0 {
			if err := l.addInstr(line[1:]); err != nil {
				return nil, fmt.Errorf("%w, in: %s", err, strings.TrimSpace(line))
			}
		}
	}
	if len(l.blocks) == 0 {
		return nil, errors.New("the listing has no blocks")
	}
	return l, l.sizeOperands()
}

func numbers(text string) (all []int) {
	for _, digits := range number.FindAllString(text, -1) {
		all = append(all, atoi(digits))
	}
	return all
}

// atoi reads digits that a pattern matched, or 0 for none.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func (l *listing) addInstr(line string) (err error) {
	defs, rest, hasDefs := strings.Cut(line, " = ")
	if !hasDefs {
		defs, rest = "", line
	}
	op, args, _ := strings.Cut(rest, " ")
	in := instr{op: op, text: args}
	if in.defs, err = parseOperands(defs); err != nil {
		return err
	}
	if in.args, err = parseOperands(args); err != nil {
		return err
	}
	for _, def := range in.defs {
		if def.id != 0 {
			l.temps[def.id] = temp{def, len(l.blocks) - 1}
		}
	}
	b := &l.blocks[len(l.blocks)-1]
	if op == "p_phi" || op == "p_linear_phi" {
		b.phis = append(b.phis, in)
	} else {
		b.code = append(b.code, in)
	}
	return nil
}

func parseOperands(text string) (operands []operand, err error) {
	if text == "" {
		return nil, nil
	}
	for item := range strings.SplitSeq(text, ", ") {
		o := operand{lateKill: strings.Contains(item, "(latekill)")}
		if class := classPrefix.FindStringSubmatch(item); class != nil {
			o.linear, o.bytes = class[1] != "", atoi(class[2])
			if class[3] == "" {
				o.bytes *= 4
			}
		}
		if m := placed.FindStringSubmatch(item); m != nil {
			o.id, o.byteAt = atoi(m[1]), atoi(m[5])/8
			if o.reg, err = register(m[2]+m[4], atoi(m[3])); err != nil {
				return nil, err
			}
		} else if !strings.Contains(item, "undef") {
			o.constant, _, _ = strings.Cut(strings.TrimSpace(item), " ")
		}
		operands = append(operands, o)
	}
	return operands, nil
}

func register(name string, n int) (regalloc.Loc, error) {
	switch name {
	case "v":
		return vector.Reg(n), nil
	case "s":
		if n == vcc || n == vcc+1 || n < scalars {
			return scalar.Reg(n), nil
		}
		if n == 127 { // the upper half of exec
			return scalar.Reg(execMask + 1), nil
		}
	case "vcc", "vcc_lo":
		return scalar.Reg(vcc), nil
	case "vcc_hi":
		return scalar.Reg(vcc + 1), nil
	case "exec", "exec_lo", "exec_hi", "null":
		return scalar.Reg(execMask), nil
	case "scc":
		return scc.Reg(0), nil
	case "m0":
		return m0.Reg(0), nil
	}
	return regalloc.NoLoc, fmt.Errorf("the register %s %d is not known", name, n)
}

// sizeOperands gives each use the size of its definition.
func (l *listing) sizeOperands() error {
	for _, b := range l.blocks {
		for _, in := range slices.Concat(b.phis, b.code) {
			for i := range in.args {
				arg := &in.args[i]
				def, defined := l.temps[arg.id]
				if arg.id != 0 && !defined {
					return fmt.Errorf("%%%d is never defined", arg.id)
				}
				if defined {
					arg.bytes, arg.linear = def.bytes, def.linear
				}
			}
		}
	}
	return nil
}

// renamings maps the temporaries that ACO's allocator made to those that they continue. It numbers them after
// all others: the results of the copies that move a live value, and of the phis that then join its names.
func (l *listing) renamings() map[int]int {
	given := 0
	for _, b := range l.blocks {
		for _, in := range b.code {
			for _, def := range in.defs {
				if in.op != "p_parallelcopy" {
					given = max(given, def.id)
				}
			}
		}
	}
	renamed := map[int]int{}
	continues := func(def, arg operand) bool {
		return def.id > given && arg.id != 0 && def.reg.File() == arg.reg.File() && def.bytes == arg.bytes && def.linear == arg.linear && !def.isSpecial()
	}
	for changed := true; changed; {
		before := len(renamed)
		for _, b := range l.blocks {
			for _, phi := range b.phis {
				if arg, ok := soleArgument(phi, renamed); ok && continues(phi.defs[0], arg) {
					renamed[phi.defs[0].id] = arg.id
				}
			}
			for _, in := range b.code {
				for i := 0; in.op == "p_parallelcopy" && i < len(in.defs); i++ {
					if continues(in.defs[i], in.args[i]) {
						renamed[in.defs[i].id] = in.args[i].id
					}
				}
			}
		}
		changed = len(renamed) > before
	}
	return renamed
}

func original(id int, renamed map[int]int) int {
	for renamed[id] != 0 {
		id = renamed[id]
	}
	return id
}

// soleArgument returns the one value other than itself that a phi not yet renamed takes, if there is just one.
func soleArgument(phi instr, renamed map[int]int) (sole operand, ok bool) {
	self := phi.defs[0].id
	for _, arg := range phi.args {
		arg.id = original(arg.id, renamed)
		if arg.id == 0 || arg.id != self && ok && arg.id != sole.id {
			return sole, false
		}
		if arg.id != self {
			sole, ok = arg, true
		}
	}
	return sole, ok && renamed[self] == 0
}
