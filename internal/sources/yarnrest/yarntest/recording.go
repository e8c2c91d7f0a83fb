// Package yarntest holds what the live test of YARN shares with the tests that replay it.
package yarntest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// Recording is a ResourceManager's replies at one time.
type Recording struct {
	Time    time.Time
	Totals  string            // the scheduler's own, as lines of LabelLine
	Replies map[string]string // by Key, byte for byte
}

// Key names a request by its path in the API, with "?finished" or "?unfinished" for a list of applications.
func Key(request *http.Request) string {
	key := strings.TrimPrefix(request.URL.Path, "/ws/v1/cluster/")
	switch states := request.URL.Query().Get("states"); {
	case strings.Contains(states, "FINISHED"):
		return key + "?finished"
	case states != "":
		return key + "?unfinished"
	}
	return key
}

type recorder struct {
	sync.Mutex
	into *Recording
	next http.RoundTripper
}

// Through returns a transport that adds each reply to the recording.
func (r *Recording) Through(next http.RoundTripper) http.RoundTripper {
	r.Replies = map[string]string{}
	return &recorder{into: r, next: next}
}

func (r *recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	r.Lock()
	defer r.Unlock()
	r.into.Replies[Key(request)], response.Body = string(body), io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// ServeHTTP answers as the ResourceManager did.
func (r *Recording) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if reply, ok := r.Replies[Key(request)]; ok {
		_, _ = io.WriteString(w, reply)
	} else {
		http.NotFound(w, request)
	}
}

// Save writes gzipped JSON.
func (r *Recording) Save(path string) error {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	if err := errors.Join(json.NewEncoder(writer).Encode(r), writer.Close(), os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return err
	}
	return os.WriteFile(path, zipped.Bytes(), 0o644)
}

// Load reads what Save wrote.
func Load(path string) (*Recording, error) {
	zipped, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	reader, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil {
		return nil, err
	}
	r := new(Recording)
	return r, json.NewDecoder(reader).Decode(r)
}
