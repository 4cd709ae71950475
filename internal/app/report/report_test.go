package report_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/ir"
)

var scopeAll = driver.Options{Options: coalesce.Options{Scope: coalesce.ScopeAll}}

func load(t *testing.T, path string) *driver.Input {
	in, err := driver.OneSource(testenv.Path(t, path), nil).Load(t.Context(), nil)
	require.NoError(t, err)
	return in
}

func decode(t *testing.T, name, data string) *driver.Input {
	in, err := driver.Decode(name, []byte(data))
	require.NoError(t, err)
	return in
}

func number(t *testing.T, text string) float64 {
	n, err := strconv.ParseFloat(text, 64)
	require.NoError(t, err)
	return n
}

func TestClicks(t *testing.T) {
	b := browse(t, scopeAll, load(t, "testdata/cases/lost-copy.ir"))
	b.click(`named("#ssa span", "%x.1")`)
	assert.Equal(t, "%x.1", b.eval(`texts("#ssa span.marked")`))
	assert.Contains(t, b.eval(`texts("#phiFree .line.marked")`), "= add $x, 1")
	assert.Contains(t, b.eval(`texts("#assembly .line.marked")`), "add")
	assert.Equal(t, "%x.1", b.eval(`texts(".bar.marked")`))
	assert.Equal(t, "loop", b.eval(`texts("#cfg .node.marked")`))
	assert.Equal(t, "entry|loop|done", b.eval(`texts("#dominators .node")`))
	assert.Contains(t, b.eval(`texts("#rangesNote")`), "at most 4 values")
	b.click(`one("#phiFree .line.copy")`)
	assert.Contains(t, b.eval(`texts("#details p")`), "%x is kept alive by its use in ret %x in done")
	assert.Equal(t, "1", b.eval(`all("#cfg .edge.copy.marked").length`))
}

func TestKeyboardReachesCopiesValuesAndBlocks(t *testing.T) {
	b := browse(t, scopeAll, load(t, "testdata/cases/swap.ir"))
	tabTo := func(selector string) {
		for presses := 0; b.eval(`document.activeElement.matches("`+selector+`")`) != "true"; presses++ {
			require.Less(t, presses, 40, selector)
			b.press("Tab")
		}
	}
	tabTo("#ssa [data-value]")
	b.press("ArrowDown", "ArrowRight")
	value := b.eval(`document.activeElement.textContent`)
	b.press("Enter")
	assert.Equal(t, value, b.eval(`texts("#ssa span.marked")`))

	tabTo("#copies button:nth-child(2)")
	b.press("Enter")
	assert.Contains(t, b.eval(`document.activeElement.textContent`), b.eval(`texts("#details p:first-child")`))
	assert.Greater(t, number(t, b.eval(`all("#details p").length`)), 1.0)

	tabTo("#cfg [data-block]")
	b.press("ArrowDown", "Enter")
	assert.Equal(t, "block "+b.eval(`document.activeElement.textContent`), b.eval(`texts("#details p:first-child")`))
}

func TestEveryEdgeOfRealLoopsIsInItsPicture(t *testing.T) {
	var inputs []*driver.Input
	for _, shader := range corpus.Shaders(t, corpus.Transitions) {
		inputs = append(inputs, decode(t, shader.Name, string(shader.SPIRV)))
	}
	b := browse(t, driver.Options{}, append(inputs, load(t, "testdata/cases/swap.ir"))...)
	assert.Greater(t, number(t, b.eval(`(looping = functions.filter(f => f.blocks.some(block => block.depth))).length`)), 10.0)
	assert.Empty(t, b.eval(`looping.filter(f => {
		location.hash = addressOf(f);
		route();
		const frame = one("#cfg svg").getBoundingClientRect();
		return all("#cfg .edge").map(edge => edge.getBoundingClientRect())
			.some(box => box.left < frame.left || box.right > frame.right || box.top < frame.top || box.bottom > frame.bottom);
	}).map(f => f.file)`))
}

func TestPanesEnlargeAndPicturesZoom(t *testing.T) {
	b := browse(t, driver.Options{}, load(t, "spirv/testdata/generated.spv"))
	tool := func(name string) { b.click(`one("#cfg").parentNode.querySelector(".` + name + `")`) }
	tool("enlarge")
	assert.Equal(t, "1280", b.eval(`one("#cfg").offsetWidth`))
	tool("fit")
	assert.Equal(t, "true", b.eval(`one("#cfg").scrollHeight <= one("#cfg").clientHeight && one("#cfg").scrollWidth <= one("#cfg").clientWidth`))
	fitted := number(t, b.eval(`one("#cfg svg").getAttribute("height")`))
	tool("in")
	assert.InDelta(t, 1.4*fitted, number(t, b.eval(`one("#cfg svg").getAttribute("height")`)), 1)
	b.press("Escape")
	assert.Less(t, number(t, b.eval(`one("#cfg").offsetWidth`)), 400.0)
}

func TestDashedBlocksLeadToEveryCaseOfALargeSwitch(t *testing.T) {
	var targets, cases strings.Builder
	for i := range 400 {
		fmt.Fprintf(&targets, ", %d: case%[1]d", i)
		fmt.Fprintf(&cases, "case%d:\n  jump done(%[1]d)\n", i)
	}
	b := browse(t, scopeAll, decode(t, "switch.ir", "func @f(%n: i32) -> i32 {\nentry:\n  switch %n, done(%n)"+targets.String()+"\n"+cases.String()+"done(%r: i32):\n  ret %r\n}"))
	b.eval(`seen = new Set()`)
	for range 11 {
		b.click(`one("#cfg .node.cut")`)
		b.eval(`all("#cfg .node").forEach(node => seen.add(node.textContent))`)
	}
	assert.Equal(t, "402", b.eval(`seen.size`))
}

func TestTheAddressKeepsTheFunctionAndTheSelection(t *testing.T) {
	b := browse(t, scopeAll, load(t, "spirv/testdata/generated.spv"))
	first := b.eval(`document.title`)
	b.eval(`one("#functions").focus()`)
	b.press("ArrowDown")
	require.NotEqual(t, first, b.eval(`document.title`))
	b.click(`all("#ssa span[data-value]")[2]`)
	const state = `[document.title, one("#functions").value, texts("#ssa span.marked"), texts("#details p")]`
	want, address := b.eval(state), b.eval(`location.href`)
	b.open("about:blank")
	b.back()
	assert.Equal(t, want, b.eval(state))
	b.back()
	assert.Equal(t, first, b.eval(`document.title`))
	b.open("about:blank")
	b.open(address)
	assert.Equal(t, want, b.eval(state))
}

func TestAssemblyBelongsToItsOwnValues(t *testing.T) {
	b := browse(t, scopeAll, decode(t, "a.ir", `
func @f(%n: i32, %start: i32) -> i32 {
entry:
  %unread: i32 = mul %n, 77
  jump loop(305419896, %start)
loop(%i: i32, %sum: i32):
  %sum.1: i32 = xor %sum, %i
  %i.1: i32 = add %i, 1
  %0: bool = slt %sum.1, %n
  br %0, loop(%i.1, %sum.1), done
done:
  ret %sum.1
}`))
	const constant = `all("#assembly .line").filter(line => /#(0x5678|22136|0x1234|4660|0x12345678)\b/.test(line.textContent))`
	b.click(`named("#ssa span", "%start")`)
	assert.Equal(t, "false", b.eval(constant+`.some(line => line.matches(".marked"))`))
	b.click(constant + `[0]`)
	assert.Equal(t, "%i", b.eval(`texts("#ssa span.marked")`))
	b.click(`named("#ssa span", "%unread")`)
	assert.Contains(t, b.eval(`texts("#details p")`), "it is not in the assembly: nothing reads it")
}

func TestAFunctionThatIsNoEntryPointKeepsItsAssembly(t *testing.T) {
	b := browse(t, driver.Options{Func: "helper"}, decode(t, "a.ir", `
global @data: struct { i32 } storage binding 0, 0
entry main GLCompute @main size 1, 1, 1
func @main() {
entry:
  call @helper()
  ret
}
func @helper() {
entry:
  %p: ptr<i32> = access @data, 0
  store %p, 7
  ret
}`))
	assert.Empty(t, b.eval(`texts(".refusal")`))
	assert.Contains(t, b.eval(`texts("#assembly .line")`), "str ")
}

func TestAFolderOpensOnATable(t *testing.T) {
	var inputs []*driver.Input
	for _, c := range testenv.Cases(t) {
		inputs = append(inputs, load(t, "testdata/cases/"+c.Name+".ir"))
	}
	b := browse(t, scopeAll, inputs...)
	b.click(`all("tbody tr").find(row => row.cells[0].textContent === "swap.ir").querySelector("a")`)
	assert.Contains(t, b.eval(`one("#functions").value`), "@f in swap.ir")
	b.back()
	for column, key := range []string{"registers", "copies", "cost", "spills"} {
		figures := func() (all []float64) {
			for text := range strings.SplitSeq(b.eval(fmt.Sprintf(`all("tbody tr").map(row => row.cells[%d].textContent)`, column+2)), ",") {
				all = append(all, number(t, text))
			}
			return all
		}
		b.click(`one("#sort-` + key + `")`)
		falling := figures()
		b.click(`one("#sort-` + key + `")`)
		rising := figures()
		assert.True(t, slices.IsSorted(rising), key)
		assert.Less(t, rising[0], falling[0], key)
		slices.Reverse(falling)
		assert.Equal(t, rising, falling, key)
	}
}

func TestTheTableHasTheCostOfTheMovesThatAreMade(t *testing.T) {
	out, err := driver.Compile(t.Context(), load(t, "testdata/cases/swap.ir"), driver.Options{Emit: driver.HTML, Target: "linux", Stats: true})
	require.NoError(t, err)
	stats := out.Stats[0]
	require.Greater(t, stats.Get("move_cost"), stats.Get("cost"), "a cycle takes one more move")
	assert.Equal(t, stats.Get("move_cost"), out.Report[0].Figures.Cost)
}

func TestFind(t *testing.T) {
	b := browse(t, scopeAll, load(t, "testdata/cases/lost-copy.ir"))
	b.find("oo")
	assert.Equal(t, "block loop", b.eval(`texts("#details p:first-child")`))
	b.find("%x")
	assert.Equal(t, "%x, 1 of 2", b.eval(`one("#found").value`))
	b.press("Enter")
	assert.Equal(t, "%x.1", b.eval(`texts("#ssa span.marked")`))
	b.find("nothing")
	assert.Equal(t, "not found", b.eval(`one("#found").value`))
	assert.Equal(t, "0", b.eval(`all(".marked").length`))
}

func TestCopiesOfARealKernel(t *testing.T) {
	largest := slices.MaxFunc(corpus.Shaders(t, corpus.GioCompute), func(a, b corpus.Shader) int { return len(a.SPIRV) - len(b.SPIRV) })
	b := browse(t, scopeAll, decode(t, largest.Name, string(largest.SPIRV)))
	assert.Contains(t, b.eval(`texts("#cfgNote")`), "120 of ")
	b.find(b.eval(`all("#ssa .header span[data-value]").at(-1).textContent`))
	assert.Empty(t, b.eval(`["#ssa", "#phiFree", "#cfg", "#dominators", "#ranges"].filter(pane => !inSight(pane, ".marked"))`))

	assert.Empty(t, b.eval(`fn.copies.slice(0, 12).filter((c, copy) => {
		follow({ copy });
		return [c.src, c.dst].some(v => fn.values[v]?.live && !inSight("#ranges", ".pinned .bar.marked[data-value='" + v + "']"));
	}).map(c => c.title)`), "copies whose ranges are not both in view")

	b.eval(`one("#copies").scrollTop = 1e6`)
	scrolled := b.eval(`one("#copies").scrollTop`)
	require.NotEqual(t, "0", scrolled)
	b.click(`all("#copies button").at(-1)`)
	assert.Equal(t, scrolled, b.eval(`one("#copies").scrollTop`))
}

func TestAnotherFunctionStartsAtItsTop(t *testing.T) {
	long := "func @%s(%%x: i32) -> i32 {\nentry:\n" + strings.Repeat("  opaque \"work\" %%x\n", 300) + "  ret %%x\n}\n"
	b := browse(t, scopeAll, decode(t, "a.ir", fmt.Sprintf(long, "f")+fmt.Sprintf(long, "g")))
	b.eval(`(one("#ssa").scrollTop = one("#phiFree").scrollTop = one("#ranges").scrollLeft = 500, one("#functions").focus())`)
	b.press("ArrowDown")
	assert.Equal(t, "@g · coalesce,0,0,0", b.eval(`[document.title, one("#ssa").scrollTop, one("#phiFree").scrollTop, one("#ranges").scrollLeft]`))
	assert.Contains(t, b.eval(`texts("#summary")`), "1 value, 1 register,")
}

func TestEachCopyOfAnEdgeMarksIt(t *testing.T) {
	b := browse(t, scopeAll, load(t, "testdata/cases/swap.ir"))
	for i := range 2 {
		b.click(fmt.Sprintf(`all("#copies button")[%d]`, i))
		assert.Equal(t, "1", b.eval(`all("#cfg .edge.marked").length`))
	}
}

func TestMarksAreLegibleInBothSchemes(t *testing.T) {
	b := browse(t, scopeAll, load(t, "testdata/cases/exit-reads-old-array.ir"))
	b.eval(`contrast = (...colours) => {
		const canvas = document.createElement("canvas").getContext("2d");
		const [a, b] = colours.map(colour => {
			canvas.fillStyle = colour;
			canvas.fillRect(0, 0, 1, 1);
			const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(c => c <= 10 ? c / 255 / 12.92 : ((c / 255 + 0.055) / 1.055) ** 2.4);
			return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
		});
		return Math.max(a / b, b / a);
	}`)
	for _, scheme := range []string{"light", "dark"} {
		b.call("Emulation.setEmulatedMedia", `{"features": [{"name": "prefers-color-scheme", "value": %q}]}`, scheme)
		for _, contrast := range []string{
			`all("span.marked").map(getComputedStyle).map(style => contrast(style.color, style.backgroundColor))`,
			`all(".node.marked").map(node => contrast(...[...node.children].map(part => getComputedStyle(part).fill)))`,
			`all(".bar").map(bar => contrast(getComputedStyle(bar).fill, getComputedStyle(one(".caption")).fill))`,
		} {
			assert.GreaterOrEqual(t, number(t, b.eval(contrast+`.reduce((x, y) => Math.min(x, y))`)), 4.5, "%s: %s", scheme, contrast)
		}
	}
}

func TestTheChartFollowsTheWindow(t *testing.T) {
	b := browse(t, scopeAll, load(t, "testdata/cases/swap.ir"))
	const spare = `one("#ranges").getBoundingClientRect().right - one("#ranges .rows").getBoundingClientRect().right`
	before := number(t, b.eval(spare))
	b.resize(1800, 900)
	assert.InDelta(t, before, number(t, b.eval(spare)), 1)
	assert.Equal(t, "true", b.eval(`inSight("#ranges", ".bar.marked") && inSight("#phiFree", ".line.marked")`))
}

func TestAnInputWithNoFunctionSaysSo(t *testing.T) {
	b := browse(t, scopeAll, &driver.Input{Module: ir.NewModule()})
	assert.Contains(t, b.eval(`document.body.innerText`), "no function with a body")
}

func TestAMachineFunctionShowsItsRegistersOverTime(t *testing.T) {
	b := browse(t, driver.Options{Budget: map[string]int{"v": 6}}, decode(t, "gpu.ir", `
machine gpu {
  file v[64] bytes 4 granule 4 exchanges
  file s[8] bytes 4 uniform
  class v1: v
  class v4: v size 4
  class s1: s
}
func @sum {
entry:
  %image: s1 at s0, %lane: v1 at v0, %scale: v1 at v1, %bias: v1 at v2 = arguments
  jump loop(%lane)
loop(%at: v1):
  %texel: v4 = load %image, %at
  %r: v1, %g: v1, %b: v1, %a: v1 = split %texel
  %out: v4 = collect %g, %r, %b, %a
  store %image, %at, %out
  %next: v1 = add %at
  branch loop(%next), done
done:
  end %scale, %bias, %lane
}`))
	assert.Contains(t, b.eval(`texts("#rangesNote")`), "budget 6")
	assert.Equal(t, "budget of v: 6", b.eval(`texts("text.limit")`))
	assert.Contains(t, b.eval(`texts("#ranges .left:not(.top, .pinned) text")`), "$v7|$s0|slot0")
	assert.Equal(t, "true", b.eval(`all(".tuple").length >= 2 && all(".rows .bar.slot").length > 0`))
	b.click(`named("#ssa span", "%texel")`)
	assert.GreaterOrEqual(t, number(t, b.eval(`new Set(all(".rows .bar.marked").map(bar => bar.getAttribute("y"))).size`)), 4.0)
	b.click(`all("#copies button").find(button => button.textContent.includes("spill of"))`)
	assert.Contains(t, b.eval(`texts("#details p")`), "loaded from its slot")
	assert.Contains(t, b.eval(`texts("#phiFree .line.copy.marked")`), " = $v")
	assert.Equal(t, "true", b.eval(`inSight("#ranges", ".edit.marked") && inSight("#ranges", ".pinned .bar.slot")`))
}

func TestHostileNamesStayTextAndARefusedFunctionHasItsPage(t *testing.T) {
	const name = `</script><img src=x onerror=alert(1)><!--`
	text := strings.ReplaceAll("func @NAME(%NAME: i32) -> i32 {\nentry:\n  jump NAME\nNAME:\n  %0: i32 = opaque NAME %NAME\n  ret %0\n}", "NAME", `"`+name+`"`)
	b := browse(t, scopeAll, decode(t, name, text), decode(t, "b.ir", text))
	assert.Contains(t, b.eval(`texts("td")`), name)
	b.click(`one("tbody a")`)
	b.click(`one("#ssa span")`)
	assert.Equal(t, "0,2", b.eval(`[all("img").length, all("#cfg .node").length]`))
	for _, place := range []string{`texts("#details p")`, `document.title`, `texts(".refusal")`} {
		assert.Contains(t, b.eval(place), name, place)
	}
}

// Copies of the source become moves or nothing, which must not put the other lines out of step.
func TestPhiFreeLinesBelongToTheirInstructions(t *testing.T) {
	operation := regexp.MustCompile(`^  (?:\S+(?:: .*)? = )?([a-z]+) `)
	for _, options := range []driver.Options{{}, scopeAll} {
		options.Emit = driver.HTML
		out, err := driver.Compile(t.Context(), load(t, "spirv/testdata/generated.spv"), options)
		require.NoError(t, err)
		compared := 0
		for _, f := range out.Report {
			inSSA := map[string][]string{}
			for _, l := range f.SSA {
				if op := operation.FindStringSubmatch(l.Text); op != nil {
					inSSA[fmt.Sprint(l.Values)] = append(inSSA[fmt.Sprint(l.Values)], op[1])
				}
			}
			for _, l := range f.PhiFree {
				if op := operation.FindStringSubmatch(l.Text); op != nil && len(l.Values) > 0 && l.Copies == nil {
					require.Contains(t, inSSA[fmt.Sprint(l.Values)], op[1], l.Text)
					compared++
				}
			}
		}
		assert.Greater(t, compared, 500)
	}
}

func TestThePageGrowsLikeItsFunction(t *testing.T) {
	for _, shape := range gen.Shapes {
		size := func(instrs int) int {
			out, err := driver.Compile(t.Context(), &driver.Input{Module: testenv.Parse(t, string(shape.Build(instrs).Text()))}, driver.Options{Emit: driver.HTML})
			require.NoError(t, err)
			data, err := json.Marshal(out.Report)
			require.NoError(t, err)
			return len(data)
		}
		assert.Less(t, size(4000), 5*size(1000), shape.Name)
	}
}
