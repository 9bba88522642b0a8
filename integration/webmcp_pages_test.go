package integration

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
)

const (
	webMCPSite = "coline_webmcp\nreverse_proxy ORIGIN"
	webMCPTag  = `<script async src="/_webmcp/script.js"></script>`

	webPageStart = `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">`
)

// webPage is a page of about this size, which compresses about as real ones do.
func webPage(size int) string {
	random := rand.New(rand.NewPCG(uint64(size), 0))
	words := strings.Fields("task board launch review the of and invoice meeting design customer reply draft été weekly notes release fix plan")
	var page strings.Builder
	page.WriteString(webPageStart + `<title>Acme</title><link rel="icon" href="data:,"></head><body>`)
	for page.Len() < size {
		fmt.Fprintf(&page, `<li class="row flex items-center gap-%d"><a href="/acme/tasks/%08x">`, random.IntN(8), random.Uint32())
		for range 3 + random.IntN(9) {
			page.WriteString(words[random.IntN(len(words))] + " ")
		}
		page.WriteString("</a></li>\n")
	}
	return page.String() + "</body></html>"
}

func withWebMCPTag(page string) string {
	return strings.Replace(page, webPageStart, webPageStart+webMCPTag, 1)
}

func gzipWebPage(page string) string {
	var packed strings.Builder
	encoder := gzip.NewWriter(&packed)
	_, _ = io.WriteString(encoder, page) // a builder cannot fail
	_ = encoder.Close()
	return packed.String()
}

func unpackWebPage(t testing.TB, coding string, body io.Reader) io.Reader {
	t.Helper()
	var err error
	switch coding {
	case "gzip":
		body, err = gzip.NewReader(body)
	case "zstd":
		body, err = zstd.NewReader(body, zstd.WithDecoderConcurrency(1))
	}
	must(t, err)
	return body
}

// servingWebPage is a static file server for one body. Headers are pairs of name and value.
func servingWebPage(body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		w.Header().Set("ETag", `"v1"`)
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(body))
	}
}

// visit asks for a path on the site as a browser's address bar does.
func (r *replica) visit(method, path string, headers ...string) reply {
	return send(r.t.Context(), plainClient, method, r.SiteURL+path, "", append([]string{"Sec-Fetch-Dest", "document", "Accept", "text/html"}, headers...)...)
}

func TestWebMCPKeepsAPagesLengthETagAndCoding(t *testing.T) {
	t.Parallel()
	page := webPage(100_000)
	for _, encode := range []string{"", "encode zstd gzip\n"} {
		s := newStack(t, setup{Site: encode + webMCPSite, Settings: "webmcp {\norigin_trial QUJD\n}"})
		s.tap.on(http.MethodGet, "/page", servingWebPage(page, "Cache-Control", "max-age=60"))
		plain := s.visit(http.MethodGet, "/page").expect(t, http.StatusOK)
		equal(t, "the page has the tag", plain.Body == withWebMCPTag(page), true)
		for name, want := range map[string]string{
			"Content-Length": strconv.Itoa(len(plain.Body)), "ETag": `"v1-webmcp"`, "Cache-Control": "max-age=60", "Accept-Ranges": "", "Origin-Trial": "QUJD",
		} {
			equal(t, name, plain.Header.Get(name), want)
		}
		contains(t, strings.Join(plain.Header["Vary"], ","), "Sec-Fetch-Dest")
		again := s.visit(http.MethodGet, "/page", "If-None-Match", `"v1-webmcp"`).expect(t, http.StatusNotModified)
		equal(t, "the ETag of a 304", again.Header.Get("ETag"), `"v1-webmcp"`)
		resumed := s.visit(http.MethodGet, "/page", "Range", "bytes=500-", "If-Range", `"v1-webmcp"`)
		equal(t, "the status of a range of the changed page", resumed.Status, http.StatusOK)

		for coding, origin := range map[string]http.HandlerFunc{"gzip": servingWebPage(gzipWebPage(page), "Content-Encoding", "gzip"), "zstd": servingWebPage(page)} {
			if coding == "zstd" && encode == "" {
				continue
			}
			s.tap.on(http.MethodGet, "/page", origin)
			var packed reply
			seen := s.tap.during(func() { packed = s.visit(http.MethodGet, "/page", "Accept-Encoding", "gzip, deflate, br, zstd") })
			equal(t, "the codings that the origin is offered", seen[0].Header.Get("Accept-Encoding"), "gzip, zstd")
			equal(t, "the coding", packed.Header.Get("Content-Encoding"), coding)
			unpacked, err := io.ReadAll(unpackWebPage(t, coding, strings.NewReader(packed.Body)))
			must(t, err)
			equal(t, coding+" has the tag", string(unpacked) == withWebMCPTag(page), true)
			s.visit(http.MethodGet, "/page", "Accept-Encoding", "gzip, zstd", "If-None-Match", packed.Header.Get("ETag")).expect(t, http.StatusNotModified)
		}

		s.tap.on(http.MethodHead, "/page", servingWebPage(page))
		head := s.visit(http.MethodHead, "/page").expect(t, http.StatusOK)
		equal(t, "HEAD's ETag and length", head.Header.Get("ETag")+head.Header.Get("Content-Length"), `"v1-webmcp"`)
	}
}

func TestWebMCPLeavesAllButPagesAlone(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Site: webMCPSite + "\nhandle_errors {\nrespond sorry 502\n}"})
	page := webPage(2000)
	for name, c := range map[string]struct{ request, response []string }{
		"an asset":     {[]string{"Sec-Fetch-Dest", "script"}, []string{"Content-Type", "text/javascript"}},
		"a download":   {nil, []string{"Content-Disposition", "attachment; filename=a.html"}},
		"a fetch":      {[]string{"Sec-Fetch-Dest", "empty"}, nil},
		"a frame":      {[]string{"Sec-Fetch-Dest", "iframe"}, nil},
		"a range":      {[]string{"Range", "bytes=0-"}, nil},
		"plain text":   {nil, []string{"Content-Type", "text/plain"}},
		"Latin-1":      {nil, []string{"Content-Type", "text/html; charset=ISO-8859-1"}},
		"Brotli":       {nil, []string{"Content-Encoding", "br"}},
		"no-transform": {nil, []string{"Cache-Control", "no-transform"}},
	} {
		s.tap.on(http.MethodGet, "/it", servingWebPage(page, c.response...))
		var got reply
		seen := s.tap.during(func() { got = s.visit(http.MethodGet, "/it", append(c.request, "Accept-Encoding", "br, gzip")...) })
		equal(t, name+" is untouched", got.Body == page && got.Header.Get("ETag") == `"v1"`, true)
		if c.request != nil {
			equal(t, "the codings for "+name, seen[0].Header.Get("Accept-Encoding"), "br, gzip")
		}
	}

	contains(t, s.visit(http.MethodGet, "/no/such/page").expect(t, http.StatusNotFound).Body, "could not be found", webMCPTag)
	s.tap.on(http.MethodGet, "/it", s.tap.cutAfterActing)
	equal(t, "Caddy's error page", s.visit(http.MethodGet, "/it").expect(t, http.StatusBadGateway).Body, "sorry")

	s.tap.on(http.MethodGet, "/socket", func(w http.ResponseWriter, _ *http.Request) {
		connection, buffered, err := http.NewResponseController(w).Hijack()
		if err == nil {
			defer func() { _ = connection.Close() }()
			_, _ = io.WriteString(connection, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
			_, _ = io.CopyN(connection, buffered, 4)
		}
	})
	connection, err := net.Dial("tcp", strings.TrimPrefix(s.SiteURL, "http://"))
	must(t, err)
	defer func() { _ = connection.Close() }()
	must(t, connection.SetDeadline(time.Now().Add(waitTimeout)))
	_, err = io.WriteString(connection, "GET /socket HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
	must(t, err)
	socket := bufio.NewReader(connection)
	switched, err := http.ReadResponse(socket, nil)
	must(t, err)
	must(t, switched.Body.Close())
	_, err = io.WriteString(connection, "ping")
	must(t, err)
	echo, _ := socket.Peek(4)
	equal(t, "the socket's echo", string(echo), "ping")
}

func TestWebMCPStreamsAPageWithItsHintsAndTrailers(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Site: "encode zstd\n" + webMCPSite})
	first := strings.TrimSuffix(webPage(600), "</body></html>")
	for _, c := range []struct{ contentType, accepted, origins, want string }{
		{"text/html", "identity", "", withWebMCPTag(first)},
		{"text/html", "zstd", "", withWebMCPTag(first)},
		{"text/html", "gzip", "gzip", withWebMCPTag(first)},
		{"text/event-stream", "identity", "", first},
	} {
		seen := make(chan struct{})
		s.tap.on(http.MethodGet, "/slow", func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(http.StatusEarlyHints)
			w.Header().Set("Content-Type", c.contentType)
			w.Header().Set("Trailer", "Server-Timing")
			body, flush := io.Writer(w), func() error { return nil }
			if c.origins != "" {
				w.Header().Set("Content-Encoding", c.origins)
				encoder := gzip.NewWriter(w)
				defer func() { _ = encoder.Close() }()
				body, flush = encoder, encoder.Flush
			}
			_, _ = io.WriteString(body, first)
			_ = flush()
			w.(http.Flusher).Flush()
			select {
			case <-seen:
			case <-r.Context().Done():
			}
			_, _ = io.WriteString(body, "the end")
			w.Header().Set("Server-Timing", "total;dur=1")
		})
		hints := 0
		request, err := http.NewRequestWithContext(httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{
			Got1xxResponse: func(int, textproto.MIMEHeader) error { hints++; return nil },
		}), http.MethodGet, s.SiteURL+"/slow", nil)
		must(t, err)
		request.Header.Set("Accept-Encoding", c.accepted)
		response, err := (&http.Client{Transport: plainClient.Transport, Timeout: waitTimeout}).Do(request)
		must(t, err)
		body, early := unpackWebPage(t, c.accepted, response.Body), make([]byte, len(c.want))
		_, err = io.ReadFull(body, early)
		must(t, err)
		equal(t, "what arrives while the origin waits", string(early), c.want)
		close(seen)
		rest, err := io.ReadAll(body)
		must(t, err)
		must(t, response.Body.Close())
		equal(t, "the rest, the hints and the trailer", fmt.Sprint(string(rest), hints, response.Trailer.Get("Server-Timing")), "the end1total;dur=1")
	}
}

func TestWebMCPWithoutInjectionStillServesTheScriptAndTheCard(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Site: "coline_webmcp\nhandle {\nreverse_proxy ORIGIN\n}", Settings: "webmcp {\ninject OFF\norigin_trial QUJD\n}"})
	home := s.visit(http.MethodGet, "/").expect(t, http.StatusOK)
	lacks(t, home.Body, "_webmcp")
	equal(t, "the token", home.Header.Get("Origin-Trial"), "QUJD")

	script := s.visit(http.MethodGet, "/_webmcp/script.js").expect(t, http.StatusOK)
	if size := len(gzipWebPage(script.Body)); size >= 3000 {
		t.Errorf("the script is %d bytes gzipped", size)
	}
	s.visit(http.MethodGet, "/_webmcp/script.js", "If-None-Match", script.Header.Get("ETag")).expect(t, http.StatusNotModified)
	const card = "/.well-known/mcp/server-card.json"
	equal(t, "the card is the MCP host's", s.visit(http.MethodGet, card).expect(t, http.StatusOK).Body == s.get(card).Body, true)
}

func TestWebMCPSettingsAreChecked(t *testing.T) {
	t.Parallel()
	for settings, parts := range map[string][]string{
		"inject maybe": {"neither on nor off"},
		"origin_trial <token>\ndocs ftp://a/b\npricing coline.app/pricing": {"webmcp origin_trial", "webmcp docs", "webmcp pricing"},
	} {
		output, ok := caddyOn(t, "validate", "Caddyfile", strings.Replace(exampleCaddyfile(t), "coline {", "coline {\nwebmcp {\n"+settings+"\n}", 1))
		equal(t, "valid", ok, false)
		contains(t, output, parts...)
	}
}

// BenchmarkWebMCPPages has one Caddy serve a page with and without coline_webmcp, in alternating
// batches so that a busy machine slows both alike. Give it -benchtime 20x.
func BenchmarkWebMCPPages(b *testing.B) {
	s := newStack(b, setup{Site: "encode /encode/* zstd gzip\nhandle /*/webmcp/* {\n" + webMCPSite + "\n}\nhandle {\nreverse_proxy ORIGIN\n}"})
	s.tap.stopRecording()
	for _, load := range []struct{ size, batch int }{{20_000, 400}, {2_000_000, 24}} {
		page := webPage(load.size)
		origin := http.NewServeMux()
		origin.Handle("/{front}/{handler}/page", servingWebPage(page))
		origin.Handle("/{front}/{handler}/gzipped", servingWebPage(gzipWebPage(page), "Content-Encoding", "gzip"))
		s.tap.on(http.MethodGet, "", origin.ServeHTTP)
		for _, c := range []struct{ name, coding, without, with string }{
			{"identity", "identity", "/plain/caddy/page", "/plain/webmcp/page"},
			{"encode_zstd", "zstd", "/encode/caddy/page", "/encode/webmcp/page"},
			{"encode_gzip", "gzip", "/encode/caddy/page", "/encode/webmcp/page"},
			{"origin_gzip_against_encode", "gzip", "/encode/caddy/page", "/plain/webmcp/gzipped"},
			{"origin_gzip_against_relay", "gzip", "/plain/caddy/gzipped", "/plain/webmcp/gzipped"},
		} {
			b.Run(fmt.Sprintf("%dKB/%s", load.size/1000, c.name), func(b *testing.B) {
				var without, with time.Duration
				for b.Loop() {
					without += webPageBatchCost(b, s, c.without, c.coding, load.batch)
					with += webPageBatchCost(b, s, c.with, c.coding, load.batch)
				}
				b.ReportMetric(float64(without.Microseconds())/float64(b.N*load.batch), "caddy-µs/page")
				b.ReportMetric(float64(with.Microseconds())/float64(b.N*load.batch), "webmcp-µs/page")
				b.ReportMetric(float64(with)/float64(without), "ratio")
			})
		}
	}
}

// webPageBatchCost is Caddy's CPU time for so many visits, eight at a time.
func webPageBatchCost(b *testing.B, s *stack, path, coding string, visits int) time.Duration {
	b.Helper()
	visit := func() reply { return s.visit(http.MethodGet, path, "Accept-Encoding", coding) }
	sample, err := io.ReadAll(unpackWebPage(b, coding, strings.NewReader(visit().Body)))
	must(b, err)
	equal(b, path+" has the tag", strings.Contains(string(sample), webMCPTag), strings.Contains(path, "webmcp"))
	before := s.cpuTime()
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			for range visits / 8 {
				equal(b, "the status", visit().Status, http.StatusOK)
			}
		})
	}
	clients.Wait()
	return s.cpuTime() - before
}
