package ir

import "slices"

// SetHint records the source variable that v belongs to, and returns v.
func (b *Builder) SetHint(v Value, hint string) Value {
	name := b.intern(hint)
	b.Def(v).Hint = name
	return v
}

// Symbol returns the Instr.Sym of an opaque operation with the given name.
func (b *Builder) Symbol(name string) int32 { return int32(b.intern(name)) }

func (b *Builder) intern(text string) Name {
	if text == "" {
		return 0
	}
	return b.internText(text)
}

func (b *Builder) internText(text string) Name {
	if b.workspace == nil {
		return b.f.findOrAddName(text)
	}
	// Most calls repeat one of a few names, which a guess from three bytes finds with no hashing.
	guess := &b.recent[(uint(text[0])*31+uint(text[uint(len(text))/2])*9+uint(text[len(text)-1])*3+uint(len(text)))%uint(len(b.recent))]
	if names, id := b.f.Names, uint(*guess); id < uint(len(names)) && names[id] == text {
		return Name(id)
	}
	*guess = b.lookUp(text)
	return *guess
}

func (b *Builder) lookUp(text string) Name {
	if b.indexed == 0 {
		b.indexNames()
	}
	id := b.names.Intern(text, int32(len(b.f.Names)))
	if int(id) == len(b.f.Names) {
		b.f.Names = append(b.f.Names, text)
	}
	return Name(id)
}

func (b *Builder) indexNames() {
	b.names.Reset(len(b.f.Names) + 8)
	for id, name := range b.f.Names {
		b.names.Add(name, int32(id))
	}
	b.indexed = len(b.f.Names)
}

// findOrAddName serves a hint that is set after Finish.
func (f *Func) findOrAddName(text string) Name {
	if f == nil {
		return 0
	}
	if i := slices.Index(f.Names, text); i >= 0 {
		return Name(i)
	}
	f.Names = append(f.Names, text)
	return Name(len(f.Names) - 1)
}
