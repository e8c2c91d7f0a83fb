// Package scaling sends logs that would cost a careless ledger the square of their length. The tests hold the server to a bound
// on its memory, and the benchmark shows the time for each event at two sizes.
package scaling
