package ir

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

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

// failAtOffset is failAt for a place whose line and column were not kept.
func (l *lexer) failAtOffset(offset int32, format string, args ...any) {
	l.failAt(l.posOf(offset), format, args...)
}

func (l *lexer) posOf(offset int32) Pos {
	from := lexer{src: l.src, line: 1}
	from.skipTo(int(offset))
	return from.pos()
}

func (l *lexer) pos() Pos { return Pos{l.line, uint32(l.offset-l.lineStart) + 1} }

// skipTo moves forward without reading tokens.
func (l *lexer) skipTo(offset int) {
	skipped := l.src[l.offset:offset]
	if last := strings.LastIndexAny(skipped, "\r\n"); last >= 0 {
		l.line += uint32(strings.Count(skipped, "\n") + strings.Count(skipped, "\r") - strings.Count(skipped, "\r\n"))
		l.lineStart, skipped = l.offset+last+1, skipped[last+1:]
	}
	l.offset, l.lineStart = offset, l.lineStart+len(skipped)-utf8.RuneCountInString(skipped)
}

func (l *lexer) textOf(e extent) string { return l.src[e.start():uint32(e)] }

func (l *lexer) expected(what string) { l.failAt(l.tok.pos, "expected %s, found %s", what, l.tok) }

// next returns the current token and moves to the one after it.
func (l *lexer) next() token {
	current := l.tok
	l.advance()
	return current
}

func (l *lexer) advance() {
	src, start := l.src, l.offset
	for start < len(src) && src[start] == ' ' {
		start++
	}
	if l.offset = start; start < len(src) && (src[start] < ' ' && src[start] != '\n' || src[start] == ';' || src[start] >= utf8.RuneSelf) {
		l.skipBlanks()
		start = l.offset
	}
	l.tok.pos, l.tok.start = l.pos(), int32(start)
	l.tok.kind = l.scan()
	l.tok.text = src[start:l.offset]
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
			if !isBlank(r) {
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
	if r == '/' || r == '#' {
		l.failAt(l.tok.pos, "unexpected character %q: a comment starts with ;", r)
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
	src, start, end := l.src, l.offset, l.offset
	for {
		for end < len(src) && isNameByte(src[end]) {
			end++
		}
		if end == len(src) || src[end] < utf8.RuneSelf {
			break
		}
		r, size := utf8.DecodeRuneInString(src[end:])
		if !isNameRune(r) {
			break
		}
		end += size
		l.lineStart += size - 1
	}
	l.offset = end
	return end > start
}

func (l *lexer) scanString() bool {
	if l.peekByte() != '"' {
		return false
	}
	quoted, err := strconv.QuotedPrefix(l.src[l.offset:])
	if err != nil {
		l.failAt(l.tok.pos, "the quoted text is not closed, or holds a bad escape")
	}
	if strings.ContainsFunc(quoted, unicode.IsControl) || !utf8.ValidString(quoted) {
		l.failAt(l.tok.pos, "the quoted text holds a control character or is not UTF-8: write it with escapes, as in \\x1b")
	}
	l.offset += len(quoted)
	l.lineStart += len(quoted) - utf8.RuneCountInString(quoted)
	return true
}

func (l *lexer) accept(kind byte) bool {
	if l.tok.kind != kind {
		return false
	}
	l.advance()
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
		l.advance()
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
