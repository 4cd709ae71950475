//go:build !tuning

package tuning

import "errors"

// Switchable reports whether this build can turn heuristics off.
const Switchable = false

// On reports whether a heuristic is in use. In the product, all are.
func On(Heuristics) bool { return true }

// Without needs the build tag.
func Without(Heuristics, func() error) error {
	return errors.New("turning heuristics off needs -tags tuning")
}
