package spirv_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/spirv"
)

func Example() {
	data, err := os.ReadFile("testdata/fibonacci.spv")
	if err != nil {
		log.Fatal(err)
	}
	module, err := spirv.Read("fibonacci.spv", data, spirv.Options{})
	if err != nil {
		log.Fatal(err)
	}
	plans, err := phielim.EliminateModule(context.Background(), module.IR, coalesce.Options{})
	if err != nil {
		log.Fatal(err)
	}
	out, err := module.Write(plans)
	if err != nil {
		log.Fatal(err)
	}
	for _, register := range plans[0].Registers {
		fmt.Println("variable", plans[0].Func.Names[register.Name])
	}
	fmt.Println(spirv.HasMagic(out))
	// Output:
	// variable a
	// variable b
	// variable i
	// variable sum
	// true
}
