package run

import (
	"context"
	"time"

	"acop/internal/engine"
	"acop/internal/run/survey"
)

// surveyed is how many ready and blocked items a survey reads, beyond one for each job.
const surveyed = 50

// boardSource is the [Source] of a real board, in this clone or behind a server.
type boardSource struct {
	board   engine.Service
	request survey.Request
	jobs    int
}

func (s boardSource) Survey(ctx context.Context, fresh, whole bool) (*survey.Snapshot, error) {
	req := s.request
	if !whole {
		req.Limit = surveyed + s.jobs
	}
	if tip, _ := s.Seen(); !fresh && tip != "" {
		return survey.Seen(ctx, engine.Direct(s.board), req)
	}
	return survey.Survey.Call(ctx, s.board, req)
}

func (s boardSource) Seen() (string, time.Time) {
	direct := engine.Direct(s.board)
	if direct == nil {
		return "", time.Time{}
	}
	tree, heard, err := direct.Store().LastSeen()
	if err != nil {
		return "", time.Time{} // The next survey asks the owner, and reports what is wrong.
	}
	return string(tree.Commit()), heard
}
