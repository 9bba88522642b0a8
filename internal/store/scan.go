package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/valkey-io/valkey-go"
)

const scanStep = 1000

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// Scan hands visit, in batches, every key that stands throughout the scan and matches a pattern, which
// is a [Store.Key] with * for what varies. A key may come twice. It reads all keys of every primary,
// so it is for operators and not for calls.
func (s *Store) Scan(ctx context.Context, pattern string, visit func(keys []string) error) error {
	primaries, err := s.primaries(ctx)
	if err != nil {
		return err
	}
	pattern = globEscaper.Replace(s.prefix) + strings.TrimPrefix(pattern, s.prefix)
	for _, node := range primaries {
		for cursor, more := uint64(0), true; more; more = cursor != 0 {
			page, err := node.Do(ctx, node.B().Scan().Cursor(cursor).Match(pattern).Count(scanStep).Build()).AsScanEntry()
			if err != nil {
				return unavailable(err)
			}
			if cursor = page.Cursor; len(page.Elements) == 0 {
				continue
			}
			if err := visit(page.Elements); err != nil {
				return err
			}
		}
	}
	return nil
}

// primaries fails unless it reaches all that hold keys. A replica that is down does not matter.
func (s *Store) primaries(ctx context.Context) ([]valkey.Client, error) {
	client, err := s.Client(ctx)
	if err != nil || client.Mode() != valkey.ClientModeCluster {
		return []valkey.Client{client}, err
	}
	var primaries []valkey.Client
	var failures []error
	needed := 1
	for _, node := range client.Nodes() {
		replies := node.DoMulti(ctx, node.B().Info().Section("replication").Build(), node.B().ClusterInfo().Build())
		replication, roleErr := replies[0].ToString()
		cluster, sizeErr := replies[1].ToString()
		failures = append(failures, errors.Join(roleErr, sizeErr))
		size, _ := strconv.Atoi(infoField(cluster, "cluster_size")) // a node that is down has no say
		needed = max(needed, size)
		if infoField(replication, "role") == "master" {
			primaries = append(primaries, node)
		}
	}
	if len(primaries) < needed {
		short := fmt.Errorf("%w: reached %d of the cluster's %d primaries", ErrUnavailable, len(primaries), needed)
		return nil, errors.Join(short, errors.Join(failures...))
	}
	return primaries, nil
}

func infoField(info, name string) string {
	_, rest, _ := strings.Cut(info, "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}
