package bind

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/coalesce/coalesce/arm64/shader"
	"github.com/coalesce/coalesce/internal/decl"
)

// cReserved matches the keywords of C and C++ with GNU's, the types and macros
// of the headers that nearly every program includes, and the header's own names.
var cReserved = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(` + strings.Join(strings.Fields(`
	alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return co_yield compl
	concept const const_cast consteval constexpr constinit continue contract_assert decltype default delete do double
	dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable namespace new
	noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires restrict
	return short signed sizeof static static_assert static_cast struct switch template this thread_local throw true try
	typedef typeid typename typeof typeof_unqual union unsigned using virtual void volatile while xor xor_eq

	main std linux unix NULL EOF FILE NAN INFINITY assert errno offsetof stdin stdout stderr va_list
	(u?int((_least|_fast)?\d+|ptr|max)|s?size|ptrdiff|wchar|char\d+|max_align|nullptr)_t
	(U?INT((_LEAST|_FAST)?\d*|PTR|MAX)|SIZE|PTRDIFF|WCHAR|WINT|SIG_ATOMIC)_(MIN|MAX|WIDTH|C)

	COALESCE_SYMBOL coalesce_[if]\d+x\d+`), "|") + `)$`)
})

const cPreamble = generated + `
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifndef COALESCE_SYMBOL
#ifdef __APPLE__
#define COALESCE_SYMBOL(name) __asm__("_" name)
#else
#define COALESCE_SYMBOL(name) __asm__(name)
#endif
struct coalesce_buffer { void *data; uint64_t size, unused; };
#endif

// A function may share its name with one of the C library.
#pragma GCC diagnostic push
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wincompatible-library-redeclaration"
#else
#pragma GCC diagnostic ignored "-Wbuiltin-declaration-mismatch"
#endif

#ifdef __cplusplus
extern "C" {
#endif

`

const cEnd = `
#ifdef __cplusplus
}
#endif

#pragma GCC diagnostic pop
`

// Header returns C declarations of the public functions, the invocation struct and the host's functions.
func (p Program) Header() []byte {
	var names decl.Names
	prefix := decl.Snake(p.firstName(), "f")
	c := decl.C{Types: p.Module.Types, Prefix: prefix + "_type"}
	var text strings.Builder
	invocation := "struct " + prefix + "_invocation"
	if p.Layout != nil {
		fmt.Fprintf(&text, "\n%s {\n%s};\n", invocation, cmp.Or(cMembers(&c, p.Layout), "\tuint8_t unused_;\n"))
		if len(p.Layout.Hosts) > 0 {
			text.WriteString("\n// The host supplies these.\n")
		}
		for _, h := range p.Layout.Hosts {
			params := append([]string{"void *invocation"}, c.Params(h.Params)...)
			fmt.Fprintf(&text, "%s %s(%s);\n", c.Value(h.Result), names.Unique(h.Symbol), strings.Join(params, ", "))
		}
	}
	symbols, entries, dispatches := p.Code.Symbols(), p.entries(), p.dispatchesByFunc()
	for _, f := range p.public() {
		name, params := cName(&names, f.Name, "f"), invocation+" *"
		if d := dispatches[f.Index]; d != nil {
			doc, more := p.cDispatch(&names, name, f, d)
			text.WriteString(doc)
			params += more
		} else if entry := entries[f.Index]; entry != "" {
			fmt.Fprintf(&text, "\n%s\n// %s", comment(name+" "+entry), statuses)
		} else {
			params = cmp.Or(strings.Join(c.Params(f.ParamTypes), ", "), "void")
		}
		fmt.Fprintf(&text, "\n%s %s(%s)", c.Value(f.Result), name, params)
		if name != symbols[f.Index] {
			fmt.Fprintf(&text, " COALESCE_SYMBOL(%q)", symbols[f.Index])
		}
		text.WriteString(";\n")
	}
	return []byte(cPreamble + c.Definitions() + text.String() + p.obstacles() + cEnd)
}

func cMembers(c *decl.C, layout *shader.Layout) string {
	var names decl.Names
	return members(layout, func(_ int, f *shader.Field) string {
		name := cName(&names, f.Name, f.Space.String())
		if f.Buffer {
			return "struct coalesce_buffer " + name + ";"
		}
		return c.Field(f.Type, name) + ";"
	}, func(bytes int) string {
		return fmt.Sprintf("uint8_t %s[%d];", names.Unique("unused_"), bytes)
	})
}

func cName(names *decl.Names, text, fallback string) string {
	name := decl.Snake(text, fallback)
	if cReserved().MatchString(name) {
		name += "_"
	}
	return names.Unique(name)
}
