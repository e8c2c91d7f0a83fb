//go:build conformance

package conformance

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/resources"
)

// trial is one generated case.
type trial struct {
	*testing.T
	*rand.Rand
	java  *driver
	names []string // the resources that cases are made of, as upstream spells them

	question []string
	answer   string
	excused  bool
}

// runCases runs an operation's generated cases, and counts those that fall under a documented difference.
func runCases(t *testing.T, java *driver, names []string, operation string, check func(*trial)) {
	t.Helper()
	t.Run(operation, func(t *testing.T) {
		random := rand.New(rand.NewPCG(*seed, 0))
		excused := 0
		for range *cases {
			c := trial{T: t, Rand: random, java: java, names: names}
			if check(&c); c.excused {
				excused++
			}
		}
		t.Logf("%d agree, %d differ as documented", *cases-excused, excused)
		expectExcused(t, excused)
	})
}

// value is one argument, in upstream's words and in ours.
type value struct {
	resources.Resources
	text string
}

func (c *trial) valueOf(amount func(name string) int) value {
	pairs := make([]string, len(c.names))
	for i, name := range c.names {
		pairs[i] = fmt.Sprintf("%s=%d", name, amount(name))
	}
	text := strings.Join(pairs, ",")
	return value{parse(c.T, text), text}
}

// upTo returns amounts below limit. Zeros and ties are where the rules are, so both are common.
func (c *trial) upTo(limit int) value {
	limit = []int{3, 3, 12, limit, limit, limit}[c.IntN(6)]
	return c.valueOf(func(string) int {
		if c.IntN(10) == 0 {
			return 0
		}
		return c.IntN(limit)
	})
}

func (c *trial) some() value { return c.upTo(1 << 24) }

func parse(t *testing.T, list string) resources.Resources {
	t.Helper()
	parsed, err := resources.Parse(list)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func (c *trial) ask(question ...string) *trial {
	c.question, c.answer = question, c.java.ask(c.T, question...)
	return c
}

func (c *trial) require(agree bool, ours string) {
	c.Helper()
	if !agree {
		c.Fatalf("seed %d: %q\nupstream: %s\nours:     %s", *seed, c.question, c.answer, ours)
	}
}

// excuse reports whether upstream gave one of the answers that we do not copy.
func (c *trial) excuse(answers ...string) bool {
	for _, answer := range answers {
		c.excused = c.excused || c.answer == answer
	}
	return c.excused
}

func (c *trial) wantText(ours string) { c.require(c.answer == ours, ours) }

func (c *trial) wantBool(ours bool) { c.wantText(strconv.FormatBool(ours)) }

func (c *trial) wantResources(ours resources.Resources) {
	theirs, err := resources.Parse(c.answer)
	c.require(err == nil && theirs.Equal(ours), ours.String())
}

// wantFloat allows for upstream's rounding of two operands and their quotient to float32.
func (c *trial) wantFloat(ours float64) {
	theirs, err := strconv.ParseFloat(c.answer, 64)
	c.require(err == nil && math.Abs(theirs-ours) <= ours*0x1p-22, fmt.Sprint(ours))
}

// clampAnswer drops the negative amounts that upstream leaves after a subtraction, and reports whether it had any.
func (c *trial) clampAnswer() (clamped bool) {
	var kept []string
	for pair := range strings.SplitSeq(c.answer, ",") {
		if strings.Contains(pair, "=-") {
			clamped = true
		} else {
			kept = append(kept, pair)
		}
	}
	c.answer = strings.Join(kept, ",")
	return clamped
}
