package rdp

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"time"
)

const aDay = 24 * time.Hour

// Connect connects, and returns once the logon is confirmed and the desktop is painted. The context bounds only that.
func Connect(ctx context.Context, options Options) (*Session, error) {
	session, err := group{}.connect(ctx, options)
	if err != nil {
		return nil, err
	}
	return newSession(group{session: session}), nil
}

// Close releases held keys and disconnects, leaving the remote desktop logged on. Calls in progress fail with
// [ErrNotConnected]. Closing twice does nothing.
func (s *Session) Close() error {
	return s.nothing(context.Background(), "close")
}

// ForegroundWindow describes whichever window is in the foreground when it is used.
func (s *Session) ForegroundWindow() WindowLocator {
	return WindowLocator{s.group}
}

// DismissAll closes every notification, and gives how many it saw go.
func (g Notifications) DismissAll(ctx context.Context) (int, error) {
	return data[int](ctx, g.group, "notifications.dismiss", "dismissed")
}

// Events gives the events from this call on. It ends with the session, or after an error.
func (s *Session) Events(ctx context.Context) iter.Seq2[Event, error] {
	info, failure := s.Info(ctx)
	return func(yield func(Event, error) bool) {
		since := info.EventSeq
		err := failure
		for !errors.Is(err, ErrNotConnected) {
			if err != nil && !errors.Is(err, ErrTimeout) {
				yield(Event{}, err)
				return
			}
			var event Event
			event, err = s.WaitForEvent(ctx, WaitForEventOptions{Since: &since, Timeout: aDay})
			if err != nil {
				continue
			}
			since = event.Seq
			if !yield(event, nil) {
				return
			}
		}
	}
}

// LogTo passes the log of every session in this process to a logger, at the level that the logger has now, until the
// context is done.
func LogTo(ctx context.Context, logger *slog.Logger) error {
	levels := map[LogLevel]slog.Level{
		LogLevelError: slog.LevelError,
		LogLevelWarn:  slog.LevelWarn,
		LogLevelInfo:  slog.LevelInfo,
		LogLevelDebug: slog.LevelDebug,
	}
	wanted := LogLevelOff
	for _, level := range []LogLevel{LogLevelError, LogLevelWarn, LogLevelInfo, LogLevelDebug} {
		if logger.Enabled(ctx, levels[level]) {
			wanted = level
		}
	}
	if err := Logs.SetLevel(ctx, wanted); err != nil {
		return err
	}
	go func() {
		for {
			batch, err := Logs.Read(ctx, LogsReadOptions{Timeout: aDay})
			if err != nil {
				return
			}
			if batch.Dropped > 0 {
				logger.WarnContext(ctx, "log records were dropped", "count", batch.Dropped)
			}
			for _, record := range batch.Records {
				logger.Log(ctx, levels[record.Level], record.Message, "target", record.Target)
			}
		}
	}()
	return nil
}
