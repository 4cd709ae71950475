package report_test

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/internal/app/report"
	"github.com/coalesce/coalesce/internal/test/testenv"
)

var screenshots = flag.String("screenshots", "", "a folder for a picture of the page at the end of each test")

const helpers = `
var faults = [];
onerror = e => faults.push(e);
onsecuritypolicyviolation = e => faults.push(e.blockedURI);
var all = selector => [...document.querySelectorAll(selector)], one = selector => all(selector)[0];
var texts = selector => [...new Set(all(selector).map(node => node.textContent.trim()))].join("|");
var named = (selector, text) => all(selector).find(node => node.textContent.trim() === text);
var inSight = (pane, selector) => all(pane + " " + selector).some(node => {
	const box = node.getBoundingClientRect(), frame = one(pane).getBoundingClientRect();
	return box.bottom > frame.top && box.top < frame.bottom && box.right > frame.left && box.left < frame.right;
});
`

// browser is a tab of Chromium at 1280 × 720, driven through its debugging pipe, so that keys and clicks are real.
type browser struct {
	t       *testing.T
	session string
}

// browse opens the page of some inputs.
func browse(t *testing.T, options driver.Options, inputs ...*driver.Input) *browser {
	program := testenv.Tool(t, "chromium")
	var funcs []*report.Func
	for _, in := range inputs {
		options.Emit, options.Check = driver.HTML, true
		out, err := driver.Compile(t.Context(), in, options)
		require.NoError(t, err)
		funcs = append(funcs, out.Report...)
	}
	page, err := report.Page(funcs)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "page.html")
	require.NoError(t, os.WriteFile(path, page, 0o600))

	b := newTab(t, program)
	b.call("Page.enable", `{}`)
	b.call("Page.addScriptToEvaluateOnNewDocument", `{"source": %s}`, quote(helpers))
	b.resize(1280, 720)
	b.open("file://" + path)
	t.Cleanup(func() {
		if *screenshots != "" {
			var shot struct{ Data []byte }
			require.NoError(t, json.Unmarshal(b.call("Page.captureScreenshot", `{}`), &shot))
			require.NoError(t, os.WriteFile(filepath.Join(*screenshots, filepath.Base(t.Name())+".png"), shot.Data, 0o600))
		}
		require.Empty(t, b.eval(`faults.concat(all("[src], [href]:not([href^='#'])")).join()`))
	})
	return b
}

// chromium is shared by the tests, one after the other, since it is slow to start.
var chromium struct {
	cmd      *exec.Cmd
	requests *os.File
	pipe     *os.File
	replies  *bufio.Reader
	calls    int
}

func TestMain(m *testing.M) {
	m.Run()
	if chromium.cmd != nil {
		chromium.requests.Close() // which ends it
		_ = chromium.cmd.Wait()
	}
}

func launch(t *testing.T, program string) {
	theirIn, ourOut, err := os.Pipe()
	require.NoError(t, err)
	defer theirIn.Close()
	ourIn, theirOut, err := os.Pipe()
	require.NoError(t, err)
	defer theirOut.Close()
	cmd := exec.Command(program, "--headless", "--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe", "about:blank")
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	require.NoError(t, cmd.Start())
	chromium.cmd, chromium.requests, chromium.pipe, chromium.replies = cmd, ourOut, ourIn, bufio.NewReader(ourIn)
}

func newTab(t *testing.T, program string) *browser {
	if chromium.cmd == nil {
		launch(t, program)
	}
	require.NoError(t, chromium.pipe.SetReadDeadline(time.Now().Add(3*time.Minute)))
	b := &browser{t: t}
	var ids struct{ TargetID, SessionID string }
	require.NoError(t, json.Unmarshal(b.call("Target.createTarget", `{"url": "about:blank"}`), &ids))
	require.NoError(t, json.Unmarshal(b.call("Target.attachToTarget", `{"targetId": %q, "flatten": true}`, ids.TargetID), &ids))
	b.session = fmt.Sprintf(`"sessionId": %q,`, ids.SessionID)
	t.Cleanup(func() { (&browser{t: t}).call("Target.closeTarget", `{"targetId": %q}`, ids.TargetID) })
	return b
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // strings always marshal
	return quoted
}

type message struct {
	ID            int
	Method        string
	Result, Error json.RawMessage
}

func (b *browser) await(wanted func(message) bool) message {
	for {
		data, err := chromium.replies.ReadBytes(0)
		require.NoError(b.t, err)
		var m message
		require.NoError(b.t, json.Unmarshal(data[:len(data)-1], &m))
		if wanted(m) {
			return m
		}
	}
}

func (b *browser) send(method, params string, args ...any) {
	chromium.calls++
	_, err := fmt.Fprintf(chromium.requests, `{%s "id": %d, "method": %q, "params": %s}`+"\x00", b.session, chromium.calls, method, fmt.Sprintf(params, args...))
	require.NoError(b.t, err)
}

func (b *browser) call(method, params string, args ...any) json.RawMessage {
	b.send(method, params, args...)
	reply := b.await(func(m message) bool { return m.ID == chromium.calls })
	require.Empty(b.t, string(reply.Error), method)
	return reply.Result
}

// load runs a command that loads a document.
func (b *browser) load(method, params string, args ...any) {
	b.send(method, params, args...)
	b.await(func(m message) bool { return m.Method == "Page.frameStoppedLoading" })
}

func (b *browser) open(url string) { b.load("Page.navigate", `{"url": %s}`, quote(url)) }

func (b *browser) back() { b.load("Runtime.evaluate", `{"expression": "history.back()"}`) }

func (b *browser) resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride", `{"width": %d, "height": %d, "deviceScaleFactor": 1, "mobile": false}`, width, height)
}

// eval returns the value of an expression as text, once the page has drawn what came before.
func (b *browser) eval(expression string) string {
	b.t.Helper()
	script := "new Promise(done => requestAnimationFrame(() => setTimeout(done))).then(() => String(" + expression + "))"
	var reply struct {
		Result           struct{ Value, Description string }
		ExceptionDetails json.RawMessage
	}
	require.NoError(b.t, json.Unmarshal(b.call("Runtime.evaluate", `{"expression": %s, "awaitPromise": true}`, quote(script)), &reply))
	require.Empty(b.t, string(reply.ExceptionDetails), expression)
	return reply.Result.Value
}

// click puts the pointer on the middle of the node that an expression gives.
func (b *browser) click(node string) {
	b.t.Helper()
	b.eval(`(target = ` + node + `).scrollIntoView({block: "nearest", inline: "nearest"})`)
	x, y, _ := strings.Cut(b.eval(`(box => [box.x + Math.min(box.width / 2, 30), box.y + box.height / 2])(target.getBoundingClientRect())`), ",")
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", `{"type": %q, "x": %s, "y": %s, "button": "left", "clickCount": 1}`, event, x, y)
	}
}

func (b *browser) press(keys ...string) {
	codes := map[string]int{"Tab": 9, "Enter": 13, "Escape": 27, "ArrowRight": 39, "ArrowDown": 40}
	for _, key := range keys {
		text := ""
		if key == "Enter" {
			text = "\r"
		}
		b.call("Input.dispatchKeyEvent", `{"type": "keyDown", "key": %q, "windowsVirtualKeyCode": %d, "text": %q}`, key, codes[key], text)
		b.call("Input.dispatchKeyEvent", `{"type": "keyUp", "key": %q, "windowsVirtualKeyCode": %d}`, key, codes[key])
	}
}

func (b *browser) find(text string) {
	b.eval(`(one("#find").focus(), one("#find").select())`)
	b.call("Input.insertText", `{"text": %s}`, quote(text))
}
