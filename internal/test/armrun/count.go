package armrun

import (
	"bufio"
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"

	"golang.org/x/arch/arm64/arm64asm"
)

// Counts are numbers of executed instructions. They are told apart by their
// bits alone, so that the same rule holds for every compiler.
type Counts struct {
	Instructions int
	Moves        int // copies of a whole register to another of its class
	Spills       int // stores at a constant distance from sp or x29, which include saved registers
	Reloads      int // such loads
}

func (c *Counts) add(word uint32, times int) {
	if word&0xfffff01f == 0xd503201f && word != 0xd503201f {
		return // a hint for branch protection, which the other compilers are not asked for
	}
	c.Instructions += times
	base, other := word>>5&31, word>>16&31
	inFrame := base == 31 || base == 29
	switch {
	case word&0x7fe0ffe0 == 0x2a0003e0 && other != 31, // mov
		word&0xbfe0fc00 == 0x0ea01c00 && base == other, // mov of a vector
		word&0xff3ffc00 == 0x1e204000:                  // fmov
		c.Moves += times
	case !inFrame:
	case word&0x3a000000 == 0x28000000 && word&(1<<22) == 0: // stp
		c.Spills += times
	case word&0x3a000000 == 0x28000000: // ldp
		c.Reloads += times
	case word&0x3b000000 != 0x39000000 && word&0x3b200000 != 0x38000000: // no single access with an offset
	case word&(3<<22) == 0 || word&(1<<26|1<<22) == 1<<26:
		c.Spills += times
	default:
		c.Reloads += times
	}
}

// trace runs cmd with qemu logging the units' code, and counts its instructions.
func (b *Batch) trace(cmd *exec.Cmd, program string) error {
	file, err := elf.Open(program)
	if err != nil {
		return err
	}
	defer file.Close()
	section := file.Section(".text")
	text, err := section.Data()
	symbols, symbolErr := file.Symbols()
	log, logEnd, pipeErr := os.Pipe()
	if err := errors.Join(err, symbolErr, pipeErr); err != nil {
		return err
	}
	defer log.Close()
	words := map[string]int{}
	for _, s := range symbols {
		words[s.Name] = int(s.Value-section.Addr) / 4
	}
	bounds := func(unit int) (int, int) { return words[fmt.Sprint("start", unit)], words[fmt.Sprint("end", unit)] }
	first, _ := bounds(0)
	_, last := bounds(len(b.units) - 1)
	filter := fmt.Sprintf("%#x+%#x", int(section.Addr)+4*first, 4*(last-first))
	cmd.Args = slices.Insert(cmd.Args, 1, "-d", "in_asm,exec,nochain", "-dfilter", filter, "-D", "/dev/fd/3")
	cmd.ExtraFiles = []*os.File{logEnd}
	if err := errors.Join(cmd.Start(), logEnd.Close()); err != nil {
		return err
	}
	times := readLog(log, section.Addr, len(text)/4)
	for i, u := range b.units {
		start, end := bounds(i)
		u.code, u.times = text[4*start:4*end], times[start:end]
		for at := start; at < end; at++ {
			u.Executed.add(binary.LittleEndian.Uint32(text[4*at:]), times[at])
		}
	}
	return cmd.Wait()
}

// Profile lists the instructions that ran, each with its offset and how often it did.
func (u *Unit) Profile() (text []byte) {
	for i, times := range u.times {
		if times > 0 {
			in, _ := arm64asm.Decode(u.code[4*i:]) // one that it does not know shows as "?"
			text = fmt.Appendf(text, "%5x %7d  %s\n", 4*i, times, arm64asm.GNUSyntax(in))
		}
	}
	return text
}

// readLog returns how often each word ran. qemu lists a straight run of code
// once, as it translates it, and then names its start each time it runs:
//
//	IN: name
//	0x004000d8:  f1000400  subs     x0, x0, #1
//	0x004000dc:  54ffffe1  b.ne     #0x4000d8
//	Trace 0: 0x7f6aaa200280 [0000000001009331/00000000004000d8/00000001/00000200] name
func readLog(log io.Reader, base uint64, words int) []int {
	times, lengths, listed := make([]int, words), make([]int, words), 0
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if bytes.HasPrefix(lines.Bytes(), []byte("0x")) {
			listed++
			continue
		}
		_, rest, _ := bytes.Cut(lines.Bytes(), []byte("/"))
		pc, _, _ := bytes.Cut(rest, []byte("/"))
		address, err := strconv.ParseUint(string(pc), 16, 64)
		if err != nil {
			continue
		}
		start := (address - base) / 4
		if listed > 0 {
			lengths[start], listed = listed, 0
		}
		for i := range times[start:][:lengths[start]] {
			times[int(start)+i]++
		}
	}
	return times
}
