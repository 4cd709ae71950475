// Package conformance holds the end-to-end tests, in which programs that share
// nothing with the product judge its output. docs/testing.md describes them.
package conformance
