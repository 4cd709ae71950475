package llvm

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/coalesce/coalesce/internal/test/tool"
)

// keepShape turns off the passes that would merge, add or remove blocks and phis ahead of those that are timed.
var keepShape = []string{
	"-O2", "-mattr=+fullfp16", "-disable-verify", "-disable-lsr", "-disable-cgp", "-aarch64-enable-atomic-cfg-tidy=0", "-aarch64-enable-ccmp=0",
	"-disable-early-ifcvt", "-disable-early-taildup", "-disable-machine-sink", "-disable-machine-licm", "-min-jump-table-entries=1000000",
}

// outOfSSA names the five passes that do the work of dom, reach, coalesce and phielim.
var outOfSSA = []string{
	"Live Variable Analysis", "Eliminate PHI nodes for register allocation", "Two-Address instruction pass", "Live Interval Analysis", "Register Coalescer",
}

// idlePass returns at once on arm64, so its time is what the timer itself adds to a pass.
const idlePass = "Detect Dead Lanes"

// timingRow captures the last two columns of time, which are CPU and wall, and the name.
var timingRow = regexp.MustCompile(`(?m)([\d.]+) \([ \d.]+%\) +[\d.]+ \([ \d.]+%\)  (\pL.*)$`)

// TimePasses returns the CPU time that llc spends on taking a module out of
// SSA: as it reports it, and less the overhead of its timers.
func TimePasses(ctx context.Context, module []byte) (reported, net time.Duration, err error) {
	times, err := timeUpTo(ctx, module, "register-coalescer", outOfSSA)
	reported = times.of(outOfSSA)
	return reported, reported - time.Duration(len(outOfSSA))*times[idlePass], err
}

// TimeAllocation returns the CPU time that llc reports for those five passes, and for them with the allocator and the rewriter.
func TimeAllocation(ctx context.Context, module []byte) (five, all time.Duration, err error) {
	passes := append(slices.Clip(outOfSSA), "Greedy Register Allocator", "Virtual Register Rewriter")
	times, err := timeUpTo(ctx, module, "virtregrewriter", passes)
	return times.of(outOfSSA), times.of(passes), err
}

type passTimes map[string]time.Duration

func (t passTimes) of(passes []string) (sum time.Duration) {
	for _, pass := range passes {
		sum += t[pass]
	}
	return sum
}

func timeUpTo(ctx context.Context, module []byte, last string, needed []string) (passTimes, error) {
	cmd := exec.CommandContext(ctx, "llc-22", append(slices.Clip(keepShape), "-time-passes", "-stop-after="+last, "-o", "/dev/null")...)
	cmd.Stdin = bytes.NewReader(module)
	report, err := cmd.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("llc-22: %w\n%s", err, report)
	}
	times := passTimes{}
	for _, row := range timingRow.FindAllSubmatch(report, -1) {
		seconds, _ := strconv.ParseFloat(string(row[1]), 64)
		times[string(row[2])] = time.Duration(seconds * float64(time.Second))
	}
	for _, pass := range append(slices.Clip(needed), idlePass) {
		if _, ok := times[pass]; !ok {
			return nil, fmt.Errorf("llc-22 reports no time for %q", pass)
		}
	}
	return times, nil
}

var (
	machineInstruction = regexp.MustCompile(`(?m)^    (?:[^ \n]+ = |[A-Z]|(?:dead|early-clobber) )`)
	machinePhi         = []byte(" = PHI ")
)

// CountWork returns the machine instructions, and the phis among them, that reach the passes that TimePasses times.
func CountWork(ctx context.Context, module []byte) (instructions, phis int, err error) {
	code, err := tool.Run(ctx, "", module, "llc-22", append(slices.Clip(keepShape), "-stop-before=livevars", "-o", "-")...)
	_, code, _ = bytes.Cut(code, []byte("\nbody:")) // the listing starts with the input
	return len(machineInstruction.FindAllIndex(code, -1)), bytes.Count(code, machinePhi), err
}
