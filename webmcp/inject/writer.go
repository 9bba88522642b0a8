package inject

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/colineapp/coline-gateway/internal/httpx/buffers"
)

const (
	chunkSize = 32 << 10
	// maxEncodedPrefix is room for a whole block of zstd, which yields nothing sooner.
	maxEncodedPrefix = 256 << 10
)

type phase int

const (
	beforeHeader phase = iota
	// seeking holds the start of a page until the tag's place is known.
	seeking
	// transcoding decodes and encodes the rest of a compressed page.
	transcoding
	// passing hands bytes on as they are.
	passing
)

// writer is one response on its way out.
type writer struct {
	http.ResponseWriter
	injector             *Injector
	navigation, bodiless bool
	validators           string

	phase  phase
	status int
	// prefix is the start of the page, of which sent bytes have gone out. encoded is the same as it
	// came, in case it has to go out untouched.
	prefix, encoded *bytes.Buffer
	sent            int
	spot            spot
	transcoder      *transcoder
	// body is set once the header of a changed page has gone out.
	body io.Writer
}

// Unwrap lets [http.ResponseController] hijack and set deadlines.
func (w *writer) Unwrap() http.ResponseWriter {
	return w.ResponseWriter
}

func (w *writer) WriteHeader(status int) {
	if w.phase == seeking {
		return
	}
	if w.phase == beforeHeader && status >= http.StatusOK {
		w.status, w.phase = status, passing
		if w.inspect() {
			w.phase, w.prefix = seeking, buffers.Get()
			return
		}
	}
	w.ResponseWriter.WriteHeader(status)
}

// inspect amends the final header, and reports whether the body is to be searched for the tag's place.
func (w *writer) inspect() bool {
	header, in := w.Header(), w.injector
	if w.status == http.StatusNotModified {
		if etag := markedETag(header); etag != "" && strings.Contains(w.validators, strings.TrimPrefix(etag, "W/")) {
			markChanged(header)
			varyByDestination(header)
		}
		return false
	}
	if !isHTML(header) {
		return false
	}
	if in.OriginTrial != "" {
		header.Add("Origin-Trial", in.OriginTrial)
	}
	coding := strings.ToLower(strings.Join(header["Content-Encoding"], ","))
	pool := codecs[coding]
	if in.Script == nil || !mayChange(w.status, header) {
		return false
	}
	varyByDestination(header)
	switch {
	case !w.navigation, pool == nil && coding != "" && coding != "identity":
		return false
	case w.bodiless:
		markChanged(header)
		return false
	case pool != nil:
		w.transcoder, w.encoded = newTranscoder(pool), buffers.Get()
	}
	return true
}

func (w *writer) Write(p []byte) (written int, err error) {
	if w.phase == beforeHeader {
		w.WriteHeader(http.StatusOK)
	}
	for written < len(p) && err == nil {
		if w.phase == passing {
			n, err := w.ResponseWriter.Write(p[written:])
			return written + n, err
		}
		chunk := p[written:min(len(p), written+chunkSize)]
		written += len(chunk)
		if w.transcoder == nil {
			err = w.take(chunk)
		} else {
			err = w.decode(chunk)
		}
	}
	return written, err
}

// ReadFrom keeps sendfile for what is not a page.
func (w *writer) ReadFrom(source io.Reader) (int64, error) {
	if w.phase == passing {
		return io.Copy(w.ResponseWriter, source)
	}
	return io.Copy(struct{ io.Writer }{w}, source)
}

func (w *writer) decode(chunk []byte) error {
	if w.body == nil {
		w.encoded.Write(chunk)
	}
	for piece := range w.transcoder.feed(chunk) {
		if err := w.take(piece); err != nil || w.phase == passing {
			return err
		}
	}
	if w.phase == seeking && (w.transcoder.err != nil || w.encoded.Len() > maxEncodedPrefix) {
		return w.settle("")
	}
	return nil
}

// take receives the page's own bytes.
func (w *writer) take(piece []byte) error {
	if w.phase == transcoding {
		_, err := w.body.Write(piece)
		return err
	}
	w.prefix.Write(piece)
	switch w.spot = findSpot(w.prefix.Bytes()); w.spot.verdict {
	case found:
		return w.settle(w.injector.tag(w.Header(), w.spot))
	case nowhere:
		return w.settle("")
	}
	return nil
}

// settle ends the search, and sends what was held with the tag, which may be none. It goes in one
// write, because Caddy's encode leaves a response uncompressed if its first write is short.
func (w *writer) settle(tag string) error {
	w.phase = passing
	if w.body == nil && tag == "" {
		w.ResponseWriter.WriteHeader(w.status)
		held := w.prefix
		if w.transcoder != nil {
			held = w.encoded
		}
		_, err := held.WriteTo(w.ResponseWriter)
		return err
	}
	if w.transcoder != nil {
		w.phase = transcoding
	}
	if w.body == nil {
		w.commit(len(tag))
	}
	w.prefix.Grow(len(tag))
	_, err := w.body.Write(slices.Insert(w.prefix.Bytes(), max(w.spot.at, w.sent), []byte(tag)...)[w.sent:])
	return err
}

// commit sends the header of a page that grows by so many bytes, or by a number not yet known if 0.
func (w *writer) commit(growth int) {
	header := w.Header()
	length, err := strconv.Atoi(header.Get("Content-Length"))
	markChanged(header)
	w.body = w.ResponseWriter
	if w.transcoder != nil {
		w.transcoder.encoder.Reset(w.ResponseWriter)
		w.body = w.transcoder.encoder
	} else if err == nil && growth > 0 {
		header.Set("Content-Length", strconv.Itoa(length+growth))
	}
	w.ResponseWriter.WriteHeader(w.status)
}

// FlushError sends all that has been written, unless that ends inside an element before which the
// tag may yet have to go, or is the start of a page whose length is promised.
func (w *writer) FlushError() error {
	if w.phase == beforeHeader {
		w.WriteHeader(http.StatusOK)
	}
	if w.phase == seeking {
		held := w.prefix.Bytes()
		if w.spot.at == 0 || len(bytes.TrimLeft(held[w.spot.at:], htmlSpace)) > 0 || w.Header()["Content-Length"] != nil {
			return nil
		}
		if w.body == nil {
			w.commit(0)
		}
		if _, err := w.body.Write(held[w.sent:]); err != nil {
			return err
		}
		w.sent = len(held)
	}
	if w.transcoder != nil && w.body != nil {
		if err := w.transcoder.encoder.Flush(); err != nil {
			return err
		}
	}
	return http.NewResponseController(w.ResponseWriter).Flush()
}

// Flush implements [http.Flusher].
func (w *writer) Flush() {
	_ = w.FlushError() // the next write fails too
}

// finish sends what is left. Its writes fail only if the client has left.
func (w *writer) finish() {
	if w.transcoder != nil && w.phase != passing {
		w.transcoder.ended = true
		_ = w.decode(nil)
	}
	if w.phase == seeking {
		_ = w.settle("")
	}
	switch {
	case w.phase != transcoding:
	case errors.Is(w.transcoder.err, io.EOF):
		_ = w.transcoder.encoder.Close()
	default:
		_ = w.transcoder.encoder.Flush() // a broken stream must not come out looking whole
	}
}

func (w *writer) release() {
	if w.prefix != nil {
		buffers.Put(w.prefix)
	}
	if w.transcoder != nil {
		buffers.Put(w.encoded)
		w.transcoder.release()
	}
}
