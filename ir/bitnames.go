package ir

import (
	"fmt"
	"strings"
)

// String returns the names of the flags, as in "Relaxed|Pinned", or "0".
func (f Flags) String() string {
	return bitNames(uint32(f), "Relaxed NonUniform Pinned Addressed Exclusive")
}

// String returns the names of the traits, as in "Lanewise|Signed", or "0".
func (t Trait) String() string {
	return bitNames(uint32(t), `Rearranges Composes Lanewise Compares Converts Signed Transcendental Geometric Matrix
		Packs Derived Memory Atomic Calls Terminates Impure Effects`)
}

func bitNames(set uint32, names string) string {
	var present []string
	for i, name := range strings.Fields(names) {
		if set&(1<<i) != 0 {
			present = append(present, name)
			set &^= 1 << i
		}
	}
	if set != 0 || present == nil {
		present = append(present, fmt.Sprint(set))
	}
	return strings.Join(present, "|")
}
