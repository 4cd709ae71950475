package bind

import (
	"fmt"
	"strings"

	"github.com/coalesce/coalesce/arm64/shader"
	"github.com/coalesce/coalesce/internal/decl"
	"github.com/coalesce/coalesce/ir"
)

const dispatchStatuses = "It returns 0, or 2 if a buffer is too short and it did nothing."

func (p Program) dispatches() []shader.Dispatch {
	if p.Layout == nil {
		return nil
	}
	return p.Layout.Dispatches
}

// dispatchesByFunc returns the dispatch of which each function is a form, if any.
func (p Program) dispatchesByFunc() map[int32]*shader.Dispatch {
	byFunc := map[int32]*shader.Dispatch{}
	for i, d := range p.dispatches() {
		if d.Obstacle == "" {
			byFunc[d.Func], byFunc[d.Range] = &p.Layout.Dispatches[i], &p.Layout.Dispatches[i]
		}
	}
	return byFunc
}

// obstacles says which shaders have no dispatch, and why.
func (p Program) obstacles() (text string) {
	for _, d := range p.dispatches() {
		if d.Obstacle != "" {
			text += "\n" + comment(fmt.Sprintf("@%s has no dispatch, which cannot have %s.", p.Module.Funcs[d.Entry.Func].Name, d.Obstacle)) + "\n"
		}
	}
	return text
}

// constant is a figure of a dispatch.
type constant struct {
	name  string
	value int
}

func constantsOf(d *shader.Dispatch) []constant {
	return []constant{
		{"size_x", d.Size[0]}, {"size_y", d.Size[1]}, {"size_z", d.Size[2]},
		{"workgroup_bytes", d.WorkgroupBytes}, {"stack_bytes", d.StackBytes},
	}
}

const (
	constantsDoc = "The size of a workgroup, its memory, and the stack that a dispatch needs, which holds that memory."
	rangeDoc     = "runs count of the x by y by z workgroups, from the number first on, with x fastest.\n// Threads may share the struct. " + dispatchStatuses
)

// cDispatch returns what precedes the declaration of a dispatch's function, and its parameters after the first.
func (p Program) cDispatch(names *decl.Names, name string, f *ir.Func, d *shader.Dispatch) (doc, params string) {
	params = ", uint32_t x, uint32_t y, uint32_t z"
	if f.Index == d.Func {
		return fmt.Sprintf("\n// %s runs x by y by z workgroups. It needs neither the built-ins nor the workgroup set.\n// %s", name, dispatchStatuses), params
	}
	doc = "\n// " + constantsDoc + "\nenum {\n"
	for _, c := range constantsOf(d) {
		doc += fmt.Sprintf("\t%s = %d,\n", cName(names, p.Module.Funcs[d.Entry.Func].Name+"_"+c.name, "f"), c.value)
	}
	return fmt.Sprintf("%s};\n\n// %s %s", doc, name, rangeDoc), params + ", uint64_t first, uint64_t count"
}

// goDispatcher is the Go side of the dispatches.
type goDispatcher struct {
	Invocation, Spread string
	Shaders            []goShader
}

type goShader struct {
	Name, Range string
	Constants   []string
	Buffers     []goBuffer
}

type goBuffer struct {
	Field   string
	MinSize int
}

// The imports are renamed, so that they cannot clash with a name of the user's package.
const goImports = `
import (
	fmt_ "fmt"
	runtime_ "runtime"
	sync_ "sync"
	atomic_ "sync/atomic"
	time_ "time"
)
`

// These are formats and no templates: text/template keeps the linker from dropping any method of the program.
const goRun = `
// ` + constantsDoc + `
const (
	%[1]s
)

// %[2]s runs x by y by z workgroups, spread over goroutines. It needs neither the built-ins nor
// the workgroup set. If a buffer is too short, it does nothing and returns an error.
func %[2]s(invocation *%[3]s, x, y, z uint32) error {
	shared := *invocation
%[4]s	%[5]s(uint64(x)*uint64(y)*uint64(z), func(first, count uint64) { %[6]s(&shared, x, y, z, first, count) })
	return nil
}
`

const goBufferCheck = `	if n := len(shared.%[1]s); n < %[2]d {
		return fmt_.Errorf("the buffer %[1]s has %%d bytes, and needs at least %[2]d", n)
	}
`

const goSpread = `
// %[1]s hands out workgroups in order. The collector waits for a call of assembly
// to return, so each call gets as many as take about a tenth of a millisecond.
func %[1]s(groups uint64, run func(first, count uint64)) {
	const slice = 100 * time_.Microsecond
	threads := uint64(runtime_.GOMAXPROCS(0))
	var next atomic_.Uint64
	work := func() {
		for count := uint64(1); ; {
			first := next.Add(count) - count
			if first >= groups {
				return
			}
			start := time_.Now()
			run(first, count)
			if time_.Since(start) > slice {
				count = (count + 1) / 2
			} else if count < 256 && 8*threads*count <= groups {
				count *= 2
			}
		}
	}
	var others sync_.WaitGroup
	for n := uint64(1); n < threads && n < groups; n++ {
		others.Add(1)
		go func() {
			defer others.Done()
			work()
		}()
	}
	work()
	others.Wait()
}
`

// goShaderOf describes a dispatch whose range form has the given name.
func (p Program) goShaderOf(names *decl.Names, fields []string, d *shader.Dispatch, rangeName string) goShader {
	entry := p.Module.Funcs[d.Entry.Func].Name
	s := goShader{Name: names.Unique(decl.Exported(p.Module.Funcs[d.Func].Name, "F")), Range: rangeName}
	for _, c := range constantsOf(d) {
		s.Constants = append(s.Constants, fmt.Sprintf("%s = %d", names.Unique(decl.Exported(entry+"_"+c.name, "F")), c.value))
	}
	for _, i := range d.Buffers {
		s.Buffers = append(s.Buffers, goBuffer{fields[i], p.Layout.Fields[i].MinSize})
	}
	return s
}

func (g *goDispatcher) text() (imports, code string) {
	if len(g.Shaders) == 0 {
		return "", ""
	}
	var text strings.Builder
	for _, s := range g.Shaders {
		checks := ""
		for _, buffer := range s.Buffers {
			checks += fmt.Sprintf(goBufferCheck, buffer.Field, buffer.MinSize)
		}
		fmt.Fprintf(&text, goRun, strings.Join(s.Constants, "\n\t"), s.Name, g.Invocation, checks, g.Spread, s.Range)
	}
	fmt.Fprintf(&text, goSpread, g.Spread)
	imports = goImports
	if !strings.Contains(text.String(), "fmt_.") {
		imports = strings.Replace(imports, "\tfmt_ \"fmt\"\n", "", 1)
	}
	return imports, text.String()
}
