// Package tokens keeps the API's tokens in a file. The file holds only their hashes.
package tokens

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Role says what a token may do. Each role may do all that the one before it may.
type Role string

// The roles.
const (
	Read  Role = "read"
	Write Role = "write"
	Admin Role = "admin"
)

// Anonymous is the sender of a request that names none, so no token may have that name.
const Anonymous = "anonymous"

var (
	roles = []Role{Read, Write, Admin}
	// A name has no colon, so it cannot pass for an unverified sender either.
	validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$`)
	validHash = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// Includes reports whether a role may do what another may. What needs an unknown role, nobody may do.
func (r Role) Includes(other Role) bool {
	return slices.Contains(roles, other) && slices.Index(roles, r) >= slices.Index(roles, other)
}

// Token is what the holder of a secret may do.
type Token struct {
	Name      string    `json:"name"`
	Role      Role      `json:"role"`
	Clusters  []string  `json:"clusters,omitempty"` // nil for all
	Teams     []string  `json:"teams,omitempty"`    // likewise
	CreatedAt time.Time `json:"created_at,omitzero"`
}

// Covers reports whether the token is good for a cluster.
func (t Token) Covers(cluster string) bool {
	return t.Clusters == nil || slices.Contains(t.Clusters, cluster)
}

// Check says what is wrong with a token's name, role, clusters or teams.
func (t Token) Check() error {
	switch {
	case !validName.MatchString(t.Name):
		return fmt.Errorf("the name %q is not 1 to 64 letters, digits and . _ @ -, with a letter or digit first", t.Name)
	case strings.EqualFold(t.Name, Anonymous):
		return fmt.Errorf("the name %q is kept for requests without a token", t.Name)
	case !slices.Contains(roles, t.Role):
		return fmt.Errorf("the role %q is not read, write or admin", t.Role)
	case t.Clusters != nil && len(t.Clusters) == 0:
		return errors.New("the list of clusters is empty; leave it out to allow all")
	case slices.ContainsFunc(t.Clusters, func(name string) bool { return strings.TrimSpace(name) == "" || strings.ContainsRune(name, 0) }):
		return errors.New("a cluster's name is empty or has a NUL")
	case t.Teams != nil && t.Role != Read:
		return errors.New("a token for some teams can only have the role read")
	case t.Teams != nil && (len(t.Teams) == 0 || slices.ContainsFunc(t.Teams, func(name string) bool { return strings.TrimSpace(name) == "" })):
		return errors.New("the list of teams, or a name in it, is empty")
	}
	return nil
}

// hash needs no salt or stretching, since a secret is random and too long to guess.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
