// Package audit tests the ledger from end to end: real logs in, replay, verify, export and restore.
package audit
