package journal

import (
	"crypto/sha256"
	"slices"
	"strings"
	"testing"
)

func TestTheHashIsAsDocumented(t *testing.T) {
	var head Head
	first := head.Append(NewRecord([]byte("a"), "", 0x0102))
	second := head.Append(NewRecord([]byte("b"), "u1", 5))
	digest := sha256.Sum256([]byte("b"))
	want := sha256.Sum256(slices.Concat(first.Hash[:], []byte{0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 1, 2}, digest[:], []byte("u1")))
	if second.Hash != want || second.RecordedAt != 0x0102 {
		t.Errorf("got %+v, want the hash %x and the earlier record's time", second, want)
	}
}

func TestASenderSurvivesARestoreUnchanged(t *testing.T) {
	for _, header := range []string{"\x00\xff\xfe", strings.Repeat("€", 400)} {
		if once := cleanSender([]byte(header)); cleanSender([]byte(once)) != once || strings.Contains(once, "\x00") {
			t.Errorf("%.20q is cleaned to %.20q", header, once)
		}
	}
}
