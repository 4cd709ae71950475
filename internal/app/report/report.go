// Package report writes a self-contained HTML page that shows how functions were allocated.
//
// The page is data, as JSON, and a script that draws it. The script sets only
// text nodes, so no name from the input can become markup. Graphs are laid out
// in the browser by dagre 3.1.5 (npm @dagrejs/dagre, MIT licence), which is kept in dagre/.
package report

import (
	_ "embed"
	"encoding/json"
	"slices"
)

var (
	//go:embed page.html
	page string
	//go:embed page.css
	style string
	//go:embed page.js
	pageScript string
	//go:embed charts.js
	chartsScript string
	//go:embed dagre/dagre.min.js
	dagre string
	//go:embed dagre/LICENSE
	dagreLicence string
)

// Page returns the page for the given functions.
func Page(funcs []*Func) ([]byte, error) {
	// Marshal escapes <, > and &, so the data cannot end its element.
	data, err := json.Marshal(funcs)
	return slices.Concat(
		[]byte(page+"<style>\n"+style+"</style>\n<script id=\"data\" type=\"application/json\">"), data,
		[]byte("</script>\n<script>\n/* dagre\n"+dagreLicence+"*/\n"+dagre+"</script>\n<script>\n"+chartsScript+pageScript+"</script>\n"),
	), err
}
