package cli

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

func idToken(expiry time.Time) string {
	return "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp":%d}`, expiry.Unix())) + ".c2ln"
}

func TestAKubeconfigMayUseOIDC(t *testing.T) {
	for _, writable := range []bool{true, false} {
		renewed := idToken(time.Now().Add(time.Hour))
		var authorised atomic.Bool
		// One server is both the issuer and the API server.
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			switch {
			case r.URL.Path == "/.well-known/openid-configuration":
				_, _ = fmt.Fprintf(w, `{"token_endpoint":"https://%s/token"}`, r.Host)
			case r.URL.Path == "/token" && r.FormValue("refresh_token") == "again":
				_, _ = fmt.Fprintf(w, `{"access_token":"a","id_token":%q}`, renewed)
			case r.Header.Get("Authorization") == "Bearer "+renewed:
				authorised.Store(true)
				_, _ = io.WriteString(w, "{}")
			default:
				w.WriteHeader(http.StatusUnauthorized)
			}
		}))
		t.Cleanup(server.Close)
		authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
		path := filepath.Join(t.TempDir(), "kubeconfig")
		must.OK(t, os.WriteFile(path, fmt.Appendf(nil, `{apiVersion: v1, kind: Config, current-context: c,
  contexts: [{name: c, context: {cluster: c, user: u}}], clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %q}}],
  users: [{name: u, user: {auth-provider: {name: oidc, config: {client-id: c, idp-issuer-url: %[1]q, idp-certificate-authority-data: %[2]q,
    id-token: %[3]q, refresh-token: again}}}}]}`, server.URL, authority, idToken(time.Unix(1, 0))), 0o600))
		if !writable {
			must.OK(t, os.WriteFile(path+".lock", nil, 0o600)) // Unlike a file's mode, this stops root too.
		}
		output := must.Get(os.Create(path + ".log"))(t)
		runCollect(t.Context(), output, "kubernetes --once --cluster c --kubeconfig "+path)
		must.OK(t, output.Close())
		saved := strings.Contains(string(must.Get(os.ReadFile(path))(t)), renewed)
		if !authorised.Load() || saved != writable {
			t.Errorf("writable %v: authorised %v, saved %v: %s", writable, authorised.Load(), saved, must.Get(os.ReadFile(path+".log"))(t))
		}
	}
}
