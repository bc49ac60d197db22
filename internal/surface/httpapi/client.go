package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"reflect"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gorilla/schema"

	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/secret"
	"acop/internal/service"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// Client is a board behind a server.
type Client struct {
	// URL is the server's base, as BaseURL returns it.
	URL, Token string
	// Agent, if set, must be the token's.
	Agent          string
	IdempotencyKey string
	Timeout        time.Duration
	// Guard, if set, says what this process may ask for.
	Guard engine.Guard
}

// BaseURL checks a server's address, and ends it with a slash.
func BaseURL(address string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.User != nil ||
		u.RawQuery+u.Fragment != "" {
		return "", lease.Errorf(lease.CodeUsage,
			"a server's address starts with https:// or http://, and has no user or query").
			Hint("give the address that acop serve prints")
	}
	return strings.TrimSuffix(u.String(), "/") + "/", nil
}

// Do runs a verb on the server's board.
func (c *Client) Do(ctx context.Context, verb *engine.Row, req any) (engine.Result, error) {
	if c.Guard != nil {
		if result, err := c.Guard(ctx, c, verb, req); result != nil || err != nil {
			return result, err
		}
	}
	// This process has looked for the work's commit, which the server cannot do.
	if done, ok := req.(verbs.CompleteRequest); ok && done.Change == nil && done.ChangeUnknown == nil {
		done.ChangeUnknown = new(false)
		req = done
	}
	method, path, _ := strings.Cut(verb.Route, " ")
	if strings.Contains(path, "{id}") {
		id := firstField(reflect.ValueOf(req)).String()
		if err := lease.CheckID("work_item_id", id); err != nil {
			return nil, err
		}
		// A segment of dots alone would be cleaned out of the path.
		path = strings.Replace(path, "{id}", strings.ReplaceAll(url.PathEscape(id), ".", "%2E"), 1)
	}
	result := reflect.New(verb.Result.Elem()).Interface().(engine.Result)
	var err error
	switch {
	case method == http.MethodGet:
		err = c.query(ctx, path, req, result)
	case verb.Roles == nil:
		err = c.Send(ctx, method, path, req, result)
	default:
		err = c.write(ctx, path, req, result)
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (c *Client) query(ctx context.Context, path string, req, result any) error {
	query, encoder := url.Values{}, schema.NewEncoder()
	encoder.SetAliasTag("json")
	if err := encoder.Encode(req, query); err != nil {
		return err
	}
	if limit := limitOf(req); limit.IsValid() {
		query.Set("limit", fmt.Sprint(limit.Int()))
	}
	return c.Send(ctx, http.MethodGet, path+"?"+query.Encode(), nil, result)
}

// write always carries a key, so that a lost reply can be asked for again.
func (c *Client) write(ctx context.Context, path string, request, result any) (err error) {
	// The server does not know this machine's secrets.
	request, warnings := secret.RedactAndWarn(request, func() { git.LearnSecretsHere(ctx) })
	defer func() {
		if reply, ok := result.(engine.Result); ok && err == nil {
			reply.Header().Warnings = append(reply.Header().Warnings, warnings...)
		}
	}()
	keyed := *c
	keyed.IdempotencyKey = cmp.Or(c.IdempotencyKey, secret.New("key-"))
	err = keyed.Send(ctx, http.MethodPost, path, request, result)
	if _, lost := errors.AsType[noAnswer](err); !lost {
		return err
	}
	again := keyed.Send(ctx, http.MethodPost, path, request, result)
	if again == nil {
		return nil
	}
	// The first request may still be under way, so not even a refusal proves that nothing was written.
	unknown := lease.Errorf(lease.CodeOutcomeUnknown, "the write may have been applied: %v", err)
	unknown.Details.IdempotencyKey = keyed.IdempotencyKey
	return unknown.Hint("run the same command again with --idempotency-key %s", text.ShellWord(keyed.IdempotencyKey))
}

// noAnswer is a request that may have reached the server.
type noAnswer struct{ error }

func (n noAnswer) Unwrap() error { return n.error }

// A redirect would turn a write into a read, or carry the token elsewhere.
var httpClient = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Send makes one request, and decodes the reply into result or returns the server's error.
func (c *Client) Send(ctx context.Context, method, path string, body, result any) error {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.Timeout, engine.DefaultTimeout))
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	req, err := c.newRequest(ctx, method, path, body)
	if err != nil {
		return err
	}
	response, err := httpClient.Do(req)
	var reply []byte
	if err == nil {
		defer response.Body.Close()
		reply, err = io.ReadAll(response.Body)
	}
	var failure service.Failure
	switch {
	case err != nil:
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err // Its URL may hold a secret.
		}
	case json.Unmarshal(reply, &failure) != nil || failure.ProtocolVersion != lease.Version:
		err = fmt.Errorf("it answered %s, and not in ACOP", response.Status)
	case failure.Error != nil:
		return failure.Error
	default:
		return json.Unmarshal(reply, result)
	}
	unreachable := lease.Errorf(lease.CodeUnavailable, "cannot reach %s: %v", c.URL, err).
		Hint("check ACOP_URL, and that acop serve runs there")
	if connected.Load() {
		return noAnswer{unreachable}
	}
	return unreachable
}

func (c *Client) newRequest(ctx context.Context, method, path string, body any) (*http.Request, error) {
	var encoded []byte
	if body != nil {
		members := map[string]json.RawMessage{}
		plain, err := json.Marshal(body)
		if err == nil {
			err = json.Unmarshal(plain, &members)
		}
		if err != nil {
			return nil, err
		}
		if version := members["protocol_version"]; len(version) <= len(`""`) {
			members["protocol_version"] = json.RawMessage(`"` + lease.Version + `"`)
		}
		encoded, err = text.JSON(members)
		if err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("Content-Type", "application/json")
	for name, value := range map[string]string{
		"Idempotency-Key": c.IdempotencyKey, agentHeader: url.PathEscape(c.Agent),
	} {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	return req, nil
}
