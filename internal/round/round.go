// Package round aligns sizes and offsets.
package round

// Up returns the least multiple of align, a power of two, that is at least n.
func Up[T ~int | ~int32](n, align T) T { return (n + align - 1) & -align }
