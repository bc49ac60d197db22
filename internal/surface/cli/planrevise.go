package cli

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"acop/internal/agent"
	"acop/internal/engine"
	"acop/internal/goal"
	"acop/internal/plan"
	"acop/internal/strict"
	"acop/lease"
)

// briefRevision adds a document, and what has become of its items, to a request and its brief. board may be nil.
func (a *app) briefRevision(
	ctx context.Context, board engine.Service, name string, request *goal.Request,
	brief *agent.PlanBrief,
) (err error) {
	info, err := os.Stat(a.path(name))
	isFolder, isFile := err == nil && info.IsDir(), err == nil && info.Mode().IsRegular()
	if !isFolder {
		if brief.Document, err = readFile(ctx, a, name, a.readDocument); err != nil {
			return err
		}
	}
	var file plan.File
	if isFolder || isFile {
		path, failure := filepath.Abs(a.path(name))
		if failure != nil {
			return failure
		}
		request.Revises = plan.NameOf(path)
		file, err = a.readPlan(ctx, plan.Detect, name)
	} else {
		file, err = plan.Detect.Read(name, strings.NewReader(brief.Document))
	}
	if err != nil && isFolder {
		return err
	}
	if file.Source != nil {
		request.Revises = file.Source.Name
	}
	if err == nil && board != nil {
		file.Drafts, err = goal.Match(ctx, board, file)
	}
	if err != nil {
		brief.Unreadable = err.Error()
	}
	if err != nil && board != nil && (isFolder || engine.Direct(board) != nil) {
		if isFolder {
			return err
		}
		if file.Drafts, err = goal.Remembered(ctx, engine.Direct(board), request.Revises); err != nil {
			return err
		}
	}
	if isFolder {
		brief.Document = goal.Outline(file.Drafts)
	}
	// A revision stays with the goal that it was planned for.
	asked := cmp.Or(string(request.Goal), "Carry out the plan")
	request.Goal = cmp.Or(goal.Of(brief.Document), goal.New(asked+" (from "+name+")"))
	if err := request.Recall(ctx, board, file.Drafts); err != nil {
		return err
	}
	brief.Items = request.News()
	return nil
}

func (a *app) readDocument(name string, r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, goal.LargestText+1))
	if err != nil {
		return "", unreadable(name, err.Error())
	}
	if len(data) > goal.LargestText {
		return "", lease.Errorf(lease.CodeLimit, "%s is larger than the %d MiB that a planner is given", name,
			goal.LargestText>>20).Hint("split it")
	}
	if data, err = plan.Encoding(a.encoding).ReadText(bytes.NewReader(data)); err != nil {
		return "", strict.InFile(name, err)
	}
	if strings.TrimSpace(string(data)) == "" {
		return "", unreadable(name, "it is empty")
	}
	return string(data), nil
}
