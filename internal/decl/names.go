package decl

import (
	"strconv"
	"strings"
)

// Names is a scope of identifiers. The zero Names is empty.
type Names struct{ next map[string]int }

// Take marks names as used.
func (n *Names) Take(names ...string) {
	for _, name := range names {
		n.Unique(name)
	}
}

// Unique returns name, with a number after it if it has been used.
func (n *Names) Unique(name string) string {
	if n.next == nil {
		n.next = map[string]int{}
	}
	unique := name
	for n.next[unique] > 0 {
		n.next[name]++
		unique = name + strconv.Itoa(n.next[name])
	}
	n.next[unique] = 1
	return unique
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool {
		return (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	})
}

// Exported returns the ASCII letters and digits of text in camel case. The
// fallback goes in front if they do not start with a letter.
func Exported(text, fallback string) string {
	var name strings.Builder
	for _, word := range words(text) {
		name.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return lettered(name.String(), fallback)
}

// Snake is Exported with underscores between the words, whose case stays.
func Snake(text, fallback string) string { return lettered(strings.Join(words(text), "_"), fallback) }

func lettered(name, fallback string) string {
	if name == "" || name[0] <= '9' {
		return fallback + name
	}
	return name
}
