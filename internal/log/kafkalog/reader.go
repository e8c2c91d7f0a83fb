package kafkalog

import (
	"context"
	"time"

	kafkasasl "github.com/segmentio/kafka-go/sasl"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
	"github.com/twmb/franz-go/pkg/sasl"
)

func readerOptions(open context.Context, config Config) []kgo.Opt {
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.Fetch.Int16(), 12) // Later ones name no topic.
	options := []kgo.Opt{
		kgo.WithContext(open), kgo.ClientID(clientID), kgo.MaxVersions(versions), kgo.DisableClientMetrics(), kgo.DialTLSConfig(config.TLS),
		kgo.DialTimeout(dialTimeout), kgo.RequestTimeoutOverhead(requestTimeout), kgo.BrokerMaxReadBytes(1 << 30),
	}
	if config.SASL != nil {
		options = append(options, kgo.SASL(login{Mechanism: config.SASL}))
	}
	return options
}

// A reader is a franz-go client of one broker. It serves one call at a time, since fetches on a connection wait for each other.
type reader struct {
	*kgo.Client
	address        string
	throttledUntil time.Time
}

// ask sends a request to a broker, through an idle reader or a new one. That waits for as long as the broker throttles it.
func ask[R kmsg.Response](ctx context.Context, c *Client, address string, request kmsg.Request) (answer R, err error) {
	var r reader
	select {
	case r = <-c.idleReaders:
		if r.address != address {
			r.Close()
		}
	default:
	}
	if r.address != address {
		if r.Client, err = kgo.NewClient(append([]kgo.Opt{kgo.SeedBrokers(address)}, c.readerOptions...)...); err != nil {
			return answer, err
		}
	}
	// franz-go would wait too, but only after it has checked that the login still lasts.
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(r.throttledUntil)):
	}
	response, err := r.SeedBrokers()[0].Request(ctx, request)
	if throttled, ok := response.(kmsg.ThrottleResponse); ok && err == nil {
		milliseconds, _ := throttled.Throttle()
		r.throttledUntil = time.Now().Add(time.Duration(milliseconds) * time.Millisecond)
	}
	select {
	case c.idleReaders <- reader{r.Client, address, r.throttledUntil}:
	default:
		r.Close()
	}
	answer, _ = response.(R)
	return answer, err
}

// login lets franz-go use a SASL mechanism of kafka-go's.
type login struct {
	kafkasasl.Mechanism
	exchange kafkasasl.StateMachine
}

func (l login) Authenticate(ctx context.Context, _ string) (sasl.Session, []byte, error) {
	exchange, first, err := l.Start(ctx)
	return login{exchange: exchange}, first, err
}

func (l login) Challenge(challenge []byte) (bool, []byte, error) {
	return l.exchange.Next(context.Background(), challenge)
}
