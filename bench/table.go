package main

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// comparison is a Markdown table of Nearby against one peer.
type comparison struct{ strings.Builder }

func newComparison(peer string) *comparison {
	c := &comparison{}
	c.header("Workload", "Nearby CPU µs", peer+" CPU µs", "Ratio", "Target", "Nearby requests/s; p50, p99 ms", peer+" requests/s; p50, p99 ms")
	return c
}

func (c *comparison) header(titles ...string) {
	c.row(titles...)
	c.WriteString("|---|" + strings.Repeat("--:|", len(titles)-1) + "\n")
}

func (c *comparison) row(cells ...string) { c.WriteString("| " + strings.Join(cells, " | ") + " |\n") }

// add adds a workload. A target is how many times less CPU Nearby should take, or zero for none.
func (c *comparison) add(name, about string, nearby, peer figures, target float64) {
	ratio := peer.cpu / nearby.cpu
	c.row("**"+name+"**: "+about, short(nearby.cpu), short(peer.cpu), "**"+short(ratio)+"×**", verdict(ratio, target), nearby.pace(), peer.pace())
}

func verdict(ratio, target float64) string {
	if target == 0 {
		return ""
	}
	return humanize.Commaf(target) + "×" + missedIf(ratio < target)
}

func missedIf(missed bool) string {
	if missed {
		return ", missed"
	}
	return ""
}

func (f figures) pace() string {
	ms := func(d time.Duration) string { return short(d.Seconds() * 1000) }
	return fmt.Sprintf("%s; %s, %s", whole(f.perSecond), ms(f.p50), ms(f.p99))
}

// short writes n with about three digits.
func short(n float64) string {
	switch {
	case n < 10:
		return fmt.Sprintf("%.2f", n)
	case n < 100:
		return fmt.Sprintf("%.1f", n)
	}
	return whole(n)
}

func whole(n float64) string { return humanize.Comma(int64(math.Round(n))) }
