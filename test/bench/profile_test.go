package main

import (
	"log/slog"
	"testing"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/log/kafkalog"
	"github.com/allocledger/allocledger/internal/serve/server"
	"github.com/allocledger/allocledger/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// BenchmarkProjection runs the server in this process, so that it can be profiled:
//
//	go test ./test/bench -bench Projection -benchtime 1000000x -cpuprofile cpu.prof
func BenchmarkProjection(b *testing.B) {
	config := server.Config{Kafka: testenv.Kafka(b), Postgres: testenv.Postgres(b), Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)}
	kafka := kafkalog.Open(config.Kafka)
	defer kafka.Close()
	if err := produce(b.Context(), kafka.Events(), take(newWorkload(1, firstDay).facts(), b.N)); err != nil {
		b.Fatal(err)
	}
	server.TuneRuntime()
	b.ReportAllocs()
	b.ResetTimer()
	ledger, err := server.Start(b.Context(), config)
	if err != nil {
		b.Fatal(err)
	}
	defer ledger.Close()
	if status, err := (&client.Client{Server: ledger.URL()}).Status(b.Context(), true); err != nil || status.Sequence != int64(b.N) {
		b.Fatal(status, err)
	}
	b.StopTimer()
}
