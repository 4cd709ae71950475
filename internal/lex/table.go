package lex

import (
	"hash/maphash"
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
)

// Table maps names to ids. It stands in for a Go map, which would scatter
// %1000 and %1001 and so miss the cache at every name of a large function.
// Here names that differ only at the end are neighbours, as they are in the text.
type Table struct {
	seed    maphash.Seed
	buckets []int32 // the first entry of each chain, or 0; a power of two of them
	entries []nameEntry
}

type nameEntry struct {
	name     string
	id, next int32
}

// Reset empties the table and makes room for that many names.
func (t *Table) Reset(names int) {
	if t.entries == nil {
		t.seed = maphash.MakeSeed()
	}
	t.entries = append(slices.Grow(t.entries[:0], names+1), nameEntry{})
	t.rehash(names)
}

func (t *Table) rehash(names int) {
	size := 16
	for size < 2*names {
		size *= 2
	}
	t.buckets = scratch.Zeroed(t.buckets, size)
	for i := 1; i < len(t.entries); i++ {
		bucket := t.bucket(t.entries[i].name)
		t.entries[i].next, *bucket = *bucket, int32(i)
	}
}

func (t *Table) bucket(name string) *int32 {
	stem := max(0, len(name)-2)
	var ending uint64
	for _, c := range []byte(name[stem:]) {
		ending = 10*ending + uint64(c)
	}
	return &t.buckets[(maphash.String(t.seed, name[:stem])+ending)&uint64(len(t.buckets)-1)]
}

// Find returns the id of name, or 0 and false.
func (t *Table) Find(name string) (id int32, ok bool) {
	for i := *t.bucket(name); i != 0; i = t.entries[i].next {
		if entry := &t.entries[i]; entry.name == name {
			return entry.id, true
		}
	}
	return 0, false
}

// Has reports whether name is filed.
func (t *Table) Has(name string) bool {
	_, ok := t.Find(name)
	return ok
}

// Add files a name that is not there yet.
func (t *Table) Add(name string, id int32) { t.addTo(t.bucket(name), name, id) }

// Intern returns the id of name, which it files under the given one if it is not there yet.
func (t *Table) Intern(name string, id int32) int32 {
	bucket := t.bucket(name)
	for i := *bucket; i != 0; i = t.entries[i].next {
		if entry := &t.entries[i]; entry.name == name {
			return entry.id
		}
	}
	t.addTo(bucket, name, id)
	return id
}

func (t *Table) addTo(bucket *int32, name string, id int32) {
	t.entries = append(t.entries, nameEntry{name, id, *bucket})
	*bucket = int32(len(t.entries) - 1)
	if len(t.entries) > len(t.buckets) {
		t.rehash(len(t.entries))
	}
}

// IsEmpty reports whether no name is filed.
func (t *Table) IsEmpty() bool { return len(t.entries) == 1 }
