// Package local runs a private PostgreSQL and a Kafka-compatible broker on one data folder.
//
// Both are children of the calling process, made by running its own executable again, so main and
// TestMain must call RunChild first. They are restarted if they die, and end when the caller does,
// however that happens.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/allocledger/allocledger/internal/peer"
)

// Options say what to start, and where.
type Options struct {
	Dir    string       // the data folder, created if missing
	Logger *slog.Logger // nil logs nothing
	// Throwaway turns fsync off, for a folder that the caller deletes afterwards.
	Throwaway bool
	// Insecure lets the broker run, open to every user of the machine, on a system that cannot tell them apart.
	Insecure bool
	// SkipKafka and SkipPostgres leave that server out, and its address empty.
	SkipKafka, SkipPostgres bool
}

// Stack is a running local mode. Its addresses hold until Close, and
// the next Start on the folder uses them again if the ports are free.
type Stack struct {
	Kafka string // host:port
	// Postgres is a URL for psql and pgx. It holds no secret: it names
	// a password file that only the user who started the stack can read.
	Postgres string

	lock     *os.File
	services []*service
	closing  sync.Once
	closeErr error
}

// DefaultDir returns the platform's usual place for the user's data.
func DefaultDir() (string, error) {
	if base := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, "allocledger"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("no default data folder: %w", err)
	}
	if runtime.GOOS == "darwin" {
		return filepath.Join(home, "Library", "Application Support", "allocledger"), nil
	}
	return filepath.Join(home, ".local", "share", "allocledger"), nil
}

// Start returns once the servers take connections. The context bounds the start only.
func Start(ctx context.Context, options Options) (*Stack, error) {
	if !childrenCanRun.Load() {
		return nil, errors.New("local mode needs the program to call local.RunChild first")
	}
	if options.Dir == "" {
		return nil, errors.New("local mode needs a data folder")
	}
	if !options.SkipKafka && !options.Insecure && peer.Available() != nil {
		return nil, fmt.Errorf("%w, so every user of this machine could read and delete local mode's log; give --insecure to accept that", peer.Available())
	}
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	var err error
	if options.Dir, err = filepath.Abs(options.Dir); err != nil {
		return nil, err
	}
	if err := prepareFolder(options.Dir); err != nil {
		return nil, err
	}
	stack := &Stack{}
	if stack.lock, err = lockFolder(ctx, options.Dir); err != nil {
		return nil, err
	}
	if err := stack.start(ctx, options); err != nil {
		return nil, errors.Join(err, stack.Close())
	}
	return stack, nil
}

func (s *Stack) start(ctx context.Context, options Options) error {
	group, ctx := errgroup.WithContext(ctx)
	if !options.SkipKafka {
		broker := s.add(kafkaRole, options)
		broker.spec.OpenToAll = options.Insecure && peer.Available() != nil
		group.Go(func() error {
			err := broker.start(ctx)
			s.Kafka = loopback(broker.spec.Port)
			return err
		})
	}
	if !options.SkipPostgres {
		postgres := s.add(postgresRole, options)
		group.Go(func() (err error) {
			if postgres.spec.Postgres, err = choosePostgres(ctx, options.Dir, options.Logger); err != nil {
				return err
			}
			postgres.prepare = func() error { return prepareDatabaseFolder(postgres.spec, options.Logger) }
			err = postgres.start(ctx)
			s.Postgres = postgresURL(postgres.spec)
			return err
		})
	}
	return group.Wait()
}

func (s *Stack) add(role role, options Options) *service {
	added := &service{
		spec:   childSpec{Role: role, Dir: options.Dir, Throwaway: options.Throwaway},
		logger: options.Logger.With("server", string(role)),
	}
	s.services = append(s.services, added)
	return added
}

// Close stops the servers, waits for them and releases the folder. It may be called again.
func (s *Stack) Close() error {
	s.closing.Do(func() {
		var group errgroup.Group
		for _, service := range s.services {
			group.Go(service.stop)
		}
		s.closeErr = errors.Join(group.Wait(), s.lock.Close())
	})
	return s.closeErr
}
