package yarnrest

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const (
	apiPath       = "/ws/v1/cluster"
	maxReplyBytes = 1 << 30
)

// manager is one ResourceManager.
type manager struct {
	base *url.URL
	user string
	http *http.Client
}

// baseURL takes HOST:PORT or a URL, with or without the API's path.
func baseURL(address string) (*url.URL, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("a ResourceManager's address must look like http://HOST:8088 or https://HOST:8090")
	}
	base.Path = strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(base.Path, "/"), apiPath), "/cluster")
	base.RawQuery, base.Fragment = "", ""
	return base, nil
}

// refusal is a reply other than 200.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func statusOf(err error) int {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.status
	}
	return 0
}

func get[Reply any](ctx context.Context, m *manager, path string, query url.Values) (*Reply, error) {
	address := m.base.JoinPath(apiPath, path)
	shown := address.Redacted()
	if m.user != "" {
		if query == nil {
			query = url.Values{}
		}
		query.Set("user.name", m.user)
	}
	address.RawQuery = query.Encode()
	body, err := m.fetch(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", shown, err)
	}
	var reply object[Reply]
	if err := json.Unmarshal(body, &reply); err != nil {
		return nil, fmt.Errorf("%s: the reply %q is not a ResourceManager's JSON: %w", shown, excerpt(body), err)
	}
	return &reply.value, nil
}

func (m *manager) fetch(ctx context.Context, address *url.URL) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := m.http.Do(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, fmt.Errorf("%w; give the certificate of its authority with --ca-file", errors.Unwrap(err))
	} else if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err == nil && response.StatusCode != http.StatusOK {
		err = &refusal{response.StatusCode, explain(response, body)}
	}
	return body, err
}

func explain(response *http.Response, body []byte) string {
	negotiates := slices.ContainsFunc(response.Header.Values("WWW-Authenticate"), func(challenge string) bool {
		return strings.HasPrefix(strings.ToLower(challenge), "negotiate")
	})
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized && negotiates:
		return "the ResourceManager asks for Kerberos (SPNEGO), which is not supported; " +
			"point --url at a gateway that authenticates for you, such as Apache Knox, or import its logs instead"
	case status == http.StatusUnauthorized:
		return "the ResourceManager does not allow anonymous reading; name a user with --yarn-user"
	case status/100 == 3:
		return fmt.Sprintf("it redirects to %q, as a standby does; give every ResourceManager with --url", response.Header.Get("Location"))
	}
	var thrown struct{ RemoteException struct{ Message string } }
	_ = json.Unmarshal(body, &thrown) // Any other body is shown as it is.
	return fmt.Sprintf("%s: %s", response.Status, excerpt([]byte(cmp.Or(thrown.RemoteException.Message, string(body)))))
}

func excerpt(body []byte) string {
	return strings.Join(strings.Fields(string(body[:min(len(body), 160)])), " ")
}

type clusterInfo struct {
	StartedOn      integer // when it last became active
	State, HAState word
}

func (m *manager) info(ctx context.Context) (clusterInfo, error) {
	reply, err := get[struct{ ClusterInfo clusterInfo }](ctx, m, "info", nil)
	if err != nil {
		return clusterInfo{}, err
	}
	switch info := reply.ClusterInfo; {
	case info.State == "":
		return info, fmt.Errorf("%s is not a ResourceManager: its reply has no clusterInfo", m.base.Redacted())
	case info.State != "STARTED" || info.HAState != "ACTIVE" && info.HAState != "":
		return info, fmt.Errorf("%s is %s and %s", m.base.Redacted(), info.State, info.HAState)
	default:
		return info, nil
	}
}

// active returns the active ResourceManager, which is then asked first next time.
func (c *Cluster) active(ctx context.Context) (*manager, clusterInfo, error) {
	var faults []string
	for i, m := range c.managers {
		info, err := m.info(ctx)
		if err == nil {
			c.managers[0], c.managers[i] = m, c.managers[0]
			return m, info, nil
		}
		faults = append(faults, err.Error())
	}
	return nil, clusterInfo{}, fmt.Errorf("no active ResourceManager among those of --url: %s", strings.Join(faults, "; "))
}
