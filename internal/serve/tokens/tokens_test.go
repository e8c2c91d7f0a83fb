package tokens_test

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/allocledger/allocledger/internal/serve/tokens"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

func TestChangesAtOnceAreAllKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tokens.json")
	secrets := make([]string, 8)
	var adding sync.WaitGroup
	for i := range secrets {
		adding.Go(func() {
			var err error
			if secrets[i], err = tokens.Add(path, tokens.Token{Name: fmt.Sprint("u", i), Role: tokens.Read}); err != nil {
				t.Error(err)
			}
		})
	}
	adding.Wait()
	keeper, err := tokens.Open(path, slog.New(slog.DiscardHandler))
	must.OK(t, err)
	for i, secret := range secrets {
		token, err := keeper.Find(secret)
		if err != nil || token.Name != fmt.Sprint("u", i) {
			t.Errorf("secret %d finds %+v, %v", i, token, err)
		}
		must.OK(t, tokens.Remove(path, token.Name))
		if _, err := keeper.Find(secret); !errors.Is(err, tokens.ErrUnknown) {
			t.Errorf("after its removal, secret %d gives %v", i, err)
		}
	}
}

func TestFileIsPrivateUntilItsOwnerSaysOtherwise(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tokens.json")
	for _, want := range []os.FileMode{0o600, 0o640} {
		token := tokens.Token{Name: fmt.Sprintf("u%o", want), Role: tokens.Read}
		_, err := tokens.Add(path, token)
		must.OK(t, err)
		if _, err := tokens.Add(path, token); err == nil || !strings.Contains(err.Error(), "already") {
			t.Errorf("a second token of one name gives %v", err)
		}
		info, err := os.Stat(path)
		must.OK(t, err)
		if info.Mode() != want {
			t.Errorf("the mode is %s, want %s", info.Mode(), want)
		}
		must.OK(t, os.Chmod(path, 0o640))
	}
}

func TestFaultyFileIsRefusedAndLeftAlone(t *testing.T) {
	sound := `{"name":"u1","role":"read","clusters":["prod"],"sha256":"` + strings.Repeat("0", 64) + `"}`
	for _, c := range [][3]string{
		{`"clusters"`, `"cluster"`, "cluster"}, {`["prod"]`, `[]`, "empty"}, {`"prod"`, `""`, "empty"}, {`"read"`, `"root"`, "role"},
		{`"u1"`, `"anonymous"`, "kept"}, {`"u1"`, `"unverified:u1"`, "name"}, {`00"`, `"`, "sha256"}, {`}`, `},` + sound, "same name"},
		{`["prod"]`, `null`, "is null"},
	} {
		path, text := filepath.Join(t.TempDir(), "tokens.json"), `{"tokens":[`+strings.Replace(sound, c[0], c[1], 1)+`]}`
		must.OK(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := tokens.Add(path, tokens.Token{Name: "u2", Role: tokens.Read})
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(strings.TrimPrefix(err.Error(), path), c[2]) || string(after) != text {
			t.Errorf("%s gives %v", text, err)
		}
	}
}
