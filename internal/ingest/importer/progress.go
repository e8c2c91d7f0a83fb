package importer

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progress shows one stage at a time on a terminal, and nothing without one.
type progress struct {
	terminal io.Writer
	bar      *progressbar.ProgressBar
	done     int64
	total    int64
	awaiting bool
}

func (p *progress) begin(stage string, total int64, inBytes bool) {
	p.end()
	if p.terminal == nil || total == 0 {
		return
	}
	p.done, p.total = 0, total
	p.bar = progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(p.terminal), progressbar.OptionSetDescription(stage), progressbar.OptionSetWidth(20),
		progressbar.OptionShowBytes(inBytes), progressbar.OptionUseIECUnits(true), progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetRenderBlankState(true))
}

// await shows a stage whose length is not known.
func (p *progress) await(stage string) {
	if p.end(); p.terminal != nil {
		p.awaiting = true
		_, _ = io.WriteString(p.terminal, stage+"...")
	}
}

// add stops short of the total, at which the bar would stop for good: a reader may start on a file again.
func (p *progress) add(amount int64) {
	if p.done += amount; p.bar != nil {
		_ = p.bar.Set64(min(p.done, p.total-1))
	}
}

// clear makes room for a line of text.
func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	if p.awaiting {
		p.awaiting = false
		_, _ = io.WriteString(p.terminal, "\r\x1b[K")
	}
}

func (p *progress) end() {
	p.clear()
	p.bar = nil
}
