package rest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"acop/internal/host"
	"acop/internal/secret"
	"acop/internal/text"
)

// Refusal is an answer with a status from 400 up.
type Refusal struct {
	Status int
	// Message is the host's reason, on one line and without secrets.
	Message string
}

func (r *Refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %s", r.Status, http.StatusText(r.Status), r.Message), ": ")
}

// Refused returns the refusal in an error if it has one of the statuses, and otherwise nil.
func Refused(err error, statuses ...int) *Refusal {
	if refusal, ok := errors.AsType[*Refusal](err); ok && slices.Contains(statuses, refusal.Status) {
		return refusal
	}
	return nil
}

func (t *transport) failure(at *url.URL, response *http.Response) error {
	refusal := &Refusal{Status: response.StatusCode, Message: reason(response)}
	switch status := response.StatusCode; {
	case status == http.StatusTooManyRequests:
		return &host.UnavailableError{Cause: refusal, Until: limitEnd(response.Header)}
	case status >= http.StatusInternalServerError || status == http.StatusRequestTimeout:
		return &host.UnavailableError{Cause: refusal}
	case !t.isHome(at):
		return fmt.Errorf("the host redirects to %s, where the token does not go: %w", at.Host, refusal)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return &host.ForbiddenError{Cause: refusal, Needs: t.needs}
	case status == http.StatusNotFound:
		return fmt.Errorf("%w; check the remote's URL, and that the token's user can see the repository", refusal)
	}
	return refusal
}

// reason reads the usual keys. GitLab's message may be a list or an object too, and a proxy's is no JSON at all.
func reason(response *http.Response) string {
	var answer struct {
		Message     json.RawMessage `json:"message"`
		Error       string          `json:"error"`
		Description string          `json:"error_description"`
	}
	if json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&answer) != nil {
		return ""
	}
	var message string
	if json.Unmarshal(answer.Message, &message) != nil {
		message = string(answer.Message)
	}
	return text.Shorten(text.Line(secret.Redact(cmp.Or(message, answer.Description, answer.Error))), 500)
}

// limitEnd prefers a wait to a time, since the host's clock may differ from this one.
func limitEnd(header http.Header) time.Time {
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return time.Now().Add(time.Duration(seconds) * time.Second)
	}
	if at, err := strconv.ParseInt(header.Get("RateLimit-Reset"), 10, 64); err == nil {
		return time.Unix(at, 0)
	}
	return time.Time{}
}
