package main

import (
	"fmt"
	"math"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/term"
)

const (
	progressDelay = 500 * time.Millisecond
	progressSteps = 1 << 40
	progressWidth = 25
)

// progress draws a bar on standard error if that is a terminal and the work is long.
// It uses no library, as those build tables and patterns at the start of every run.
type progress struct {
	done           atomic.Int64
	finish, hidden chan struct{}
}

func startProgress() *progress {
	p := &progress{finish: make(chan struct{}), hidden: make(chan struct{})}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		go p.draw()
	} else {
		close(p.hidden)
	}
	return p
}

// advance records that the given share of all the work is done.
func (p *progress) advance(share float64) { p.done.Add(int64(math.Floor(share * progressSteps))) }

// stop erases the bar.
func (p *progress) stop() {
	close(p.finish)
	<-p.hidden
}

func (p *progress) draw() {
	defer close(p.hidden)
	erase := ""
	for wait := progressDelay; ; wait = 100 * time.Millisecond {
		select {
		case <-p.finish:
			fmt.Fprint(os.Stderr, erase)
			return
		case <-time.After(wait):
		}
		percent := int(100 * p.done.Load() / progressSteps)
		bar := fmt.Sprintf("coalesce [%-*s] %3d %%", progressWidth, strings.Repeat("=", percent*progressWidth/100), percent)
		fmt.Fprint(os.Stderr, "\r", bar)
		erase = "\r" + strings.Repeat(" ", len(bar)) + "\r"
	}
}
