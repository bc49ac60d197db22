// Package rest is the HTTP under the clients of Gitea and GitLab. It keeps the token on its host, and turns failures
// into the errors of package host.
package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// Client calls one API.
type Client struct {
	// HTTP is for a host's own library. It returns an error for every status from 400 up.
	HTTP *http.Client
	api  string
}

// New returns a client of the API at a URL. The header Authorization goes to that scheme, host and port alone.
// Needs is what a [host.ForbiddenError] says.
func New(api, authorization, needs string) (*Client, error) {
	origin, err := url.Parse(api)
	if err != nil || origin.Host == "" {
		return nil, fmt.Errorf("%q is not the address of a host", api)
	}
	guard := &transport{origin: origin, authorization: authorization, needs: needs}
	return &Client{api: api, HTTP: &http.Client{Transport: guard, CheckRedirect: guard.checkRedirect}}, nil
}

// Get reads the JSON at a path under the API.
func (c *Client) Get(ctx context.Context, path string, out any) error {
	_, err := c.Do(ctx, http.MethodGet, path, nil, out)
	return err
}

// Do sends in and reads out, both as JSON. Either may be nil.
func (c *Client) Do(ctx context.Context, method, path string, in, out any) (http.Header, error) {
	response, err := c.send(ctx, method, path, in)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	if out == nil {
		return response.Header, nil
	}
	if err := json.Unmarshal(body, out); err != nil {
		return nil, fmt.Errorf("%s does not answer as that kind of host does; check git config acop.host: %w",
			c.api+path, err)
	}
	return response.Header, nil
}

// longestLog is how many bytes of a log's end are kept.
const longestLog = 64 << 10

// Log returns the end of the text at a path, or "" if there is none.
func (c *Client) Log(ctx context.Context, path string) (string, error) {
	response, err := c.send(ctx, http.MethodGet, path, nil)
	if Refused(err, http.StatusNotFound) != nil {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var tail bytes.Buffer
	for {
		_, err := io.CopyN(&tail, response.Body, longestLog)
		tail.Next(max(0, tail.Len()-longestLog))
		if errors.Is(err, io.EOF) {
			return strings.ToValidUTF8(tail.String(), ""), nil
		}
		if err != nil {
			return "", err
		}
	}
}

func (c *Client) send(ctx context.Context, method, path string, in any) (*http.Response, error) {
	var body io.Reader
	if in != nil {
		encoded, err := json.Marshal(in)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(ctx, method, c.api+path, body)
	if err != nil {
		return nil, err
	}
	if in != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	return c.HTTP.Do(request)
}
