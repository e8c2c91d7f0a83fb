package property

import (
	"slices"
	"sync"
	"testing"
	"time"
)

// Each trial of a smaller script needs a new installation, so a run shrinks one failure, and only for so long.
const shrinkingTime = 2 * time.Minute

var shrinking sync.Once

func shrinkOnce(t *testing.T, f failure) {
	shrinking.Do(func() {
		f = shrink(f, func(s script) []failure { return play(t, s) })
		t.Logf("A smaller case:\n%s%s (-model +ledger):\n%s", f.script, f.question, f.difference)
	})
}

// shrink drops the pauses, and then ever shorter runs of records, as long as the question still fails.
func shrink(f failure, run func(script) []failure) failure {
	began := time.Now()
	try := func(s script, q question) bool {
		if time.Since(began) > shrinkingTime || len(s) == 0 {
			return false
		}
		failures := run(s.endingIn(q))
		if len(failures) > 0 {
			f = failures[0]
		}
		return len(failures) > 0
	}
	plain := slices.Clone(f.script)
	for i := range plain {
		plain[i].then = carryOn
	}
	try(plain, f.question)
	for length := len(f.script) / 2; length > 0; length /= 2 {
		for end := len(f.script); end > 0; end -= length {
			start := max(0, end-length)
			try(slices.Concat(f.script[:start], f.script[end:]), f.question.without(int64(start), int64(end)))
		}
	}
	return f
}

// endingIn returns the script with no questions but these, at its end.
func (s script) endingIn(questions ...question) script {
	s = slices.Clone(s)
	for i := range s {
		s[i].questions = nil
	}
	last := &s[len(s)-1]
	if last.questions = questions; last.then == carryOn || last.then == restart {
		last.then = settle
	}
	return s
}

// without renumbers the question's sequences for a log that lacks the records after start, up to end.
func (q question) without(start, end int64) question {
	renumber := func(sequence *int64) *int64 {
		if sequence == nil {
			return nil
		}
		return new(min(*sequence, start) + max(0, *sequence-end))
	}
	q.asOf, q.Since = renumber(q.asOf), renumber(q.Since)
	return q
}
