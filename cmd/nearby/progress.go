package main

import (
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

var onTerminal = sync.OnceValue(func() bool { return term.IsTerminal(int(os.Stderr.Fd())) })

// progress is a bar for each stage of some work. It shows only on a terminal, and leaves no trace.
type progress struct {
	mu    sync.Mutex
	stage string
	bar   *progressbar.ProgressBar
}

// show takes a total of zero for one that is unknown.
func (p *progress) show(stage string, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if stage != p.stage && p.bar != nil {
		_ = p.bar.Finish() // A bar that cannot be drawn does no harm.
		p.bar = nil
	}
	p.stage = stage
	if stage == "" || !onTerminal() {
		return
	} else if p.bar == nil {
		if total == 0 {
			total = -1
		}
		p.bar = progressbar.NewOptions(total, progressbar.OptionSetDescription(stage), progressbar.OptionSetWriter(os.Stderr),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	_ = p.bar.Set(done)
}

func (p *progress) clear() { p.show("", 0, 0) }
