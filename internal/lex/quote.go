package lex

import (
	"strconv"
	"strings"
)

// Quote returns name as it is if it reads back as one word, and otherwise in quotes.
func Quote(name string) string {
	if name == "" || name[0] == '.' || IsDigit(name[0]) && strings.Trim(name, "0123456789") != "" ||
		strings.ContainsFunc(name, func(r rune) bool { return !isNameRune(r) }) {
		return string(AppendQuoted(make([]byte, 0, 64), name))
	}
	return name
}

// AppendQuoted is strconv.AppendQuote, but quick where nothing needs an escape.
func AppendQuoted(out []byte, text string) []byte {
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			return strconv.AppendQuote(out, text)
		}
	}
	return append(append(append(out, '"'), text...), '"')
}

// QuoteHint also quotes a hint that would read as ending in a suffix.
func QuoteHint(hint string) string {
	if hint != "" && HintOf(hint) != hint {
		return strconv.Quote(hint)
	}
	return Quote(hint)
}

// MakeUnique adds a numeric suffix to each non-empty name that an earlier one has.
func MakeUnique(names []string) {
	var first Table // the index where a name first stands
	first.Reset(len(names))
	var repeats []int
	for i, name := range names {
		if !first.Has(name) {
			first.Add(name, int32(i))
		} else if name != "" {
			repeats = append(repeats, i)
		}
	}
	if repeats == nil {
		return
	}
	suffix := make([]int32, len(names)) // by first index: the last one tried
	for _, i := range repeats {
		stem := names[i]
		for at, _ := first.Find(stem); first.Has(names[i]); {
			suffix[at]++
			names[i] = stem + "." + strconv.Itoa(int(suffix[at]))
		}
		first.Add(names[i], int32(i))
	}
}
