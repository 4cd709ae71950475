package lex

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A token's kind is its punctuation or sigil (% $ @), or one of these.
const (
	EOF     = 0
	Newline = '\n'
	Word    = 'a'
	Number  = '0'
	Quoted  = '"'
	Arrow   = '-'
)

// Token is a word, a name, a number or a mark.
type Token struct {
	Text  string // as written
	Pos   Pos
	Start int32 // the offset of Text
	Kind  byte
}

// Extent is where a token's text starts and ends. It is small enough to wait
// in the IR, in place of what the text will turn out to mean.
type Extent uint64

// Extent returns where the token is.
func (t Token) Extent() Extent { return Extent(t.Start)<<32 | Extent(int(t.Start)+len(t.Text)) }

// Start returns the offset of the first byte.
func (e Extent) Start() int32 { return int32(e >> 32) }

func (t Token) String() string {
	switch t.Kind {
	case EOF:
		return "the end of the file"
	case Newline:
		return "the end of the line"
	}
	return fmt.Sprintf("%.40q", t.Text)
}

// Name returns the text without its sigil and quotes.
func (t Token) Name() string { return NameIn(t.Text) }

// KeptName is Name for what outlives the parser, which only borrows the text.
func (t Token) KeptName() string { return strings.Clone(t.Name()) }

// NameIn is Token.Name for text alone.
func NameIn(text string) string {
	text = strings.TrimPrefix(text, "@")
	if strings.HasPrefix(text, `"`) {
		if unquoted, err := strconv.Unquote(text); err == nil {
			return unquoted
		}
	}
	return text
}

// HintOf returns the name hint in a value's spelling: what precedes its numeric suffixes.
func HintOf(spelling string) string {
	if spelling[0] == '"' {
		quoted, _ := strconv.QuotedPrefix(spelling)
		return NameIn(quoted)
	}
	for {
		stem := spelling
		for stem != "" && IsDigit(stem[len(stem)-1]) {
			stem = stem[:len(stem)-1]
		}
		if stem == "" {
			return ""
		}
		if stem == spelling || stem[len(stem)-1] != '.' {
			return spelling
		}
		spelling = stem[:len(stem)-1]
		if spelling == "" {
			return ""
		}
	}
}

func isNameRune(r rune) bool {
	if r < utf8.RuneSelf {
		return isNameByte(byte(r))
	}
	return unicode.In(r, unicode.L, unicode.M, unicode.N)
}

func isNameByte(c byte) bool { return nameBytes[c] }

var nameBytes = func() (is [256]bool) {
	for c := range byte(utf8.RuneSelf) {
		is[c] = (c|0x20)-'a' < 26 || IsDigit(c) || c == '_' || c == '.'
	}
	return is
}()

// IsBlank reports whether r only parts tokens.
func IsBlank(r rune) bool {
	return r == ' ' || r == '\t' || r == '\f' || r >= utf8.RuneSelf && unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b'
}

// IsDigit reports whether c is a decimal digit.
func IsDigit(c byte) bool { return c >= '0' && c <= '9' }
