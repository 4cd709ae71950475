package coalesce

import (
	"fmt"
	"slices"
	"strings"
)

// Options steer an allocation. The zero Options are the defaults.
type Options struct {
	Scope  Scope
	Names  NamePolicy
	Effort Effort
	// KeepGroups lets values share a register only where that removes a copy.
	// Further sharing saves variables in emitted source, but ties a back end's hands,
	// as would the source's variables, which then need not stay. No two members of a register are live together.
	KeepGroups bool
	// Split lets a copy on an edge be made earlier, where that saves moves. Allocation.Func may
	// then have more copy instructions than the function given, so it is for a caller that emits from there.
	Split bool
}

// Scope says which values get registers, besides those of the variables that stay.
// A variable of a type that is out of scope stays, whatever its name.
type Scope uint8

// The scopes.
const (
	ScopePhi       Scope = iota // block parameters, other than the function's, and updates
	ScopeComposite              // those of them that are vectors, matrices, arrays or structs
	ScopeAll                    // every value
)

// NamePolicy says how named variables and name hints bear on sharing.
type NamePolicy uint8

// The name policies.
const (
	NamesPrefer   NamePolicy = iota // a named variable stays; one hint shares where it can, two only where that removes a copy
	NamesSeparate                   // a named variable stays; two hints never share
	NamesIgnore                     // fewest copies, then fewest registers
)

// Effort says how long to search for the fewest copies.
type Effort uint8

// The efforts. Both are deterministic: their budgets count steps, not time.
const (
	EffortFast  Effort = iota // time linear in the function
	EffortExact               // search for the proven optimum
)

const (
	scopeWords  = "phi|composite|all"
	namesWords  = "prefer|separate|ignore"
	effortWords = "fast|exact"
)

// String returns phi, composite or all.
func (s Scope) String() string { return word(scopeWords, s) }

// String returns prefer, separate or ignore.
func (n NamePolicy) String() string { return word(namesWords, n) }

// String returns fast or exact.
func (e Effort) String() string { return word(effortWords, e) }

// MarshalText returns what String does.
func (s Scope) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// MarshalText returns what String does.
func (n NamePolicy) MarshalText() ([]byte, error) { return []byte(n.String()), nil }

// MarshalText returns what String does.
func (e Effort) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText reads what String returns.
func (s *Scope) UnmarshalText(text []byte) error { return parseWord(scopeWords, text, s) }

// UnmarshalText reads what String returns.
func (n *NamePolicy) UnmarshalText(text []byte) error { return parseWord(namesWords, text, n) }

// UnmarshalText reads what String returns.
func (e *Effort) UnmarshalText(text []byte) error { return parseWord(effortWords, text, e) }

func word[T ~uint8](words string, choice T) string {
	if list := strings.Split(words, "|"); int(choice) < len(list) {
		return list[choice]
	}
	return fmt.Sprint(uint8(choice))
}

func parseWord[T ~uint8](words string, text []byte, choice *T) error {
	i := slices.Index(strings.Split(words, "|"), string(text))
	if i < 0 {
		return fmt.Errorf("%q is not one of %s", text, words)
	}
	*choice = T(i)
	return nil
}

func (o Options) validate() error {
	if o.Scope > ScopeAll || o.Names > NamesIgnore || o.Effort > EffortExact {
		return fmt.Errorf("no such options: scope %s, names %s, effort %s", o.Scope, o.Names, o.Effort)
	}
	return nil
}
