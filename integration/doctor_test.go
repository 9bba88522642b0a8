package integration

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	doctorRedirect = "https://mcp.example.com/oauth/callback"
	doctorScopes   = "extra_scopes mail.read mail.write tools.read tools.write"
)

// doctorStack is what the doctor examines. No gateway runs in it.
type doctorStack struct {
	t      *testing.T
	dir    string
	coline *sandbox.Server
	tap    *tap
	// These may be changed before a run.
	site, publicURL, secret, valkey, settings, token string
	// typed is standard input, and said is what the last run wrote to standard error.
	typed, said string
	// meanwhile, unless it is nil, acts while a run waits.
	meanwhile func(*os.Process)
}

func doctorValkey(t *testing.T, args ...string) *valkeytest.Server {
	return valkeytest.Start(t, append([]string{"--appendonly", "yes", "--appendfsync", "always"}, args...)...)
}

func newDoctorStack(t *testing.T, box sandbox.Options) *doctorStack {
	t.Parallel()
	c := &doctorStack{t: t, dir: t.TempDir(), tap: &tap{}, publicURL: "https://mcp.example.com", secret: clientSecret, settings: doctorScopes}
	c.valkey = doctorValkey(t).URL()
	origin := httptest.NewUnstartedServer(c.tap)
	c.site = "http://" + origin.Listener.Addr().String()
	box.URL, box.ClientID, box.ClientSecret, box.RedirectURIs = c.site, clientID, clientSecret, []string{doctorRedirect}
	c.coline = sandbox.New(box)
	c.tap.next, c.token = c.coline, c.coline.IssueToken(sandbox.Ada)
	origin.Start()
	t.Cleanup(origin.Close)
	return c
}

func (c *doctorStack) file(name, content string) string {
	path := filepath.Join(c.dir, name)
	must(c.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// run returns standard output and the exit status, and holds all output free of secrets.
func (c *doctorStack) run(args ...string) (string, int) {
	c.t.Helper()
	c.file("Caddyfile", fmt.Sprintf("{\ncoline {\npublic_url %s\nsite_url %s\nclient_id %s\nclient_secret %q\nsecret_key %s\nvalkey %s\n%s\n}\n}\nhttp://127.0.0.1:1 {\ncoline_mcp\n}\n",
		c.publicURL, c.site, clientID, c.secret, secretKey, c.valkey, c.settings))
	binary, err := os.Executable()
	must(c.t, err)
	command := caddyCommand(binary, c.dir, append([]string{"coline"}, args...)...)
	var stdout, stderr bytes.Buffer
	command.Dir, command.Stdout, command.Stderr, command.Env = c.dir, &stdout, &stderr, append(command.Env, "COLINE_TOKEN="+c.token)
	// No real browser can be found, whatever a run asks for.
	command.Stdin, command.Env = strings.NewReader(c.typed), append(command.Env, "PATH="+c.dir)
	must(c.t, command.Start())
	if c.meanwhile != nil {
		c.meanwhile(command.Process)
	}
	_ = command.Wait() // the status tells
	c.said = stderr.String()
	lacks(c.t, stdout.String()+stderr.String(), append(c.coline.Secrets(), clientSecret, secretKey, "panic", "DATA RACE")...)
	return stdout.String(), command.ProcessState.ExitCode()
}

// doctorRow is a check, a tool, an event or a route of the JSON report.
type doctorRow struct {
	ID          string   `json:"id"`
	Node        string   `json:"node"`
	Name        string   `json:"name"`
	Area        string   `json:"area"`
	Address     string   `json:"address"`
	Evidence    string   `json:"evidence"`
	Status      string   `json:"status"`
	Basis       string   `json:"basis"`
	Fault       bool     `json:"fault"`
	Hidden      bool     `json:"hidden"`
	Detail      string   `json:"detail"`
	Routes      []string `json:"routes"`
	Differences []string `json:"differences"`
	Unseen      []string `json:"unseen"`
	Remedy      string   `json:"remedy"`
	Setting     string   `json:"setting"`
}

type doctorRows []doctorRow

func (rows doctorRows) named(name string) doctorRow {
	if i := slices.IndexFunc(rows, func(row doctorRow) bool { return row.ID+row.Name == name }); i >= 0 {
		return rows[i]
	}
	return doctorRow{}
}

// with names the rows that have a status, in alphabetical order.
func (rows doctorRows) with(status string) string {
	var names []string
	for _, row := range rows {
		if row.Status == status {
			names = append(names, row.ID+row.Name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

type doctorReport struct {
	Version       int        `json:"version"`
	Faults        int        `json:"faults"`
	Checks        doctorRows `json:"checks"`
	Tools         doctorRows `json:"tools"`
	Events        doctorRows `json:"events"`
	Routes        doctorRows `json:"routes"`
	WaitingWrites []string   `json:"waiting_writes"`
	Lines         []string   `json:"lines"`
}

func (c *doctorStack) examine(wantStatus int, args ...string) (report doctorReport) {
	c.t.Helper()
	output, status := c.run(append([]string{"doctor", "--json"}, args...)...)
	must(c.t, json.Unmarshal([]byte(output), &report, json.RejectUnknownMembers(true)))
	if status != wantStatus || (report.Faults > 0) != (status == 1) || report.Version != 1 {
		c.meanwhile = nil
		text, _ := c.run(append([]string{"doctor"}, slices.DeleteFunc(args, func(arg string) bool { return arg == "--sign-in" })...)...)
		c.t.Fatalf("exit status %d with %d faults, want status %d:\n%s", status, report.Faults, wantStatus, text)
	}
	return report
}

// rewriting edits the sandbox's replies to the GETs whose path ends so.
func (c *doctorStack) rewriting(pathSuffix, pattern, replacement string) {
	c.tap.on(http.MethodGet, pathSuffix, func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		c.coline.ServeHTTP(reply, r)
		answering(reply.Code, reply.Header().Get("Content-Type"), regexp.MustCompile(pattern).ReplaceAllString(reply.Body.String(), replacement))(w, r)
	})
}

func (c *doctorStack) describedAs(description string) {
	c.tap.on(http.MethodGet, sandbox.DescriptionPath, answering(http.StatusOK, "application/json", description))
}

func TestDoctorAgainstTheWholeSandbox(t *testing.T) {
	c := newDoctorStack(t, sandbox.Options{})
	c.settings += "\ncatalog {\nopenapi_url " + sandbox.DescriptionPath + "\n}"
	report := c.examine(0)
	equal(t, "checks not passed", report.Checks.with("warning")+report.Checks.with("not_checked"), "api.imports"+"events.app_webhooks")
	equal(t, "waiting", report.WaitingWrites, []string{"api_log_time_entries"})
	equal(t, "tools that work", report.Tools.with("works"), "catch_up fetch find_people find_task find_time get_event get_file get_profile get_task "+
		"list_boards list_conversations list_docs list_drives list_events list_files list_mail_threads list_mailboxes list_my_tasks list_notes "+
		"list_repositories list_sheets list_tasks list_workspaces read_conversation read_doc read_mail_thread read_sheet search search_code search_mail")
	equal(t, "tools at odds", report.Tools.with("route_missing")+report.Tools.with("fields_differ"), "")
	equal(t, "events that work", len(strings.Fields(report.Events.with("works"))), 8)
	equal(t, "a list that is empty", report.Tools.named("list_code_sessions").Detail, "list_code_sessions: nothing to try it on")
	equal(t, "a write", report.Tools.named("send_mail").Detail, "send_mail: a write that Coline does not describe")
	for _, route := range upstream.Routes() {
		if signsIn := strings.HasPrefix(route.Path, "/oauth/"); !signsIn && report.Routes.named(route.Name).Status == "" {
			t.Errorf("the route %s is not in the report", route.Name)
		}
	}

	text, _ := c.run("doctor")
	contains(t, text, "✓ list_tasks              works\n", doctorRedirect+" is registered", "allow_writes api_log_time_entries\n", "Faults  0")
	c.settings = strings.Replace(c.settings, "\n}", "\n"+report.Checks.named("api.imports").Setting+"\n}", 1)
	equal(t, "waiting after the remedy", c.examine(0).WaitingWrites, []string{})
}

func TestDoctorAgainstWhatIsPublished(t *testing.T) {
	c := newDoctorStack(t, sandbox.Options{PublishedOnly: true, FlatTasks: true})
	c.settings = ""
	report := c.examine(0)
	equal(t, "missing", report.Tools.with("route_missing"), "add_sheet_rows add_task_relation app_tools get_code_session get_mail_send_status "+
		"list_code_sessions list_mail_threads list_mailboxes list_repositories list_task_relations organize_mail_thread read_mail_thread "+
		"read_sheet remove_task_relation reply_to_mail search_code search_mail send_mail start_code_session stop_code_session")
	equal(t, "differing", report.Tools.with("fields_differ"), "list_sheets")
	equal(t, "events missing", report.Events.with("route_missing"), "mail.received")
	equal(t, "a flat task", report.Tools.named("get_task").Status, "works")
	equal(t, "fetch", report.Tools.named("fetch").Detail, "apart from get_mail_thread (route missing)")

	c.settings = "route list_mail_accounts GET /workspaces/{workspaceSlug}/mailboxes"
	equal(t, "a route that the operator placed", c.examine(1).Routes.named("list_mail_accounts").Fault, true)
}

func TestDoctorChangesNothingAndShowsNoContent(t *testing.T) {
	c := newDoctorStack(t, sandbox.Options{})
	server := doctorValkey(t)
	c.valkey = server.URL()
	var text, encoded string
	seen := c.tap.during(func() { text, _ = c.run("doctor") })
	if searches := len(seen.withMethod(http.MethodPost)) - 1; len(seen) < 30 || len(seen) > 80 || searches > 3+7+3 { // for its own route, for each kind of link, and to resolve a task
		t.Errorf("%d requests, %d of them searches", len(seen), searches)
	}
	for _, request := range seen {
		revokesNothing := request.Line == "POST /api/v1/oauth/revoke" && !strings.Contains(request.Body, c.token)
		if !strings.HasPrefix(request.Line, "GET ") && request.Line != "POST /api/v1/workspaces/acme/search" && request.Line != "POST /api/v1/workspaces/acme/tasks/resolve" && !revokesNothing {
			t.Errorf("sent %s", request.Line)
		}
	}
	equal(t, "grants", c.coline.ActiveGrants(sandbox.Ada), 1)
	keyspace, err := server.Command("INFO", "keyspace")
	must(t, err)
	contains(t, keyspace, "# Keyspace")
	lacks(t, keyspace, "keys=")

	c.tap.on(http.MethodGet, "/members", answering(http.StatusInternalServerError, "application/json",
		`{"error":{"code":"\u001b[2J\u202e`+c.token+`","message":"Okafor"}}`))
	failed, status := c.run("doctor")
	encoded, _ = c.run("doctor", "--json")
	equal(t, "exit status", status, 1)
	contains(t, failed, "HTTP 500 <U+001B>[2J<U+202E>[secret]")
	lacks(t, text+failed+encoded, "\x1b", `\u001b`, "\u202e", strings.ToUpper(c.token), "Okafor", sandbox.Ada, "acme", "Acme")
}

func TestDoctorFindsChangedFields(t *testing.T) {
	for name, change := range map[string]struct{ path, from, to, route, difference, tool string }{
		"nullable": {"/tasks", `"dueDate"`, `"deadline"`, "list_tasks", "data.tasks[].dueDate is missing", "find_task"},
		"respelt":  {"/members", `"firstName"`, `"first_name"`, "list_members", `data.members[].firstName is spelt "first_name"`, "find_people"},
		"optional": {"/channels", `"unreadCount"`, `"unread_count"`, "list_channels", `data.channels[].unreadCount is spelt "unread_count"`, "list_conversations"},
		"nested":   {"/tasks", `"email"`, `"mail"`, "list_tasks", `data.tasks[].assignees[].email is missing; there is "mail"`, "list_tasks"},
		"one form": {"/tasks", `"assignees"`, `"owners"`, "list_tasks", "data.tasks[].assignees is missing", "list_tasks"},
		"retyped":  {"/tasks", `"taskNumber":(\d+)`, `"taskNumber":"$1"`, "list_tasks", "data.tasks[].taskNumber is text, not a whole number", "list_tasks"},
		"time":     {"/events", `("endsAt":"[\d-]+)T[^"]*`, `$1`, "list_events", "data.items[].endsAt is text, not an RFC 3339 time", "list_events"},
		"kind":     {"/events", `"kind"`, `"type"`, "list_events", "data.items[].kind is missing", "list_events"},
		"wrapper":  {"/drives", `"data"`, `"result"`, "list_drives", "data is missing", "list_drives"},
		"part":     {"/messages", `"text":`, `"value":`, "list_channel_messages", "data.messages[].content[].text is missing", "read_conversation"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newDoctorStack(t, sandbox.Options{})
			c.rewriting(change.path, change.from, change.to)
			report := c.examine(1)
			equal(t, "differences", report.Routes.named(change.route).Differences, []string{change.difference})
			equal(t, "tool", report.Tools.named(change.tool).Status, "fields_differ")
			equal(t, "a tool that does not read it", report.Tools.named("read_doc").Status, "works")
			equal(t, "task.updated differs", report.Events.named("task.updated").Status == "fields_differ", change.route == "list_tasks" || change.route == "list_members")
		})
	}
}

func TestDoctorRemediesWork(t *testing.T) {
	c := newDoctorStack(t, sandbox.Options{})
	c.settings = "extra_scopes ai.invoke"
	mail := c.examine(0).Tools.named("list_mailboxes")
	equal(t, "without the scope", mail.Status+": "+mail.Setting, "not_checked: extra_scopes ai.invoke mail.read mail.write")

	c.settings = mail.Setting
	c.tap.on(http.MethodGet, "", func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case sandbox.DescriptionPath:
			answering(http.StatusOK, "application/json", `{"paths":{"/api/v1/spaces/{space}/drives":{"get":{}}}}`)(w, r)
		case "/api/v1/workspaces/acme/drives":
			answering(http.StatusNotFound, "application/json", `{"error":{"code":"NOT_FOUND"}}`)(w, r)
		default:
			r.URL.Path = strings.Replace(r.URL.Path, "/spaces/", "/workspaces/", 1)
			c.coline.ServeHTTP(w, r)
		}
	})
	report := c.examine(1)
	drives := report.Tools.named("list_drives")
	equal(t, "with the scope", report.Tools.named("list_mailboxes").Status, "works")
	equal(t, "moved", drives.Status+": "+drives.Setting, "route_missing: route list_drives GET /spaces/{workspaceSlug}/drives")
	c.settings = drives.Setting
	equal(t, "with the route", c.examine(0).Tools.named("list_drives").Status, "works")
	c.settings = "policy {\nhide list_drives list_files get_event\n}"
	report = c.examine(0)
	equal(t, "hidden", report.Tools.named("list_drives").Hidden, true)
	equal(t, "hidden with its reader", report.Events.named("calendar.event_created").Hidden, true)
	equal(t, "another event hidden", report.Events.named("task.created").Hidden, false)
}

func TestDoctorHoldsWritesAgainstTheDescription(t *testing.T) {
	c := newDoctorStack(t, sandbox.Options{})
	published := string(referenceFile(t, "coline-openapi/app-platform-v1.json"))
	c.describedAs(published)
	tools := c.examine(0).Tools
	for _, name := range []string{"update_task", "delete_task"} {
		equal(t, name, tools.named(name).Status+" by "+tools.named(name).Basis, "works by description")
	}
	equal(t, "create_task", tools.named("create_task").Status, "not_checked")
	c.token = ""
	equal(t, "read without a token", c.examine(0).Routes.named("get_task").Basis, "description")
}

func TestDoctorFindsAWriteDescribedOtherwise(t *testing.T) {
	c := newDoctorStack(t, sandbox.Options{})
	c.describedAs(`{"paths":{"/api/v1/workspaces/{w}/notes/{n}":{"put":{"requestBody":{"content":{"application/json":{"schema":
		{"required":["revision"],"properties":{"title":{"type":"array"},"markdown":{"type":"string"},"revision":{"type":"integer"}}}}}}}},
		"/api/v1/workspaces/{w}/notes":{"post":{"responses":{"201":{"description":"no schema"}}}}}}`)
	report := c.examine(1)
	equal(t, "differences", report.Routes.named("update_note").Differences,
		[]string{"request.title is a list, not text", "request.body is missing", `request needs "revision", which the gateway does not send`})
	equal(t, "described without a schema", report.Tools.named("create_note").Detail, "create_note: a write that Coline describes only in part")
}

// The file of assumed routes was written apart from the routes' types, so each checks the other.
func TestDoctorAgreesWithTheFileOfAssumedRoutes(t *testing.T) {
	c := newDoctorStack(t, sandbox.Options{})
	assumed, err := os.ReadFile("../docs/assumed-routes.openapi.json")
	must(t, err)
	c.describedAs(strings.ReplaceAll(string(assumed), `"/workspaces/`, `"/api/v1/workspaces/`))
	report := c.examine(0)
	for _, name := range []string{"send_mail", "organize_mail_thread", "start_code_session", "add_sheet_rows", "add_task_relation"} {
		equal(t, name, report.Tools.named(name).Status, "works")
	}
}

func TestDoctorChecksSignIn(t *testing.T) {
	c := newDoctorStack(t, sandbox.Options{})
	c.publicURL, c.secret, c.settings, c.token = "https://other.example.com", "not the secret", "extra_scopes mail.send", "col_at_expired"
	c.rewriting("/oauth-authorization-server", `S256|/token|"issuer":"[^"]*`, "${0}2")
	checks := c.examine(1).Checks
	equal(t, "faults", checks.with("fault"), "api.reads oauth.client oauth.endpoints oauth.issuer oauth.pkce oauth.redirect_url oauth.scopes")
	equal(t, "endpoint", checks.named("oauth.endpoints").Setting, "route token POST /oauth/token2")
	contains(t, checks.named("oauth.redirect_url").Remedy, "https://other.example.com/oauth/callback")
	contains(t, checks.named("oauth.scopes").Detail, "mail.send")
}

func TestDoctorChecksValkey(t *testing.T) {
	c := newDoctorStack(t, sandbox.Options{})
	c.token = ""
	outcome := func(status int, url string) string {
		c.valkey = url
		checks := c.examine(status).Checks
		return checks.named("valkey.persistence").Status + " " + checks.named("valkey.eviction").Status
	}
	equal(t, "forgetful", outcome(1, valkeytest.Start(t, "--maxmemory", "100mb", "--maxmemory-policy", "volatile-lru").URL()), "fault fault")
	equal(t, "lax", outcome(0, doctorValkey(t, "--appendfsync", "everysec", "--maxmemory-policy", "allkeys-lru").URL()), "warning warning")

	managed := doctorValkey(t)
	_, err := managed.Command("ACL", "SETUSER", "gateway", "on", ">"+secretKey, "~coline:*", "&coline:*", "+@all", "-info", "-config")
	must(t, err)
	equal(t, "managed", outcome(0, strings.Replace(managed.URL(), "//", "//gateway:"+secretKey+"@", 1)), "not_checked not_checked")
	without := func(status int, rights ...string) doctorRow {
		_, err := managed.Command(append([]string{"ACL", "SETUSER", "gateway", "+@all", "-@dangerous", "+info", "&coline:*"}, rights...)...)
		must(t, err)
		return c.examine(status).Checks.named("valkey.commands")
	}
	equal(t, "with the documented rights", without(0).Status, "ok")
	noWait := without(0, "-wait")
	equal(t, "without WAIT", noWait.Status+": "+noWait.Detail, "warning: Valkey refuses WAIT")
	contains(t, without(1, "-set", "-blpop", "resetchannels").Detail, "Valkey refuses SET, BLPOP, PUBLISH, SUBSCRIBE: NOPERM")
	contains(t, without(1, "-del").Detail, "DEL fails")
	keyspace, err := managed.Command("INFO", "keyspace")
	must(t, err)
	lacks(t, keyspace, "keys=")
	c.settings = "key_prefix forbidden"
	equal(t, "other keys", c.examine(1).Checks.with("fault"), "valkey.connection")
	managed.Stop()
	equal(t, "down", c.examine(1).Checks.with("fault"), "valkey.connection")

	c.valkey = valkeytest.Cluster(t)
	equal(t, "each node", c.examine(1).Checks.with("fault"), "valkey.persistence valkey.persistence valkey.persistence")
}

func TestDoctorStopsShortOfLimits(t *testing.T) {
	c := newDoctorStack(t, sandbox.Options{ReadLimit: 12, Now: func() time.Time { return time.Unix(1_800_000_000, 0) }})
	var report doctorReport
	if seen := c.tap.during(func() { report = c.examine(0) }); len(seen) > 17 {
		t.Errorf("sent %d requests", len(seen))
	}
	equal(t, "reads", report.Checks.named("api.reads").Status, "warning")

	c.tap.on(http.MethodGet, "", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	equal(t, "tools that work while Coline hangs", c.examine(1, "--timeout", "1s").Tools.with("works"), "")
}

func TestDoctorReadsWhatCaddyRunReads(t *testing.T) {
	c := newDoctorStack(t, sandbox.Options{})
	configuration := c.file("caddy.json", fmt.Sprintf(`{"apps":{"coline":{"@id":"gateway","public_url":%q,"site_url":%q,"client_id":%q,
		"client_secret":"{env.SECRET}","secret_key":"{env.KEY}","valkey":%q}}}`, c.publicURL, c.site, clientID, c.valkey))
	equal(t, "without the variables", c.examine(1, "--config", configuration).Checks.with("fault"), "config.settings config.settings")

	variables := c.file("env", fmt.Sprintf("# secrets\nexport SECRET=%q\r\nKEY=%s\n", clientSecret, secretKey))
	tokenFile := c.file("token", "Bearer "+c.token+"\r\n")
	token := c.token
	c.token = ""
	checks := c.examine(0, "--config", configuration, "--envfile", variables, "--token-file", tokenFile, "--workspace", "ACME").Checks
	equal(t, "reads", checks.named("api.reads").Status, "ok")
	equal(t, "warnings", checks.with("warning"), "config.site")
	contains(t, c.said, "using config from file")
	lacks(t, c.said, `"level":"error"`)
	equal(t, "no such workspace", c.examine(1, "--token-file", tokenFile, "--workspace", "nowhere").Checks.with("fault"), "api.reads")
	equal(t, "without a token", c.examine(0).Tools.with("works"), "")

	contains(t, c.examine(1, "--envfile", c.file("broken", "no value\n")).Checks.named("config.settings").Detail, "can't parse line 1")

	c.settings = "policy {\nhide send_male\n}"
	contains(t, c.examine(1).Checks.named("config.settings").Detail, `Did you mean "send_mail"?`)
	for _, mistake := range [][]string{{"doctor", token}, {"doctor", "--token-file", token}, {"docter"}} {
		_, status := c.run(mistake...)
		equal(t, "exit status", status, 1)
	}
}

func TestKeygenMakesASecretKey(t *testing.T) {
	c := newDoctorStack(t, sandbox.Options{})
	first, _ := c.run("keygen")
	second, status := c.run("keygen")
	if status != 0 || first == second || !regexp.MustCompile(`^[\w-]{43}\n$`).MatchString(first) {
		t.Fatalf("status %d, keys %q and %q", status, first, second)
	}
	c.settings = "previous_secret_keys " + first
	c.examine(0)
}

func TestDoctorPrintsWhatItsPageShows(t *testing.T) {
	c := newDoctorStack(t, sandbox.Options{})
	c.rewriting("/tasks", `"dueDate"`, `"deadline"`)
	text, status := c.run("doctor")
	equal(t, "exit status", status, 1)
	manual, err := os.ReadFile("../docs/doctor.md")
	must(t, err)
	rows := regexp.MustCompile(`(?m)^  [✓✗?] .*\n`).FindAllString(string(manual), -1)
	equal(t, "rows in the excerpt", len(rows), 3)
	contains(t, text, rows...)
}

func TestDoctorSeesAppWebhooksArrive(t *testing.T) {
	c := newDoctorStack(t, sandbox.Options{})
	c.token, c.settings = "", fmt.Sprintf("events {\napp_webhook_secret %q\n}", appWebhookSecret)
	silent := c.examine(0).Checks.named("events.app_webhooks")
	equal(t, "before any", silent.Status+": "+silent.Detail, "warning: none has arrived")

	running := newClockedEventStack(t, setup{Valkey: c.valkey}, config.Events{})
	running.subscribe(running.signIn(sandbox.Ada), "/ada", "task.created")
	running.coline.InstallApp(running.URL, appWebhookSecret)
	running.addTask(sandbox.Ben, sandbox.LaunchBoard, args{"title": "Announced"})
	running.receiver.await("Announced")
	running.rest()
	heard := c.examine(0).Checks.named("events.app_webhooks")
	arrived, awaited, _ := strings.Cut(heard.Detail, "; none yet for ")
	equal(t, "after one", heard.Status, "ok")
	contains(t, arrived, "new tasks (last at 20")
	contains(t, awaited, "task changes", "direct messages")
	lacks(t, awaited, "new tasks")
}
