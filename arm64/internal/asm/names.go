package asm

import (
	"fmt"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"
)

// Symbols returns the symbol of each function. A name that is a C
// identifier stays as it is, and so do dots after the first character. Any other
// byte becomes "$" and two hex digits, and a name defined twice ends in "$$" and its index.
func (p *Program) Symbols() []string {
	symbols := make([]string, len(p.Funcs))
	seen := make(map[string]bool, len(p.Funcs))
	for i := range p.Funcs {
		var b []byte
		for at, c := range []byte(p.Funcs[i].Name) {
			letter := c == '_' || c|0x20 >= 'a' && c|0x20 <= 'z'
			if letter || at > 0 && (c == '.' || c >= '0' && c <= '9') {
				b = append(b, c)
				continue
			}
			if at == 0 {
				b = append(b, "_$"...) // not every assembler lets a symbol start with $
			}
			b = fmt.Appendf(b, "$%02x", c)
		}
		if len(b) == 0 {
			b = append(b, "_$"...)
		}
		defined := len(p.Funcs[i].Code) > 0
		if defined && seen[string(b)] {
			b = strconv.AppendInt(append(b, "$$"...), int64(i), 10)
		}
		symbols[i] = string(b)
		seen[symbols[i]] = seen[symbols[i]] || defined
	}
	return symbols
}

// AppendComment writes text as a comment that ends with its line, for an
// assembler, the C preprocessor or Go. It adds no newline.
func AppendComment(b, text []byte) []byte {
	b = append(b, "// "...)
	if !slices.ContainsFunc(text, func(c byte) bool { return c < ' ' || c > '~' || c == '\\' || c == '?' }) {
		return append(b, text...)
	}
	previous := ' '
	for _, r := range string(text) {
		// A backslash, also when spelt as the trigraph ??/, would join the next line to this one.
		if !unicode.IsPrint(r) || r == '\\' || r == '/' && previous == '?' {
			r = utf8.RuneError
		}
		b, previous = utf8.AppendRune(b, r), r
	}
	return b
}
