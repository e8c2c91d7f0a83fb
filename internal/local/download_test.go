package local

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ulikunitz/xz"
	"golang.org/x/sync/errgroup"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

var quiet = slog.New(slog.DiscardHandler)

// packed builds a release whose files each hold their own name.
func packed(t *testing.T, entries ...tar.Header) (release, []byte) {
	t.Helper()
	var jar bytes.Buffer
	outer := zip.NewWriter(&jar)
	member, err := outer.Create("postgres.txz")
	must.OK(t, err)
	compressor, err := xz.NewWriter(member)
	must.OK(t, err)
	inner := tar.NewWriter(compressor)
	for _, entry := range entries {
		if entry.Linkname == "" {
			entry.Size = int64(len(entry.Name))
		}
		must.OK(t, inner.WriteHeader(&entry))
		_, err := inner.Write([]byte(entry.Name)[:entry.Size])
		must.OK(t, err)
	}
	must.OK(t, errors.Join(inner.Close(), compressor.Close(), outer.Close()))
	return release{version: "1.0.0", platform: "test", sha256: fmt.Sprintf("%x", sha256.Sum256(jar.Bytes()))}, jar.Bytes()
}

// useMirror serves the archive from loopback into an empty cache, and counts the requests.
func useMirror(t *testing.T, served release, archive []byte) *atomic.Int32 {
	t.Helper()
	var requests atomic.Int32
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.URL.Path != "/mirror"+served.path() {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write(archive)
	}))
	t.Cleanup(mirror.Close)
	cache, err := os.MkdirTemp("", "allocledger-test-")
	must.OK(t, err)
	t.Cleanup(func() { must.OK(t, os.RemoveAll(cache)) })
	must.OK(t, os.Chmod(cache, 0o755))
	t.Setenv(cacheVariable, cache)
	t.Setenv(mirrorVariable, strings.Replace(mirror.URL, "//", "//u1:secret@", 1)+"/mirror/")
	return &requests
}

func TestADownloadHappensOnce(t *testing.T) {
	build, archive := packed(t,
		tar.Header{Name: "bin/postgres", Mode: 0o700},
		tar.Header{Name: "bin/postmaster", Typeflag: tar.TypeSymlink, Linkname: "postgres"})
	requests := useMirror(t, build, archive)
	var group errgroup.Group
	for range 3 {
		group.Go(func() error { _, err := build.fetch(t.Context(), quiet); return err })
	}
	must.OK(t, group.Wait())
	binDir, err := build.fetch(t.Context(), quiet)
	must.OK(t, err)
	same(t, requests.Load(), 1)

	content, err := os.ReadFile(filepath.Join(binDir, "postmaster"))
	must.OK(t, err)
	same(t, string(content), "bin/postgres")
	info, err := os.Stat(filepath.Join(binDir, "postgres"))
	must.OK(t, err)
	same(t, info.Mode().Perm(), 0o755)
}

func TestABadDownloadIsRefusedAndNotCached(t *testing.T) {
	good, archive := packed(t, tar.Header{Name: "bin/postgres"})
	escaping, escapingArchive := packed(t, tar.Header{Name: "bin/postgres"}, tar.Header{Name: "../outside"})
	for want, download := range map[string]struct {
		asked, served release
		archive       []byte
	}{
		"SHA-256":             {good, good, archive[:len(archive)-1]},
		"404 Not Found":       {good, release{}, archive},
		"outside the archive": {escaping, escaping, escapingArchive},
	} {
		useMirror(t, download.served, download.archive)
		_, err := download.asked.fetch(t.Context(), quiet)
		failsWith(t, err, want)
		same(t, strings.Contains(err.Error(), "secret") || download.asked.isCached(), false)
	}
}

func TestThePinnedReleaseRunsAndReplacesAnotherVersion(t *testing.T) {
	if os.Getenv("ALLOCLEDGER_TEST_DOWNLOAD") != "1" || testing.Short() {
		t.Skip("downloads PostgreSQL: set ALLOCLEDGER_TEST_DOWNLOAD=1")
	}
	const major = "SELECT current_setting('server_version_num')::int / 10000"
	options := Options{Dir: t.TempDir(), SkipKafka: true}
	stack := start(t, options)
	wasPinned := sql(t, stack, major) == strconv.Itoa(pinned.major)
	sql(t, stack, "CREATE TABLE old ()")
	must.OK(t, stack.Close())

	archive, err := pinned.download(t.Context())
	must.OK(t, err)
	requests := useMirror(t, pinned, archive)
	for _, choice := range []string{"download", ""} { // Once it has made the database, it is kept to.
		t.Setenv(binVariable, choice)
		stack = start(t, options)
		same(t, sql(t, stack, major), strconv.Itoa(pinned.major))
		same(t, sql(t, stack, "SELECT to_regclass('old') IS NOT NULL") == "t", wasPinned)
		must.OK(t, stack.Close())
	}
	same(t, requests.Load(), 1)
}
