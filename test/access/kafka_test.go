package access

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/allocledger/allocledger/internal/testenv"
	"github.com/allocledger/allocledger/internal/testenv/must"
)

// tenant is a ledger that logs in to the broker of test/kafka/run, and that broker's administrator.
type tenant struct {
	*testenv.Server
	t            *testing.T
	user, prefix string
	flags        []string
	admin        *kgo.Client
}

func newTenant(t *testing.T, mechanism, user string) *tenant {
	t.Helper()
	k := newSecuredKafka(t)
	flags := k.empty("SASL", "--kafka-ca-file", k.secrets+"/ca.pem", "--kafka-sasl", mechanism, "--kafka-user", user,
		"--kafka-password-file", k.secrets+"/password")
	admin := must.Get(kgo.NewClient(kgo.SeedBrokers(os.Getenv("ALLOCLEDGER_TEST_KAFKA"))))(t)
	t.Cleanup(admin.Close)
	return &tenant{t: t, user: user, prefix: flags[slices.Index(flags, "--topic-prefix")+1], flags: flags, admin: admin}
}

func (l *tenant) start() {
	l.t.Helper()
	l.Server = testenv.NewShell(l.t).Serve(l.flags...)
}

// answers makes one request, which is not tried again, and says how the answer differs from the one wanted.
func (l *tenant) answers(method, path, body string, status int, text string) error {
	request := must.Get(http.NewRequestWithContext(l.t.Context(), method, l.URL+path, strings.NewReader(body)))(l.t)
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	must.OK(l.t, err)
	defer response.Body.Close()
	if answer := string(must.Get(io.ReadAll(response.Body))(l.t)); response.StatusCode/100 != status/100 || !strings.Contains(answer, text) {
		return fmt.Errorf("%s %s gave %d %.500s; want %d with %q", method, path, response.StatusCode, answer, status, text)
	}
	return nil
}

// write sends events that hardly compress: each takes about 145 bytes in Kafka.
func (l *tenant) write(count, status int, text string) error {
	events := make([]string, count)
	for i := range events {
		noise := func() string { return rand.Text() + rand.Text() + rand.Text() + rand.Text() }
		events[i] = fmt.Sprintf(`{"specversion":"1.0","id":%q,"source":"rm","subject":"prod","type":"node.added",`+
			`"time":"2025-01-01T00:00:00Z","data":{"node":%q,"resources":{"cpu":1}}}`, noise(), noise())
	}
	return l.answers(http.MethodPost, "/v1/events", "["+strings.Join(events, ",")+"]", status, text)
}

func (l *tenant) allow(kind kmsg.ACLResourceType, operations ...kmsg.ACLOperation) {
	l.t.Helper()
	var request kmsg.CreateACLsRequest
	for _, operation := range operations {
		request.Creations = append(request.Creations, kmsg.CreateACLsRequestCreation{
			ResourceType: kind, ResourceName: l.prefix, ResourcePatternType: kmsg.ACLResourcePatternTypePrefixed,
			Principal: "User:" + l.user, Host: "*", Operation: operation, PermissionType: kmsg.ACLPermissionTypeAllow,
		})
	}
	for _, result := range must.Get(request.RequestWith(l.t.Context(), l.admin))(l.t).Results {
		must.OK(l.t, kerr.ErrorForCode(result.ErrorCode))
	}
}

func (l *tenant) revoke(operation kmsg.ACLOperation) {
	l.t.Helper()
	request := kmsg.DeleteACLsRequest{Filters: []kmsg.DeleteACLsRequestFilter{{
		ResourceType: kmsg.ACLResourceTypeTopic, ResourceName: &l.prefix, ResourcePatternType: kmsg.ACLResourcePatternTypePrefixed,
		Operation: operation, PermissionType: kmsg.ACLPermissionTypeAllow,
	}}}
	must.OK(l.t, kerr.ErrorForCode(must.Get(request.RequestWith(l.t.Context(), l.admin))(l.t).Results[0].ErrorCode))
}

// setQuota limits bytes a second, which Kafka measures over ten seconds.
func (l *tenant) setQuota(key string, value float64) {
	l.t.Helper()
	request := kmsg.AlterClientQuotasRequest{Entries: []kmsg.AlterClientQuotasRequestEntry{{
		Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: "user", Name: &l.user}},
		Ops:    []kmsg.AlterClientQuotasRequestEntryOp{{Key: key, Value: value}},
	}}}
	must.OK(l.t, kerr.ErrorForCode(must.Get(request.RequestWith(l.t.Context(), l.admin))(l.t).Entries[0].ErrorCode))
}

func TestTheManualsRightsSufficeAndNothingIsWrittenUnchecked(t *testing.T) {
	t.Parallel()
	l := newTenant(t, "plain", "restricted")
	l.allow(kmsg.ACLResourceTypeTopic, kmsg.ACLOperationCreate, kmsg.ACLOperationRead, kmsg.ACLOperationWrite, kmsg.ACLOperationDescribeConfigs)
	l.allow(kmsg.ACLResourceTypeGroup, kmsg.ACLOperationRead)
	l.start()
	l.Run("record", "node.removed", "--cluster", "prod", "--node", "absent").Succeeds()
	l.Run("verify").Succeeds()
	must.Eventually(t, func() error {
		return l.answers(http.MethodGet, "/metrics", "", http.StatusOK, "\nallocledger_unpublished_anomalies 0\n")
	})
	must.Eventually(t, func() error {
		copied := must.Get(new(kmsg.OffsetFetchRequest{Group: l.prefix}).RequestWith(t.Context(), l.admin))(t)
		if len(copied.Topics) == 0 {
			return fmt.Errorf("the group %s has no offset", l.prefix)
		}
		return nil
	})
	l.Stop()

	brokers, events := []string{os.Getenv("ALLOCLEDGER_TEST_KAFKA")}, l.prefix+".events"
	l.revoke(kmsg.ACLOperationDescribeConfigs)
	testenv.SetTopic(t, brokers, events, "retention.ms=604800000")
	l.start()
	must.OK(t, l.write(1, http.StatusServiceUnavailable, "DescribeConfigs"))
	must.OK(t, l.answers(http.MethodGet, "/readyz", "", http.StatusServiceUnavailable, "DescribeConfigs"))
	must.OK(t, l.answers(http.MethodGet, "/metrics", "", http.StatusOK, "\nallocledger_topic_unsafe 1\n"))
	l.Run("anomalies").Exits(0, "absent")

	l.allow(kmsg.ACLResourceTypeTopic, kmsg.ACLOperationDescribeConfigs)
	must.Eventually(t, func() error { return l.write(1, http.StatusServiceUnavailable, "--add-config retention.ms=-1") })
	testenv.SetTopic(t, brokers, events, "retention.ms=-1")
	must.Eventually(t, func() error { return l.write(1, http.StatusOK, "") })
	must.OK(t, l.answers(http.MethodGet, "/metrics", "", http.StatusOK, "\nallocledger_topic_unsafe 0\n"))

	l.revoke(kmsg.ACLOperationDescribeConfigs)
	must.Eventually(t, func() error { return l.write(1, http.StatusServiceUnavailable, "DescribeConfigs") })
}

func TestAProducerQuotaOnlyDelaysWrites(t *testing.T) {
	t.Parallel()
	l := newTenant(t, "plain", "writer")
	l.setQuota("producer_byte_rate", 10_000)
	l.start()
	must.OK(t, l.write(2000, http.StatusOK, "")) // Kafka then ignores that connection for longer than a request may take.
	must.OK(t, l.answers(http.MethodGet, "/readyz", "", http.StatusOK, ""))
	must.OK(t, l.write(1, http.StatusOK, ""))
}

func TestAConsumerQuotaOnlyDelaysReplays(t *testing.T) {
	t.Parallel()
	l := newTenant(t, "plain", "reader")
	l.setQuota("consumer_byte_rate", 40_000) // The log may be read once in ten seconds.
	l.start()
	for range 20 {
		must.OK(t, l.write(100, http.StatusOK, ""))
	}
	l.Run("status", "--wait").Succeeds()
	l.Run("verify").Succeeds()
	l.Run("rebuild").Succeeds()
}

func TestWritesOutlastSeveralLogins(t *testing.T) {
	t.Parallel()
	for _, mechanism := range []string{"plain", "scram-sha-512"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			l := newTenant(t, mechanism, "u1")
			l.start()
			const loginLasts = 4 * time.Second
			for begun := time.Now(); time.Since(begun) < 3*loginLasts; time.Sleep(20 * time.Millisecond) {
				must.OK(t, l.write(1, http.StatusOK, ""))
			}
			l.Run("verify").Succeeds()
		})
	}
}
