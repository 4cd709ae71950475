//go:build !tuning

package tuning

// On reports whether a heuristic is in use. In the product, all are.
func On(Heuristics) bool { return true }
