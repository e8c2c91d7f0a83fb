package importer

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func TestAnUnmarkedEncodingIsRefusedUntilItIsNamed(t *testing.T) {
	for name := range samples {
		content := sample(t, name)
		want := mustConvert(t, testOptions(), content)
		for _, e := range []encoding.Encoding{
			charmap.Windows1252, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		} {
			saved, options := encodedAs(e)(content), testOptions()
			options.SkipInvalid = true
			if out, err := convert(t, options, saved); saved != content && (err == nil || !strings.Contains(err.Error(), "--encoding")) {
				t.Errorf("%s in %v gave %v and\n%s", name, e, err, out)
			}
			options.Encoding = e
			if got, err := convert(t, options, saved); got != want {
				t.Errorf("%s in %v, which was named, gave %v and\n%s", name, e, err, got)
			}
		}
	}
}

func TestALogNeedsToBeTextOnlyWhereItIsRead(t *testing.T) {
	log := func(user, diagnostics string) string {
		const header = "2026-03-01 10:00:00,000 INFO resourcemanager.RMAuditLogger: "
		return header + diagnostics + "\n" + header + "USER=" + user + "\tOPERATION=AM Allocated Container\tRESULT=SUCCESS\t" +
			"CONTAINERID=container_1_0001_01_000001\tRESOURCE=<memory:1024, vCores:1>\n"
	}
	options := testOptions()
	options.SkipInvalid = true
	if out := mustConvert(t, options, log("josé", "\xff\xcf")); !strings.Contains(out, "josé") {
		t.Errorf("got %s", out)
	}
	if out, err := convert(t, options, log("jos\xe9", "")); err == nil || !strings.Contains(err.Error(), "--encoding") {
		t.Errorf("got %v and %s", err, out)
	}
}
