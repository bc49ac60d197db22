// Package gitea is a repository on Gitea or Forgejo as a [host.Host].
package gitea

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"sync"

	sdk "code.gitea.io/sdk/gitea"

	"acop/internal/host"
	"acop/internal/host/rest"
)

const needs = "the scopes write:repository, write:issue, read:user and read:organization, " +
	"and a user who may write to the repository"

type client struct {
	// rest makes the few calls that the SDK lacks or gets wrong.
	rest              *rest.Client
	site, owner, name string

	mu sync.Mutex
	// newest has the last request from each branch, among those up to the number listed.
	newest map[string]int64
	listed int64
	// doubts and behind are by a request's number. See [client.readiness].
	doubts map[int]doubt
	behind map[int]string
}

// New returns a client. It makes no call.
func New(address host.Address) (host.Host, error) {
	owner, name, ok := strings.Cut(address.Repository, "/")
	if !ok || strings.Contains(name, "/") {
		return nil, fmt.Errorf("a repository on Gitea is OWNER/NAME, and %q is not", address.Repository)
	}
	authorization := "token " + address.Token
	if address.User != "" {
		authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(address.User+":"+address.Token))
	}
	api, err := rest.New(address.Site+"/api/v1", authorization, needs)
	if err != nil {
		return nil, err
	}
	return &client{
		rest: api, site: address.Site, owner: owner, name: name,
		newest: map[string]int64{}, doubts: map[int]doubt{}, behind: map[int]string{},
	}, nil
}

// api is new for each use, since the SDK keeps the context in its client.
func (c *client) api(ctx context.Context) *sdk.Client {
	// Only asking for the version can fail, and that is off: Forgejo's numbers are not Gitea's.
	api, _ := sdk.NewClient(c.site, sdk.SetGiteaVersion(""), sdk.SetHTTPClient(c.rest.HTTP), sdk.SetContext(ctx))
	return api
}

// path is one under the repository's, for [client.rest].
func (c *client) path(format string, args ...any) string {
	return "/repos/" + url.PathEscape(c.owner) + "/" + url.PathEscape(c.name) + fmt.Sprintf(format, args...)
}

const pageSize = 50

// all reads pages until one has nothing new. Nothing else marks the end of every list: a site may set a smaller page,
// some lists are filtered after paging, some give a wrong total, and some ignore the page.
func all[T any](id func(T) int64, read func(sdk.ListOptions) ([]T, error)) ([]T, error) {
	var list []T
	seen := map[int64]bool{}
	for page := 1; ; page++ {
		items, err := read(sdk.ListOptions{Page: page, PageSize: pageSize})
		if err != nil {
			return nil, err
		}
		had := len(list)
		for _, item := range items {
			if !seen[id(item)] {
				seen[id(item)] = true
				list = append(list, item)
			}
		}
		if len(list) == had {
			return list, nil
		}
	}
}

func query(page sdk.ListOptions) string {
	return fmt.Sprintf("page=%d&limit=%d", page.Page, page.PageSize)
}

// value drops the SDK's response, of which the transport has made an error if need be.
func value[T any](result T, _ *sdk.Response, err error) (T, error) { return result, err }

// login is "" for a user who is gone.
func login(user *sdk.User) string {
	if user == nil {
		return ""
	}
	return user.UserName
}
