package interp_test

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

func TestAccessStaysInsideItsBinding(t *testing.T) {
	module := testenv.Parse(t, `
global @b: struct { i8 at 0, [stride 4]i16 at 4 } storage binding 0, 1
func @f(%i: i64) -> vec2<i32> {
entry:
  %0: ptr<[stride 4]i16> = access @b, 1
  %n: i32 = arraylen %0
  %1: ptr<i16> = access %0, %i
  %2: i16 = atomic.swap %1, 0x0202
  %3: i32 = zext %2
  %4: vec2<i32> = construct %n, %3
  ret %4
}`)
	for _, c := range []struct {
		size, index, length, offset int64
	}{{16, 1, 3, 8}, {16, 2, 3, 12}, {16, -1, 3, -1}, {16, 1 << 62, 3, -1}, {15, 2, 2, -1}, {5, 0, 0, -1}, {0, 9, 0, -1}} {
		memory, want := bytes.Repeat([]byte{1}, 32), bytes.Repeat([]byte{1}, 32)
		m, old := interp.New(module, interp.Options{}), int64(0)
		m.Bind(0, 1, memory[:c.size])
		got, err := m.Call(t.Context(), module.Funcs[0], interp.Int(ir.I64, c.index))
		require.NoError(t, err)
		if c.offset >= 0 {
			want[c.offset], want[c.offset+1], old = 2, 2, 0x0101
		}
		assert.Equal(t, interp.Int(ir.Vec(ir.I32, 2), c.length, old), got, "%+v", c)
		assert.Equal(t, want, memory, "%+v", c)
	}
}

func TestLayoutsConvert(t *testing.T) {
	module := testenv.Parse(t, `
global @p: struct { mat2<vec2<f16 stride 4> stride 2> at 2, bool at 0 } push
func @f() -> struct { mat2x2<f16>, bool } {
entry:
  %0: struct { mat2x2<f16>, bool } = load @p
  ret %0
}`)
	m := interp.New(module, interp.Options{})
	m.Push([]byte{7, 9, 0, 0x3c, 0, 0x40, 0, 0x42, 0, 0x44})
	got, err := m.Call(t.Context(), module.Funcs[0])
	require.NoError(t, err)
	assert.Equal(t, "{{{1.0, 3.0}, {2.0, 4.0}}, true}", got.Format(module.Types))
}

func TestInvocationsStartAfresh(t *testing.T) {
	module := testenv.Parse(t, `
global @in: i32 input location 2, 0
global @out: i32 output location 2, 0
global @count: i32 private init "05000000"
entry main Fragment @main
func @main() {
entry:
  %0: i32 = load @in
  %1: i32 = atomic.add @count, %0
  %2: i32 = load @count
  %3: bool = slt %0, 0
  br %3, kill, keep
kill:
  discard
keep:
  store @out, %2
  ret
}`)
	m := interp.New(module, interp.Options{})
	for _, c := range []struct {
		in, out int64
		err     error
	}{{1, 6, nil}, {2, 7, nil}, {-1, 0, interp.ErrDiscarded}} {
		require.NoError(t, m.Write(m.Location(ir.Input, 2), interp.Int(ir.I32, c.in)))
		require.ErrorIs(t, m.Invoke(t.Context(), module.Entries[0]), c.err)
		out, err := m.Read(m.Location(ir.Output, 2))
		require.NoError(t, err)
		assert.Equal(t, c.out, out.Int(0))
	}
	assert.ErrorContains(t, m.Write(0, interp.Float(ir.F32, 1)), "needs a value of type i32")
	assert.ErrorContains(t, m.Write(m.BuiltIn("FragCoord"), interp.Value{}), "there is no global -1")
}

// Each invocation reports the global id of its mirror image in the group, which takes a barrier.
func TestWorkgroups(t *testing.T) {
	module := testenv.Parse(t, `
global @id: vec3<i32> input builtin GlobalInvocationId
global @index: i32 input builtin LocalInvocationIndex
global @mine: i32 private
global @shared: [4]i32 workgroup
global @out: []i32 storage binding 0, 0
entry main GLCompute @main size 2, 2, 1
func @wait() {
entry:
  barrier
  ret
}
func @main() {
entry:
  %id: vec3<i32> = load @id
  %x: i32 = extract %id, 0
  %y: i32 = extract %id, 1
  %0: i32 = mul %y, 4
  %flat: i32 = add %0, %x
  store @mine, %flat
  %i: i32 = load @index
  %1: ptr<i32> = access @shared, %i
  %2: i32 = atomic.add %1, %flat
  call @wait()
  %3: i32 = sub 3, %i
  %4: ptr<i32> = access @shared, %3
  %5: i32 = load %4
  %6: i32 = load @mine
  %7: ptr<i32> = access @out, %6
  store %7, %5
  ret
}`)
	m, out := interp.New(module, interp.Options{}), make([]byte, 32)
	m.Bind(0, 0, out)
	require.NoError(t, m.Dispatch(t.Context(), module.Entries[0], [3]uint32{2, 1, 1}))
	var got [8]int32
	_, err := binary.Decode(out, binary.LittleEndian, &got)
	require.NoError(t, err)
	assert.Equal(t, [8]int32{5, 4, 7, 6, 1, 0, 3, 2}, got)
}

func TestMemoryCannotHoldAnOpaqueValueOfUnknownSize(t *testing.T) {
	m := testenv.Parse(t, `
global @g: struct { i32, [2]opaque<image> } private
func @f(%loads: bool, %stores: bool) {
entry:
  %0: ptr<i32> = access @g, 0
  store %0, 1
  br %loads, load, next
load:
  %1: ptr<opaque<image>> = access @g, 1, 0
  %2: opaque<image> = load %1
  ret
next:
  br %stores, store, done
store:
  store @g, zero
  ret
done:
  ret
}`)
	run := func(args ...string) error {
		_, err := interp.RunText(t.Context(), m.Funcs[0], args...)
		return err
	}
	require.NoError(t, run("false", "false"))
	require.ErrorContains(t, run("true", "false"), "10:3: in @f: load: memory cannot hold opaque<image>, because")
	require.ErrorContains(t, run("false", "true"), "15:3: in @f: store: memory cannot hold struct")
	machine := interp.New(m, interp.Options{})
	_, err := machine.Read(0)
	require.ErrorContains(t, err, "size is not given")
	require.ErrorContains(t, machine.Write(0, interp.Value{Type: m.Globals[0].Type, Bits: make([]uint64, 3)}), "size is not given")
}
