// Package buffers lends the byte buffers that requests and replies pass through.
package buffers

import (
	"bytes"
	"sync"
)

// A larger buffer is rare, and keeping it would pin its memory.
const maxKeptSize = 2 << 20

var pool = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Get returns an empty buffer.
func Get() *bytes.Buffer {
	return pool.Get().(*bytes.Buffer)
}

// Put takes back a buffer whose bytes are no longer referred to.
func Put(buffer *bytes.Buffer) {
	if buffer.Cap() <= maxKeptSize {
		buffer.Reset()
		pool.Put(buffer)
	}
}
