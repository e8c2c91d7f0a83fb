package local

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
)

const (
	minPostgresMajor = 14
	// binVariable names the folder of PostgreSQL's programs, or is "download" to ignore installed ones.
	binVariable = "ALLOCLEDGER_POSTGRES_BIN"
)

// packagedBinDirs are where Debian, Red Hat, Alpine, a source build, Homebrew and Postgres.app put the server.
var packagedBinDirs = []string{
	"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/libexec/postgresql*", "/usr/local/pgsql/bin",
	"/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// An installation is a PostgreSQL that the account has been seen to run.
type installation struct {
	BinDir  string
	Major   int
	Account *account
}

// choosePostgres prefers the version that made the folder's database,
// then the newest one installed, and downloads one only if there is none.
func choosePostgres(ctx context.Context, dir string, logger *slog.Logger) (installation, error) {
	account, err := chooseAccount(filepath.Join(dir, string(postgresRole)))
	if err != nil {
		return installation{}, err
	}
	switch chosen := os.Getenv(binVariable); chosen {
	case "":
		wanted, _ := databaseMajor(dir)
		found := findInstalled(ctx, installedBinDirs(), account, wanted, logger)
		if found.Major != 0 && (found.Major == wanted || wanted != pinned.major || !pinned.isCached()) {
			return found, ctx.Err() // An interrupted search may have missed the right version.
		}
	case "download":
	default:
		found, err := probe(ctx, chosen, account)
		if err != nil {
			return installation{}, fmt.Errorf("%s: %w", binVariable, err)
		}
		return found, nil
	}
	binDir, err := pinned.fetch(ctx, logger)
	if err != nil {
		return installation{}, fmt.Errorf("download PostgreSQL: %w. Install PostgreSQL %d or later, or set %s or %s",
			err, minPostgresMajor, binVariable, mirrorVariable)
	}
	found, err := probe(ctx, binDir, account)
	if err != nil {
		return installation{}, fmt.Errorf("the downloaded PostgreSQL does not run here: %w. Install PostgreSQL %d or later", err, minPostgresMajor)
	}
	return found, nil
}

func installedBinDirs() []string {
	var dirs []string
	if onPath, err := exec.LookPath("postgres"); err == nil {
		if target, err := filepath.EvalSymlinks(onPath); err == nil {
			dirs = append(dirs, filepath.Dir(target))
		}
	}
	for _, pattern := range packagedBinDirs {
		matches, _ := filepath.Glob(pattern) // The patterns are well formed.
		dirs = append(dirs, matches...)
	}
	return dirs
}

func findInstalled(ctx context.Context, binDirs []string, account *account, wanted int, logger *slog.Logger) (newest installation) {
	for _, binDir := range binDirs {
		found, err := probe(ctx, binDir, account)
		switch {
		case err != nil:
			logger.Debug("passing over a PostgreSQL", "error", err)
		case found.Major == wanted:
			return found
		case found.Major > newest.Major:
			newest = found
		}
	}
	return newest
}

func probe(ctx context.Context, binDir string, account *account) (installation, error) {
	binDir, err := filepath.Abs(binDir)
	if err != nil {
		return installation{}, err
	}
	found := installation{BinDir: binDir, Account: account}
	if _, err := os.Stat(filepath.Join(binDir, "initdb")); err != nil {
		return installation{}, err
	}
	output, err := found.command(ctx, "postgres", "--version").CombinedOutput()
	version := versionPattern.FindSubmatch(output)
	if err != nil || version == nil {
		who := os.Geteuid()
		if account != nil {
			who = int(account.UID)
		}
		return installation{}, fmt.Errorf("user %d gets no version from %s/postgres: %s", who, binDir,
			strings.TrimSpace(fmt.Sprint(string(output), " ", err)))
	}
	if found.Major, _ = strconv.Atoi(string(version[1])); found.Major < minPostgresMajor {
		return installation{}, fmt.Errorf("%s holds PostgreSQL %d, and %d or later is needed", binDir, found.Major, minPostgresMajor)
	}
	return found, nil
}

func (i installation) command(ctx context.Context, program string, arguments ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, filepath.Join(i.BinDir, program), arguments...)
	command.Dir, command.Env, command.SysProcAttr = "/", cleanEnvironment(), &syscall.SysProcAttr{}
	if i.Account != nil {
		command.SysProcAttr.Credential = &syscall.Credential{Uid: i.Account.UID, Gid: i.Account.GID}
	}
	return command
}
