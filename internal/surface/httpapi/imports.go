package httpapi

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"acop/lease"
)

// TransferTime is how long a client has to send a request.
const TransferTime = time.Minute

const (
	longestImportWait = 30 * time.Second
	maxImportEntries  = 5_000_000
)

// importTurn lets one large import at a time be in memory. The others wait with their bodies unread.
type importTurn chan struct{}

// take returns the function that ends the turn.
func (turn importTurn) take(w http.ResponseWriter, r *http.Request) (func(), error) {
	if r.ContentLength >= 0 && r.ContentLength <= lease.MaxRecordBytes {
		return func() {}, nil
	}
	ctx, cancel := context.WithTimeout(r.Context(), longestImportWait)
	defer cancel()
	select {
	case turn <- struct{}{}:
		// The wait was not the client's doing. A writer without deadlines has none to extend.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(TransferTime))
		return func() { <-turn }, nil
	case <-ctx.Done():
		busy := lease.Errorf(lease.CodeRateLimited,
			"this server takes one request of over 1 MiB at a time, and another is under way")
		busy.RetryAfterSeconds = int(longestImportWait.Seconds())
		return nil, busy.Hint("try again when it has finished")
	}
}

// checkImportSize counts before anything is decoded, since three bytes of JSON can become a record of hundreds.
func checkImportSize(body []byte) error {
	tokens := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true),
		jsontext.AllowInvalidUTF8(true))
	for entries := 0; entries <= maxImportEntries; {
		token, err := tokens.ReadToken()
		if err != nil {
			return lease.Errorf(lease.CodeSchemaViolation, "the request body must be one JSON object")
		}
		depth := tokens.StackDepth()
		within, length := tokens.StackIndex(depth)
		switch {
		case depth == 0:
			return nil
		case depth <= 2 && length > lease.MaxImportItems:
			return lease.Errorf(lease.CodeLimit, "an import takes at most %d items", lease.MaxImportItems).
				Hint("split the file")
		case within == '[' && token.Kind() != '[':
			entries++
		}
	}
	return lease.Errorf(lease.CodeLimit, "an import through a server takes at most %d list entries in all",
		maxImportEntries).
		Hint("split the file")
}
