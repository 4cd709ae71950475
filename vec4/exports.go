package vec4

import "slices"

// placeExports puts into the export register what is computed only to leave,
// and the exported vectors that have to be gathered anyway.
func (l *lowered) placeExports() {
	for _, e := range l.exports {
		var sources [4]Lane
		lanes := part(l.lanes, e.lanes)
		for i, a := range lanes {
			sources[i] = a
			if int(a) >= l.capacity {
				sources[i] = l.atoms[a].source
				l.atoms[a].lane = At(Out, i)
			}
		}
		for i, a := range sources[:len(lanes)] {
			if a >= 0 && l.onlyExported(&l.bundles[l.atoms[a].bundle], sources[:len(lanes)], e) {
				l.atoms[a].lane = At(Out, i)
			}
		}
	}
}

func (l *lowered) onlyExported(b *bundle, sources []Lane, e export) bool {
	for i, a := range l.atomsOf(b) {
		if a.reads != 1 || !slices.Contains(sources, Lane(b.first)+Lane(i)) {
			return false
		}
	}
	return b.at >= e.fence && !b.inScratch
}
