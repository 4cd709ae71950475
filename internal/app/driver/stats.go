package driver

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/regalloc"
	"github.com/coalesce/coalesce/vec4"
)

// Count is one figure of the statistics.
type Count struct {
	Key string
	N   int64
}

// The figures about a machine's files have one of these before the file's name. In JSON each is an object.
const (
	registersOf = "files."
	peakOf      = "peaks."
	stepOf      = "steps."
)

// Counts are figures in the order in which they are printed.
type Counts []Count

type stageStats interface {
	coalesce.Stats | phielim.Stats | arm64.Stats | vec4.Stats | regalloc.Stats
}

// withCounts sets a figure for each integer field of stats, under its JSON name.
func withCounts[S stageStats](counts Counts, stats S) Counts {
	for field, value := range reflect.ValueOf(stats).Fields() {
		if key := field.Tag.Get("json"); key != "" && value.CanInt() {
			*counts.at(key) = value.Int()
		}
	}
	return counts
}

func (c *Counts) at(key string) *int64 {
	i := slices.IndexFunc(*c, func(count Count) bool { return count.Key == key })
	if i < 0 {
		i, *c = len(*c), append(*c, Count{Key: key})
	}
	return &(*c)[i].N
}

// Get returns the figure of the given name, or 0.
func (c Counts) Get(key string) int64 { return *c.at(key) }

func (c Counts) proven() bool { return c.Get("cost") == c.Get("lower_bound") }

// FuncStats are the figures of one function.
type FuncStats struct {
	File, Name string
	Counts
}

// Stats are the figures of some functions.
type Stats []FuncStats

// Total adds up the functions' figures.
func (s Stats) Total() Counts {
	total := Counts{{Key: "values"}, {Key: "registers"}, {Key: "copies"}, {Key: "cost"}}
	if s.ofMachine() {
		total = nil
	}
	for _, f := range s {
		for _, count := range f.Counts {
			*total.at(count.Key) += count.N
		}
	}
	return total
}

// ofMachine reports whether the functions are machine functions, which have no copies and no lower bound.
func (s Stats) ofMachine() bool {
	return len(s) > 0 && !slices.ContainsFunc(s, func(f FuncStats) bool { return !f.ofMachine() })
}

func (c Counts) ofMachine() bool {
	return slices.ContainsFunc(c, func(count Count) bool { return strings.HasPrefix(count.Key, registersOf) })
}

// MachineRegisters returns the registers that a machine function uses in all its files.
func (c Counts) MachineRegisters() (sum int64) {
	for _, count := range c {
		if strings.HasPrefix(count.Key, registersOf) {
			sum += count.N
		}
	}
	return sum
}

func (s Stats) provenFuncs() (n int) {
	for _, f := range s {
		if f.proven() {
			n++
		}
	}
	return n
}

// JSON returns {"total": {…}, "functions": [{…}]}, with a line for each function.
func (s Stats) JSON() []byte {
	out := fmt.Appendf(nil, "{\n  \"total\": {\"functions\": %d", len(s))
	if !s.ofMachine() {
		out = fmt.Appendf(out, `, "proven_functions": %d`, s.provenFuncs())
	}
	out = append(s.Total().appendJSON(out), ",\n  \"functions\": ["...)
	for i, f := range s {
		if i > 0 {
			out = append(out, ',')
		}
		file, _ := json.Marshal(f.File) // strings always marshal
		name, _ := json.Marshal(f.Name)
		out = f.appendJSON(fmt.Appendf(out, "\n    {\"file\": %s, \"name\": %s", file, name))
	}
	return append(out, "\n  ]\n}\n"...)
}

func (c Counts) appendJSON(out []byte) []byte {
	for _, count := range c {
		if !strings.Contains(count.Key, ".") {
			out = fmt.Appendf(out, `, "%s": %d`, count.Key, count.N)
		}
	}
	if !c.ofMachine() {
		return fmt.Appendf(out, `, "proven": %t}`, c.proven())
	}
	for _, prefix := range []string{registersOf, peakOf, stepOf} {
		byFile := map[string]int64{}
		for _, count := range c {
			if file, ok := strings.CutPrefix(count.Key, prefix); ok {
				byFile[file] = count.N
			}
		}
		object, _ := json.Marshal(byFile)
		out = fmt.Appendf(out, `, "%s": %s`, strings.TrimSuffix(prefix, "."), object)
	}
	return append(out, '}')
}

// Text returns a table with a row for each function, and a total if there are several.
func (s Stats) Text() []byte {
	var out bytes.Buffer
	table, total := tabwriter.NewWriter(&out, 0, 0, 2, ' ', tabwriter.AlignRight), s.Total()
	for _, count := range total {
		fmt.Fprintf(table, "%s\t", Printable(strings.TrimPrefix(strings.TrimSuffix(count.Key, "_moves"), registersOf)))
	}
	endRow := func(proven, name string) {
		if !s.ofMachine() {
			fmt.Fprintf(table, "%s\t", proven)
		}
		fmt.Fprintf(table, "  %s\n", name)
	}
	endRow("proven", "function")
	row := func(counts Counts, proven, name string) {
		for _, count := range total {
			fmt.Fprintf(table, "%d\t", counts.Get(count.Key))
		}
		endRow(proven, name)
	}
	manyFiles := len(s) > 0 && s[0].File != s[len(s)-1].File
	for _, f := range s {
		name, proven := "@"+f.Name, "no"
		if manyFiles {
			name = f.File + " " + name
		}
		if f.proven() {
			proven = "yes"
		}
		row(f.Counts, proven, Printable(name))
	}
	if len(s) != 1 {
		row(total, fmt.Sprintf("%d/%d", s.provenFuncs(), len(s)), "total")
	}
	table.Flush()
	return out.Bytes()
}

// Printable quotes text that would break a line or steer a terminal.
func Printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.Quote(text)
	}
	return text
}
