// Package upgrade tests that what the last release made and ran keeps working with this program.
package upgrade
