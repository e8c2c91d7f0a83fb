package testenv

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

// kafkaTools stands in for Kafka's scripts, which only start a class. That of kafka-configs.sh depends on the release.
const kafkaTools = `tool() { java -Xmx128m -XX:TieredStopAtLevel=1 -Dorg.slf4j.simpleLogger.defaultLogLevel=error "$@"; }
kafka-topics.sh() { tool org.apache.kafka.tools.TopicCommand "$@"; }
kafka-delete-records.sh() { tool org.apache.kafka.tools.DeleteRecordsCommand "$@"; }
kafka-reassign-partitions.sh() { tool org.apache.kafka.tools.reassign.ReassignPartitionsCommand "$@"; }
kafka-configs.sh() { tool org.apache.kafka.tools.ConfigCommand "$@" || tool kafka.admin.ConfigCommand "$@"; }
`

// RunKafkaTools runs a shell command that calls Kafka's own tools, whose jars are on the class path.
func RunKafkaTools(t testing.TB, classpath, command string) {
	t.Helper()
	shell := exec.Command(Need(t, "bash"), "-c", kafkaTools+command)
	shell.Env = append(shell.Environ(), "CLASSPATH="+classpath)
	Run(t, shell).Succeeds()
}

// SetTopic changes a topic's setting, given as NAME=value.
func SetTopic(t testing.TB, brokers []string, topic, setting string) {
	t.Helper()
	admin := must.Get(kgo.NewClient(kgo.SeedBrokers(brokers...)))(t)
	defer admin.Close()
	name, value, _ := strings.Cut(setting, "=")
	request := kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: name, Value: &value}},
	}}}
	must.OK(t, kerr.ErrorForCode(must.Get(request.RequestWith(t.Context(), admin))(t).Resources[0].ErrorCode))
}
