package mcpserver

import (
	"context"
	"net/url"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const rootsTimeout, progressInterval = 5 * time.Second, 2 * time.Second

// located is what a tool takes if it reads the checkout.
type located struct {
	Directory string `json:"directory,omitempty" jsonschema:"the worktree you work in"`
}

type callKey struct{}

type toolCall struct {
	request   *mcp.CallToolRequest
	directory string
}

func withCall(ctx context.Context, req *mcp.CallToolRequest, args reflect.Value) context.Context {
	call := toolCall{request: req}
	if field := args.FieldByName("Directory"); field.IsValid() {
		call.directory = field.String()
	}
	return context.WithValue(ctx, callKey{}, call)
}

// Place says where the caller of a tool works: the directory that it named, or else its client's roots,
// if it tells them.
func Place(ctx context.Context) (directory string, roots []string) {
	call, ok := ctx.Value(callKey{}).(toolCall)
	if !ok || call.directory != "" {
		return call.directory, nil
	}
	//nolint:staticcheck // The newest protocol drops roots, but today's clients offer them.
	if can := call.request.ClientCapabilities(); can == nil || can.RootsV2 == nil {
		return "", nil
	}
	ctx, cancel := context.WithTimeout(ctx, rootsTimeout)
	defer cancel()
	listed, err := call.request.Session.ListRoots(ctx, nil) //nolint:staticcheck // As above.
	if err != nil {
		return "", nil
	}
	for _, root := range listed.Roots {
		if address, err := url.Parse(root.URI); err == nil && address.Scheme == "file" && address.Path != "" {
			path := address.Path
			if drive := strings.TrimPrefix(path, "/"); filepath.VolumeName(drive) != "" {
				path = drive
			}
			roots = append(roots, filepath.FromSlash(path))
		}
	}
	return "", roots
}

// reportProgress tells a client that asked for it that the call goes on, at each tick. Many restart their timeout then.
func reportProgress(ctx context.Context, req *mcp.CallToolRequest, ticks <-chan time.Time) (stop func()) {
	token := req.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	done := make(chan struct{})
	var reporting sync.WaitGroup
	reporting.Go(func() {
		for count := 1.0; ; count++ {
			select {
			case <-done:
				return
			case <-ticks:
				// The call's outcome does not depend on this.
				_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
					ProgressToken: token, Progress: count, Message: "still working",
				})
			}
		}
	})
	return func() {
		close(done)
		reporting.Wait()
	}
}
