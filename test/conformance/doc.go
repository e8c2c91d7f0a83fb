// Package conformance checks package resources against the real classes of Hadoop YARN and Apache Storm.
// It needs a JDK (17 or later) and Maven:
//
//	go test -tags conformance ./test/conformance
package conformance
