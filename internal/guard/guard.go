// Package guard keeps panics from crossing the public API.
package guard

import "fmt"

// Recover turns a panic into *err when an entry point defers it directly. A
// panic means a fault in this library or IR that was edited into an invalid state.
func Recover(err *error, stage string) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error in %s: %v", stage, cause)
	}
}
