package armrun

import (
	"bufio"
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
)

// Counts are numbers of executed instructions. They are told apart by their
// bits alone, so that the same rule holds for every compiler.
type Counts struct {
	Instructions int
	Moves        int // copies of a whole register to another of its class
	Spills       int // stores at a constant distance from sp or x29, which include saved registers
	Reloads      int // such loads
	// Times says how often each word of the unit's text ran.
	Times []int
}

func (c *Counts) add(word uint32, times int) {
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

// trace runs cmd with qemu logging each instruction of the units, and counts them.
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
	cmd.Args = slices.Insert(cmd.Args, 1, "-singlestep", "-d", "exec,nochain", "-dfilter", filter, "-D", "/dev/fd/3")
	cmd.ExtraFiles = []*os.File{logEnd}
	if err := errors.Join(cmd.Start(), logEnd.Close()); err != nil {
		return err
	}
	times := make([]int, len(text)/4)
	for lines := bufio.NewScanner(log); lines.Scan(); {
		// Trace 0: 0x7f3c [00000000/0000000000400580/00000001/00000201] name
		_, rest, _ := bytes.Cut(lines.Bytes(), []byte("/"))
		pc, _, _ := bytes.Cut(rest, []byte("/"))
		if address, err := strconv.ParseUint(string(pc), 16, 64); err == nil {
			times[(address-section.Addr)/4]++
		}
	}
	for i, u := range b.units {
		start, end := bounds(i)
		u.Executed = Counts{Times: times[start:end]}
		for at := start; at < end; at++ {
			u.Executed.add(binary.LittleEndian.Uint32(text[4*at:]), times[at])
		}
	}
	return cmd.Wait()
}
