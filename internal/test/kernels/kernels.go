// Package kernels offers the programs of package plain both as Go functions and as IR.
package kernels

import (
	"context"

	"github.com/coalesce/coalesce/gossa"
	"github.com/coalesce/coalesce/internal/test/kernels/plain"
	"github.com/coalesce/coalesce/ir"
)

// Kernel is a function from an i32 seed to an i32 digest.
type Kernel struct {
	Name string // of its function in the module that Load returns
	Go   func(seed uint32) uint32
}

// Load imports the kernels and the functions that they call. It must run inside the checkout.
func Load(ctx context.Context) (*ir.Module, error) {
	return gossa.Load(ctx, gossa.Options{}, "github.com/coalesce/coalesce/internal/test/kernels/plain")
}

// All lists the kernels.
func All() []Kernel {
	return []Kernel{
		{"MatrixProduct", plain.MatrixProduct},
		{"Determinant", plain.Determinant},
		{"Mandelbrot", plain.Mandelbrot},
		{"Filter", plain.Filter},
		{"Blur", plain.Blur},
		{"Bodies", plain.Bodies},
		{"RayMarch", plain.RayMarch},
		{"Pendulum", plain.Pendulum},
		{"FNV", plain.FNV},
		{"CRC", plain.CRC},
		{"Adler", plain.Adler},
		{"Murmur", plain.Murmur},
		{"Sip", plain.Sip},
		{"SHA", plain.SHA},
		{"ChaCha", plain.ChaCha},
		{"XTEA", plain.XTEA},
		{"GCD", plain.GCD},
		{"Collatz", plain.Collatz},
		{"Sieve", plain.Sieve},
		{"ModPow", plain.ModPow},
		{"EditDistance", plain.EditDistance},
		{"Queens", plain.Queens},
		{"Machine", plain.Machine},
		{"ShortestPaths", plain.ShortestPaths},
		{"InsertionSort", plain.InsertionSort},
		{"HeapSort", plain.HeapSort},
		{"QuickSort", plain.QuickSort},
		{"MergeSort", plain.MergeSort},
		{"BinarySearch", plain.BinarySearch},
	}
}
