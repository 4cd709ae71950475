package outfile

import (
	"io/fs"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// temporaries are the files that an interrupt must remove. Like signals, they belong to the whole process.
var temporaries = struct {
	sync.Mutex
	names map[string]bool
}{names: map[string]bool{}}

// TidyOnInterrupt makes the signals that end the program remove Write's temporary files first. It is for commands.
var TidyOnInterrupt = sync.OnceFunc(func() {
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	go func() {
		s := <-signals
		temporaries.Lock() // for good, so that no more are made
		for name := range temporaries.names {
			os.Remove(name)
		}
		// A shell stops its script only if the program dies of the signal.
		signal.Reset(s)
		if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(s) == nil {
			time.Sleep(time.Second)
		}
		os.Exit(1)
	}()
})

func createTemporary(name string, mode fs.FileMode) (*os.File, error) {
	temporaries.Lock()
	defer temporaries.Unlock()
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil {
		temporaries.names[name] = true
	}
	return file, err
}
