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
	kind byte
	text string // as written
	pos  Pos
}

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
func (t token) name() string {
	text := t.text
	if t.kind == '@' {
		text = text[1:]
	}
	if strings.HasPrefix(text, `"`) {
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
		return token{text: quoted}.name()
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

func isNameByte(c byte) bool { return (c|0x20)-'a' < 26 || isDigit(c) || c == '_' || c == '.' }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// syntaxError unwinds the parser; Parse turns it into its error.
type syntaxError struct {
	pos Pos
	msg string
}

type lexer struct {
	src       string
	offset    int
	line      uint32
	lineStart int // moved past continuation bytes, so that columns count characters
	tok       token
}

func (l *lexer) failAt(pos Pos, format string, args ...any) {
	panic(syntaxError{pos, fmt.Sprintf(format, args...)})
}

func (l *lexer) expected(what string) { l.failAt(l.tok.pos, "expected %s, found %s", what, l.tok) }

// next returns the current token and moves to the one after it.
func (l *lexer) next() token {
	current := l.tok
	l.skipBlanks()
	start := l.offset
	l.tok.pos = Pos{l.line, uint32(start-l.lineStart) + 1}
	l.tok.kind = l.scan()
	l.tok.text = l.src[start:l.offset]
	return current
}

func (l *lexer) peekByte() byte {
	if l.offset < len(l.src) {
		return l.src[l.offset]
	}
	return 0
}

func (l *lexer) skipBlanks() {
	for l.offset < len(l.src) {
		switch c := l.src[l.offset]; {
		case c == ' ' || c == '\t' || c == '\f':
			l.offset++
		case c == ';':
			for l.offset < len(l.src) && l.src[l.offset] != '\n' && l.src[l.offset] != '\r' {
				l.offset++
			}
		case c < utf8.RuneSelf:
			return
		default:
			r, size := utf8.DecodeRuneInString(l.src[l.offset:])
			if !unicode.IsSpace(r) && r != '\ufeff' && r != '\u200b' {
				return
			}
			l.offset += size
			l.lineStart += size - 1
		}
	}
}

func (l *lexer) scan() byte {
	if l.offset == len(l.src) {
		return tokEOF
	}
	c := l.src[l.offset]
	l.offset++
	switch c {
	case '\r', '\n':
		if c == '\r' && l.peekByte() == '\n' {
			l.offset++
		}
		l.line, l.lineStart = l.line+1, l.offset
		return tokNewline
	case '(', ')', '[', ']', '{', '}', '<', '>', ',', ':', '=':
		return c
	case '%', '$', '@':
		if quoted := l.scanString(); !l.scanName() && !quoted {
			l.failAt(l.tok.pos, "expected a name after %c", c)
		}
		return c
	case '-', '+':
		if c == '-' && l.peekByte() == '>' {
			l.offset++
			return tokArrow
		}
		return l.scanNumber()
	}
	l.offset--
	switch {
	case isDigit(c) || c == '.':
		return l.scanNumber()
	case l.scanString():
		return tokString
	case l.scanName():
		return tokWord
	}
	r, size := utf8.DecodeRuneInString(l.src[l.offset:])
	if r == utf8.RuneError && size == 1 {
		l.failAt(l.tok.pos, "byte 0x%02x is not UTF-8: save the file as UTF-8", c)
	}
	l.failAt(l.tok.pos, "unexpected character %q", r)
	return tokEOF
}

func (l *lexer) scanNumber() byte {
	for l.scanName() {
		sign, exponent := l.peekByte(), l.src[l.offset-1]|0x20
		if (sign != '-' && sign != '+') || (exponent != 'e' && exponent != 'p') {
			break
		}
		l.offset++
	}
	return tokNumber
}

func (l *lexer) scanName() bool {
	start := l.offset
	for l.offset < len(l.src) {
		if c := l.src[l.offset]; isNameByte(c) {
			l.offset++
			continue
		} else if c < utf8.RuneSelf {
			break
		}
		r, size := utf8.DecodeRuneInString(l.src[l.offset:])
		if !isNameRune(r) {
			break
		}
		l.offset += size
		l.lineStart += size - 1
	}
	return l.offset > start
}

func (l *lexer) scanString() bool {
	if l.peekByte() != '"' {
		return false
	}
	quoted, err := strconv.QuotedPrefix(l.src[l.offset:])
	if err != nil {
		l.failAt(l.tok.pos, "the quoted text is not closed, or holds a bad escape")
	}
	l.offset += len(quoted)
	l.lineStart += len(quoted) - utf8.RuneCountInString(quoted)
	return true
}

func (l *lexer) accept(kind byte) bool {
	if l.tok.kind != kind {
		return false
	}
	l.next()
	return true
}

func (l *lexer) acceptWord(word string) bool { return l.tok.text == word && l.accept(tokWord) }

func (l *lexer) expect(kind byte, what string) token {
	if l.tok.kind != kind {
		l.expected(what)
	}
	return l.next()
}

func (l *lexer) skipNewlines() {
	for l.tok.kind == tokNewline {
		l.next()
	}
}

// comma accepts a comma, after which a line may break.
func (l *lexer) comma() bool {
	found := l.accept(',')
	if found {
		l.skipNewlines()
	}
	return found
}

// list reads comma-separated items up to and including the closing bracket.
func (l *lexer) list(closing byte, item func()) {
	for l.skipNewlines(); !l.accept(closing); {
		item()
		if l.skipNewlines(); !l.comma() && l.tok.kind != closing {
			l.expected(fmt.Sprintf(`"," or "%c"`, closing))
		}
	}
}

func (l *lexer) atLineEnd() bool {
	return l.tok.kind == tokNewline || l.tok.kind == tokEOF || l.tok.kind == '}'
}

func (l *lexer) endLine() {
	if !l.atLineEnd() {
		l.expected("the end of the line")
	}
	l.skipNewlines()
}

// count reads a whole number no greater than limit.
func (l *lexer) count(what string, limit int64) int {
	tok := l.expect(tokNumber, what)
	n, err := strconv.ParseInt(tok.text, 10, 64)
	if err != nil || n < 0 || n > limit {
		l.failAt(tok.pos, "%s must be a whole number up to the limit of %d, not %s", what, limit, tok)
	}
	return int(n)
}
