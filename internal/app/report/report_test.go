package report_test

import (
	"context"
	"encoding/json"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/internal/app/report"
	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/testenv"
)

const helpers = `
const all = selector => [...document.querySelectorAll(selector)];
const texts = selector => [...new Set(all(selector).map(node => node.textContent.trim()))].join("|");
const click = node => node.dispatchEvent(new MouseEvent("click", { bubbles: true }));
const named = (selector, text) => all(selector).find(node => node.textContent.trim() === text);
`

// browse opens the page of an input in Chromium, runs the body of a function there, and returns the object that it returns.
func browse(t *testing.T, in *driver.Input, script string) map[string]string {
	t.Parallel()
	out, err := driver.Compile(t.Context(), in, driver.Options{Emit: driver.HTML, Check: true, Options: coalesce.Options{Scope: coalesce.ScopeAll}})
	require.NoError(t, err)
	page, err := report.Page(out.Report)
	require.NoError(t, err)

	dir := t.TempDir()
	probe := "<script>{" + helpers + `document.documentElement.dataset.result = JSON.stringify({ ...(() => {` + script + "})(), faults: faults.concat(all(\"[src], [href]\")).join() });}</script>"
	watch := `<title>coalesce</title><script>const faults = []; onerror = e => faults.push(e); onsecuritypolicyviolation = e => faults.push(e.blockedURI);</script>`
	page = regexp.MustCompile("<title>coalesce</title>").ReplaceAllLiteral(page, []byte(watch))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "page.html"), append(page, probe...), 0o600))

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, testenv.Tool(t, "chromium"), "--headless", "--no-sandbox", "--disable-gpu", "--window-size=1440,900",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom", "file://"+filepath.Join(dir, "page.html")).Output()
	require.NoError(t, err)
	found := regexp.MustCompile(`data-result="([^"]*)"`).FindSubmatch(dom)
	require.NotNil(t, found, "the test's script failed")
	var result map[string]string
	require.NoError(t, json.Unmarshal([]byte(html.UnescapeString(string(found[1]))), &result))
	require.Empty(t, result["faults"])
	delete(result, "faults")
	return result
}

func TestClicks(t *testing.T) {
	in, err := driver.OneSource(testenv.Path(t, "testdata", "cases", "lost-copy.ir"), nil).Load(t.Context(), nil)
	require.NoError(t, err)
	got := browse(t, in, `
		click(named("#ssa span", "%x.1"));
		const seen = {
			ssa: texts("#ssa span.marked"), phiFree: texts("#phiFree .line.marked"), assembly: texts("#assembly .line.marked"),
			bars: texts(".bar.marked"), cfg: texts("#cfg .node.marked"), tree: texts("#dominators .node"), peak: texts("#rangesNote"),
		};
		click(all("#phiFree .line.copy")[0]);
		return { ...seen, copy: texts("#details p"), edges: "" + all("#cfg .edge.copy.marked").length };`)
	assert.Equal(t, "%x.1", got["ssa"])
	assert.Contains(t, got["phiFree"], "= add $x, 1")
	assert.Contains(t, got["assembly"], "add")
	assert.Equal(t, "%x.1", got["bars"])
	assert.Equal(t, "loop", got["cfg"])
	assert.Equal(t, "entry|loop|done", got["tree"])
	assert.Contains(t, got["peak"], "at most 4 values")
	assert.Contains(t, got["copy"], "%x is kept alive by its use in ret %x in done")
	assert.Equal(t, "1", got["edges"])
}

func TestHostileNamesStayTextAndARefusedFunctionHasItsPage(t *testing.T) {
	const name = `</script><img src=x onerror=alert(1)><!--`
	in, err := driver.Decode(name, []byte(`func @"`+name+`"(%"`+name+`": i32) -> i32 {
entry:
  jump "`+name+`"
"`+name+`":
  %0: i32 = opaque "`+name+`" %"`+name+`"
  ret %0
}`))
	require.NoError(t, err)
	got := browse(t, in, `
		click(all("#ssa span")[0]);
		return { images: "" + all("img").length, details: texts("#details p"), title: document.title, refusal: texts(".refusal"), nodes: "" + all("#cfg .node").length };`)
	assert.Equal(t, "0", got["images"])
	assert.Equal(t, "2", got["nodes"])
	for _, key := range []string{"details", "title", "refusal"} {
		assert.Contains(t, got[key], name, key)
	}
}

func TestLargestKernelOfGio(t *testing.T) {
	largest := slices.MaxFunc(corpus.Shaders(t, corpus.GioCompute), func(a, b corpus.Shader) int { return len(a.SPIRV) - len(b.SPIRV) })
	in, err := driver.Decode(largest.Name, largest.SPIRV)
	require.NoError(t, err)
	got := browse(t, in, `
		const inSight = (pane, selector) => all(pane + " " + selector).some(node => {
			const box = node.getBoundingClientRect(), frame = all(pane)[0].getBoundingClientRect();
			return box.bottom > frame.top && box.top < frame.bottom && box.right > frame.left && box.left < frame.right;
		});
		all("#find")[0].value = all("#ssa .header span[data-value]").at(-1).textContent;
		all("#find")[0].dispatchEvent(new Event("input"));
		const lost = ["#ssa", "#phiFree", "#cfg", "#dominators", "#ranges"].filter(pane => !inSight(pane, ".marked"));
		return { lost: lost.join(), note: texts("#cfgNote") };`)
	assert.Empty(t, got["lost"], "panes that did not scroll to the value")
	assert.Contains(t, got["note"], "120 of ")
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
