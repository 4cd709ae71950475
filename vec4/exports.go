package vec4

import "slices"

// placeExports puts into the export register what is computed only to leave,
// and the exported vectors that have to be gathered anyway.
func (c *Context) placeExports() {
	for _, e := range c.exports {
		var sources [4]Lane
		lanes := part(c.lanes, e.lanes)
		for i, a := range lanes {
			if sources[i] = a; int(a) >= c.computed {
				sources[i], c.atoms[a].lane = c.atoms[a].source, At(Out, i)
			}
		}
		for i, a := range sources[:len(lanes)] {
			if a >= 0 && c.onlyExported(&c.bundles[c.atoms[a].bundle], sources[:len(lanes)], e) {
				c.atoms[a].lane = At(Out, i)
			}
		}
	}
}

func (c *Context) onlyExported(b *bundle, sources []Lane, e export) bool {
	for i, a := range c.atomsOf(b) {
		if a.reads != 1 || !slices.Contains(sources, Lane(b.first)+Lane(i)) {
			return false
		}
	}
	return b.at >= e.fence
}
