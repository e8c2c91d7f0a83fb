package local

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const passwordPrefix = "*:*:*:" + databaseName + ":"

// postgresURL gives an empty password so that PGPASSWORD, meant for some other server, is not used.
func postgresURL(spec childSpec) string {
	passfile := strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(spec.path(".pgpass")))
	return fmt.Sprintf("postgres://%[1]s@%[2]s/%[1]s?sslmode=disable&password=&passfile=%[3]s",
		databaseName, loopback(spec.Port), passfile)
}

func databaseMajor(dir string) (int, error) {
	return readNumber(filepath.Join(dir, string(postgresRole), "PG_VERSION"))
}

// prepareDatabaseFolder leaves either a database that the chosen PostgreSQL
// can open, or none and a password for a new one. It never deletes a database.
func prepareDatabaseFolder(spec childSpec, logger *slog.Logger) error {
	dir := spec.path("")
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return ensurePassword(spec)
	}
	major, err := databaseMajor(spec.Dir)
	if err != nil {
		return fmt.Errorf("%s is not a PostgreSQL database (%w); move it away, and the reports are rebuilt from the log", dir, err)
	}
	// Without the password it may be someone else's database, which must not even be moved.
	if _, err := readPassword(spec); err != nil {
		return fmt.Errorf("%s is not a ledger's database, or its password is lost (%w); "+
			"choose another data folder, or move it away and the reports are rebuilt from the log", dir, err)
	}
	if major != spec.Postgres.Major {
		aside := fmt.Sprintf("%s-%d-%s", dir, major, time.Now().UTC().Format("20060102T150405.000Z"))
		if err := os.Rename(dir, aside); err != nil {
			return err
		}
		logger.Warn("PostgreSQL's major version changed: the old database is set aside, and the reports are rebuilt from the log",
			"from", major, "to", spec.Postgres.Major, "old_database", aside)
		return ensurePassword(spec)
	}
	return spec.Postgres.Account.own(dir)
}

func ensurePassword(spec childSpec) error {
	if _, err := readPassword(spec); err == nil {
		return nil
	}
	return writeDurably(spec.path(".pgpass"), passwordPrefix+rand.Text()+"\n")
}

func readPassword(spec childSpec) (string, error) {
	line, err := os.ReadFile(spec.path(".pgpass"))
	if err != nil {
		return "", err
	}
	password, found := strings.CutPrefix(strings.TrimSpace(string(line)), passwordPrefix)
	if !found || password == "" || strings.ContainsAny(password, "'\\:\n") {
		return "", fmt.Errorf("%s holds no password", spec.path(".pgpass"))
	}
	return password, nil
}

func writeDurably(path, content string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Sync(), file.Close())
}
