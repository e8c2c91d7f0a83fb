package text

import "fmt"

// UnsettledError is a doubt about how to read a file, which a flag settles. Skipping rows does not.
type UnsettledError struct{ message string }

func (e *UnsettledError) Error() string { return e.message }

// Unsettled returns an UnsettledError, whose message names the cause and the flag.
func Unsettled(format string, arguments ...any) error {
	return &UnsettledError{fmt.Sprintf(format, arguments...)}
}
