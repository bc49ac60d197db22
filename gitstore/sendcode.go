package gitstore

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"acop/internal/git"
)

// sendCode is send for a push that carries the user's commits. board is a commit that the remote's board is at.
//
// git leaves out of a push only what lies below those of the remote's tips that it has. Once the remote's
// branches have moved, it would send their whole history, and push.negotiate costs a second connection.
// So for this push alone, the commits that came from the remote are grafted below the board's tip.
func (o remoteOwner) sendCode(ctx context.Context, board Hash, updates []RefUpdate, flags ...string) pushReply {
	dir, err := os.MkdirTemp(o.dir, "push-")
	if err != nil {
		return pushReply{pushResult: pushResult{err: failure(Local, "cannot prepare the push: %v", err)}}
	}
	defer func() { _ = os.RemoveAll(dir) }()
	listed, _ := os.ReadFile(filepath.Join(o.repo.CommonDir, "shallow"))
	shallow := strings.Fields(string(listed))
	known := slices.Concat(shallow, o.trackedTips(ctx))
	runner := o.git.WithConfig(git.Setting{Key: "advice.graftFileDeprecated", Value: "false"})
	if o.home.private {
		runner = runner.WithEnv("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strconv.Quote(o.repo.ObjectsDir()))
		shallow = append(shallow, o.shallowCommits()...)
	}
	// git ignores the graft of a shallow commit.
	isBoard := func(id string) bool { return id == string(board) }
	shallow, known = slices.DeleteFunc(shallow, isBoard), slices.DeleteFunc(known, isBoard)
	grafts, boundary := filepath.Join(dir, "grafts"), filepath.Join(dir, "shallow")
	runner = runner.WithEnv("GIT_GRAFT_FILE="+grafts, "GIT_SHALLOW_FILE="+boundary)

	try := func(parents []string) pushReply {
		var err error
		if board != "" {
			err = os.WriteFile(
				grafts,
				[]byte(strings.Join(append([]string{string(board)}, parents...), " ")+"\n"),
				0o666,
			)
		}
		if len(shallow) > 0 {
			err = errors.Join(err, os.WriteFile(boundary, []byte(strings.Join(shallow, "\n")+"\n"), 0o666))
		}
		if err != nil {
			return pushReply{pushResult: pushResult{err: failure(Local, "cannot prepare the push: %v", err)}}
		}
		return o.send(ctx, runner, updates, flags...)
	}
	reply := try(known)
	// The remote may have dropped a branch since, and pruned its commits.
	if reply.rejected && len(known) > 0 && mentions(reply.conn.stdout, "missing", "unpack", "shallow") {
		return try(nil)
	}
	return reply
}

// trackedTips returns where the remote's branches were when this clone last saw them.
func (o remoteOwner) trackedTips(ctx context.Context) []string {
	if o.options.Remote == "" {
		return nil
	}
	tips, err := o.repo.Refs(ctx, "refs/remotes/"+o.options.Remote+"/")
	if err != nil {
		return nil // The push is then only larger.
	}
	return slices.Sorted(maps.Values(tips))
}
