// Package faults breaks real processes while they are under load, and then audits the books against the log.
//
// ALLOCLEDGER_TEST_SEED repeats a run's events and choices, though not the scheduler's timing.
// The slow cases have the build tag long.
package faults
