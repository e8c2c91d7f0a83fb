package kubernetes

import (
	"bufio"
	"io"
	"regexp"
)

var (
	jsonStart = regexp.MustCompile(`^\s*\{`)
	jsonCore  = regexp.MustCompile(`"apiVersion"\s*:\s*"v1"`)
	jsonKind  = regexp.MustCompile(`"items"\s*:\s*\[|"kind"\s*:\s*"(Pod|Node)"`)
	yamlCore  = regexp.MustCompile(`(?m)^apiVersion: +["']?v1\b`)
	yamlKind  = regexp.MustCompile(`(?m)^(items:|kind: +["']?(Pod|Node)\b)`)
)

// Detect reports whether the start of a file looks like the JSON or YAML of kubectl get.
func Detect(head []byte) bool {
	if jsonStart.Match(head) {
		return jsonCore.Match(head) && jsonKind.Match(head)
	}
	return yamlCore.Match(head) && yamlKind.Match(head)
}

// visitor takes one object as JSON, with the line on which it begins, or the reason why it cannot be read.
type visitor func(line int, object []byte, fault error) error

// eachObject visits the items of lists, and objects that stand alone. It holds one at a time. Its own errors name the file.
func eachObject(file string, content io.Reader, visit visitor) error {
	buffered := bufio.NewReaderSize(&withoutLogs{lines: bufio.NewReaderSize(content, 64<<10)}, 64<<10)
	if head, _ := buffered.Peek(4096); jsonStart.Match(head) { // A read error comes again below.
		return eachJSONObject(file, buffered, visit)
	}
	return eachYAMLObject(file, buffered, visit)
}
