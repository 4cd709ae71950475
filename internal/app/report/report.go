// Package report writes a self-contained HTML page that shows how functions were allocated.
//
// The page is data, as JSON, and a script that draws it. The script sets only
// text nodes, so no name from the input can become markup. Graphs are laid out
// in the browser by dagre 3.1.5 (npm @dagrejs/dagre, MIT licence), which is kept in dagre/.
package report

import (
	"bytes"
	_ "embed"
	"encoding/json"
)

var (
	//go:embed page.html
	page string
	//go:embed page.css
	style string
	//go:embed elements.js
	elementsScript string
	//go:embed graphs.js
	graphsScript string
	//go:embed chart.js
	chartScript string
	//go:embed panes.js
	panesScript string
	//go:embed selection.js
	selectionScript string
	//go:embed navigation.js
	navigationScript string
	//go:embed dagre/dagre.min.js
	dagre string
	//go:embed dagre/LICENSE
	dagreLicence string
)

// Page returns the page for the given functions.
func Page(funcs []*Func) ([]byte, error) {
	out := bytes.NewBufferString(page + "<style>\n" + style + "</style>\n<script id=\"data\" type=\"application/json\">")
	end := "</script>\n<script>\n/* dagre\n" + dagreLicence + "*/\n" + dagre + "</script>\n<script>\n" +
		elementsScript + graphsScript + chartScript + panesScript + selectionScript + navigationScript + "</script>\n"
	// The encoder escapes <, > and &, so the data cannot end its element.
	err := json.NewEncoder(roomy{out, len(end)}).Encode(funcs)
	out.WriteString(end)
	return out.Bytes(), err
}

// roomy keeps spare bytes after what is written, so that a large page is not copied to add its end.
type roomy struct {
	out   *bytes.Buffer
	spare int
}

func (r roomy) Write(data []byte) (int, error) {
	r.out.Grow(len(data) + r.spare)
	return r.out.Write(data)
}
