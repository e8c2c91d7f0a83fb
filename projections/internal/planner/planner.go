// Package planner holds the ways in which our SQL steers Postgres's planner. Its statistics are often far behind
// tables that grow quickly, and it takes no hints.
package planner

// Fenced returns a subquery, in parentheses, that is planned on its own: it is not merged into a join whose order could
// be wrong, and takes no conditions from outside. After LATERAL, that makes it one index search for each outer row.
func Fenced(subquery string) string { return "(" + subquery + " OFFSET 0)" }

// InSet is like IN, but is never made a join: the subquery is run once, and its values are looked up by hash.
func InSet(value, subquery string) string { return "(" + value + " IN (" + subquery + ")) IS TRUE" }

// Unindexed returns a numeric column in a form that no index serves, so that another condition chooses the index.
func Unindexed(column string) string { return column + " + 0" }
