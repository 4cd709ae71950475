package check_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/internal/test/machgen"
	"github.com/coalesce/coalesce/internal/test/wave"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/regalloc"
	"github.com/coalesce/coalesce/regalloc/mir"
)

const testMachine = `machine m {
  file r[10] bytes 8 exchanges {
    order [r0..r5]
    saved [r5]
    scratch [r7, r8]
    reserved [r9]
  }
  file s[4] bytes 8 uniform slot_to_slot
  class w: r
  class narrow: r bytes 4
  class low: r only [r0, r1]
  class pair: r size 2 align 2
  class half: r halves
  class u: s
  clobber call: [r0, r1] trims [r2] to 4
  clobber all: [r0..r5]
}
`

// planned reads a function whose comments hold its allocation. After an instruction stand the edits
// before it, each ended by ";", and then its operands' locations. After "|" stand the edits of its first edge.
// An edit is KIND DST SRC [VALUE [BYTES]].
func planned(t *testing.T, text string) *regalloc.Result {
	text = testMachine + "func @f {\n" + text + "\n}"
	funcs, err := mir.Parse("", []byte(text))
	require.NoError(t, err)
	f, lines := funcs[0], strings.Split(text, "\n")
	r := &regalloc.Result{
		Func: f.Func, Slots: []regalloc.Slot{{Bytes: 8}, {Offset: 8, Bytes: 8}, {Offset: 16, Bytes: 32}, {Offset: 48, Bytes: 32}, {Offset: 80, Bytes: 4}}, SlotBytes: 96,
		Edges: make([]regalloc.EdgeResult, len(f.Edges)), Blocks: make([]regalloc.BlockResult, len(f.Blocks)),
		Values: make([]regalloc.ValueResult, len(f.Values)), Files: []regalloc.Usage{{Registers: 10}, {Registers: 3}},
	}
	for b, def := range f.Blocks {
		r.Order = append(r.Order, regalloc.Block(b))
		for i := def.Instrs.Start; i < def.Instrs.End; i++ {
			_, plan, _ := strings.Cut(lines[f.Positions[i].Line-1], ";")
			plan, onEdge, _ := strings.Cut(plan, "|")
			steps := strings.Split(plan, ";")
			r.Instrs = append(r.Instrs, addEdits(r, f, steps[:len(steps)-1]))
			locs := strings.Fields(steps[len(steps)-1])
			for k, o := range f.OperandsOf(int(i)) {
				r.Locs = append(r.Locs, parseLoc(append(locs, "_", "_", "_")[k]))
				if o.Writes {
					r.Values[o.Value].Slot = r.Locs[len(r.Locs)-1]
				}
			}
			if onEdge != "" {
				r.Edges[def.Edges.Start] = regalloc.EdgeResult{Edits: addEdits(r, f, strings.Split(onEdge, ";")), Place: phielim.OwnBlock}
			}
		}
	}
	return r
}

func addEdits(r *regalloc.Result, f *mir.Func, edits []string) regalloc.Span {
	start := int32(len(r.Edits))
	for _, text := range edits {
		words := append(strings.Fields(text), "", "")
		kind, half := strings.CutSuffix(words[0], ".half")
		e := regalloc.Edit{
			Kind: regalloc.EditKind(slices.Index([]string{"move", "spill", "reload", "remake", "exchange", "slots"}, kind)),
			Half: half, Dst: parseLoc(words[1]), Src: parseLoc(words[2]), Value: regalloc.Value(max(0, slices.Index(f.Spellings, words[3]))), Bytes: 8,
		}
		if bytes, err := strconv.Atoi(words[4]); err == nil {
			e.Bytes = int32(bytes)
		}
		r.Edits = append(r.Edits, e)
	}
	return regalloc.Span{Start: start, End: int32(len(r.Edits))}
}

func parseLoc(name string) regalloc.Loc {
	name, upper := strings.CutSuffix(name, ".hi")
	n, _ := strconv.Atoi(strings.TrimLeft(name, "rslot"))
	switch {
	case name == "_":
		return regalloc.NoLoc
	case strings.HasPrefix(name, "slot") && upper:
		return regalloc.SlotLoc(n).Upper()
	case strings.HasPrefix(name, "slot"):
		return regalloc.SlotLoc(n)
	case upper:
		return regalloc.FileID(0).Reg(n).Upper()
	}
	return regalloc.FileID(strings.IndexByte("rs", name[0])).Reg(n)
}

// Each function is right with the first of every {a/b}, and wrong with the second of any one. The faults are listed in their order.
var plantedFaults = []struct {
	name, text string
	faults     []string
}{
	{"classes", `
		%a: w = op ; {r2/r7}
		%b: low = op %a ; {r0 r2/r3 r2}
		op %a in low ; move r1 r2; {r1/r2}
		op %a ; move r6 r2; {r2/r6}
		op %b ; {r0/s0}
		op %b ; spill slot0 r0; {r0/slot0}
		op %b or slot ; {slot0/slot1}
		ret %b at r0 ; move r1 r0; {r0/r1}`,
		[]string{"not among the registers to allocate", "not of class low", "not of class low", "not among the registers to allocate", "not of class low", "not in a register", "slot1 is read for %b", "not in r0"}},
	{"halves of a slot", `
		%a: w, %h: half = op ; r0 r1
		op ; spill slot0 r0; spill.half {slot1.hi/slot0.hi} r1 %h 4;
		op ; spill.half {slot4/slot4.hi} r1 %h 4;
		op ; spill {slot3/slot2} r0; spill.half slot2.hi r1 %h 4;
		op %h ; reload.half r2 {slot1.hi/slot1} %h 4; r2
		ret %a ; reload.half r3 slot0 _ 4; reload.half r3.hi slot0.hi _ 4; r3`,
		[]string{"is read for the upper half of %a", "slot4.hi is too small", "the halves of slot2 overlap", "is read for %h"}},
	{"ties and timing", `
		%a: w, %b: w = op ; {r0 r1/r0 r0}
		%c: w tied %a = op %a ; move r2 r0; {r2 r2/r3 r2}
		%d: w tied %b = op %b ; move r3 r1; {r3 r3/r1 r1}
		%e: w early = op %d ; {r4 r3/r3 r3}
		%f: w = op %c late ; {r3 r2/r2 r2}
		ret %a, %b ; r0 r1`,
		[]string{"two results are in r0", "tied to", "r1 is read for %b", "r3 is read for %d", "r2 is read for %c"}},
	{"clobbers", `
		%a: w, %n: narrow = op ; r0 r2
		%t: w early = op %a, %a late, clobber call ; move r3 r0; {r4 r0 r3/r4 r0 r0}
		op %n, %t ; r2 r4
		op clobber call ; move r2 r3; move r1 r3;
		op %a ; {r3/r1}
		ret %a ; {r3/r2}`,
		[]string{"r0 is overwritten at op", "r1 is overwritten at op", "r2 is overwritten at op"}},
	{"registers with a role", `
		%a: w = op ; r0
		op %a ; move {r7 r0; move r1 r7/r9 r0; move r1 r9}; r1
		op %a ; move {r4/r5} r0; r0
		op ; move r7 r0;
		op %a ; move r1 {r0/r7}; r1
		op clobber {call/all}`,
		[]string{"r9 is reserved", "r5 is written, but is not among the saved", "r7 is overwritten", "not among the saved"}},
	{"edits", `
		%k: w = remade
		%j: w = remade
		%a: w, %b: w, %x: u, %y: u = op ; r0 r1 s0 s1
		op %a, %b ; {exchange r0 r1/move r0 r1; move r1 r0}; r1 r0
		op %x ; {move s2 s0/exchange s2 s0}; s2
		op %y ; move {s2 s1; s2/s3 s1; s3}
		op %a ; move r2 r1 %a {8/4}; r2
		op ; move r2 r1 {%a/%b};
		op %k ; remake r3 _ {%k/%j}; r3
		op %j if held ; {_/r3}
		op %a ; {reload r3 slot0/remake r3 _ %a}; r1
		op ; {spill slot0 r1/slots slot0 slot1 %a};
		op ; spill {slot1/slot4} r1;
		ret ; {move r3 r1/move s2 r1 %a};`,
		[]string{"r1 is read for %a", "cannot make the edit", "said to need 3", "r2 is overwritten", "r2 is read for %b", "r3 is read for %k", "r3 is read for %j",
			"cannot make the edit", "cannot make the edit", "slot4 is too small", "cannot make the edit"}},
	{"memory", `
		%m: memory 32 = op ; {slot2/slot0}
		%p: w = address %m, 8
		%q: w = address %m, {8/16}
		%n: memory 32 tied %m = op %m, %q ; remake r0 _ %p; slots slot3 slot2 %m {32/16}; slot3 slot3 r0
		ret %m, %n ; slots slot3 slot3 %n 32; {slot2/slot3} slot3`,
		[]string{"slot0 is too small", "r0 is read for %q", "slot3 is overwritten", "not in its slot"}},
	{"tuples and halves", `
		%t: pair = op ; {r0/r1}
		%a: w, %b: w = split %t
		%c: w = op ; {r4/r1}
		%swapped: pair = collect %b, %a
		op %swapped ; move r2 {r1/r0}; move r3 r0; r2
		%h: half = extract %a, 1
		%g: half = op %h ; {r0 r0.hi/r0 r0}
		op %h, %g ; {move.half r4.hi r0 %g 4/move r4 r0}; r0.hi r4.hi
		ret %b ; {r1/r1.hi}`,
		[]string{"not of class pair", "is read for register 1 of %t", "is read for register 1 of %t", "r0 is read for the upper half of register 0 of %t", "r4.hi is read for %g", "not of class w"}},
	{"edges", `
		%a: w, %b: w = op ; r0 r1
		jump loop(%a, %b) ; | move r2 r0; move r3 {r1/r0}
		loop(%x: w, %y: w):
		%z: w = op %x ; r4 r2
		branch %y, loop(%y, %z), done ; r3 | {move r2 r3; move r3 r4/move r3 r4; move r2 r3}
		done:
		ret %z ; {r4/r3}`,
		[]string{"%b is computed and does not get there", "r2 is read for %x", "r3 is read for %z"}},
	{"the wave", `
		entry divergent:
		%x: u, %a: w = op ; s0 r0
		branch then, else ; spill slot0 s0;
		then:
		%y: u, %b: w = op ; {s1/s0} r0
		%c: w = copy %y ; move r1 {s1/s2} %y;
		op %c, %b ; spill {slot1/slot0} r1; r1 r0
		jump merge ; | {move r2 r0/move s2 s1}
		else:
		op %x, %a ; s0 r0
		jump merge
		merge:
		ret`,
		[]string{"is read for", "s2 is read for %y", "both uniform values and those of lanes", "on a way that its values do not take"}},
}

// choose takes the second choice of the given pair, and the first of the others.
func choose(text string, wrong int) (chosen string, pairs int) {
	for ; strings.Contains(text, "{"); pairs++ {
		before, rest, _ := strings.Cut(text, "{")
		pair, after, _ := strings.Cut(rest, "}")
		choice, fault, _ := strings.Cut(pair, "/")
		if pairs == wrong {
			choice = fault
		}
		text = before + choice + after
	}
	return text, pairs
}

func TestPlantedFaultsInAllocations(t *testing.T) {
	for _, c := range plantedFaults {
		t.Run(c.name, func(t *testing.T) {
			right, pairs := choose(c.text, -1)
			require.NoError(t, check.Allocation(planned(t, right)))
			require.Len(t, c.faults, pairs)
			for i, want := range c.faults {
				wrong, _ := choose(c.text, i)
				err := check.Allocation(planned(t, wrong))
				assert.ErrorContains(t, err, want, "fault %d", i)
				assert.IsType(t, &check.Error{}, err)
			}
		})
	}
}

func TestPlantedFaultsInTheRestOfAResult(t *testing.T) {
	const text = `
		%a: w = op ; r0
		jump loop(%a) ; | move r1 r0
		loop(%x: w):
		%y: w = op %x ; r2 r1
		branch %x, loop(%y), done ; r1 | move r1 r2
		done:
		ret`
	for want, plant := range map[string]func(*regalloc.Result){
		"overlaps another":             func(r *regalloc.Result) { r.Slots[1].Offset = 0 },
		"outside the area":             func(r *regalloc.Result) { r.SlotBytes = 80 },
		"is not aligned":               func(r *regalloc.Result) { r.Slots[4].Offset = 82 },
		"not that of the reachable":    func(r *regalloc.Result) { r.Order = r.Order[:2] },
		"not of this function":         func(r *regalloc.Result) { r.Locs = r.Locs[1:] },
		"no place for them":            func(r *regalloc.Result) { r.Edges[0].Place = phielim.NoMoves },
		"other edges enter too":        func(r *regalloc.Result) { r.Edges[0].Place = phielim.TargetStart },
		"at branch in line 24: r1 is ": func(r *regalloc.Result) { r.Edges[1].Place = phielim.SourceEnd },
		"on entering the block": func(r *regalloc.Result) {
			r.Arrivals = []regalloc.Arrival{{Value: r.Func.Params(1)[0], Loc: parseLoc("r0")}}
			r.Blocks[1].Arrivals.End = 1
		},
	} {
		r := planned(t, text)
		require.NoError(t, check.Allocation(r))
		plant(r)
		assert.ErrorContains(t, check.Allocation(r), want)
	}
}

// spoil changes one location of a result to another that the result has, or one edit to its neighbour.
func spoil(r *regalloc.Result, random *rand.Rand) {
	other := r.Locs[random.IntN(len(r.Locs))]
	if len(r.Edits) < 2 || random.IntN(3) == 0 {
		r.Locs[random.IntN(len(r.Locs))] = other
		return
	}
	switch i := random.IntN(len(r.Edits) - 1); random.IntN(4) {
	case 0:
		r.Edits[i].Dst = other
	case 1:
		r.Edits[i].Src = other
	case 2:
		r.Edits[i] = r.Edits[i+1]
	default:
		r.Edits[i], r.Edits[i+1] = r.Edits[i+1], r.Edits[i]
	}
}

func TestWhatTheCheckerAcceptsRunsRight(t *testing.T) {
	refused, accepted := 0, 0
	for seed := range uint64(800) {
		r, err := regalloc.Allocate(t.Context(), machgen.Mixed(seed), regalloc.Options{})
		require.NoError(t, err)
		if len(r.Locs) == 0 {
			continue
		}
		spoil(r, rand.New(rand.NewPCG(seed, 0)))
		if err := check.Allocation(r); err != nil {
			require.IsType(t, &check.Error{}, err, "seed %d: %v", seed, err)
			refused++
			continue
		}
		accepted++
		for run := range uint64(4) {
			require.NoError(t, wave.Run(r, run), "seed %d", seed)
		}
	}
	assert.Greater(t, refused, 400)
	assert.Greater(t, accepted, 50)
}
