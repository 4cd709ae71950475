package ir

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A token's kind is its punctuation or sigil (% $ @), or one of these.
const (
	tokEOF     = 0
	tokNewline = '\n'
	tokWord    = 'a'
	tokNumber  = '0'
	tokString  = '"'
	tokArrow   = '-'
)

type token struct {
	text  string // as written
	pos   Pos
	start int32 // the offset of text
	kind  byte
}

// extent is where a token's text starts and ends. It is small enough to wait
// in the IR, in place of what the text will turn out to mean.
type extent uint64

func (t token) extent() extent { return extent(t.start)<<32 | extent(int(t.start)+len(t.text)) }

func (e extent) start() int32 { return int32(e >> 32) }

func (t token) String() string {
	switch t.kind {
	case tokEOF:
		return "the end of the file"
	case tokNewline:
		return "the end of the line"
	}
	return fmt.Sprintf("%.40q", t.text)
}

// name returns the text without its sigil and quotes.
func (t token) name() string { return nameIn(t.text) }

// keptName is name for what outlives the parser, which only borrows the text.
func (t token) keptName() string { return strings.Clone(t.name()) }

func nameIn(text string) string {
	if text = strings.TrimPrefix(text, "@"); strings.HasPrefix(text, `"`) {
		if unquoted, err := strconv.Unquote(text); err == nil {
			return unquoted
		}
	}
	return text
}

// hintOf returns the name hint in a value's spelling: what precedes its numeric suffixes.
func hintOf(spelling string) string {
	if spelling[0] == '"' {
		quoted, _ := strconv.QuotedPrefix(spelling)
		return nameIn(quoted)
	}
	for {
		stem := spelling
		for stem != "" && isDigit(stem[len(stem)-1]) {
			stem = stem[:len(stem)-1]
		}
		if stem == "" {
			return ""
		}
		if stem == spelling || stem[len(stem)-1] != '.' {
			return spelling
		}
		if spelling = stem[:len(stem)-1]; spelling == "" {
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
		is[c] = (c|0x20)-'a' < 26 || isDigit(c) || c == '_' || c == '.'
	}
	return is
}()

func isBlank(r rune) bool {
	return r == ' ' || r == '\t' || r == '\f' || r >= utf8.RuneSelf && unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b'
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
