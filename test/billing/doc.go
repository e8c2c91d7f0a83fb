// Package billing holds bills and statements against a naive model and against known answers.
package billing
