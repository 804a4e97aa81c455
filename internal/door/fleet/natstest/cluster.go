package natstest

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"keyusher/internal/config"
	"keyusher/testpages/rig"
)

// Cluster is three servers, by name.
type Cluster map[string]*Server

// StartCluster runs the documented configuration three times, with routes between.
func StartCluster(t rig.T) Cluster {
	t.Helper()
	routes := []string{rig.FreeAddress(), rig.FreeAddress(), rig.FreeAddress()}
	cluster, passwords := Cluster{}, rand.Text()
	for i, route := range routes {
		name := fmt.Sprint("n", i)
		cluster[name] = start(t, fmt.Sprintf("%s\nserver_name: %s\ncluster {name: fleet, listen: %q, routes: [\"nats://%s\"]}\n",
			documented(t), name, route, strings.Join(routes, `", "nats://`)), passwords)
	}
	return cluster
}

// As returns the settings of one of the cluster's users.
func (c Cluster) As(user string) (settings config.NATS) {
	var urls []string
	for _, server := range c {
		settings = server.As(user)
		urls = append(urls, settings.URL)
	}
	settings.URL = strings.Join(urls, ",")
	return settings
}

// AwaitReplicas returns a stream's leader, once that many servers have a current copy.
func (c Cluster) AwaitReplicas(name string, want int) (leader *Server) {
	t, settings := c["n0"].t, c.As("worker")
	t.Helper()
	password, err := os.ReadFile(settings.PasswordFile)
	rig.Check(t, err)
	conn, err := nats.Connect(settings.URL, nats.RootCAs(settings.CAFile), nats.CustomInboxPrefix("keyusher.inbox.worker"),
		nats.UserInfo(settings.User, strings.TrimSpace(string(password))))
	rig.Check(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	rig.Check(t, err)
	rig.Eventually(t, name+" has its replicas", func() bool {
		stream, err := js.Stream(context.Background(), name)
		if err != nil {
			return false
		}
		info := stream.CachedInfo()
		leader = c[info.Cluster.Leader]
		return info.Config.Replicas == want && leader != nil && len(info.Cluster.Replicas) == want-1 &&
			!slices.ContainsFunc(info.Cluster.Replicas, func(p *jetstream.PeerInfo) bool { return !p.Current })
	})
	return leader
}
