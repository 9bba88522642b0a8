// Command agent runs Scout, an outside agent. It reads COLINE_URL, COLINE_AGENT_TOKEN and
// COLINE_SIGNING_SECRET from the environment.
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/colineapp/coline-gateway/examples/agent/scout"
)

func main() {
	address := flag.String("addr", "127.0.0.1:8090", "`address` at which to take webhooks")
	flag.Parse()
	agent, err := scout.New(os.Getenv("COLINE_URL"), os.Getenv("COLINE_AGENT_TOKEN"), os.Getenv("COLINE_SIGNING_SECRET"))
	if err != nil {
		log.Fatalf("%v; set COLINE_URL, COLINE_AGENT_TOKEN and COLINE_SIGNING_SECRET", err)
	}

	server := &http.Server{Addr: *address, Handler: agent, ReadTimeout: 10 * time.Second, MaxHeaderBytes: 16 << 10}
	go func() {
		log.Printf("taking webhooks at http://%s", *address)
		if err := server.ListenAndServe(); err != http.ErrServerClosed {
			log.Fatal(err)
		}
	}()

	// Coline does not send again what was answered 2xx, so finish those replies before exiting.
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	<-interrupted.Done()
	stop()
	if err := server.Shutdown(context.Background()); err != nil {
		log.Print(err)
	}
	agent.Wait()
}
