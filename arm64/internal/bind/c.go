package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/coalesce/coalesce/arm64/shader"
	"github.com/coalesce/coalesce/internal/decl"
)

var cReserved = strings.Fields(`alignas alignof asm auto bool break case char const constexpr continue default do
	double else enum extern false float for goto if inline int linux long main nullptr register restrict return short
	signed sizeof static static_assert struct switch thread_local true typedef typeof typeof_unqual union unix unsigned
	void volatile while int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t NULL`)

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

`

// Header returns C declarations of the public functions, the invocation struct and the host's functions.
func (p Program) Header() []byte {
	var names decl.Names
	prefix := decl.Snake(p.firstName(), "f")
	c := decl.C{Types: p.Module.Types, Prefix: prefix + "_type"}
	var text strings.Builder
	invocation := "struct " + prefix + "_invocation"
	if p.Layout != nil {
		fmt.Fprintf(&text, "\n%s {\n%s};\n", invocation, cMembers(&c, p.Layout))
		if len(p.Layout.Hosts) > 0 {
			text.WriteString("\n// The host supplies these.\n")
		}
		for _, h := range p.Layout.Hosts {
			params := append([]string{"void *invocation"}, c.Params(h.Params)...)
			fmt.Fprintf(&text, "%s %s(%s);\n", c.Value(h.Result), names.Unique(h.Symbol), strings.Join(params, ", "))
		}
	}
	symbols := p.Code.Symbols()
	for _, f := range p.public() {
		name, params := cName(&names, f.Name, "f"), invocation+" *"
		if entry := p.entry(f); entry != "" {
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
	return []byte(cPreamble + c.Definitions() + text.String())
}

func cMembers(c *decl.C, layout *shader.Layout) string {
	var names decl.Names
	return members(layout, func(f *shader.Field) string {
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
	if slices.Contains(cReserved, name) {
		name += "_"
	}
	return names.Unique(name)
}
