package server

import (
	"context"
	"net/http"

	"acop/internal/admin/enroll"
	"acop/internal/engine"
	"acop/internal/surface/web"
)

// LocalHandler returns everything that acop ui answers, which is the pages alone, and the address from its root that
// lets one browser in.
func LocalHandler(ctx context.Context, board *engine.Board, options Options) (http.Handler, string, error) {
	site := web.New(board, enroll.NewQueue(options.Now), options.Now, false)
	site.CheckHost = checkLocalHost
	site.Patience = options.Patience
	entrance, err := site.KeepForThisClone(ctx)
	if err != nil {
		return nil, "", err
	}
	mux := http.NewServeMux()
	site.Mount(mux)
	return site.BehindSecretPath(loggedAndUncached(options, mux)), entrance, nil
}
