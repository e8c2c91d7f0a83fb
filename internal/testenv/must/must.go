// Package must ends a test at an error. It stands apart from testenv so that the packages which testenv imports can use it.
package must

import (
	"testing"
	"time"
)

// Patience is far more than anything needs. It only ends a test that would otherwise hang.
const Patience = 5 * time.Minute

// OK ends the test if there is an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Get returns the value of a call that may not fail: must.Get(os.ReadFile(name))(t).
func Get[Value any](value Value, err error) func(testing.TB) Value {
	return func(t testing.TB) Value {
		t.Helper()
		OK(t, err)
		return value
	}
}

// Eventually repeats an attempt until it succeeds. After Patience it ends the test with the last error.
func Eventually(t testing.TB, attempt func() error) {
	t.Helper()
	giveUp := time.Now().Add(Patience)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := attempt()
		if err == nil {
			return
		}
		if time.Now().After(giveUp) {
			t.Fatalf("after %s: %v", Patience, err)
		}
		time.Sleep(pause)
	}
}
