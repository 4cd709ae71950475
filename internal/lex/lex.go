// Package lex reads the tokens of text IR, and spells names so that they read
// back. The parsers of functions and of machine functions share it.
package lex

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
	"unsafe"
)

// Pos is a line and a column, both counted from 1.
type Pos struct{ Line, Col uint32 }

func (p Pos) String() string { return fmt.Sprintf("%d:%d", p.Line, p.Col) }

// Fault is the panic that unwinds a parser, whose entry point turns it into its error.
type Fault struct {
	Pos Pos
	Msg string
}

// Lexer stands at one token of a text. A copy of it is a bookmark.
type Lexer struct {
	Src       string
	Offset    int // just past Tok
	line      uint32
	lineStart int // moved past continuation bytes, so that columns count characters
	Tok       Token
}

// New returns a lexer that stands before the first token. It borrows text.
func New(text []byte) Lexer {
	return Lexer{Src: strings.TrimPrefix(unsafe.String(unsafe.SliceData(text), len(text)), "\ufeff"), line: 1}
}

// FailAt panics with a Fault.
func (l *Lexer) FailAt(pos Pos, format string, args ...any) {
	panic(Fault{pos, fmt.Sprintf(format, args...)})
}

// FailAtOffset is FailAt for a place whose line and column were not kept.
func (l *Lexer) FailAtOffset(offset int32, format string, args ...any) {
	l.FailAt(l.PosOf(offset), format, args...)
}

// PosOf finds the line and column of an offset, in time linear in it.
func (l *Lexer) PosOf(offset int32) Pos {
	from := Lexer{Src: l.Src, line: 1}
	from.SkipTo(int(offset))
	return from.pos()
}

func (l *Lexer) pos() Pos { return Pos{l.line, uint32(l.Offset-l.lineStart) + 1} }

// SkipTo moves forward without reading tokens.
func (l *Lexer) SkipTo(offset int) {
	skipped := l.Src[l.Offset:offset]
	if last := strings.LastIndexAny(skipped, "\r\n"); last >= 0 {
		l.line += uint32(strings.Count(skipped, "\n") + strings.Count(skipped, "\r") - strings.Count(skipped, "\r\n"))
		l.lineStart, skipped = l.Offset+last+1, skipped[last+1:]
	}
	l.Offset, l.lineStart = offset, l.lineStart+len(skipped)-utf8.RuneCountInString(skipped)
}

// TextOf returns the text of an extent.
func (l *Lexer) TextOf(e Extent) string { return l.Src[e.Start():uint32(e)] }

// Expected fails at the current token, which is not what was wanted.
func (l *Lexer) Expected(what string) { l.FailAt(l.Tok.Pos, "expected %s, found %s", what, l.Tok) }

// Next returns the current token and moves to the one after it.
func (l *Lexer) Next() Token {
	current := l.Tok
	l.Advance()
	return current
}

// Advance moves to the next token.
func (l *Lexer) Advance() {
	src, start := l.Src, l.Offset
	for start < len(src) && src[start] == ' ' {
		start++
	}
	l.Offset = start
	if start < len(src) && (src[start] < ' ' && src[start] != '\n' || src[start] == ';' || src[start] >= utf8.RuneSelf) {
		l.skipBlanks()
		start = l.Offset
	}
	l.Tok.Pos, l.Tok.Start = l.pos(), int32(start)
	l.Tok.Kind = l.scan()
	l.Tok.Text = src[start:l.Offset]
}

func (l *Lexer) peekByte() byte {
	if l.Offset < len(l.Src) {
		return l.Src[l.Offset]
	}
	return 0
}

func (l *Lexer) skipBlanks() {
	for l.Offset < len(l.Src) {
		switch c := l.Src[l.Offset]; {
		case c == ' ' || c == '\t' || c == '\f':
			l.Offset++
		case c == ';':
			for l.Offset < len(l.Src) && l.Src[l.Offset] != '\n' && l.Src[l.Offset] != '\r' {
				l.Offset++
			}
		case c < utf8.RuneSelf:
			return
		default:
			r, size := utf8.DecodeRuneInString(l.Src[l.Offset:])
			if !IsBlank(r) {
				return
			}
			l.Offset += size
			l.lineStart += size - 1
		}
	}
}

func (l *Lexer) scan() byte {
	if l.Offset == len(l.Src) {
		return EOF
	}
	c := l.Src[l.Offset]
	l.Offset++
	switch c {
	case '\r', '\n':
		if c == '\r' && l.peekByte() == '\n' {
			l.Offset++
		}
		l.line, l.lineStart = l.line+1, l.Offset
		return Newline
	case '(', ')', '[', ']', '{', '}', '<', '>', ',', ':', '=':
		return c
	case '%', '$', '@':
		if quoted := l.scanString(); !l.scanName() && !quoted {
			l.FailAt(l.Tok.Pos, "expected a name after %c", c)
		}
		return c
	case '-', '+':
		if c == '-' && l.peekByte() == '>' {
			l.Offset++
			return Arrow
		}
		return l.scanNumber()
	}
	l.Offset--
	switch {
	case IsDigit(c) || c == '.':
		return l.scanNumber()
	case l.scanString():
		return Quoted
	case l.scanName():
		return Word
	}
	r, size := utf8.DecodeRuneInString(l.Src[l.Offset:])
	if r == utf8.RuneError && size == 1 {
		l.FailAt(l.Tok.Pos, "byte 0x%02x is not UTF-8: save the file as UTF-8", c)
	}
	if r == '/' || r == '#' {
		l.FailAt(l.Tok.Pos, "unexpected character %q: a comment starts with ;", r)
	}
	l.FailAt(l.Tok.Pos, "unexpected character %q", r)
	return EOF
}

func (l *Lexer) scanNumber() byte {
	for l.scanName() {
		sign, exponent := l.peekByte(), l.Src[l.Offset-1]|0x20
		if (sign != '-' && sign != '+') || (exponent != 'e' && exponent != 'p') {
			break
		}
		l.Offset++
	}
	return Number
}

func (l *Lexer) scanName() bool {
	src, start, end := l.Src, l.Offset, l.Offset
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
	l.Offset = end
	return end > start
}

func (l *Lexer) scanString() bool {
	if l.peekByte() != '"' {
		return false
	}
	quoted, err := strconv.QuotedPrefix(l.Src[l.Offset:])
	if err != nil {
		l.FailAt(l.Tok.Pos, "the quoted text is not closed, or holds a bad escape")
	}
	if strings.ContainsFunc(quoted, unicode.IsControl) || !utf8.ValidString(quoted) {
		l.FailAt(l.Tok.Pos, "the quoted text holds a control character or is not UTF-8: write it with escapes, as in \\x1b")
	}
	l.Offset += len(quoted)
	l.lineStart += len(quoted) - utf8.RuneCountInString(quoted)
	return true
}

// Accept moves past the token if it is of the given kind.
func (l *Lexer) Accept(kind byte) bool {
	if l.Tok.Kind != kind {
		return false
	}
	l.Advance()
	return true
}

// AcceptWord moves past the token if it is the given word.
func (l *Lexer) AcceptWord(word string) bool { return l.Tok.Text == word && l.Accept(Word) }

// Expect is Next for a token that must be of the given kind.
func (l *Lexer) Expect(kind byte, what string) Token {
	if l.Tok.Kind != kind {
		l.Expected(what)
	}
	return l.Next()
}

// SkipNewlines moves past empty lines.
func (l *Lexer) SkipNewlines() {
	for l.Tok.Kind == Newline {
		l.Advance()
	}
}

// Comma accepts a comma, after which a line may break.
func (l *Lexer) Comma() bool {
	found := l.Accept(',')
	if found {
		l.SkipNewlines()
	}
	return found
}

// List reads comma-separated items up to and including the closing bracket.
func (l *Lexer) List(closing byte, item func()) {
	for l.SkipNewlines(); !l.Accept(closing); {
		item()
		l.SkipNewlines()
		if !l.Comma() && l.Tok.Kind != closing {
			l.Expected(fmt.Sprintf(`"," or "%c"`, closing))
		}
	}
}

// AtLineEnd reports whether the statement ends here.
func (l *Lexer) AtLineEnd() bool {
	return l.Tok.Kind == Newline || l.Tok.Kind == EOF || l.Tok.Kind == '}'
}

// EndLine moves to the start of the next statement.
func (l *Lexer) EndLine() {
	if !l.AtLineEnd() {
		l.Expected("the end of the line")
	}
	l.SkipNewlines()
}

// Count reads a whole number no greater than limit.
func (l *Lexer) Count(what string, limit int64) int {
	tok := l.Expect(Number, what)
	n, err := strconv.ParseInt(tok.Text, 10, 64)
	if err != nil || n < 0 || n > limit {
		l.FailAt(tok.Pos, "%s must be a whole number up to the limit of %d, not %s", what, limit, tok)
	}
	return int(n)
}

// ParseName reads a word, a number or quoted text.
func (l *Lexer) ParseName(what string) Token {
	if kind := l.Tok.Kind; kind != Word && kind != Quoted && kind != Number {
		l.Expected(what)
	}
	return l.Next()
}
