package inject

import (
	"errors"
	"io"
	"iter"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	// gzipLevel is below Caddy's 5 by about what decoding costs.
	gzipLevel = 3
	// The largest window that HTTP allows zstd, and the one that Caddy writes.
	maxZstdWindow, zstdWindow = 8 << 20, 128 << 10
)

// codec reads and writes one content coding.
type codec struct {
	decoder interface {
		io.Reader
		Reset(io.Reader) error
	}
	encoder interface {
		io.WriteCloser
		Flush() error
		Reset(io.Writer)
	}
	decoded [chunkSize]byte
}

// The constructors fail only on a wrong option.
var codecs = map[string]*sync.Pool{
	"gzip": {New: func() any {
		encoder, _ := gzip.NewWriterLevel(nil, gzipLevel)
		return &codec{decoder: new(gzip.Reader), encoder: encoder}
	}},
	"zstd": {New: func() any {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow), zstd.WithDecoderLowmem(false))
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(zstdWindow), zstd.WithEncoderLevel(zstd.SpeedFastest))
		return &codec{decoder: decoder, encoder: encoder}
	}},
}

// readableCodings cuts an Accept-Encoding down to what has a codec. It returns "" if that would leave
// no compression.
func readableCodings(accepted []string) string {
	var kept []string
	compresses := false
	for entry := range strings.SplitSeq(strings.Join(accepted, ","), ",") {
		entry = strings.ToLower(strings.TrimSpace(entry))
		name, weight, weighted := strings.Cut(entry, ";")
		name = strings.TrimSpace(name)
		if codecs[name] != nil || name == "identity" {
			kept = append(kept, entry)
			compresses = compresses || name != "identity" && (!weighted || strings.ContainsAny(weight, "123456789"))
		}
	}
	if !compresses {
		return ""
	}
	return strings.Join(kept, ", ")
}

// transcoder decodes a body that is written to it. Decoders pull their input, so this one runs as a
// coroutine, which yields what it has decoded, or nil when it needs more.
type transcoder struct {
	*codec
	pool *sync.Pool

	input []byte
	ended bool
	// err is why decoding stopped: io.EOF at the end of a sound body.
	err error

	next  func() ([]byte, bool)
	stop  func()
	yield func([]byte) bool
}

func newTranscoder(pool *sync.Pool) *transcoder {
	t := &transcoder{codec: pool.Get().(*codec), pool: pool}
	t.next, t.stop = iter.Pull(t.decode)
	return t
}

func (t *transcoder) decode(yield func([]byte) bool) {
	t.yield = yield
	for t.err = t.decoder.Reset(t); t.err == nil; {
		var n int
		if n, t.err = t.decoder.Read(t.decoded[:]); errors.Is(t.err, gzip.ErrHeader) {
			t.err = io.EOF // browsers ignore what follows a whole stream
		}
		if n > 0 && !yield(t.decoded[:n]) {
			return
		}
	}
}

// Read is the decoder's source.
func (t *transcoder) Read(p []byte) (int, error) {
	for len(t.input) == 0 {
		if t.ended || !t.yield(nil) {
			return 0, io.EOF
		}
	}
	n := copy(p, t.input)
	t.input = t.input[n:]
	return n, nil
}

// feed takes more of the body, and gives what can now be decoded. Each piece lasts until the next.
func (t *transcoder) feed(encoded []byte) iter.Seq[[]byte] {
	t.input = encoded
	return func(take func([]byte) bool) {
		for {
			if piece, _ := t.next(); piece == nil || !take(piece) {
				return
			}
		}
	}
}

func (t *transcoder) release() {
	t.stop()
	t.input = nil
	t.encoder.Reset(nil)
	t.pool.Put(t.codec)
}
