package snapshot

import (
	"regexp"
	"strings"
	"sync"
)

// syntax is the little that naming and diffing know of the text in a section.
type syntax struct {
	// start matches a function's first line, and captures its name. End matches its last.
	start, end *regexp.Regexp
	// word matches the names in a line, and what must not be taken for one.
	word *regexp.Regexp
	// value matches a word that is a numbered value, and label the line that
	// defines a numbered label. Each captures the name without its sigil.
	value, label *regexp.Regexp
	// aside matches the lines that mention a name but do not tell it from others.
	aside *regexp.Regexp
	// ownSigil starts the names that are never the input's, even if they have the same number.
	ownSigil byte
	// oneScope is whether names are the whole section's rather than a function's.
	oneScope bool
}

const (
	quoted    = `"(?:[^"\\]|\\.)*"`
	nameRunes = `[\pL\pM\pN_.]`
	irName    = `(?:` + quoted + `|` + nameRunes + `+)`
)

// syntaxes holds that of each section whose functions we know. It is made on first use, as every run of the command would pay for it.
var syntaxes = sync.OnceValue(func() map[string]*syntax {
	irWord := regexp.MustCompile(`[%$@]?` + quoted + nameRunes + `*|[%$@]?` + nameRunes + `+`)
	irValue := regexp.MustCompile(`^[%$]((?:.*\.)?\d+)$`)

	irSyntax := &syntax{
		start: regexp.MustCompile(`^\s*func\s+@(` + irName + `)`),
		end:   regexp.MustCompile(`^\s*}\s*$`),
		word:  irWord,
		value: irValue,
		label: regexp.MustCompile(`^(b\d+|` + nameRunes + `+\.\d+)[:(]`),
	}
	// In a machine function's listing, $ marks a physical register.
	allocSyntax := &syntax{start: irSyntax.start, end: irSyntax.end, word: irWord, value: regexp.MustCompile(`^%((?:.*\.)?\d+)$`)}
	arm64Syntax := &syntax{
		start:    regexp.MustCompile(`^(` + quoted + `|(?:[^\s.L]|L[^_])[^\s:]*|L):`),
		end:      regexp.MustCompile(`^\s*\.cfi_endproc`),
		word:     irWord,
		value:    irValue,
		label:    regexp.MustCompile(`^((?:\.L|L_)` + nameRunes + `*\d):`),
		ownSigil: '$',
	}
	spirvSyntax := &syntax{
		start:    regexp.MustCompile(`^\s*%(\w+) = OpFunction `),
		end:      regexp.MustCompile(`^\s*OpFunctionEnd`),
		word:     regexp.MustCompile(quoted + `|%\w+`),
		value:    regexp.MustCompile(`^%((?:\w*__)?\d+)$`),
		aside:    regexp.MustCompile(`^\s*Op(Name|Decorate|EntryPoint) `),
		ownSigil: '%',
		oneScope: true,
	}
	statsSyntax := &syntax{start: regexp.MustCompile(`^"?@(.*?)"?: \w+ \d`), end: regexp.MustCompile(``)}
	return map[string]*syntax{
		inputSection: irSyntax, "ir": irSyntax, "vec4": irSyntax, "alloc": allocSyntax, "arm64": arm64Syntax, "spirv": spirvSyntax, statsSection: statsSyntax,
	}
})

// syntaxOf returns nil for a section that has no functions that we know of.
func syntaxOf(section string) *syntax { return syntaxes()[section] }

func splitLines(text []byte) []string {
	lines := strings.SplitAfter(string(text), "\n")
	if lines[len(lines)-1] == "" {
		return lines[:len(lines)-1]
	}
	return lines
}

// owners returns the function that each line is in, or "".
func (s *syntax) owners(lines []string) []string {
	owners, open := make([]string, len(lines)), ""
	if s == nil {
		return owners
	}
	for i, line := range lines {
		if start := s.start.FindStringSubmatch(line); start != nil {
			open = start[1]
		}
		owners[i] = open
		if s.end.MatchString(line) {
			open = ""
		}
	}
	return owners
}
