package tokens

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// secretPrefix lets people and scanners recognise a secret that has strayed.
	secretPrefix = "allocledger_"
	lockPatience = 10 * time.Second
)

type entry struct {
	Token
	SHA256 string `json:"sha256"`
}

type contents struct {
	Tokens []entry `json:"tokens"`
}

func (c *contents) index(name string) int {
	return slices.IndexFunc(c.Tokens, func(e entry) bool { return e.Name == name })
}

var refuseNullList = json.UnmarshalFromFunc(func(text *jsontext.Decoder, _ *[]string) error {
	if text.PeekKind() == 'n' {
		return errors.New("a list of clusters or teams is null; leave it out to allow all")
	}
	return errors.ErrUnsupported // So the list is read as usual.
})

// parse refuses unknown fields and a null list, since "clusters" misspelt or left unfilled would open every cluster.
func parse(path string, text []byte) (*contents, error) {
	file := new(contents)
	if err := json.Unmarshal(text, file, json.RejectUnknownMembers(true), json.WithUnmarshalers(refuseNullList)); err != nil {
		return nil, fmt.Errorf("%s is not a file of tokens, as `allocledger token add` writes them: %w", path, err)
	}
	names, hashes := map[string]bool{}, map[string]bool{}
	for i, e := range file.Tokens {
		err := e.Check()
		if !validHash.MatchString(e.SHA256) {
			err = errors.New("sha256 is not 64 lower-case hex digits")
		} else if names[e.Name] || hashes[e.SHA256] {
			err = errors.New("an earlier one has the same name or hash")
		}
		if err != nil {
			return nil, fmt.Errorf("%s, token %d: %w", path, i+1, err)
		}
		names[e.Name], hashes[e.SHA256] = true, true
	}
	return file, nil
}

func load(path string) (*contents, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parse(path, text)
}

// List returns a file's tokens, oldest first.
func List(path string) ([]Token, error) {
	file, err := load(path)
	if err != nil {
		return nil, err
	}
	list := make([]Token, len(file.Tokens))
	for i, e := range file.Tokens {
		list[i] = e.Token
	}
	return list, nil
}

// Add makes a token, and the file if there is none. It returns the secret, which is kept nowhere.
func Add(path string, token Token) (secret string, err error) {
	if err := token.Check(); err != nil {
		return "", err
	}
	secret = secretPrefix + rand.Text() + rand.Text()
	return secret, change(path, func(file *contents) error {
		if file.index(token.Name) >= 0 {
			return fmt.Errorf("%s already has a token named %q; remove it first, or choose another name", path, token.Name)
		}
		file.Tokens = append(file.Tokens, entry{token, hash(secret)})
		return nil
	})
}

// Remove deletes the token of a name.
func Remove(path, name string) error {
	return change(path, func(file *contents) error {
		index := file.index(name)
		if index < 0 {
			// The name is not quoted, in case it is the secret.
			return fmt.Errorf("%s has no token of that name; `allocledger token list` shows the names", path)
		}
		file.Tokens = slices.Delete(file.Tokens, index, index+1)
		return nil
	})
}

// change replaces the file in one step. The new one is also the lock until then, so that no change undoes another.
func change(path string, edit func(*contents) error) (err error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	next, err := lock(path + ".lock")
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = next.Close()
			_ = os.Remove(next.Name())
		}
	}()
	file, err := load(path)
	if errors.Is(err, fs.ErrNotExist) {
		file = new(contents)
	} else if err != nil {
		return err
	}
	if err := edit(file); err != nil {
		return err
	}
	text, err := json.Marshal(file, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	_, err = next.Write(append(text, '\n'))
	if err := errors.Join(err, copyPermissions(path, next), next.Sync(), next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), path)
}

func lock(path string) (*os.File, error) {
	for giveUp := time.Now().Add(lockPatience); time.Now().Before(giveUp); time.Sleep(10 * time.Millisecond) {
		if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); !errors.Is(err, fs.ErrExist) {
			return file, err
		}
	}
	return nil, fmt.Errorf("%s exists; delete it if no other `allocledger token` command is running", path)
}

// copyPermissions keeps the file readable by the server when root changes it.
func copyPermissions(path string, next *os.File) error {
	old, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if owner, ok := old.Sys().(*syscall.Stat_t); ok {
		if err := next.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
			return err
		}
	}
	return next.Chmod(old.Mode().Perm())
}
