package yarnlog

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/allocledger/allocledger/events"
)

// fileStretch is the time from a file's first line to its last.
type fileStretch struct {
	name        string
	first, last time.Time
}

var rotationSuffix = regexp.MustCompile(`^(.*)\.(\d{1,4}|\d{4}-\d\d-\d\d)$`)

// rotation splits a file's name into that of the log, and what log4j added when it put the file aside.
func (f fileStretch) rotation() (log, suffix string) {
	name := strings.TrimSuffix(f.name, ".gz")
	if parts := rotationSuffix.FindStringSubmatch(name); parts != nil {
		return parts[1], parts[2]
	}
	return name, "0"
}

// follows goes by the names, since by the times alone a quiet hour looks like a missing file.
func (f fileStretch) follows(older fileStretch, zone *time.Location) bool {
	log, suffix := f.rotation()
	olderLog, olderSuffix := older.rotation()
	if log != olderLog || f.first.Before(older.first) {
		return false
	}
	if number, err := strconv.Atoi(olderSuffix); err == nil {
		return suffix == strconv.Itoa(number-1)
	}
	return olderSuffix == f.first.In(zone).AddDate(0, 0, -1).Format(time.DateOnly)
}

// covered gives each file's stretch, and lets it reach back to the file that it follows.
func covered(files []fileStretch, zone *time.Location) (all []events.Coverage) {
	for _, file := range files {
		stretch := events.Coverage{From: file.first, To: file.last}
		for _, older := range files {
			if older.last.Before(stretch.From) && file.follows(older, zone) {
				stretch.From = older.last
			}
		}
		all = append(all, stretch)
	}
	return all
}
