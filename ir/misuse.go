package ir

func (b *Builder) fail(format string, args ...any) {
	if b.err == nil && b.f != nil {
		b.err = b.f.Errorf(b.pos, format, args...)
	} else if b.err == nil {
		b.err = &Error{Msg: "the builder did not come from NewBuilder"}
	}
}

// The checks are small enough to be inlined, and leave their messages to functions of their own.

func (b *Builder) isOpen() bool { return b.open || b.failFinished() }

//go:noinline
func (b *Builder) failFinished() bool {
	b.fail("the builder has finished already")
	return false
}

//go:noinline
func (b *Builder) failID(noun string, id int32) bool {
	b.fail("there is no %s %d", noun, id)
	return false
}

//go:noinline
func (b *Builder) failDef(v Value) *ValueDef {
	b.failID("value", int32(v))
	return &ValueDef{}
}

// isSibling reports whether f's types and globals are those of the function being built.
func (b *Builder) isSibling(f *Func) bool {
	return f != nil && f.Module != nil && f.Module.Types == b.f.Module.Types
}

func (b *Builder) isBlock(block Block) bool {
	return b.isOpen() && (uint(block) < uint(len(b.f.Blocks)) || b.failID("block", int32(block)))
}

func (b *Builder) isValue(v Value) bool {
	return b.f != nil && b.f.has(v) || b.failID("value", int32(v))
}

func (f *Func) has(v Value) bool { return uint(v) < uint(len(f.Values)) && v != None }
