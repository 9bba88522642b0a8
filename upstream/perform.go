package upstream

import "context"

// perform calls a route whose reply says only that it was done.
func (s *Session) perform(ctx context.Context, r request) error {
	_, err := fetch[acknowledgement](ctx, s, r)
	return err
}
