//go:build tuning

package tuning

// Switchable reports whether this build can turn heuristics off.
const Switchable = true

var off Heuristics

// On reports whether a heuristic is in use.
func On(h Heuristics) bool { return off&h == 0 }

// Without runs do with some heuristics off. Nothing else may compile meanwhile.
func Without(h Heuristics, do func() error) error {
	off = h
	defer func() { off = 0 }()
	return do()
}
