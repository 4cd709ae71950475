package driver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// Choice defines a flag that takes one of the given words. The first is its default, unless it is empty.
func Choice[T ~string](flags *pflag.FlagSet, value *T, name, usage string, words ...T) {
	*value = words[0]
	c := choice[T]{value, slices.DeleteFunc(words, func(word T) bool { return word == "" })}
	flags.Var(c, name, usage+": "+c.list())
}

type choice[T ~string] struct {
	value *T
	words []T
}

func (c choice[T]) String() string { return string(*c.value) }

func (c choice[T]) Type() string { return "KIND" }

func (c choice[T]) list() string {
	var list strings.Builder
	for _, word := range c.words {
		list.WriteString("|" + string(word))
	}
	return list.String()[1:]
}

func (c choice[T]) Set(word string) error {
	if !slices.Contains(c.words, T(word)) {
		return fmt.Errorf("%q is not one of %s", word, c.list())
	}
	*c.value = T(word)
	return nil
}
