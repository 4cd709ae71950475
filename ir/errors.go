package ir

import (
	"fmt"
	"strings"

	"github.com/coalesce/coalesce/internal/lex"
)

// Pos is a place in the input: a line and column of text, both counted from 1,
// or a word of a binary module (see WordPos). The zero Pos is unknown.
type Pos struct{ Line, Col uint32 }

// WordPos returns the position of the word at the given offset of a binary module.
func WordPos(offset int) Pos { return Pos{Col: uint32(offset) + 1} }

// Word returns the offset that WordPos was given, if p came from there.
func (p Pos) Word() (offset int, ok bool) { return int(p.Col) - 1, p.Line == 0 && p.Col != 0 }

// String returns "line:column", "word N", or "" for an unknown position.
func (p Pos) String() string {
	if offset, ok := p.Word(); ok {
		return fmt.Sprintf("word %d", offset)
	}
	if p.Line == 0 {
		return ""
	}
	return fmt.Sprintf("%d:%d", p.Line, p.Col)
}

// Error is a fault in the input, or input that a stage refuses.
type Error struct {
	File string
	Pos  Pos
	Func string // the function that holds the fault, if any
	Msg  string
}

// Error returns "file:line:column: in @function: cause", less what is unknown.
func (e *Error) Error() string {
	text := e.Msg
	if e.Func != "" {
		text = "in @" + lex.Quote(e.Func) + ": " + text
	}
	if place := strings.Trim(e.File+":"+e.Pos.String(), ":"); place != "" {
		text = place + ": " + text
	}
	return text
}

// Errorf returns an *Error at the given position of f.
func (f *Func) Errorf(pos Pos, format string, args ...any) error {
	return &Error{File: f.File, Pos: pos, Func: f.Name, Msg: fmt.Sprintf(format, args...)}
}
