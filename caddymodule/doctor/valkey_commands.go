package doctor

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/valkey-io/valkey-go"
)

const commandsCheck = "valkey.commands"

// commands has a use of each command that the gateway sends or its scripts call. A test holds it to the source.
// A word that begins with $ is a scratch key. Deleting comes first, so that nothing is made which cannot be removed.
var commands = []string{
	"DEL $text",
	"SET $text 1 PX 60000", "GET $text", "MGET $text", "EXISTS $text", "INCR $text", "INCRBY $text 1", "PTTL $text", "RENAME $text $renamed",
	"HSET $hash f 1", "EXPIRE $hash 60", "HSETNX $hash f 1", "HGET $hash f", "HMGET $hash f", "HGETALL $hash", "HEXISTS $hash f", "HINCRBY $hash f 1", "HLEN $hash", "HDEL $hash f",
	"SADD $set m", "SCARD $set", "SMEMBERS $set", "SISMEMBER $set m", "SDIFF $set", "SREM $set m",
	"ZADD $sorted 1 m", "ZCARD $sorted", "ZCOUNT $sorted 0 1", "ZSCORE $sorted m", "ZRANK $sorted m", "ZRANGE $sorted 0 0", "ZRANGEBYSCORE $sorted 0 1", "ZREMRANGEBYSCORE $sorted 0 0", "ZREM $sorted m",
	"RPUSH $list m", "LPUSH $list m", "PEXPIRE $list 60000", "LRANGE $list 0 0", "LTRIM $list 0 0", "BLPOP $list 0.01",
	"EVAL return 1 $text", "EVALSHA 63143b6f8007b98c53ca2149822777b3566f9241 1 $text", // the SHA-1 of "return"
	"PUBLISH $channel m", "SUBSCRIBE $channel",
	"PING", "TIME", "INFO replication", "SCAN 0 MATCH $text", "WAIT 0 1", "CLUSTER INFO",
}

// dispensable says what it costs to be without a command that the gateway can run without.
var dispensable = map[string]string{
	"WAIT":    "Without WAIT, a failover can sign people out, or let a retry send a mail twice, unless the service replicates each write before it answers.",
	"SCAN":    "Without SCAN, the commands that list connections and subscriptions fail.",
	"INFO":    "Without INFO, the gateway does not wait for a replica that lags, and on a Cluster it cannot list connections and subscriptions.",
	"CLUSTER": "Without CLUSTER INFO, the commands that list connections and subscriptions fail.",
}

func (e *examination) checkCommands(ctx context.Context, client valkey.Client) Check {
	scratch := e.valkey.Key("doctor-" + rand.Text())
	var keys, refused, costs []string
	var cause error
	for _, line := range commands {
		name, _, _ := strings.Cut(line, " ")
		if name == "CLUSTER" && client.Mode() != valkey.ClientModeCluster {
			continue
		}
		used, err := tryCommand(ctx, client, strings.Fields(line), scratch)
		if keys = append(keys, used...); err == nil {
			continue
		}
		refused, costs = append(refused, name), append(costs, dispensable[name])
		if dispensable[name] == "" {
			cause = cmp.Or(cause, err)
		}
		if name == "DEL" {
			return found(commandsCheck, fault, "DEL fails, so no other was tried: "+err.Error()).advising(allowCommands)
		}
	}
	ctx, cancel := uninterruptible(ctx)
	defer cancel()
	if _, err := e.valkey.Do(ctx, func(b valkey.Builder) valkey.Completed { return b.Del().Key(keys...).Build() }); err != nil {
		return found(commandsCheck, fault, fmt.Sprintf("the scratch keys %s* could not be removed: %s", scratch, err)).advising("Delete them, and run this again.")
	}
	switch {
	case refused == nil:
		return found(commandsCheck, passed, "all that the gateway uses work")
	case cause == nil:
		return found(commandsCheck, warning, "Valkey refuses "+strings.Join(refused, ", ")).advising("The gateway works. " + strings.Join(costs, " "))
	}
	return found(commandsCheck, fault, fmt.Sprintf("Valkey refuses %s: %s", strings.Join(refused, ", "), cause)).advising(allowCommands)
}

const allowCommands = "Give the gateway's user the rights in docs/deployment.md, on a Valkey that takes writes."

func tryCommand(ctx context.Context, client valkey.Client, words []string, scratch string) (keys []string, err error) {
	if words[0] == "SUBSCRIBE" {
		// As in the store, the connection is closed and never released.
		dedicated, _ := client.Dedicate()
		defer dedicated.Close()
		return nil, dedicated.Do(ctx, dedicated.B().Subscribe().Channel(scratch+words[1][1:]).Build()).Error()
	}
	command := client.B().Arbitrary(words[0])
	for _, word := range words[1:] {
		if name, isKey := strings.CutPrefix(word, "$"); isKey {
			command, keys = command.Keys(scratch+name), append(keys, scratch+name)
		} else {
			command = command.Args(word)
		}
	}
	err = client.Do(ctx, command.Build()).Error()
	// These are answers about what an earlier command left, and show that this one is allowed.
	if refusal, ok := valkey.IsValkeyErr(err); valkey.IsValkeyNil(err) || ok && (refusal.IsNoScript() || strings.Contains(refusal.Error(), "no such key")) {
		return keys, nil
	}
	return keys, err
}
