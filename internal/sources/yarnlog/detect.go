package yarnlog

import "regexp"

// A line of a ResourceManager's own classes, under a full or a shortened logger name.
var resourceManagerLine = regexp.MustCompile(`(?m)(^|\x00)\[?(\d{4}[-/]\d\d[-/]\d\d[ T]|\d\d/\d\d/\d\d |\d\d [A-Z][a-z]{2} \d{4} )\d\d:\d\d:\d\d.{1,120}?` +
	`(\bresourcemanager\.[A-Za-z]|\b(RMAuditLogger|RMContainerImpl|RMNodeImpl|RMAppImpl|RMAppAttemptImpl|ResourceManager|` +
	`ResourceTrackerService|CapacityScheduler|FairScheduler)\b)`)

// Detect reports whether the start of a file looks like a ResourceManager log or its audit log.
func Detect(head []byte) bool { return resourceManagerLine.Match(head) }
