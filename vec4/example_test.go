package vec4_test

import (
	"context"
	"fmt"
	"log"

	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/vec4"
)

const source = `
func @f(%x: f32, %y: f32) -> vec2<f32> {
entry:
  %a: f32 = fmul %x, %x
  %b: f32 = fadd %x, %y
  %v: vec2<f32> = construct %b, %a
  %xx: vec2<f32> = construct %x, %x
  %w: vec2<f32> = fmul %v, %xx
  ret %w
}`

func Example() {
	m, err := ir.Parse("f.ir", []byte(source))
	if err != nil {
		log.Fatal(err)
	}
	p, err := vec4.AllocateModule(context.Background(), m, vec4.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", p.Text())
	result, err := p.Run(context.Background(), m.Func("f"), interp.Float(ir.F32, 2), interp.Float(ir.F32, 3))
	fmt.Println(result.Format(m.Types), err)
	// Output:
	// func @f(%x: f32, %y: f32) -> vec2<f32> {  ; registers: 1, peak lanes: 3, moves: 0
	// entry:  ; %x in r0.z, %y in r0.y
	//   r0.x = fmul r0.z, r0.z  ; %a
	//   r0.y = fadd r0.z, r0.y  ; %b
	//   out.xy = fmul r0.yx, r0.zz  ; %w
	//   ret out.xy
	// }
	// {10.0, 8.0} <nil>
}

func ExampleAllocate() {
	m, err := ir.Parse("f.ir", []byte(source))
	if err != nil {
		log.Fatal(err)
	}
	f := m.Func("f")
	fn, err := vec4.Allocate(context.Background(), f, vec4.Options{
		Registers: 8,
		Params:    map[string][]vec4.Lane{"f": {vec4.At(1, 3), vec4.At(0, 0)}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, in := range fn.Code(ir.Entry) {
		fmt.Print(f.Instrs[in.Source].Op, " writes ", fn.Lanes(in.Dst), " reads")
		for _, arg := range fn.Args(&in) {
			fmt.Print(" ", fn.Lanes(arg))
		}
		fmt.Println()
	}
	// Output:
	// fmul writes [r0.y] reads [r1.w] [r1.w]
	// fadd writes [r0.x] reads [r1.w] [r0.x]
	// fmul writes [out.x out.y] reads [r0.x r0.y] [r1.w r1.w]
	// ret writes [] reads [out.x out.y]
}
