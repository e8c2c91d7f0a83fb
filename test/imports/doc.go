// Package imports tests that imports cannot mislead: everyday mistakes as scripts, and random runs of commands held to a naive model.
package imports
