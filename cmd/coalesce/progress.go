package main

import (
	"math"
	"os"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

const (
	progressDelay = 500 * time.Millisecond
	progressSteps = 1 << 40
)

// progress draws a bar on standard error if that is a terminal and the work is long.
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
	var bar *mpb.Bar
	for wait := progressDelay; ; wait = 100 * time.Millisecond {
		select {
		case <-p.finish:
			return
		case <-time.After(wait):
		}
		if bar == nil {
			display := mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(50))
			defer display.Wait()
			bar = display.AddBar(progressSteps+1, mpb.PrependDecorators(decor.Name("coalesce")), mpb.AppendDecorators(decor.Percentage()))
			defer bar.Abort(true)
		}
		bar.SetCurrent(p.done.Load())
	}
}
