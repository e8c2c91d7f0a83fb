package local

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

const (
	defaultMirror    = "https://repo.maven.apache.org/maven2"
	mirrorVariable   = "ALLOCLEDGER_POSTGRES_MIRROR"
	cacheVariable    = "ALLOCLEDGER_CACHE_DIR"
	maxArchiveBytes  = 256 << 20
	downloadPatience = 15 * time.Minute
)

// A release is one platform's build of PostgreSQL from the zonky embedded-postgres-binaries project.
type release struct {
	major    int
	version  string
	platform string
	sha256   string
}

var pinned = pinnedRelease()

func pinnedRelease() release {
	pin := release{major: 17, version: "17.11.0"}
	switch runtime.GOOS + "/" + runtime.GOARCH {
	case "linux/amd64":
		pin.platform, pin.sha256 = "linux-amd64", "0dd7b72b6f335b8ecfb355fa24c5781e8a93edd09880bb77eb52ebbf29b3e96d"
	case "linux/arm64":
		pin.platform, pin.sha256 = "linux-arm64v8", "8b042e0ea418b1927d95399207950da0734d27fe01e29503ade3bdc464ad4c2b"
	case "darwin/amd64":
		pin.platform, pin.sha256 = "darwin-amd64", "d464ff178e9860ba204662ac23fa547504b7fd392392ff2fb92e3fd73b5bdb64"
	case "darwin/arm64":
		pin.platform, pin.sha256 = "darwin-arm64v8", "a1c2786acb0c398f9b2d76806fc52f5dc8b222cbc8e9383a9b9702084daaf3a5"
	}
	return pin
}

func (r release) path() string {
	return fmt.Sprintf("/io/zonky/test/postgres/embedded-postgres-binaries-%[1]s/%[2]s/embedded-postgres-binaries-%[1]s-%[2]s.jar",
		r.platform, r.version)
}

// home returns the release's folder in the cache. It exists only when complete.
func (r release) home() (string, error) {
	cache := os.Getenv(cacheVariable)
	if cache == "" && os.Geteuid() == 0 {
		cache = sharedCacheDir
	} else if cache == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("%w; set %s", err, cacheVariable)
		}
		cache = filepath.Join(base, "allocledger")
	}
	return filepath.Abs(filepath.Join(cache, "postgres-"+r.version+"-"+r.platform))
}

func (r release) isCached() bool {
	home, err := r.home()
	if err == nil {
		_, err = os.Stat(home)
	}
	return err == nil
}

// fetch returns the folder of the release's programs, downloading them unless they are cached.
func (r release) fetch(ctx context.Context, logger *slog.Logger) (binDir string, err error) {
	if r.platform == "" {
		return "", fmt.Errorf("there is no build for %s/%s", runtime.GOOS, runtime.GOARCH)
	}
	home, err := r.home()
	if err != nil {
		return "", err
	}
	if !r.isCached() {
		err = r.install(ctx, home, logger)
	}
	return filepath.Join(home, "bin"), err
}

func (r release) install(ctx context.Context, home string, logger *slog.Logger) error {
	if err := makeOpenDir(filepath.Dir(home)); err != nil {
		return err
	}
	lock, err := lockFile(ctx, home+".lock", downloadPatience)
	if err != nil {
		return fmt.Errorf("wait for another download: %w", err)
	}
	defer lock.Close()
	if r.isCached() {
		return nil
	}
	logger.Info("downloading PostgreSQL, once", "version", r.version, "into", home)
	archive, err := r.download(ctx)
	if err != nil {
		return err
	}
	partial := home + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := unpack(ctx, archive, partial); err != nil {
		return errors.Join(err, os.RemoveAll(partial))
	}
	return os.Rename(partial, home)
}

func (r release) download(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadPatience)
	defer cancel()
	mirror := strings.TrimRight(cmp.Or(os.Getenv(mirrorVariable), defaultMirror), "/")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, mirror+r.path(), nil)
	if err != nil {
		return nil, errors.New(mirrorVariable + " is not a URL") // The parser's message would show a password.
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	}
	archive, err := io.ReadAll(io.LimitReader(response.Body, maxArchiveBytes))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", request.URL.Redacted(), err)
	}
	if sum := fmt.Sprintf("%x", sha256.Sum256(archive)); sum != r.sha256 {
		return nil, fmt.Errorf("%s has the SHA-256 %s instead of %s", request.URL.Redacted(), sum, r.sha256)
	}
	return archive, nil
}
