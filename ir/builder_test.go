package ir_test

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/ir"
)

func TestMisuseOfTheBuilderIsAnError(t *testing.T) {
	for want, misuse := range map[string]func(b *ir.Builder){
		"has no terminator":                 func(*ir.Builder) {},
		"there is no parameter 5":           func(b *ir.Builder) { b.Ret(b.Arg(5)) },
		"there is no value 99":              func(b *ir.Builder) { b.Ret(99) },
		"there is no value 0":               func(b *ir.Builder) { b.Ret(b.Op(ir.OpNeg, ir.I32, ir.None)) },
		"there is no block 7":               func(b *ir.Builder) { b.Jump(7) },
		"there is no block -1":              func(b *ir.Builder) { b.SetBlock(-1); b.Ret(b.Arg(0)) },
		"there is no global 0":              func(b *ir.Builder) { b.Ret(b.Global(0)) },
		"there is no operation":             func(b *ir.Builder) { b.Op(ir.OpInvalid, ir.I32); b.Ret(b.Arg(0)) },
		"follows the terminator":            func(b *ir.Builder) { b.Ret(b.Arg(0)); b.Ret(b.Arg(0)) },
		"is never defined":                  func(b *ir.Builder) { b.Ret(b.Reserve(ir.I32)) },
		"is defined twice":                  func(b *ir.Builder) { b.Emit(ir.OpZero, b.Arg(0), 0); b.Ret(b.Arg(0)) },
		"cannot be replaced":                func(b *ir.Builder) { v := b.Reserve(ir.I32); b.Replace(v, v); b.Ret(v) },
		"no edge may lead to the entry":     func(b *ir.Builder) { b.Jump(ir.Entry, b.Arg(0)) },
		"parameters are not the function's": func(b *ir.Builder) { b.Ret(b.AddParam(ir.Entry, ir.I32)) },
		"cannot have type invalid":          func(b *ir.Builder) { b.Op(ir.OpZero, 9999); b.Ret(b.Arg(0)) },
		"Float needs a float type":          func(b *ir.Builder) { b.Ret(b.Float(ir.I32, 1)) },
		"is f32 where i32 is needed":        func(b *ir.Builder) { b.Ret(b.Float(ir.F32, 1)) },
		"not a function of this module":     func(b *ir.Builder) { b.Ret(b.Call(ir.NewModule().Declare("g", ir.I32))) },
		"needs 1 target, not 0":             func(b *ir.Builder) { b.Op(ir.OpJump, ir.Void) },
		"part of a literal but is not one":  func(b *ir.Builder) { b.Composite(ir.Vec(ir.I32, 2), b.Arg(0), b.Arg(0)); b.Ret(b.Arg(0)) },
		"the builder has finished already":  func(b *ir.Builder) { b.Ret(b.Arg(0)); _ = b.Finish() },
	} {
		b := ir.NewBuilder(ir.NewModule().Declare("f", ir.I32, ir.I32))
		misuse(b)
		var fault *ir.Error
		err := b.Finish()
		require.ErrorAs(t, err, &fault, want)
		require.ErrorContains(t, err, want)
	}
}

// callEverything calls each method of b, with every mix of ids that are zero, plausible and wild.
func callEverything(b *ir.Builder) {
	for about, method := range reflect.ValueOf(b).Methods() {
		if strings.HasPrefix(about.Name, "Finish") || about.Name == "Reset" {
			continue
		}
		kind := method.Type()
		for mix := range int(math.Pow(4, float64(kind.NumIn()))) {
			args := make([]reflect.Value, kind.NumIn())
			for i := range args {
				n, t := [...]int64{0, 1, -1, 9999}[mix>>(2*i)&3], kind.In(i)
				if kind.IsVariadic() && i == len(args)-1 {
					t = t.Elem()
				}
				if args[i] = reflect.Zero(t); args[i].CanInt() || args[i].CanUint() {
					args[i] = reflect.ValueOf(n).Convert(t)
				}
			}
			method.Call(args)
		}
	}
}

func TestABuilderNeverPanics(t *testing.T) {
	for want, b := range map[string]*ir.Builder{
		"did not come from NewBuilder":   new(ir.Builder),
		"a function from Module.Declare": ir.NewBuilder(nil),
		"needs a function":               ir.NewBuilder(new(ir.Func)),
		"in @f":                          ir.NewBuilder(new(ir.Module).Declare("f", ir.Void, ir.I32)),
	} {
		callEverything(b)
		require.ErrorContains(t, b.Finish(), want)
	}
}

func TestAFinishedBuilderAddsNothing(t *testing.T) {
	m := ir.NewModule()
	b := ir.NewBuilder(m.Declare("f", ir.I32, ir.I32))
	require.Equal(t, "func @f(i32) -> i32\n", string(m.Text()))
	require.ErrorContains(t, m.Verify(), "the function is unfinished")
	b.Ret(b.Arg(0))
	require.NoError(t, b.Finish())
	before := string(m.Text())
	callEverything(b)
	require.NoError(t, m.Verify())
	require.Equal(t, before, string(m.Text()))
}

func TestModulesMadeByHand(t *testing.T) {
	require.Contains(t, new(ir.Func).String(), `func @""()`)
	require.Empty(t, new(ir.Module).With(nil).Text())
	for want, edit := range map[string]func(m *ir.Module){
		"global @g has no valid type": func(m *ir.Module) { m.Globals = []ir.Global{{Name: "g", Type: 9999}} },
		"contents of another size":    func(m *ir.Module) { m.Globals = []ir.Global{{Name: "g", Type: ir.I32, Init: []byte{1}}} },
		"names function 3":            func(m *ir.Module) { m.Entries = []ir.EntryPoint{{Name: "main", Func: 3}} },
		"did not come from":           func(m *ir.Module) { m.Funcs = []*ir.Func{{}} },
	} {
		m := ir.NewModule()
		edit(m)
		require.ErrorContains(t, m.Verify(), want)
	}
}

func TestAnyNameSurvivesPrinting(t *testing.T) {
	names := []string{"x", "x", "x.1", "7", "", ".", "a b", "line\nbreak", `"`, "\xff", "ret", "zero", "1e-5", "freq", "x.1"}
	m := ir.NewModule()
	b := ir.NewBuilder(m.Declare("; not a comment", ir.Void))
	for _, name := range names {
		look, err := m.Types.Struct(name, ir.Vec(ir.I32, 1+len(b.Func().Blocks)%4))
		require.NoError(t, err)
		b.SetHint(b.Opaque(name, look, b.Zero(look)), name)
		next := b.NewBlock(name)
		b.Jump(next)
		b.SetBlock(next)
	}
	b.Ret(ir.None)
	require.NoError(t, b.Finish())
	again := testenv.Parse(t, string(m.Text()))
	require.Equal(t, string(m.Text()), string(again.Text()))
	for i, name := range names {
		require.Equal(t, name, again.Funcs[0].Hint(again.Funcs[0].Code(ir.Block(i))[0].Result))
	}
}

func TestLayout(t *testing.T) {
	for text, want := range map[string][3]int{ // size, alignment, words
		"vec3<f32>":                {12, 4, 3},
		"mat3x2<f64>":              {48, 8, 12},
		"struct { i8, i64, bool }": {24, 8, 4},
		"[5]i8":                    {5, 1, 2},
		"[3 stride 16]f32":         {36, 4, 3},
		"struct { i32 at 8 }":      {12, 4, 1},
		"opaque<image>":            {0, 1, 1},
	} {
		m := testenv.Parse(t, "global @g: "+text+" private")
		info := m.Types.Info(m.Globals[0].Type)
		require.Equal(t, want, [3]int{info.Size, info.Align, info.Words}, text)
	}
}

func ExampleBuilder() {
	m := ir.NewModule()
	b := ir.NewBuilder(m.Declare("max", ir.I32, ir.I32, ir.I32))
	x, y := b.SetHint(b.Arg(0), "x"), b.SetHint(b.Arg(1), "y")
	done := b.NewBlock("done")
	larger := b.SetHint(b.AddParam(done, ir.I32), "larger")
	b.Branch(b.Op(ir.OpSLt, ir.Bool, x, y), ir.To(done, y), ir.To(done, x))
	b.SetBlock(done)
	b.Ret(larger)
	if err := b.Finish(); err != nil {
		panic(err)
	}
	fmt.Printf("%s", m.Text())
	// Output:
	// func @max(%x: i32, %y: i32) -> i32 {
	// entry:
	//   %0: bool = slt %x, %y
	//   br %0, done(%y), done(%x)
	// done(%larger: i32):
	//   ret %larger
	// }
}
