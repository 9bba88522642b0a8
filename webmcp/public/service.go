package public

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// reading is what a source said, and when.
type reading struct {
	URL    string `json:"url"`
	Text   string `json:"text"`
	ReadAt string `json:"read_at"`
	// Truncated means that the rest is at URL.
	Truncated bool `json:"truncated,omitzero"`
}

func (s *Sources) quote(ctx context.Context, address string, life time.Duration) (reading, error) {
	p, err := s.read(ctx, address, life)
	if err != nil {
		return reading{}, err
	}
	text, end := excerpt(p.text, 0, partSize)
	return reading{URL: address, Text: text, ReadAt: p.fetched.Format(time.RFC3339), Truncated: end < len(p.text)}, nil
}

func (s *Sources) getPricing() *toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "get_pricing", Title: "Get pricing", Hints: toolkit.Reads,
		Description: "Coline's plans and prices, as its pricing page gives them.",
	}, func(ctx context.Context, _ *toolkit.Call, _ struct{}) (reading, error) {
		return s.quote(ctx, s.settings.Pricing, pageLife)
	})
}

func (s *Sources) getStatus() *toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "get_status", Title: "Get status", Hints: toolkit.Reads,
		Description: "Whether Coline is working, as its status endpoint reports it.",
	}, func(ctx context.Context, _ *toolkit.Call, _ struct{}) (reading, error) {
		address, err := s.statusAddress(ctx)
		if err != nil {
			return reading{}, err
		}
		return s.quote(ctx, address, statusLife)
	})
}

// statusAddress is the configured one, or else the one in the site's API catalog (RFC 9727).
func (s *Sources) statusAddress(ctx context.Context) (string, error) {
	if s.settings.Status != "" {
		return s.settings.Status, nil
	}
	address := s.site + upstream.APICatalogPath
	p, err := s.read(ctx, address, pageLife)
	if err != nil {
		return "", err
	}
	var catalog struct {
		Linkset []struct {
			Status []struct {
				Href string `json:"href"`
			} `json:"status"`
		} `json:"linkset"`
	}
	if json.Unmarshal([]byte(p.text), &catalog) == nil {
		for _, api := range catalog.Linkset {
			for _, status := range api.Status {
				if target := s.resolve(address, status.Href); target != "" {
					return target, nil
				}
			}
		}
	}
	return "", toolkit.Refuse("Coline's API catalog links to no status endpoint on its own hosts. Do not retry; the gateway's operator can name one.")
}
