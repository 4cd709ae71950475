// Package ir is the intermediate representation: typed SSA in which block
// parameters are the phis, and the phi-free form that replaces them with
// assignable registers.
//
//	func @max(%a: i32, %b: i32) -> i32 {
//	entry:
//	  %0: bool = slt %a, %b
//	  br %0, done(%b), done(%a)
//	done(%m: i32):
//	  ret %m
//	}
//
// [Parse] reads that text, [Builder] makes the same from code, and
// [Module.Text] prints it. A [Func] is a handful of flat slices indexed by
// dense ids, so a pass keeps what it learns in side tables.
package ir
