package valkeytest

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// Cluster starts a three-node Valkey Cluster and returns the URL of one node.
func Cluster(t testing.TB) string {
	t.Helper()
	return ClusterNodes(t)[0].URL()
}

// ClusterNodes starts a three-node Valkey Cluster, whose slots are shared out evenly and in order.
func ClusterNodes(t testing.TB) (nodes []*Server) {
	t.Helper()
	const nodeCount, slotCount = 3, 16384
	var firstBus string
	for i := range nodeCount {
		bus := FreePort(t)
		node := Start(t, "--cluster-enabled", "yes", "--cluster-port", bus)
		node.await("OK", "CLUSTER", "ADDSLOTSRANGE",
			strconv.Itoa(i*slotCount/nodeCount), strconv.Itoa((i+1)*slotCount/nodeCount-1))
		if i == 0 {
			firstBus = bus
		} else {
			node.await("OK", "CLUSTER", "MEET", "127.0.0.1", nodes[0].port, firstBus)
		}
		nodes = append(nodes, node)
	}
	for _, node := range nodes {
		node.await("cluster_state:ok", "CLUSTER", "INFO")
	}
	return nodes
}

// Replicated starts a primary and a replica that is following it.
func Replicated(t testing.TB) (primary, replica *Server) {
	t.Helper()
	primary = Start(t, "--repl-diskless-sync-delay", "0")
	replica = Start(t, "--replicaof", "127.0.0.1", primary.port)
	replica.await("master_link_status:up", "INFO", "replication")
	primary.await("state=online", "INFO", "replication")
	return primary, replica
}

// Promote makes a replica the primary, and the old primary its replica.
func Promote(replica, primary *Server) {
	replica.await("OK", "REPLICAOF", "NO", "ONE")
	primary.await("OK", "REPLICAOF", "127.0.0.1", replica.port)
}

// Sentinel starts a primary, a replica and one Sentinel that fails over quickly. It returns the
// primary, and the URL that reaches whichever node is primary.
func Sentinel(t testing.TB) (primary *Server, url string) {
	t.Helper()
	primary, _ = Replicated(t)
	configuration := filepath.Join(t.TempDir(), "sentinel.conf")
	err := os.WriteFile(configuration, fmt.Appendf(nil,
		"sentinel monitor main 127.0.0.1 %s 1\nsentinel down-after-milliseconds main 1500\nsentinel failover-timeout main 3000\n", primary.port), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	sentinel := start(t, []string{configuration, "--sentinel"})
	sentinel.await("slaves=1", "INFO", "sentinel")
	return primary, sentinel.URL() + "?master_set=main"
}
