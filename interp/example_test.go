package interp_test

import (
	"context"
	"fmt"
	"log"

	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

func ExampleRun() {
	module, err := ir.Parse("unit.ir", []byte(`
func @unit(%v: vec2<f32>) -> vec2<f32> {
entry:
  %0: vec2<f32> = normalize %v
  ret %0
}`))
	if err != nil {
		log.Fatal(err)
	}
	v, err := interp.Run(context.Background(), module.Func("unit"), interp.Float(ir.Vec(ir.F32, 2), 3, 4))
	fmt.Println(v.Format(module.Types), err)
	// Output: {0.6, 0.8} <nil>
}

func ExampleMachine_Dispatch() {
	module, err := ir.Parse("double.ir", []byte(`
global @id: vec3<i32> input builtin GlobalInvocationId
global @bytes: []i8 storage binding 0, 0
entry main GLCompute @main size 2, 1, 1

func @main() {
entry:
  %id: vec3<i32> = load @id
  %i: i32 = extract %id, 0
  %p: ptr<i8> = access @bytes, %i
  %0: i8 = load %p
  %1: i8 = mul %0, 2
  store %p, %1
  ret
}`))
	if err != nil {
		log.Fatal(err)
	}
	m, buffer := interp.New(module, interp.Options{}), []byte{1, 2, 3, 4}
	m.Bind(0, 0, buffer)
	err = m.Dispatch(context.Background(), module.Entries[0], [3]uint32{2, 1, 1})
	fmt.Printf("%d %v\n", buffer, err)
	// Output: [2 4 6 8] <nil>
}

func ExampleMachine_Eval() {
	m := interp.New(ir.NewModule(), interp.Options{})
	v, err := m.Eval(ir.OpSMod, ir.I32, interp.Int(ir.I32, -7), interp.Int(ir.I32, 3))
	fmt.Println(v.Int(0), err)
	// Output: 2 <nil>
}
