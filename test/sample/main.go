// Command sample stores what this version writes, for test/audit to open in every later one. Run it when the stored
// format changes, from the repository's root, with allocledger and pg_dump on the PATH:
//
//	go run ./test/sample test/audit/testdata/format-1 test/sample/format-2.sh test/audit/testdata/format-2
//
// The new sample has the log of the one before, and then what the script records. It answers the same questions, and
// those that the script prints.
package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/allocledger/allocledger/internal/local"
	"github.com/allocledger/allocledger/internal/log/archive"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/serve/server"
)

func main() {
	local.RunChild()
	if len(os.Args) != 4 {
		log.Fatal("usage: sample EARLIER-SAMPLE SCRIPT NEW-SAMPLE")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

// run never replaces a sample: the released ones are what users have.
func run(ctx context.Context, earlier, script, sample string) error {
	dir, err := os.MkdirTemp("", "allocledger-sample-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.Mkdir(sample, 0o755); err != nil {
		return err
	}
	stack, err := local.Start(ctx, local.Options{Dir: dir, Throwaway: true})
	if err != nil {
		return err
	}
	config := server.Config{Kafka: kafkalog.Config{Brokers: []string{stack.Kafka}}, Postgres: stack.Postgres, Listen: "127.0.0.1:0"}
	if err := errors.Join(fill(ctx, config, earlier, script, sample), stack.Close()); err != nil {
		return err
	}
	return os.CopyFS(filepath.Join(sample, "local", "kafka"), os.DirFS(filepath.Join(dir, "kafka")))
}

func fill(ctx context.Context, config server.Config, earlier, script, sample string) error {
	if _, err := archive.Restore(ctx, filepath.Join(earlier, "export.jsonl.gz"), config.Kafka, config.Postgres); err != nil {
		return err
	}
	running, err := server.Start(ctx, config)
	if err != nil {
		return err
	}
	defer running.Close()
	m := maker{url: running.URL() + "/v1/", sample: sample}
	shell := exec.CommandContext(ctx, "bash", "-eu", script)
	shell.Env, shell.Stderr = append(os.Environ(), "ALLOCLEDGER_SERVER="+running.URL(), "USER=sample"), os.Stderr
	answers := map[string]string{}
	for question := range strings.FieldsSeq(string(m.keep(shell.Output()))) {
		answers[question] = ""
	}
	m.keep(nil, json.Unmarshal(m.unzip(filepath.Join(earlier, "reports.json.gz")), &answers))
	for question := range answers {
		answers[question] = m.answer(question)
	}
	m.zip("reports.json.gz", m.keep(json.Marshal(answers)))
	m.keep(nil, os.WriteFile(filepath.Join(sample, "export.jsonl.gz"), m.call(http.MethodGet, "export", nil), 0o644))
	dump := m.keep(exec.CommandContext(ctx, "pg_dump", "--inserts", "--no-owner", "--no-privileges", config.Postgres).Output())
	// What only psql or only some servers understand is left out.
	m.zip("database.sql.gz", regexp.MustCompile(`(?m)^(\\(un)?restrict|SET transaction_timeout).*$`).ReplaceAll(dump, nil))
	return m.err
}

// maker gathers the errors of its steps.
type maker struct {
	url, sample string
	err         error
}

func (m *maker) keep(text []byte, err error) []byte {
	m.err = errors.Join(m.err, err)
	return text
}

func (m *maker) call(method, path string, body []byte) []byte {
	request, _ := http.NewRequest(method, m.url+path, bytes.NewReader(body))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return m.keep(nil, err)
	}
	defer response.Body.Close()
	text := m.keep(io.ReadAll(response.Body))
	if response.StatusCode != http.StatusOK {
		m.keep(nil, fmt.Errorf("%s: %s", path, text))
	}
	return text
}

func (m *maker) answer(question string) string {
	var answer struct {
		Sequence int64
		HeadHash string `json:"head_hash"`
		Rows     json.RawMessage
	}
	if question == "head" {
		m.keep(nil, json.Unmarshal(m.call(http.MethodGet, "status", nil), &answer))
		return fmt.Sprint(answer.Sequence, ":", answer.HeadHash)
	}
	m.keep(nil, json.Unmarshal(m.call(http.MethodGet, question, nil), &answer))
	return string(answer.Rows)
}

func (m *maker) unzip(path string) []byte {
	text, err := gzip.NewReader(bytes.NewReader(m.keep(os.ReadFile(path))))
	if err != nil {
		return m.keep(nil, err)
	}
	return m.keep(io.ReadAll(text))
}

func (m *maker) zip(name string, text []byte) {
	var file bytes.Buffer
	deflated := gzip.NewWriter(&file)
	_, err := deflated.Write(text)
	m.keep(nil, errors.Join(err, deflated.Close(), os.WriteFile(filepath.Join(m.sample, name), file.Bytes(), 0o644)))
}
