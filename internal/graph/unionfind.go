package graph

import "github.com/coalesce/coalesce/internal/scratch"

// Find returns the root of x in a union-find forest whose roots are their own parents.
func Find(parent []int32, x int32) int32 {
	for parent[x] != x {
		parent[x] = parent[parent[x]]
		x = parent[x]
	}
	return x
}

// Singletons returns a union-find forest of n roots, reusing the given storage.
func Singletons(parent []int32, n int) []int32 {
	parent = scratch.Sized(parent, n)
	for i := range parent {
		parent[i] = int32(i)
	}
	return parent
}
