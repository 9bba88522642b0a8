package inject

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/net/html"
)

const plainTag = `<script async src="/w.js"></script>`

var testInjector = &Injector{Script: &url.URL{Scheme: "https", Host: "app.example.com", Path: "/w.js"}}

// serve sends a page through the injector. Headers are pairs of name and value.
func serve(write func(http.ResponseWriter), headers ...string) *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	_ = testInjector.Serve(recorder, httptest.NewRequest(http.MethodGet, "/", nil), func(w http.ResponseWriter, _ *http.Request) error {
		w.Header().Set("Content-Type", "text/html")
		for i := 0; i < len(headers); i += 2 {
			w.Header().Add(headers[i], headers[i+1])
		}
		write(w)
		return nil
	})
	return recorder
}

func whole(body string) func(http.ResponseWriter) {
	return func(w http.ResponseWriter) { _, _ = io.WriteString(w, body) }
}

// places have a ^ where the tag belongs, and none if the page must stay as it is.
var places = map[string]string{
	"after the charset":      `<!DOCTYPE html><html lang=en><head><meta charset="UTF-8">^<title>a</title></head><body>`,
	"after an http-equiv":    `<html><head><title>a</title><META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=utf-8">^<link>`,
	"at the end of the head": "<!doctype html>\n<head><title>a</title>^\n</head><body>b",
	"no head":                `<!doctype html>^<p>a`,
	"only text":              `<!doctype html><html>^a < b`,
	"byte order mark":        "\uFEFF<!doctype html><head>^</head>",
	"comment":                `<!-- <head></head> --><!doctype html><head>^<!-- <meta charset=utf-8> --></head>`,
	"title":                  `<head><title></head><meta charset=utf-8></title>^</head>`,
	"escaped script":         `<head><script><!--<script></script></head>--></script>^</head>`,
	"attribute":              `<html a="<head>"><head b='></head>'>^<template><meta></template>`,
	"charset at the edge":    `<head><title>` + strings.Repeat("a", 980) + `</title><meta charset=utf-8>^</head>`,
	"huge style":             `<head><link>^<style>` + strings.Repeat("a{}", 40_000) + `</style></head>`,
	"long licence":           `<!--` + strings.Repeat("a", 5000) + `--><!doctype html><head>^<title>a</title>`,
	"charset in the body":    `<head>^</head><body><meta charset=utf-8>`,
	"endless comment":        `<!doctype html><!--` + strings.Repeat("<head>", 20_000),
	"unfinished":             `<!doctype html><head><title>a`,
	"fragment":               `<div><head></head></div>`,
	"text":                   `{"a":"<html><head></head>"}`,
	"empty":                  ``,
	"UTF-16":                 "\xff\xfe<\x00h\x00t\x00m\x00l\x00>\x00",
	"UTF-16 without a mark":  "<\x00h\x00t\x00m\x00l\x00>\x00<\x00p\x00>\x00",
	"Shift JIS":              "<head><meta charset=shift_jis><title>\x83\x5c</title></head>",
	"late doctype":           `<html><!doctype html><head></head>`,
	"meta policy forbids":    `<head><meta http-equiv=content-security-policy content="script-src 'none'"></head>`,
}

func TestPlace(t *testing.T) {
	for name, marked := range places {
		if got := serve(whole(strings.Replace(marked, "^", "", 1))).Body.String(); got != strings.Replace(marked, "^", plainTag, 1) {
			t.Errorf("%s: got %.300q", name, got)
		}
	}
	crowded := `<head></head><body>` + strings.Repeat("a", 980) + `<meta charset=utf-8>`
	if got := serve(whole(crowded)).Body.String(); got != crowded {
		t.Error("a charset in the body was pushed out of reach")
	}
	if got := serve(whole(`<head><base href="https://cdn.example/"></head>`)).Body.String(); !strings.Contains(got, `src="https://app.example.com/w.js"`) {
		t.Errorf("the script would come from the page's base: %s", got)
	}
}

func TestPolicies(t *testing.T) {
	const untouched = "untouched"
	for policy, nonce := range map[string]string{
		`default-src 'self'`: "",
		`img-src 'none'`:     "",
		`script-src https:`:  "",
		`script-src *.example.com; connect-src https://app.example.com`:      "",
		`SCRIPT-SRC 'NONCE-aB+/=' 'strict-dynamic'`:                          "aB+/=",
		`style-src 'nonce-s'; default-src 'self' 'nonce-d'`:                  "d",
		`script-src 'nonce-a'; script-src-elem 'nonce-b'`:                    "b",
		`script-src 'nonce-a'; script-src 'nonce-b'`:                         "a",
		`script-src 'nonce-a' 'nonce-b', script-src 'nonce-b'`:               "b",
		`script-src 'nonce-a', script-src 'nonce-b'`:                         untouched,
		`script-src 'self' 'strict-dynamic' 'sha256-a'`:                      untouched,
		`script-src 'nonce-a"><b>'`:                                          untouched,
		`script-src https://app.example.com/static/ https://cdn.example.com`: untouched,
		`default-src 'none'; script-src 'self'`:                              untouched,
		`script-src`:                                                         untouched,
		`sandbox allow-scripts`:                                              untouched,
	} {
		tag := plainTag
		if nonce == untouched {
			tag = ""
		} else if nonce != "" {
			tag = `<script async src="/w.js" nonce="` + nonce + `"></script>`
		}
		const start = `<head><script nonce="planted"></script>`
		got := serve(whole(start+`</head>`), "Content-Security-Policy", policy)
		if got.Body.String() != start+tag+`</head>` || got.Header().Get("Content-Security-Policy") != policy {
			t.Errorf("%s: got %s", policy, got.Body)
		}
	}
	if got := serve(whole(`<head></head>`), "Content-Security-Policy-Report-Only", "script-src 'nonce-r'").Body.String(); !strings.Contains(got, `nonce="r"`) {
		t.Errorf("a report-only policy would be violated: %s", got)
	}
}

func encode(coding, page string, random *rand.Rand) []byte {
	var encoded bytes.Buffer
	var encoder interface {
		io.WriteCloser
		Flush() error
	}
	switch coding {
	case "gzip":
		encoder = gzip.NewWriter(&encoded)
	case "zstd":
		encoder, _ = zstd.NewWriter(&encoded, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<17), zstd.WithZeroFrames(true))
	default:
		return []byte(page)
	}
	split([]byte(page), random, func(chunk []byte) {
		_, _ = encoder.Write(chunk)
		_ = encoder.Flush()
	})
	_ = encoder.Close()
	return encoded.Bytes()
}

func decodeBody(coding string, body io.Reader) (string, error) {
	var err error
	switch coding {
	case "gzip":
		body, err = gzip.NewReader(body)
	case "zstd":
		body, err = zstd.NewReader(body, zstd.WithDecoderConcurrency(1))
	}
	if err != nil {
		return "", err
	}
	page, err := io.ReadAll(body)
	return string(page), err
}

func split(body []byte, random *rand.Rand, take func([]byte)) {
	for most := 1 << random.IntN(18); len(body) > 0; most++ {
		n := min(len(body), 1+random.IntN(most))
		take(body[:n])
		body = body[n:]
	}
}

// checkSplit sends a page in random chunks, with random flushes, and returns how many tags it gained.
func checkSplit(t *testing.T, page string, seed uint64) int {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	coding := []string{"identity", "identity", "gzip", "zstd"}[random.IntN(4)]
	body, headers := encode(coding, page, random), []string{"Content-Encoding", coding}
	if random.IntN(2) == 0 {
		headers = append(headers, "Content-Length", strconv.Itoa(len(body)))
	}
	response := serve(func(w http.ResponseWriter) {
		split(body, random, func(chunk []byte) {
			if n, err := w.Write(chunk); n != len(chunk) || err != nil {
				t.Fatalf("wrote %d of %d: %v", n, len(chunk), err)
			}
			if random.IntN(2) == 0 {
				w.(http.Flusher).Flush()
			}
		})
	}, headers...)
	if length := response.Result().Header.Get("Content-Length"); length != "" && length != strconv.Itoa(response.Body.Len()) {
		t.Fatalf("seed %d: %d bytes under a Content-Length of %s", seed, response.Body.Len(), length)
	}
	got, err := decodeBody(coding, response.Body)
	if err != nil {
		t.Fatalf("seed %d, %s: %v", seed, coding, err)
	}
	if got == page {
		return 0
	}
	before, rest, _ := strings.Cut(got, `<script async src="`)
	_, after, _ := strings.Cut(rest, "</script>")
	if before+after != page {
		t.Fatalf("seed %d, %s: %.300q became %.300q", seed, coding, page, got)
	}
	// A whole parser must see the tag as an element of the head.
	if document, err := html.Parse(strings.NewReader(strings.TrimPrefix(got, "\uFEFF"))); err == nil {
		for node := range document.Descendants() {
			if node.Data == "script" && len(node.Attr) > 1 && strings.HasSuffix(node.Attr[1].Val, "/w.js") && node.Parent.Data == "head" {
				return 1
			}
		}
		t.Fatalf("seed %d: the tag is no script in the head of %.300q", seed, got)
	}
	return 1
}

func TestAnySplitGivesThePageAndAtMostOneTag(t *testing.T) {
	for name, marked := range places {
		for seed := range uint64(30) {
			if tags := checkSplit(t, strings.Replace(marked, "^", "", 1), seed); tags != strings.Count(marked, "^") {
				t.Errorf("%s, seed %d: %d tags", name, seed, tags)
			}
		}
	}
	pieces := strings.Split("<!doctype html>|<html>|<head>|</head>|<body>|<title>|</title>|<script>|</script>|<!--|-->|<meta charset=utf-8>|"+
		"<base href=x>|<style/>|</style>|<noscript>|<svg>|<a b='|'|>|<|</| |\n|\x00|\xff|é|"+strings.Repeat(" ", 500), "|")
	tags := 0
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 1))
		page := []string{pieces[random.IntN(4)]}
		for range random.IntN(12) {
			page = append(page, pieces[random.IntN(len(pieces))])
		}
		tags += checkSplit(t, strings.Join(page, ""), seed)
	}
	if tags < 500 {
		t.Errorf("only %d of the made-up pages got a tag", tags)
	}
}

func FuzzPage(f *testing.F) {
	for _, marked := range places {
		if len(marked) < 2000 {
			f.Add(strings.Replace(marked, "^", "", 1), uint64(len(marked)))
		}
	}
	f.Fuzz(func(t *testing.T, page string, seed uint64) {
		if !strings.Contains(page, "async src") {
			checkSplit(t, page, seed)
		}
	})
}

func FuzzHeaders(f *testing.F) {
	f.Add("script-src 'nonce-a' *.example.com/; sandbox, connect-src", "br, GZIP;q=0.5")
	f.Fuzz(func(t *testing.T, policy, accepted string) {
		nonce, _ := nonceFor(parsePolicies([]string{policy}), testInjector.Script)
		if !strings.Contains(policy, nonce) || html.EscapeString(nonce) != nonce {
			t.Errorf("took the nonce %q", nonce)
		}
		if kept := readableCodings([]string{accepted}); readableCodings([]string{kept}) != kept {
			t.Errorf("kept %q", kept)
		}
	})
}

func TestBrokenCompression(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	endlessName := "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x00" + strings.Repeat("\x00\x00\x00\xff\xff", 200_000)
	for _, body := range []string{"", "<head></head> is not gzip", endlessName, string(encode("gzip", "<p>a fragment", random))} {
		if got := serve(whole(body), "Content-Encoding", "gzip", "Etag", `"a"`); got.Body.String() != body || got.Header().Get("Etag") != `"a"` {
			t.Errorf("%.30q did not pass untouched", body)
		}
	}
	sound := string(encode("gzip", "<head></head>"+strings.Repeat("text ", 20_000), random))
	if _, err := decodeBody("gzip", serve(whole(sound[:len(sound)-12]), "Content-Encoding", "gzip").Body); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a page that was cut off came out with the error %v", err)
	}
	if page, err := decodeBody("gzip", serve(whole(sound+"\n"), "Content-Encoding", "gzip").Body); len(page) != 100_013+len(plainTag) {
		t.Errorf("a stray byte after the stream left %d bytes, and %v", len(page), err)
	}
}

func TestFlushBeforeTheHeadEnds(t *testing.T) {
	const start = "<!doctype html><head><link rel=preload>\n"
	got := serve(func(w http.ResponseWriter) {
		whole(start)(w)
		w.(http.Flusher).Flush()
		if sent := w.(*writer).ResponseWriter.(*httptest.ResponseRecorder); sent.Body.String() != start || !sent.Flushed {
			t.Errorf("the flush sent %q", sent.Body)
		}
		whole("</head>")(w)
	})
	if got.Body.String() != start+plainTag+"</head>" {
		t.Errorf("got %s", got.Body)
	}
}

func TestReadableCodings(t *testing.T) {
	for accepted, want := range map[string]string{
		"gzip, deflate, br, zstd": "gzip, zstd", "br": "", "br, gzip;q=0": "", "*": "", "GZip ; q=0.5,br, identity;q=0": "gzip ; q=0.5, identity;q=0",
	} {
		if got := readableCodings([]string{accepted}); got != want {
			t.Errorf("%s: got %q, want %q", accepted, got, want)
		}
	}
}
