package main

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/coalesce/coalesce/ir"
)

// frame is what allocation decides for a function as a whole.
type frame struct {
	order     []ir.Block
	slotBytes int
	saved     []place
}

const quad = 3 // the index of a place's name at 64 bits

func move(dst, src place) string {
	if strings.HasPrefix(dst[quad], "%xmm") && strings.HasPrefix(src[quad], "%xmm") {
		return "movaps " + src[quad] + ", " + dst[quad]
	}
	return "movq " + src[quad] + ", " + dst[quad]
}

func exchange(a, b place) string { return "xchgq " + a[quad] + ", " + b[quad] }

func loadConstant(dst place, v valueInfo) string {
	switch {
	case v.isFloat:
		return fmt.Sprintf(".pushsection .rodata; .balign 8; 9: .quad %#x; .popsection; movq 9b(%%rip), %s", v.bits, dst[quad])
	case v.bits <= math.MaxUint32:
		return fmt.Sprintf("movl $%d, %s", v.bits, dst[quad-1])
	}
	return fmt.Sprintf("movabsq $%d, %s", int64(v.bits), dst[quad])
}

var placeholder = regexp.MustCompile(`\{(e?)(\d+)([bwlq]?)\}`)

type emitter struct {
	f *function
	frame
	lines []string
}

func emit(out *strings.Builder, f *function, frame frame) {
	e := &emitter{f: f, frame: frame}
	e.add(f.name+":", "pushq %rbp", "movq %rsp, %rbp")
	for _, register := range e.saved {
		e.add("pushq " + register[quad])
	}
	if size := f.slotsStart() + e.slotBytes + len(e.saved)%2*8; size > 0 {
		e.add(fmt.Sprintf("subq $%d, %%rsp", size))
	}
	for _, b := range e.order {
		e.block(int(b))
	}
	fmt.Fprintf(out, "\t.text\n\t.globl %s\n\t.type %[1]s, @function\n", f.name)
	for i, line := range e.lines {
		switch {
		case i+1 < len(e.lines) && line+":" == "jmp "+e.lines[i+1]:
		case strings.HasSuffix(line, ":"):
			fmt.Fprintln(out, line)
		default:
			fmt.Fprintln(out, "\t"+line)
		}
	}
}

func (e *emitter) add(lines ...string) { e.lines = append(e.lines, lines...) }

func (e *emitter) label(b int) string { return fmt.Sprintf(".L%s.%d", e.f.name, b) }

// block gives each edge that has moves a block of its own. The last edge comes first, so the terminator falls into it.
func (e *emitter) block(id int) {
	b := e.f.blocks[id]
	targets := make([]string, len(b.edges))
	for i, edge := range b.edges {
		targets[i] = e.label(edge.to)
		if len(edge.moves) > 0 {
			targets[i] = fmt.Sprint(e.label(id), ".", i)
		}
	}
	e.add(e.label(id) + ":")
	for _, in := range b.code {
		e.add(in.before...)
		e.instr(in, targets)
	}
	for i := len(b.edges) - 1; i >= 0; i-- {
		if edge := b.edges[i]; len(edge.moves) > 0 {
			e.add(targets[i] + ":")
			e.add(edge.moves...)
			e.add("jmp " + e.label(edge.to))
		}
	}
}

func (e *emitter) instr(in *instr, targets []string) {
	if in.text == "ret" {
		for i, register := range e.saved {
			e.add(fmt.Sprintf("movq %d(%%rbp), %s", -8*(i+1), register[quad]))
		}
		e.add("leave")
	}
	text := placeholder.ReplaceAllStringFunc(in.text, func(text string) string {
		parts := placeholder.FindStringSubmatch(text)
		n, _ := strconv.Atoi(parts[2]) // the pattern allows only digits
		if parts[1] != "" {
			return targets[n]
		}
		return in.places[n][strings.Index("bwlq", parts[3])]
	})
	if text != "" {
		e.add(strings.Split(text, "\n")...)
	}
}
