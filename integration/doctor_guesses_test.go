package integration

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// eachColine runs a test against a Coline that fits the gateway's guesses, and one that fits none of them.
func eachColine(t *testing.T, test func(t *testing.T, c *doctorStack, unkind bool)) {
	t.Parallel()
	for name, unkind := range map[string]bool{"kind": false, "unkind": true} {
		t.Run(name, func(t *testing.T) {
			c := newDoctorStack(t, sandbox.Options{Unkind: unkind, PublishedOnly: unkind})
			if unkind {
				c.settings = ""
			}
			test(t, c, unkind)
		})
	}
}

// whenBrowserOpens stands in for the system's programs that open an address, and hands the address to visit.
func (c *doctorStack) whenBrowserOpens(visit func(address string, doctor *os.Process)) {
	opened := filepath.Join(c.dir, "opened")
	for _, opener := range []string{"xdg-open", "open"} {
		must(c.t, os.Chmod(c.file(opener, "#!/bin/sh\necho \"$1\" >'"+opened+"'\n"), 0o700))
	}
	c.token, c.meanwhile = "", func(doctor *os.Process) {
		var address []byte
		eventually(c.t, "the browser is opened", func() bool {
			address, _ = os.ReadFile(opened)
			return strings.HasSuffix(string(address), "\n")
		})
		must(c.t, os.Remove(opened))
		visit(strings.TrimSpace(string(address)), doctor)
	}
}

func (c *doctorStack) changes() (types []string) {
	for _, change := range c.coline.Changes() {
		types = append(types, change.Type)
	}
	return types
}

func (rows doctorRows) writes() doctorRows {
	return slices.DeleteFunc(slices.Clone(rows), func(row doctorRow) bool { return !strings.HasPrefix(row.ID, "write.") })
}

func TestDoctorSignsInAndTriesTheWrites(t *testing.T) {
	eachColine(t, func(t *testing.T, c *doctorStack, _ bool) {
		b, view := newBrowser(t), c.coline.View(sandbox.Acme, sandbox.Ada)
		grants, tasks, files := c.coline.ActiveGrants(sandbox.Ada), view.Tasks(), view.Files()
		c.whenBrowserOpens(func(address string, _ *os.Process) {
			signIn, err := url.Parse(address)
			must(t, err)
			b.open(signIn.Query().Get("redirect_uri")+"?code=stray&state=stray").expect(t, http.StatusBadRequest)
			contains(t, b.press(b.open(address), sandbox.Ada).Body, "You can close this page")
		})
		c.typed = " Yes\r\n"
		var report doctorReport
		seen := c.tap.during(func() { report = c.examine(0, "--sign-in", "--write", "Acme") })
		contains(t, c.said, `In the workspace "Acme"`, "Go on?", c.site+"/api/v1/oauth/authorize?client_id=col_dyn_")
		equal(t, "sign-in", report.Checks.named("oauth.sign_in").Status, "ok")
		equal(t, "registrations", c.coline.Registrations(), 1)
		equal(t, "grants", c.coline.ActiveGrants(sandbox.Ada), grants)

		const tools = "create_doc create_event create_note create_task delete_doc delete_event delete_note delete_task " +
			"edit_doc edit_note update_doc update_event update_note update_task"
		equal(t, "writes that worked", strings.ReplaceAll(report.Checks.writes().with("ok"), "write.", ""), tools)
		equal(t, "a tool's row", report.Tools.named("create_event").Status+" by "+report.Tools.named("create_event").Basis, "works by reply")
		equal(t, "tasks", view.Tasks(), tasks)
		equal(t, "files", view.Files(), files)
		last := map[string]string{}
		for _, change := range c.coline.Changes() {
			last[change.ID] = change.Type
		}
		equal(t, "items changed", len(last), 4)
		for _, change := range last {
			contains(t, change, "deleted")
		}
		for _, request := range seen {
			if !strings.HasPrefix(request.Line, "GET ") {
				lacks(t, request.Line, "/mail", "/messages")
				lacks(t, request.Body, "guest", `"attendeeUserIds":["`, `"assigneeUserIds":["`)
			}
		}
	})
}

func TestDoctorSaysHowASignInFailed(t *testing.T) {
	c := newDoctorStack(t, sandbox.Options{})
	b := newBrowser(t)
	detail := func() string { return c.examine(1, "--sign-in").Checks.named("oauth.sign_in").Detail }
	c.whenBrowserOpens(func(address string, _ *os.Process) { b.press(b.open(address), "Deny") })
	contains(t, detail(), "access_denied")
	c.whenBrowserOpens(func(_ string, doctor *os.Process) { must(t, doctor.Signal(os.Interrupt)) })
	contains(t, detail(), "not finished")
	c.whenBrowserOpens(func(address string, _ *os.Process) { b.press(b.open(address), sandbox.Ada) })
	c.tap.on(http.MethodPost, "/revoke", answering(http.StatusBadGateway, "text/plain", ""))
	contains(t, detail(), "could not be revoked")
	c.meanwhile = nil
	c.rewriting("/oauth-authorization-server", "registration_endpoint", "other")
	contains(t, detail(), "does not let clients register")
}

func TestDoctorWritesOnlyWhenAllowed(t *testing.T) {
	c := newDoctorStack(t, sandbox.Options{})
	for _, c.typed = range []string{"", "no\n"} {
		var status int
		seen := c.tap.during(func() { _, status = c.run("doctor", "--write", "acme") })
		equal(t, "status and requests", []int{status, len(seen)}, []int{1, 0})
	}
	c.typed = "y\n"
	equal(t, "in no such workspace", c.examine(1, "--write", "nowhere").Checks.writes().with("not_checked"), "write.tools")
	contains(t, c.examine(1, "--write", "acme", "--workspace", "ada").Checks.named("config.settings").Detail, "different workspaces")
	contains(t, c.examine(1, "--write", "--sign-in").Checks.named("config.settings").Detail, "needs the slug")
	c.token = ""
	contains(t, c.examine(1, "--write", "acme").Checks.named("config.settings").Detail, "needs --sign-in")
	equal(t, "changes", len(c.changes()), 0)
}

func TestDoctorNamesFailedWritesAndWhatItLeftBehind(t *testing.T) {
	c := newDoctorStack(t, sandbox.Options{})
	c.typed = "y\n"
	c.tap.on(http.MethodDelete, "", func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/notes/") {
			answering(http.StatusNotFound, "application/json", `{"error":{"code":"NOT_FOUND"}}`)(w, r)
		} else {
			c.coline.ServeHTTP(w, r)
		}
	})
	report := c.examine(1, "--write", "acme")
	equal(t, "faults", report.Checks.with("fault"), "write.delete_note write.left_behind")
	equal(t, "the route", report.Tools.named("delete_note").Status, "route_missing")
	files := c.coline.View(sandbox.Acme, sandbox.Ada).Files()
	left := slices.IndexFunc(files, func(f sandbox.File) bool { return strings.Contains(f.Name, "doctor scratch") })
	contains(t, report.Checks.named("write.left_behind").Detail, strings.TrimSuffix(files[left].Name, " changed"), files[left].ID)
}

func TestDoctorNoticesAWriteThatColineDrops(t *testing.T) {
	c := newDoctorStack(t, sandbox.Options{})
	c.typed = "y\n"
	c.tap.on(http.MethodPatch, "", func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/tasks/") {
			answering(http.StatusOK, "application/json", `{"data":{"ok":true}}`)(w, r)
		} else {
			c.coline.ServeHTTP(w, r)
		}
	})
	report := c.examine(1, "--write", "acme")
	equal(t, "faults", report.Checks.with("fault"), "write.update_task")
	equal(t, "the tool's row", report.Tools.named("update_task").Fault, true)
}

func TestDoctorCleansUpWhenInterrupted(t *testing.T) {
	c := newDoctorStack(t, sandbox.Options{})
	tasks, made := c.coline.View(sandbox.Acme, sandbox.Ada).Tasks(), make(chan struct{})
	c.tap.on(http.MethodGet, "", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-made:
		default:
			if len(c.changes()) > 0 {
				close(made)
				<-r.Context().Done()
			}
		}
		c.coline.ServeHTTP(w, r)
	})
	c.typed, c.meanwhile = "y\n", func(doctor *os.Process) {
		receive(t, "the task is made", made)
		must(t, doctor.Signal(os.Interrupt))
	}
	c.examine(1, "--write", "acme")
	equal(t, "changes", c.changes(), []string{"task.created", "task.deleted"})
	equal(t, "tasks", c.coline.View(sandbox.Acme, sandbox.Ada).Tasks(), tasks)
}

func TestDoctorPrintsLinesToPaste(t *testing.T) {
	c := newDoctorStack(t, sandbox.Options{})
	c.describedAs(`{"paths":{"/api/v1/workspaces/{w}/notes/{n}":{"patch":{}},"/api/v1/workspaces/{w}/mail/{a}/send":{"post":{}}}}`)
	lines := []string{
		"link doc /{workspace}?file={doc_id}", "link file /{workspace}?file={file_id}", "link note /{workspace}?file={note_id}", "link sheet /{workspace}?file={sheet_id}",
		"route update_note PATCH /workspaces/{workspaceSlug}/notes/{noteId}", "route send_mail POST /workspaces/{workspaceSlug}/mail/{accountId}/send",
	}
	equal(t, "lines", c.examine(0).Lines, lines)
	text, _ := c.run("doctor")
	contains(t, text, "Lines to paste into the coline block\n  "+strings.Join(lines, "\n  ")+"\n")
	c.settings += "\n" + strings.Join(lines, "\n")
	equal(t, "lines once they are pasted", c.examine(0).Lines, []string{})
}

func TestDoctorReadsACatchAllAsAMissingRoute(t *testing.T) {
	c := newDoctorStack(t, sandbox.Options{Unkind: true, PublishedOnly: true})
	c.settings = ""
	report := c.examine(0)
	for _, name := range []string{"list_mail_accounts", "get_mail_send", "send_mail", "get_code_session", "list_sheet_rows", "add_task_relation", "run_app_tool"} {
		equal(t, name, report.Routes.named(name).Status, "route_missing")
		contains(t, report.Routes.named(name).Remedy, "stops offering")
	}
}

func TestDoctorReportHoldsFormsAndNoContent(t *testing.T) {
	eachColine(t, func(t *testing.T, c *doctorStack, unkind bool) {
		// Every text in a reply is content, unless the report is meant to give it. So are the keys added here.
		texts := map[string]bool{}
		c.tap.on(http.MethodGet, "", func(w http.ResponseWriter, r *http.Request) {
			reply := httptest.NewRecorder()
			c.coline.ServeHTTP(reply, r)
			body := strings.Replace(reply.Body.String(), `"drives":[{`, `"drives":[{"quota":7,"usage":{"okafor":1,"ada@acme.test":{"id":"x","Severance Plan":2}},`, 1)
			if strings.Contains(r.URL.Path, "/workspaces") || strings.HasSuffix(r.URL.Path, "/userinfo") {
				for _, text := range regexp.MustCompile(`":\[?"((?:[^"\\]|\\.)+)"`).FindAllStringSubmatch(body, -1) {
					texts[text[1]] = true
				}
			}
			maps.Copy(w.Header(), reply.Header())
			w.Header().Del("Content-Length")
			answering(reply.Code, reply.Header().Get("Content-Type"), body)(w, r)
		})
		path := filepath.Join(c.dir, "report.json")
		c.examine(0, "--report", path)
		written, err := os.ReadFile(path)
		must(t, err)
		lacks(t, string(written), append(c.coline.Secrets(), clientID, clientSecret, secretKey, "127.0.0.1", "example.com", "okafor", "acme", "Severance")...)
		checked := 0
		for text := range texts {
			// Single words in lower case are Coline's own, such as kinds, and are found in the names of fields too.
			if len(text) > 3 && !regexp.MustCompile(`^\.?[a-z][A-Za-z_]*$`).MatchString(text) {
				lacks(t, string(written), text)
				checked++
			}
		}
		equal(t, "many texts were checked", checked > 100, true)

		type page struct {
			Limit   int  `json:"limit"`
			Refused bool `json:"refused"`
		}
		type route struct {
			Name      string            `json:"name"`
			Statuses  []int             `json:"http_statuses"`
			Fields    map[string]string `json:"fields"`
			NodeTypes []string          `json:"node_types"`
			Pages     []page            `json:"pages"`
		}
		var report struct {
			Routes []route `json:"routes"`
		}
		must(t, json.Unmarshal(written, &report))
		routes := map[string]route{}
		for _, r := range report.Routes {
			routes[r.Name] = r
		}
		drives := routes["list_drives"]
		equal(t, "statuses", drives.Statuses, []int{200})
		equal(t, "fields", []string{drives.Fields["data.drives[].name"], drives.Fields["data.drives[].quota"], drives.Fields["data.drives[].usage.*"]},
			[]string{"text", "a whole number", "a whole number, an object"})
		contains(t, strings.Join(routes["get_doc"].NodeTypes, " "), "doc", "paragraph", "text")
		equal(t, "pages", routes["list_docs"].Pages, []page{{0, false}, {100, false}, {1000, unkind}})
		for path := range routes["list_sheet_rows"].Fields {
			if _, column, inCells := strings.Cut(path, ".cells."); inCells && !strings.HasPrefix(column, "*") {
				t.Errorf("the report names a column in %s", path)
			}
		}
	})
}
