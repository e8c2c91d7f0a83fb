package audit

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/reports/audit"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/testenv/must"
	"github.com/cloudevents/sdk-go/protocol/kafka_sarama/v2"
	cloudevents "github.com/cloudevents/sdk-go/v2"
	"github.com/cloudevents/sdk-go/v2/binding"
)

func TestWhatTheCloudEventsSDKSendsIsApplied(t *testing.T) {
	s := runningSite(t)
	s.mustRun("record", "rules.adopted")
	overHTTP := must.Get(cloudevents.NewClientHTTP(cloudevents.WithTarget(s.server.URL + "/v1/events")))(t)
	send := map[string]func(context.Context, cloudevents.Event){
		"http": func(ctx context.Context, e cloudevents.Event) {
			if result := overHTTP.Send(ctx, e); !cloudevents.IsACK(result) {
				t.Errorf("%s: %v", e.ID(), result)
			}
		},
		"kafka": func(ctx context.Context, e cloudevents.Event) {
			var message sarama.ProducerMessage
			must.OK(t, kafka_sarama.WriteProducerMessage(ctx, binding.ToMessage(&e), &message))
			record := kafkalog.Record{Value: must.Get(message.Value.Encode())(t)}
			for _, header := range message.Headers {
				record.Headers = append(record.Headers, kafkalog.Header{Key: string(header.Key), Value: header.Value})
			}
			s.append(record)
		},
	}
	modes := map[string]context.Context{"binary": binding.WithForceBinary(t.Context()), "structured": binding.WithForceStructured(t.Context())}
	for way, send := range send {
		for mode, ctx := range modes {
			for _, base64 := range []bool{false, true} {
				e := cloudevents.NewEvent()
				e.SetID(fmt.Sprint(way, " ", mode, " ", base64))
				e.SetSource("sdk")
				e.SetSubject("c")
				e.SetType("node.added")
				e.SetTime(time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC))
				e.SetExtension("inferred", true)
				must.OK(t, e.SetData(cloudevents.ApplicationJSON, map[string]any{"node": e.ID(), "resources": map[string]int{"cpu": 2}}))
				e.DataBase64 = base64
				send(ctx, e)
			}
		}
	}
	s.status(true)
	if applied := rows[report.Record](s, audit.History.Spec(), "source=sdk&outcome=applied"); len(applied) != 8 {
		t.Errorf("%d of 8 events were applied:\n%s", len(applied), s.mustRun("history"))
	}
	s.server.Run("labels", "-o", "json").Exits(0, `"cpu": 16`)
	s.mustRun("verify")
	s.expectToRestore()
}
