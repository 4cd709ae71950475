package snapshot

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"github.com/sergi/go-diff/diffmatchpatch"
	"golang.org/x/tools/txtar"
)

// describe fills in the diff and the functions that it touches. Now has all of old's sections, in their order.
func (m *Mismatch) describe(path string, old, now *txtar.Archive) (err error) {
	var edits []udiff.Edit
	at, remaining := len(old.Comment), old.Files
	changed := map[string]bool{"": true}
	note := func(function string) {
		if !changed[function] {
			changed[function] = true
			m.Funcs = append(m.Funcs, function)
		}
	}
	for _, section := range now.Files {
		header := fmt.Sprintf("-- %s --\n", section.Name)
		var before []string
		if len(remaining) > 0 && remaining[0].Name == section.Name {
			at, before, remaining = at+len(header), splitLines(remaining[0].Data), remaining[1:]
		} else {
			edits = append(edits, udiff.Edit{Start: at, End: at, New: header})
		}
		after, syntax := splitLines(section.Data), syntaxOf(section.Name)
		ownersBefore, ownersAfter := syntax.owners(before), syntax.owners(after)
		i, j := 0, 0
		for _, common := range append(commonLines(before, after), [2]int{len(before), len(after)}) {
			if removed := strings.Join(before[i:common[0]], ""); removed != "" || j < common[1] {
				edits = append(edits, udiff.Edit{Start: at, End: at + len(removed), New: strings.Join(after[j:common[1]], "")})
				at += len(removed)
			}
			for _, function := range slices.Concat(ownersBefore[i:common[0]], ownersAfter[j:common[1]]) {
				note(function)
			}
			if common[0] < len(before) {
				at += len(before[common[0]])
			}
			i, j = common[0]+1, common[1]+1
		}
	}
	m.Diff, err = udiff.ToUnified(path, path, string(txtar.Format(old)), edits, udiff.DefaultContextLines)
	return err
}

// commonLines returns the places in a and in b of a longest sequence of lines that both have.
func commonLines(a, b []string) (common [][2]int) {
	// The search is quadratic in what differs, so it is spared the lines that only one side has.
	a, placesInA := sharedLines(a, b)
	b, placesInB := sharedLines(b, a)
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0 // with any other it settles for less than the longest
	runesA, runesB, _ := differ.DiffLinesToRunes(strings.Join(a, ""), strings.Join(b, ""))
	for _, run := range differ.DiffMainRunes(runesA, runesB, false) {
		n := utf8.RuneCountInString(run.Text)
		if run.Type == diffmatchpatch.DiffEqual {
			for i := range n {
				common = append(common, [2]int{placesInA[i], placesInB[i]})
			}
		}
		if run.Type != diffmatchpatch.DiffInsert {
			placesInA = placesInA[n:]
		}
		if run.Type != diffmatchpatch.DiffDelete {
			placesInB = placesInB[n:]
		}
	}
	return common
}

// sharedLines returns the lines that other has too, and their places.
func sharedLines(lines, other []string) (shared []string, places []int) {
	has := make(map[string]bool, len(other))
	for _, line := range other {
		has[line] = true
	}
	for i, line := range lines {
		if has[line] {
			shared, places = append(shared, line), append(places, i)
		}
	}
	return shared, places
}
