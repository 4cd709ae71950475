package driver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/coalesce/coalesce/ir"
)

// Func finds a function with a body by its name, with or without the @, or by that of its entry point.
func (in *Input) Func(name string) (*ir.Func, error) {
	m, bare := in.Module, strings.TrimPrefix(name, "@")
	f := cmp.Or(m.Func(name), m.Func(bare))
	if i := slices.IndexFunc(m.Entries, func(e ir.EntryPoint) bool { return e.Name == bare }); f == nil && i >= 0 {
		f = m.Funcs[m.Entries[i].Func]
	}
	switch {
	case in.Machine != nil:
		return nil, fileErrorf(in.Name, "the file holds machine functions, whose operations have no meaning; they are for --emit alloc")
	case f == nil:
		var names []string
		for _, f := range in.Bodies() {
			names = append(names, "@"+Printable(f.Name))
		}
		return nil, in.noFunc(bare, names)
	case len(f.Blocks) == 0:
		return nil, f.Errorf(f.Pos, "the function is only declared")
	}
	return f, nil
}

func (in *Input) noFunc(name string, names []string) error {
	return fileErrorf(in.Name, "there is no function @%s%s", Printable(name), Suggest("@"+name, names))
}

// Bodies lists the functions that have one.
func (in *Input) Bodies() []*ir.Func {
	return slices.DeleteFunc(slices.Clone(in.Module.Funcs), func(f *ir.Func) bool { return len(f.Blocks) == 0 })
}

// Suggest returns the end of a message that lists the names nearest to a
// mistyped one. All of them start with a sigil.
func Suggest(typed string, names []string) string {
	const shown, compared = 5, 100
	if len(names) == 0 {
		return ""
	}
	typed = strings.ToLower(typed)
	distance := make(map[string]int, len(names))
	for _, name := range names {
		lower := strings.ToLower(name[:min(len(name), compared)])
		distance[name] = levenshtein.ComputeDistance(typed, lower)
		if strings.Contains(lower, typed[1:]) {
			distance[name] = min(distance[name], 1)
		}
	}
	names = slices.SortedStableFunc(slices.Values(names), func(a, b string) int { return distance[a] - distance[b] })
	names = names[:min(len(names), shown)]
	near := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return distance[name] > max(2, len(typed)/3) })
	if len(near) == 0 {
		return "; the nearest names are " + strings.Join(names, ", ")
	}
	return fmt.Sprintf("; did you mean %s?", strings.Join(near, " or "))
}
