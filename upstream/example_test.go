package upstream_test

import (
	"context"
	"fmt"
	"net/http/httptest"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/upstream"
)

// A session reads a task as one person. The sandbox stands in for Coline.
func ExampleClient_As() {
	const site = "https://coline.example.com"
	coline := sandbox.New(sandbox.Options{URL: site})
	origin := httptest.NewServer(coline)
	defer origin.Close()

	client, err := upstream.New(config.Config{SiteURL: site, Upstream: origin.URL, APIPrefix: "/api/v1"})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer client.Close()

	ada := client.As(sandbox.AdaID, upstream.FixedToken(coline.IssueToken(sandbox.Ada)))
	task, err := ada.Task(context.Background(), sandbox.Acme, sandbox.LaunchBoard, sandbox.AnnouncementTask)
	fmt.Println(task.Title, err)
	// Output: Write the launch announcement <nil>
}
