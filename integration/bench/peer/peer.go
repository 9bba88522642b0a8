// Package peer is what a team would write around an MCP library to serve the gateway's list_tasks.
// It uses encoding/json, as the libraries and their examples do.
package peer

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"flag"
	"log"
	"net"
	"net/http"
	"os"

	"github.com/valkey-io/valkey-go"
)

const callLimit = 1_000_000_000

// Definition is one of the gateway's tools, as tools/list gave it.
type Definition struct {
	Name, Title, Description               string
	InputSchema, OutputSchema, Annotations json.RawMessage
}

// Library makes the handler of /mcp.
type Library func([]Definition, *Coline) (http.Handler, error)

// Main serves until the process is ended.
func Main(library Library) {
	log.Fatal(serve(library))
}

func serve(library Library) error {
	address := flag.String("addr", "", "address to listen on")
	backend := flag.String("backend", "", "URL of Coline")
	valkeyAddress := flag.String("valkey", "", "address of Valkey")
	toolsFile := flag.String("tools", "", "file with a reply to tools/list")
	flag.Parse()

	listed, err := os.ReadFile(*toolsFile)
	if err != nil {
		return err
	}
	var reply struct{ Result struct{ Tools []Definition } }
	if err := json.Unmarshal(listed, &reply); err != nil {
		return err
	}
	handler, err := library(reply.Result.Tools, newColine(*backend))
	if err != nil {
		return err
	}
	// One connection lets concurrent calls share their system calls, as in the gateway.
	counters, err := valkey.NewClient(valkey.ClientOption{InitAddress: []string{*valkeyAddress}, DisableCache: true, PipelineMultiplex: -1})
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		return err
	}
	log.Print("listening")
	return http.Serve(listener, limited(counters, handler))
}

// limited counts each token's calls with the cheapest command there is.
func limited(counters valkey.Client, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		digest := sha256.Sum256([]byte(r.Header.Get("Authorization")))
		count, err := counters.Do(r.Context(), counters.B().Incr().Key("calls:"+hex.EncodeToString(digest[:])).Build()).AsInt64()
		switch {
		case err != nil:
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		case count > callLimit:
			http.Error(w, "too many calls", http.StatusTooManyRequests)
		default:
			next.ServeHTTP(w, r)
		}
	}
}
