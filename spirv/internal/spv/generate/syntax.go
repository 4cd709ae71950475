package main

import "strings"

const namedKinds = `BuiltIn ExecutionModel AddressingModel MemoryModel ExecutionMode Decoration StorageClass
	Scope MemorySemantics MemoryAccess ImageOperands`

// syntax writes what assembly text needs beyond the encoding: the kind of each operand, and the names of enumerants.
func (g *generator) syntax(core, glsl *grammar) {
	g.printf("\n// Syntax returns the kinds of the operands after the result. Those after a * repeat.\nfunc (op Op) Syntax() string {\nswitch op {\n")
	for _, in := range core.Instructions {
		if kinds := kindsOf(in.Operands); kinds != "" {
			g.printf("case %s:\nreturn %q\n", in.Opname, kinds)
		}
	}
	g.printf("}\nreturn \"\"\n}\n")

	g.printf("\n// Enumeration returns the values of a kind of operand, or nil if it has no names.\nfunc Enumeration(kind string) *Enum {\nswitch kind {\n")
	var enums generator
	enum := func(name string, isMask bool) {
		g.printf("case %[1]q:\nreturn &enum%[1]s\n", name)
		enums.printf("\nvar enum%s = Enum{%t, []Enumerant{\n", name, isMask)
	}
	for _, k := range core.Kinds {
		if len(k.Enumerants) == 0 {
			continue
		}
		enum(k.Kind, k.Category == "BitEnum")
		for _, e := range k.Enumerants {
			enums.printf("{%s, %q, %q},\n", strings.Trim(string(e.Value), `"`), e.Enumerant, kindsOf(e.Parameters))
		}
		enums.printf("}}\n")
	}
	enum("GLSL", false)
	for _, in := range glsl.Instructions {
		enums.printf("{%d, %q, \"\"},\n", in.Opcode, in.Opname)
	}
	g.printf("}\nreturn nil\n}\n%s}}\n", enums.Bytes())
	for _, kind := range strings.Fields(namedKinds) {
		g.printf("\n// %[1]sName returns the name of that %[1]s, or \"\" if there is none.\n", kind)
		g.printf("func %[1]sName(n uint32) string { return enum%[1]s.Find(n).Name }\n", kind)
	}
}

func kindsOf(operands []operand) string {
	short := map[string]string{
		"IdRef": "id", "IdScope": "id", "IdMemorySemantics": "id",
		"LiteralInteger": "word", "LiteralFloat": "float", "LiteralString": "string", "LiteralContextDependentNumber": "number",
		"LiteralExtInstInteger": "extended", "LiteralSpecConstantOpInteger": "opcode",
		"PairLiteralIntegerIdRef": "number id", "PairIdRefLiteralInteger": "id word", "PairIdRefIdRef": "id id",
	}
	var kinds []string
	for _, o := range operands {
		if o.Quantifier == "*" {
			kinds = append(kinds, "*")
		}
		if name, ok := short[o.Kind]; ok {
			kinds = append(kinds, name)
		} else if !strings.HasPrefix(o.Kind, "IdResult") {
			kinds = append(kinds, o.Kind)
		}
	}
	return strings.Join(kinds, " ")
}
