// Package graph holds the graph algorithms that several stages share.
package graph

import "github.com/coalesce/coalesce/internal/scratch"

// Lists is one adjacency list per node, stored back to back.
type Lists struct {
	Start []int32 // one entry per node, and one more
	Items []int32
}

// Of returns the list of node n.
func (l *Lists) Of(n int32) []int32 { return l.Items[l.Start[n]:l.Start[n+1]] }

// Reset empties the lists, ready for Add and Close.
func (l *Lists) Reset() { l.Start, l.Items = append(l.Start[:0], 0), l.Items[:0] }

// Add appends an item to the list being built.
func (l *Lists) Add(item int32) { l.Items = scratch.Append(l.Items, item) }

// Close ends the list being built and starts that of the next node.
func (l *Lists) Close() { l.Start = scratch.Append(l.Start, int32(len(l.Items))) }

// Group makes list k the ascending indices i with keys[i] == k, for k below n.
// Negative keys are left out.
func (l *Lists) Group(n int, keys []int32) {
	start := scratch.Zeroed(l.Start, n+2)
	for _, k := range keys {
		if k >= 0 {
			start[k+2]++
		}
	}
	for k := 2; k < len(start); k++ {
		start[k] += start[k-1]
	}
	l.Items = scratch.Sized(l.Items, int(start[n+1]))
	for i, k := range keys {
		if k >= 0 {
			l.Items[start[k+1]] = int32(i)
			start[k+1]++
		}
	}
	l.Start = start[:n+1]
}
