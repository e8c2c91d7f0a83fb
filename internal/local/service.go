package local

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"
)

const (
	firstRestartPause = 100 * time.Millisecond
	maxRestartPause   = 5 * time.Second
	// takeoverPatience covers the slowest stop of a server whose parent was killed.
	takeoverPatience = 2 * stopPatience
)

// A service keeps one server running.
type service struct {
	spec    childSpec
	logger  *slog.Logger
	prepare func() error // if set, runs before the first start, when no server uses the folder

	cancel  context.CancelFunc
	stopped chan error
}

func (s *service) start(ctx context.Context) error {
	child, err := s.launchFirst(ctx)
	if err != nil && ctx.Err() == nil && s.spec.Port != 0 && !isFree(s.spec.Port) {
		child, err = s.launchFirst(ctx) // Another program took the port between the choice and its use.
	}
	if err != nil {
		return fmt.Errorf("start local %s: %w", s.spec.Role, err)
	}
	ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	s.stopped = make(chan error, 1)
	go func() { s.stopped <- s.supervise(ctx, child) }()
	return nil
}

func (s *service) launchFirst(ctx context.Context) (*process, error) {
	lock, err := s.takeOver(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if s.prepare != nil {
		if err := s.prepare(); err != nil {
			return nil, err
		}
	}
	if s.spec.Port, err = choosePort(s.spec.path(".port")); err != nil {
		return nil, err
	}
	return launch(ctx, s.spec, lock)
}

// takeOver waits until the last process of the previous server is gone.
func (s *service) takeOver(ctx context.Context) (*os.File, error) {
	path := s.spec.path(".lock")
	lock, err := lockFile(ctx, path, takeoverPatience)
	if errors.Is(err, errLocked) {
		err = fmt.Errorf("process %s of an earlier run, or a child of it, still holds %s", lockHolder(path), path)
	}
	return lock, err
}

func (s *service) supervise(ctx context.Context, child *process) error {
	pause := firstRestartPause
	for {
		started := time.Now()
		select {
		case <-ctx.Done():
			return child.stop()
		case <-child.exited:
		}
		if time.Since(started) > maxRestartPause {
			pause = firstRestartPause
		}
		for err := child.failure(); err != nil; child, err = s.relaunch(ctx) {
			if ctx.Err() == nil {
				s.logger.Error("local server is down; restarting it", "error", err)
			}
			select {
			case <-ctx.Done():
				return nil // Stopping a server that is down has succeeded.
			case <-time.After(pause):
				pause = min(2*pause, maxRestartPause)
			}
		}
		s.logger.Info("local server is back")
	}
}

func (s *service) relaunch(ctx context.Context) (*process, error) {
	lock, err := s.takeOver(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	return launch(ctx, s.spec, lock)
}

func (s *service) stop() error {
	if s.cancel == nil {
		return nil
	}
	s.cancel()
	if err := <-s.stopped; err != nil {
		return fmt.Errorf("stop local %s: %w", s.spec.Role, err)
	}
	return nil
}
