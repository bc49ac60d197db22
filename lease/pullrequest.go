package lease

import (
	"strings"
	"time"
)

// PullRequest is an item's way through its host. Each round inherits it. Number is 0 until the request is open.
type PullRequest struct {
	Number int    `json:"number,omitempty"`
	URL    string `json:"url,omitempty"`
	// WaitsFor is a phrase such as "an approval".
	WaitsFor string `json:"waits_for,omitempty"`
	// Queued says that this is other work on the board, and nothing on the host.
	Queued bool `json:"queued,omitempty"`
	// HostReviews says that the request opens at completion, and that an approval there is the acceptance.
	HostReviews bool `json:"host_reviews,omitempty"`

	// Branch is at Head, as far as acop knows. Head is the commit On with the change of the item Round.
	Branch string `json:"branch,omitempty"`
	Head   string `json:"head,omitempty"`
	On     string `json:"on,omitempty"`
	Round  string `json:"round,omitempty"`
	// SameChange lists the earlier heads of that round. An approval of one of them saw the same change.
	SameChange []string `json:"same_change,omitempty"`
	// Outdated lists the standing approvals that name no commit, and were given before that round.
	Outdated []string `json:"outdated_approvals,omitempty"`

	// Theirs is the newest commit that a person pushed. Every later head has it in its history.
	Theirs string `json:"theirs,omitempty"`
	// Taking says that the watcher completes Round with Head itself, in place of an agent.
	Taking bool `json:"taking,omitempty"`

	// Used names the reviews, comments and failed checks that have started a round.
	Used []string `json:"used_feedback,omitempty"`
	// Unanswered lists the threads that get a reply once a later round is pushed. "" is the request itself.
	Unanswered []string `json:"unanswered,omitempty"`
	// ClosedIn is the round that was set aside because the request was closed. A later one gets a new request.
	ClosedIn string `json:"closed_in,omitempty"`
}

// validate makes sure that what becomes a git argument or a link is nothing else.
func (p *PullRequest) validate() error {
	if p == nil {
		return nil
	}
	for _, id := range []string{p.Head, p.On, p.Theirs} {
		if id != "" && !IsObjectID(id) {
			return Invalid("pull_request", "%q is not a full git object ID", id)
		}
	}
	if p.Branch != "" && !strings.HasPrefix(p.Branch, PullBranchPrefix) {
		return Invalid("pull_request.branch", "must start with %s", PullBranchPrefix)
	}
	if p.URL != "" && !strings.HasPrefix(p.URL, "https://") && !strings.HasPrefix(p.URL, "http://") {
		return Invalid("pull_request.url", "must start with https:// or http://")
	}
	return nil
}

// Describe says where the request stands, in words that follow its item's ID.
func (p *PullRequest) Describe() string {
	switch {
	case p.WaitsFor == "":
		return "is on its way to the host"
	case p.URL == "":
		return "waits for " + p.WaitsFor
	}
	return "has the pull request " + p.URL + ", which waits for " + p.WaitsFor
}

// IsTaking reports whether the round is to be completed with what is on its request's branch, and not by an agent.
func (it *Item) IsTaking() bool {
	return it.PullRequest != nil && it.PullRequest.Taking && it.PullRequest.Round == it.ID()
}

// PullBranchPrefix starts the name of every request's branch.
const PullBranchPrefix = "acop-pr/"

// Watcher is the lease of the one run that acts on the host for the whole board.
type Watcher struct {
	ProtocolVersion string `json:"protocol_version"`
	Agent           string `json:"agent"`
	// Mark tells the run from others of the same agent.
	Mark      string    `json:"mark"`
	ExpiresAt time.Time `json:"expires_at_utc"`
}

// Live reports whether the lease holds at a time.
func (w *Watcher) Live(now time.Time) bool { return now.Before(w.ExpiresAt) }

// Validate checks the stored record.
func (w *Watcher) Validate() error {
	return firstError(CheckVersion(w.ProtocolVersion), CheckAgent(w.Agent), CheckID("mark", w.Mark),
		checkTime("expires_at_utc", w.ExpiresAt))
}
