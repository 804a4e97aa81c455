package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"keyusher/fault"
)

// clusterReplicas is the fewest that outlast the loss of a server.
const clusterReplicas = 3

// openStream finds or creates a stream. Workers that start together may all
// create it, which JetStream allows.
func (s *store) openStream(name, prefix string, maxAge time.Duration, replicas int) (stream jetstream.Stream, err error) {
	settings := jetstream.StreamConfig{
		Name: name, Subjects: []string{prefix + ">"}, MaxMsgsPerSubject: 1, MaxAge: maxAge,
		Storage: jetstream.FileStorage, Replicas: cmp.Or(replicas, s.defaultReplicas()), Discard: jetstream.DiscardNew,
	}
	err = s.try(func(ctx context.Context) (err error) {
		if stream, err = s.js.Stream(ctx, name); errors.Is(err, jetstream.ErrStreamNotFound) {
			stream, err = s.js.CreateStream(ctx, settings)
			if tooFewServers(err) && replicas == 0 {
				settings.Replicas = 1
				stream, err = s.js.CreateStream(ctx, settings)
			}
		}
		return s.explain(err)
	})
	return stream, err
}

func (s *store) defaultReplicas() int {
	if s.link.clustered {
		return clusterReplicas
	}
	return 1
}

// setReplicas applies the setting to streams that exist. With none, it only ever adds replicas.
func (s *store) setReplicas(replicas int) error {
	for _, name := range []string{keptStream, passingStream} {
		if err := s.try(func(ctx context.Context) error {
			stream, err := s.js.Stream(ctx, name)
			if err != nil {
				return s.explain(err)
			}
			settings := stream.CachedInfo().Config
			if want := cmp.Or(replicas, max(settings.Replicas, s.defaultReplicas())); settings.Replicas != want {
				settings.Replicas = want
				_, err = s.js.UpdateStream(ctx, settings)
			}
			return s.explain(err)
		}); err != nil {
			return err
		}
	}
	return nil
}

// spreadLedger asks for the default replicas until the cluster has servers for
// them, since a worker may well start before the last of those.
func (m *Member) spreadLedger(ctx context.Context) {
	for wait := time.Second; ; wait = min(2*wait, time.Minute) {
		err := m.store.setReplicas(0)
		if err == nil {
			return
		} else if wait == time.Second {
			m.log.Warn().Err(err).Msg("the ledger does not outlast the loss of a server until three are up")
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

// The server's codes for which the client library has no name.
const (
	codeNoSuitablePeers       jetstream.ErrorCode = 10005
	codeInsufficientResources jetstream.ErrorCode = 10023
	codeNotClustered          jetstream.ErrorCode = 10074
)

func tooFewServers(err error) bool {
	refused, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (refused.ErrorCode == codeNoSuitablePeers || refused.ErrorCode == codeInsufficientResources || refused.ErrorCode == codeNotClustered)
}

// explain makes final those failures to set a stream up that no retry mends.
func (s *store) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case tooFewServers(err):
		return fault.New("bad_config", fmt.Sprintf("the fleet's ledger cannot have that many replicas: %v", err), "keep nats.replicas within the number of servers that are up")
	case errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount), !s.link.clustered && errors.Is(err, nats.ErrNoResponders):
		return fault.New("fleet_unreachable", fmt.Sprintf("the fleet's ledger cannot be opened: %v", err), "turn JetStream on for the account, as docs/fleet.md shows")
	}
	return cmp.Or(s.link.denied(), err)
}
