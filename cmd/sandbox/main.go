// Command sandbox runs the stand-in Coline alone, to rehearse a deployment of the gateway against it.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/upstream"
)

// These guard nothing, since anyone who reaches the sandbox can sign in. They are fixed so that a
// Caddyfile outlasts a restart.
const clientID, clientSecret, appSecret = "sandbox", "sandbox-client-secret", "sandbox-app-webhook-secret"

const welcome = `A sandbox with sample data is running at %[3]s.
Put these lines in the Caddyfile's coline block, beside secret_key and valkey:

public_url %[1]s
site_url %s
upstream %s
client_id %s
client_secret %s
extra_scopes mail.read mail.write tools.read tools.write
events {
	app_webhook_secret %s
}
%s

Ctrl-C stops the sandbox, which then forgets every change and sign-in.
`

func main() {
	options := sandbox.Options{ClientID: clientID, ClientSecret: clientSecret}
	options.AddFlags(flag.CommandLine)
	address := flag.String("addr", "127.0.0.1:8081", "loopback `address` to listen on")
	gateway := flag.String("public-url", "http://127.0.0.1:8080", "the gateway's `origin`, which gets sign-ins and app webhooks")
	site := flag.String("site-url", "", "the `origin` at which browsers reach the sandbox, if a proxy is in front of it")
	flag.Parse()
	fmt.Fprintln(os.Stderr, "sandbox:", run(options, *address, *gateway, *site))
	os.Exit(1)
}

// run returns only with an error.
func run(options sandbox.Options, address, gateway, site string) error {
	if flag.NArg() > 0 {
		return fmt.Errorf("%q is not an option; see -help", flag.Arg(0))
	}
	listener, err := sandbox.ListenOnLoopback(address)
	if err != nil {
		return fmt.Errorf("-addr: %w", err)
	}
	origin := "http://" + listener.Addr().String()
	if gateway, err = config.ParseOrigin("-public-url", gateway); err != nil {
		return err
	}
	if options.URL, err = config.ParseOrigin("-site-url", cmp.Or(site, origin)); err != nil {
		return err
	}
	options.RedirectURIs = []string{gateway + upstream.CallbackPath}
	coline := sandbox.New(options)
	coline.InstallApp(gateway, appSecret)
	fmt.Printf(welcome, gateway, options.URL, origin, clientID, clientSecret, appSecret, sandbox.LinkSettings)
	return (&http.Server{ReadHeaderTimeout: time.Minute, Handler: coline}).Serve(listener)
}
