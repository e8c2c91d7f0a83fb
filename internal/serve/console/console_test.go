package console

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func get(t *testing.T, path string, header http.Header) *httptest.ResponseRecorder {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", Serve)
	mux.HandleFunc("GET /console/{file...}", Serve)
	request, answer := httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header = header
	mux.ServeHTTP(answer, request)
	return answer
}

func TestEveryFileHasATypeAndThePolicyAndIsNotSentTwice(t *testing.T) {
	paths := []string{"/"}
	err := fs.WalkDir(files, "static", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, "/console"+strings.TrimPrefix(path, "static"))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		answer := get(t, path, nil)
		header := answer.Header()
		if answer.Code != http.StatusOK || header.Get("Content-Type") == "" || header.Get("Content-Security-Policy") != policy {
			t.Errorf("%s: %d with %v", path, answer.Code, header)
		}
		if again := get(t, path, http.Header{"If-None-Match": {header.Get("ETag")}}); again.Code != http.StatusNotModified {
			t.Errorf("%s: %d to a browser that has it", path, again.Code)
		}
	}
}

func TestOnlyFilesAreServed(t *testing.T) {
	for _, path := range []string{"/console/", "/console/pages", "/console/pages/", "/console/none.js", "/console/%2e%2e/console.go"} {
		if answer := get(t, path, nil); answer.Code != http.StatusNotFound {
			t.Errorf("%s: %d, want 404", path, answer.Code)
		}
	}
}
