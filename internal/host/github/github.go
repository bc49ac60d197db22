// Package github is the client for github.com and GitHub Enterprise.
//
// It uses the REST API, with conditional requests, and GraphQL for what that does not tell or tells dearly.
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	rest "github.com/google/go-github/v93/github"

	"acop/internal/host"
)

// pageSize is the most that GitHub gives at once.
const pageSize = 100

type client struct {
	api *rest.Client
	// downloads has no token.
	downloads   *http.Client
	graphURL    string
	owner, name string

	mu      sync.Mutex
	threads map[int]threadMemo
	// edits is replaced whole, and never changed.
	edits map[int]*editMemo
}

// New returns a client, without calling the host.
func New(address host.Address) (host.Host, error) {
	owner, name, _ := strings.Cut(address.Repository, "/")
	if owner == "" || name == "" || strings.Contains(name, "/") {
		return nil, fmt.Errorf(
			"%q is not a repository on GitHub: the remote's path must be OWNER/NAME",
			address.Repository,
		)
	}
	restURL, graphURL, err := endpoints(address.Site)
	if err != nil {
		return nil, err
	}
	api, err := rest.NewClient(
		rest.WithHTTPClient(&http.Client{Transport: &transport{}, Timeout: time.Minute, CheckRedirect: keepMethod}),
		rest.WithURLs(&restURL, &restURL), rest.WithAuthToken(address.Token), rest.WithUserAgent("acop"),
		// The caller is told when a limit ends, and does the waiting.
		rest.WithDisableRateLimitCheck(),
	)
	if err != nil {
		return nil, fmt.Errorf("connecting to GitHub: %w", err)
	}
	return &client{
		api: api, downloads: &http.Client{Timeout: 5 * time.Minute}, graphURL: graphURL, owner: owner, name: name,
		threads: map[int]threadMemo{},
	}, nil
}

// endpoints finds the two APIs. GitHub's own sites have them on a host of their own.
func endpoints(site string) (restURL, graphURL string, err error) {
	parsed, err := url.Parse(site)
	if err != nil || parsed.Host == "" {
		return "", "", errors.New("the address of GitHub's site must have a scheme and a host")
	}
	name := strings.ToLower(parsed.Hostname())
	if name == "www.github.com" || name == "ssh.github.com" {
		name = "github.com"
	}
	if name == "github.com" || strings.HasSuffix(name, ".ghe.com") {
		return "https://api." + name + "/", "https://api." + name + "/graphql", nil
	}
	site = strings.TrimSuffix(site, "/")
	return site + "/api/v3/", site + "/api/graphql", nil
}

// keepMethod stops a redirect that would turn a write into a read, and so report success with nothing done.
func keepMethod(next *http.Request, via []*http.Request) error {
	if next.Method != via[0].Method || len(via) >= 10 {
		return &refusal{status: next.Response.StatusCode, message: "the repository has moved: correct the remote's URL"}
	}
	return nil
}

func (c *client) Self(ctx context.Context) (string, error) {
	user, _, err := c.api.Users.Get(ctx, "")
	if refusedWith(err, http.StatusForbidden) && strings.Contains(err.Error(), "by integration") {
		return "", nil
	}
	return user.GetLogin(), explain(err, needsMetadata)
}

func (c *client) CanWrite(ctx context.Context, login string) (bool, error) {
	if login == "" {
		return false, nil
	}
	level, _, err := c.api.Repositories.GetPermissionLevel(ctx, c.owner, c.name, url.PathEscape(login))
	if refusedWith(err, http.StatusNotFound) {
		return false, nil
	}
	// The role of a maintainer is given as write, and that of a triager as read.
	return level.GetPermission() == "admin" || level.GetPermission() == "write", explain(err, needsMetadata)
}

// all reads a list to its end.
func all[T any](list iter.Seq2[T, error], needs string) (items []T, err error) {
	for item, err := range list {
		if err != nil {
			return nil, explain(err, needs)
		}
		items = append(items, item)
	}
	return items, nil
}

func fullPages() *rest.ListOptions { return &rest.ListOptions{PerPage: pageSize} }

// login gives a deleted user the name that GitHub's pages do.
func login(user *rest.User) string { return cmp.Or(user.GetLogin(), ghost) }

const ghost = "ghost"
