// Package console is the ledger's web pages. They hold no data: in the browser, they call the same API as any client.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/allocledger/allocledger/resources"
)

//go:embed static
var files embed.FS

// policy lets the pages load only their own files and call only their own server. Trusted Types make the browser
// refuse to turn any string into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// The machine's own table of types may call a script something that browsers refuse to run.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Serve answers with the file that the route's wildcard {file} names, or at / with the page, which expects its files
// under /console/.
func Serve(out http.ResponseWriter, request *http.Request) {
	name := request.PathValue("file")
	if request.URL.Path == "/" {
		name = "index.html"
	}
	content, err := files.ReadFile("static/" + name)
	if err != nil {
		http.NotFound(out, request)
		return
	}
	content = bytes.ReplaceAll(content, []byte("{{byte-names}}"), []byte(strings.Join(resources.ByteNames(), " ")))
	header := out.Header()
	header.Set("Content-Type", contentTypes[path.Ext(name)])
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	// Browsers ask each time, so that an upgrade never leaves them with a mix of old and new modules.
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	http.ServeContent(out, request, name, time.Time{}, bytes.NewReader(content))
}
