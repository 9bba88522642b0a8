package upstream

// Listing is one page of a list.
type Listing[Item any] struct {
	Items      []Item
	NextCursor string
	// MayBeCut means that more may follow, though there is no cursor to it.
	MayBeCut bool
}

// listing keeps a reply that does not say where it ends from passing for the whole list.
func listing[Item any](items []Item, page *Page) Listing[Item] {
	if page == nil {
		return Listing[Item]{Items: items, MayBeCut: true}
	}
	return Listing[Item]{Items: items, NextCursor: page.Next(), MayBeCut: page.HasMore && page.NextCursor == ""}
}
