package verbs

import (
	"net/url"

	"acop/internal/engine"
	"acop/lease"
)

// PullLink is what people need to know of an item's pull request.
type PullLink struct {
	Number int `json:"number"`
	// URL is an http or https address, or "".
	URL    string `json:"url,omitempty"`
	Branch string `json:"branch,omitempty"`
	Head   string `json:"head,omitempty"`
	// WaitsFor is a phrase such as "an approval". It is "" once the round has ended.
	WaitsFor string `json:"waits_for,omitempty"`
}

func pullLinkOf(item *lease.Item) *PullLink {
	request := item.PullRequest
	if request == nil || request.Number == 0 {
		return nil
	}
	link := &PullLink{Number: request.Number, Branch: request.Branch, Head: request.Head}
	if at, err := url.Parse(request.URL); err == nil && (at.Scheme == "http" || at.Scheme == "https") {
		link.URL = request.URL
	}
	switch status := item.Status(); {
	case status.CanHold():
		link.WaitsFor = request.WaitsFor
	case !status.Terminal():
		link.WaitsFor = "this round's work"
	}
	return link
}

// openRequests returns the completed and accepted items that have a pull request, and how many the limit left out.
func openRequests(v *engine.View, limit int) (cards []Card, more int, err error) {
	// A board that has never had a watcher has no request, and is spared the reading.
	if watcher, err := v.Watcher(); err != nil || watcher.Mark == "" {
		return nil, 0, err
	}
	items, _, err := v.List(engine.ListRequest{Statuses: []lease.Status{lease.Completed, lease.Accepted}})
	if err != nil {
		return nil, 0, err
	}
	for _, item := range items {
		if pullLinkOf(item) == nil {
			continue
		}
		next, err := card(v, item)
		if err != nil {
			return nil, 0, err
		}
		cards = append(cards, next)
	}
	cards, more = firstOf(cards, limit)
	return cards, more, nil
}
