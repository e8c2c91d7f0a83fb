// Package kafkalog keeps append-only logs in Kafka: one topic each, one partition, kept for ever.
//
// Every call finds its way to the current leader again after a broker restart or an election,
// returns an error promptly while Kafka is down, and never creates a topic as a side effect.
package kafkalog

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/twmb/franz-go/pkg/kgo"
)

// DefaultPrefix starts the topics' names unless Config gives another.
const DefaultPrefix = "allocledger"

// clientID is what brokers know this program as, whatever the prefix.
const clientID = "allocledger"

const (
	dialTimeout    = 5 * time.Second
	requestTimeout = 15 * time.Second
	metadataTTL    = 5 * time.Second
	maxIdleReaders = 4
)

var (
	// ErrNoTopic means that Kafka answered, and does not have the topic.
	ErrNoTopic = errors.New("the topic does not exist")
	// ErrOutOfRange means that an offset is below the log's start or past its end.
	ErrOutOfRange error = kafka.OffsetOutOfRange
	// ErrTooLarge means that one record alone exceeds the topic's max.message.bytes.
	ErrTooLarge = errors.New("a record is larger than the topic's max.message.bytes")
	// ErrClosed means that the client was closed.
	ErrClosed = errors.New("the Kafka client is closed")

	errEmptyAnswer = errors.New("the broker's answer is empty")
)

// Config says where the logs are.
type Config struct {
	Brokers []string // host:port, at least one
	Prefix  string   // of the topics' names, and the consumer group's name
	TLS     *tls.Config
	SASL    sasl.Mechanism
}

// Header is a Kafka record header.
type Header = kgo.RecordHeader

// Record is one entry of a log.
type Record struct {
	Offset     int64 // ignored by Append
	Time       int64 // Kafka's timestamp in Unix milliseconds; Append turns 0 into now
	Key, Value []byte
	Headers    []Header
	// TimeOverflows says that a fetched timestamp was beyond the year 2262, and that Time has wrapped around.
	TimeOverflows bool
}

// Client holds the connections of one ledger's two topics. It is safe for concurrent use.
type Client struct {
	brokers           []string
	group             string
	events, anomalies *Topic

	transport     *kafka.Transport
	kafka         *kafka.Client // writes and administers
	readerOptions []kgo.Opt
	idleReaders   chan reader

	open    context.Context // ends at Close
	close   context.CancelFunc
	senders sync.WaitGroup
}

// Topic is one log: partition 0 of a Kafka topic.
type Topic struct {
	client *Client
	name   string
	queue  chan *appendCall
	// RecordBytes, if set before Ensure, is the size of a record that the topic must have room for.
	RecordBytes int

	lastWrite, nextWrite time.Time                    // belong to the sender goroutine
	seenSafe             atomic.Pointer[time.Time]    // when the settings last passed
	lastFailure          atomic.Pointer[writeFailure] // nil if the last write succeeded
}

// Open returns a client that connects on first use.
func Open(config Config) *Client {
	prefix := cmp.Or(config.Prefix, DefaultPrefix)
	c := &Client{brokers: config.Brokers, group: prefix, idleReaders: make(chan reader, maxIdleReaders)}
	c.open, c.close = context.WithCancel(context.Background())
	c.readerOptions = readerOptions(c.open, config)
	c.events, c.anomalies = c.newTopic(prefix+".events"), c.newTopic(prefix+".anomalies")
	c.transport = &kafka.Transport{
		Context:        c.open,
		ClientID:       clientID,
		DialTimeout:    dialTimeout,
		MetadataTTL:    metadataTTL,
		MetadataTopics: []string{c.events.name, c.anomalies.name},
		Dial:           config.dial,
	}
	c.kafka = &kafka.Client{Addr: kafka.TCP(config.Brokers...), Transport: c.transport, Timeout: requestTimeout}
	return c
}

func (c *Client) newTopic(name string) *Topic {
	t := &Topic{client: c, name: name, queue: make(chan *appendCall, maxQueuedCalls)}
	c.senders.Go(t.sendQueued)
	return t
}

// Close ends the calls in progress with ErrClosed and drops the connections.
func (c *Client) Close() {
	c.close()
	c.senders.Wait()
	c.reconnect()
}

// reconnect makes the next request start from new connections and fresh metadata.
// Requests in flight keep theirs.
func (c *Client) reconnect() {
	c.transport.CloseIdleConnections()
	for range maxIdleReaders {
		select {
		case r := <-c.idleReaders:
			r.Close()
		default:
		}
	}
}

// Events returns the log of events, PREFIX.events.
func (c *Client) Events() *Topic { return c.events }

// Anomalies returns the log of anomaly changes, PREFIX.anomalies.
func (c *Client) Anomalies() *Topic { return c.anomalies }

// Name returns the Kafka topic's name.
func (t *Topic) Name() string { return t.name }
