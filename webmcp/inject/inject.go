// Package inject adds one script tag to HTML pages as they stream. Whatever it is unsure of, it
// passes on untouched.
package inject

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// etagMark ends the ETag of a page that was changed, since its bytes are no longer the origin's.
const etagMark = `-webmcp"`

// Injector says what pages get.
type Injector struct {
	// Script is the script's address, on the site's own origin. Nil adds no tag.
	Script *url.URL
	// OriginTrial, if set, is sent with each page.
	OriginTrial string
}

// Serve has next answer a request, and adds the tag if the answer is a page. It returns next's error.
func (in *Injector) Serve(w http.ResponseWriter, r *http.Request, next func(http.ResponseWriter, *http.Request) error) error {
	if in.Script == nil && in.OriginTrial == "" || r.Header["Range"] != nil || r.Header["Upgrade"] != nil || r.Method == http.MethodConnect {
		return next(w, r)
	}
	out := &writer{ResponseWriter: w, injector: in, navigation: isNavigation(r.Header), bodiless: r.Method == http.MethodHead}
	if out.navigation && in.Script != nil {
		out.validators = strings.Join(r.Header["If-None-Match"], ", ")
		r = forOrigin(r, out.validators)
	}
	defer out.release()
	err := next(out, r)
	out.finish()
	return err
}

// isNavigation leaves out frames, and HTML that a script or an API client fetches as data.
func isNavigation(request http.Header) bool {
	destination := request.Get("Sec-Fetch-Dest")
	return destination == "document" || destination == "" && request["Authorization"] == nil
}

// forOrigin gives the origin its own ETags back, and asks for a page in a coding that can be read.
func forOrigin(r *http.Request, validators string) *http.Request {
	r = r.WithContext(r.Context())
	r.Header = maps.Clone(r.Header)
	if strings.Contains(validators, etagMark) {
		r.Header.Set("If-None-Match", strings.ReplaceAll(validators, etagMark, `"`))
	}
	if r.Header["Sec-Fetch-Dest"] != nil || strings.Contains(r.Header.Get("Accept"), "text/html") {
		if readable := readableCodings(r.Header["Accept-Encoding"]); readable != "" {
			r.Header.Set("Accept-Encoding", readable)
		}
	}
	return r
}

func isHTML(response http.Header) bool {
	mediaType, _, _ := strings.Cut(response.Get("Content-Type"), ";")
	return strings.EqualFold(strings.TrimSpace(mediaType), "text/html")
}

// mayChange reports whether the status and headers of an HTML response allow a tag.
func mayChange(status int, response http.Header) bool {
	_, charset, _ := strings.Cut(strings.ToLower(response.Get("Content-Type")), "charset=")
	disposition, _, _ := strings.Cut(response.Get("Content-Disposition"), ";")
	return (status == http.StatusOK || status >= http.StatusBadRequest) &&
		(charset == "" || isUTF8(charset)) &&
		(disposition == "" || strings.EqualFold(disposition, "inline")) &&
		!httpguts.HeaderValuesContainsToken(response["Cache-Control"], "no-transform")
}

func isUTF8(label string) bool {
	label = strings.Trim(label, `"'; `)
	return strings.EqualFold(label, "utf-8") || strings.EqualFold(label, "utf8")
}

// markChanged corrects the headers that describe the origin's bytes.
func markChanged(response http.Header) {
	for _, name := range []string{"Content-Length", "Accept-Ranges", "Content-Digest", "Repr-Digest", "Digest", "Content-Md5"} {
		delete(response, name)
	}
	if etag := markedETag(response); etag != "" {
		response.Set("Etag", etag)
	} else {
		delete(response, "Etag")
	}
}

func markedETag(response http.Header) string {
	if open, quoted := strings.CutSuffix(response.Get("Etag"), `"`); quoted {
		return open + etagMark
	}
	return ""
}

func varyByDestination(response http.Header) {
	response["Vary"] = append(slices.Clip(response["Vary"]), "Sec-Fetch-Dest")
}
