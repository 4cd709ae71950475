package armrun_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/coalesce/coalesce/internal/test/armrun"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

func TestCallsAndCounts(t *testing.T) {
	m := testenv.Parse(t, "func @main(ptr<i32>, vec3<f32>) -> vec3<f32>")
	batch := armrun.Batch{Count: true}
	unit := batch.Add("unit", []byte(`.globl main
main:	stp x29, x30, [sp, #-48]!
	mov x29, sp
	ldr w1, [x0]
loop:	mov x2, x1
	mov v1.16b, v0.16b
	fmov s2, s1
	mov x3, xzr
	str q1, [sp, #16]
	ldr q0, [x29, #16]
	ldursw x3, [sp, #17]
	ldr x3, [sp, xzr]
	fadd v0.4s, v0.4s, v0.4s
	subs w1, w1, #1
	b.ne loop
	str w1, [x0]
	ldp x29, x30, [sp], #48
	ret`))
	vec3 := ir.Vec(ir.F32, 3)
	call := unit.Call(m.Funcs[0], interp.Int(ir.I32, 3), interp.Float(vec3, 1, 2, 3))
	batch.Test(t)
	assert.Equal(t, interp.Float(vec3, 8, 16, 24), call.Value)
	assert.Equal(t, interp.Int(ir.I32, 0), call.Pointees[0])
	assert.Contains(t, string(unit.Profile()), "    c       3  mov x2, x1\n")
	assert.Equal(t, armrun.Counts{Instructions: 39, Moves: 9, Spills: 4, Reloads: 7}, unit.Executed)
}

func TestGuards(t *testing.T) {
	testenv.Tool(t, "aarch64-linux-gnu-gcc")
	testenv.Tool(t, "qemu-aarch64")
	f := testenv.Parse(t, "func @f(ptr<i32>)").Funcs[0]
	for code, want := range map[string]string{
		"mov x18, #1":         "x18",
		"movi v15.2d, #0":     "callee-saved",
		"ldrb w0, [x0, #4]":   "Segmentation fault",
		"strb wzr, [x0, #-1]": "before the start",
	} {
		var batch armrun.Batch
		batch.Add("unit", []byte("f: "+code+"\nret")).Call(f, interp.Int(ir.I32, 7))
		err := batch.Run(t.Context())
		assert.ErrorContains(t, err, "unit: @f(7): ")
		assert.ErrorContains(t, err, want)
	}
}
