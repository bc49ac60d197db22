package github

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"acop/internal/host"
)

// What each kind of call needs, in the words of a fine-grained token's page.
const (
	needsMetadata = `"Metadata: read" on the repository`
	needsContents = `"Contents: read"`
	needsLook     = `"Pull requests: read", "Contents: read", "Commit statuses: read" and "Checks: read", ` +
		`the last of which only an app or a workflow can be given`
	needsRequests = `"Pull requests: write"`
	needsMerge    = `"Contents: write"`
	needsStatuses = `"Commit statuses: write"`
	needsLogs     = `"Actions: read"`
	needsIssues   = `"Issues: write"`
)

// refusal is an answer that waiting does not mend.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return fmt.Sprintf("GitHub answers %d: %s", r.status, r.message) }

func refusedWith(err error, statuses ...int) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && slices.Contains(statuses, refused.status)
}

// failure reads an answer of 400 or more.
func failure(response *http.Response, body []byte) error {
	status := response.StatusCode
	refused := &refusal{status: status, message: cmp.Or(messageIn(body), http.StatusText(status))}
	limited := response.Header.Get("X-Ratelimit-Remaining") == "0" || response.Header.Get("Retry-After") != "" ||
		strings.Contains(refused.message, "rate limit")
	switch {
	case status == http.StatusTooManyRequests, status == http.StatusForbidden && limited:
		return &host.UnavailableError{Cause: errors.New(refused.Error()), Until: limitEnds(response.Header)}
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		return &host.UnavailableError{Cause: errors.New(refused.Error())}
	}
	return refused
}

// messageIn is "" for a body that is not GitHub's, as a proxy's page.
func messageIn(body []byte) string {
	type detail struct{ Message string }
	var said struct {
		Message string
		Details detail
		Errors  []json.RawMessage
	}
	if json.Unmarshal(body, &said) != nil {
		return ""
	}
	message := cmp.Or(said.Message, said.Details.Message)
	for _, raw := range said.Errors {
		var one detail
		if json.Unmarshal(raw, &one) != nil || one.Message == "" {
			one.Message = string(raw)
		}
		message += ": " + one.Message
	}
	return message
}

// limitEnds follows GitHub's advice, in its order. The reset is by GitHub's clock, which may not be this machine's.
func limitEnds(header http.Header) time.Time {
	now := time.Now()
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return now.Add(time.Duration(seconds) * time.Second)
	}
	reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
	if err != nil || header.Get("X-Ratelimit-Remaining") != "0" {
		return now.Add(time.Minute)
	}
	if theirs, err := http.ParseTime(header.Get("Date")); err == nil {
		return now.Add(time.Unix(reset, 0).Sub(theirs))
	}
	return time.Unix(reset, 0)
}

// explainWrite is [explain] for a write to something that is known to be there. GitHub tells a user who may only read
// that it is not.
func explainWrite(err error, needs string) error {
	if refusedWith(err, http.StatusNotFound) {
		return &host.ForbiddenError{Cause: explain(err, needs), Needs: "a user who may write to the repository"}
	}
	return explain(err, needs)
}

// explain turns a call's error into one of package host's, where there is one for it.
func explain(err error, needs string) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if forbidden, ok := errors.AsType[*host.ForbiddenError](err); ok {
		return forbidden
	}
	if unavailable, ok := errors.AsType[*host.UnavailableError](err); ok {
		return unavailable
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		switch refused.status {
		case http.StatusUnauthorized:
			return &host.ForbiddenError{Cause: refused, Needs: "to be replaced, since it is wrong or has expired"}
		case http.StatusForbidden:
			return &host.ForbiddenError{Cause: refused, Needs: needs + "; or use a classic token with the scope repo"}
		case http.StatusNotFound:
			return fmt.Errorf("%w (it says so too if the token lacks %s)", refused, needs)
		}
		return refused
	}
	if unanswered, ok := errors.AsType[*url.Error](err); ok {
		// The URL is left out, since a log's has a signature in it.
		return &host.UnavailableError{Cause: unanswered.Err}
	}
	return err
}
