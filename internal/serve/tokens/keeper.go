package tokens

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"sync"
)

// ErrUnknown means that no token has the secret.
var ErrUnknown = errors.New("the token is not known; it may have been removed")

// Keeper checks secrets against a file as it is now. It is safe for concurrent use.
type Keeper struct {
	path   string
	logger *slog.Logger

	mutex   sync.Mutex
	text    []byte
	byHash  map[string]Token
	failing bool
}

// Open returns the keeper of a file, which must be sound.
func Open(path string, logger *slog.Logger) (*Keeper, error) {
	keeper := &Keeper{path: path, logger: logger}
	return keeper, keeper.refresh()
}

// Find returns a secret's token. While the file is missing or damaged it finds none,
// since the edit that broke it may have been meant to remove one.
func (k *Keeper) Find(secret string) (Token, error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	err := k.refresh()
	if err != nil && !k.failing {
		k.logger.Error("every token is refused until their file is mended", "error", err)
	}
	if k.failing = err != nil; k.failing {
		return Token{}, err
	}
	token, known := k.byHash[hash(secret)]
	if !known {
		return Token{}, ErrUnknown
	}
	return token, nil
}

// refresh compares contents, since two quick changes can leave a file the same size and time.
func (k *Keeper) refresh() error {
	text, err := os.ReadFile(k.path)
	if err != nil || (k.byHash != nil && bytes.Equal(text, k.text)) {
		return err
	}
	file, err := parse(k.path, text)
	if err != nil {
		return err
	}
	k.text, k.byHash = text, map[string]Token{}
	for _, e := range file.Tokens {
		k.byHash[e.SHA256] = e.Token
	}
	return nil
}
