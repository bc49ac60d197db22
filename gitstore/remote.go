package gitstore

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"acop/internal/git"
	"acop/internal/secret"
)

const (
	// The store talks to a remote of its own making. The user's may mirror,
	// filter, or push to two places.
	boardRemote = "acop-board"
	// Fetches are stored below this, so that a bad tip never replaces the good copy.
	incomingPrefix = "refs/acop/incoming/"
)

type remoteOwner struct {
	*Store
	git git.Runner
	url string
}

func newRemoteOwner(s *Store) (owner, error) {
	o := remoteOwner{Store: s, url: s.repo.CommonDir}
	settings := []git.Setting{
		{
			Key:   "push.negotiate",
			Value: "false",
		},
		{Key: "push.pushOption", Value: ""},
		{Key: "pack.useBitmaps", Value: "false"},
		{
			Key:   "fetch.writeCommitGraph",
			Value: "false",
		},
		{Key: "fetch.pruneTags", Value: "false"},
		{Key: "color.ui", Value: "never"},
	}
	theirs, ours := "remote."+s.options.Remote+".", "remote."+boardRemote+"."
	if s.options.Remote != "" {
		urls := s.repo.Configuration().URLs(theirs + "url")
		if len(urls) == 0 {
			return nil, failure(NoRepository, "this repository has no remote named %s", s.options.Remote)
		}
		o.url = urls[0]
		for _, key := range []string{"receivepack", "uploadpack", "proxy", "proxyauthmethod", "vcs"} {
			if values := s.repo.Configuration().All(theirs + key); len(values) > 0 {
				settings = append(settings, git.Setting{Key: ours + key, Value: values[0]})
			}
		}
	}
	o.git = s.home.git.WithConfig(append(settings, git.Setting{Key: ours + "url", Value: o.url})...)
	routes, from := s.repo.Configuration().PushRoutes(theirs+"pushurl", o.url), s.repo.Configuration().Expand(o.url)
	for _, route := range routes {
		if s.repo.Configuration().SameAddress(from, route.URL) {
			return o.through(route), nil
		}
	}
	return splitOwner{o, routes}, nil
}

func (o remoteOwner) address() string {
	if o.options.Remote == "" {
		return ""
	}
	return secret.Redact(o.url)
}

func (o remoteOwner) fetch(ctx context.Context, known Hash, depth int, also ...string) (Hash, error) {
	incoming := o.incomingRef(int(o.generation.Load()))
	o.clearOwnLock(incoming)
	o.clearSharedLocks(ctx, "shallow")
	o.objects.packed.warm()
	args := []string{
		"fetch",
		"--progress",
		"--no-tags",
		"--no-prune",
		"--no-write-fetch-head",
		"--no-recurse-submodules",
		"--no-auto-gc",
	}
	runner := o.git
	if known == "" {
		// None of the user's branches has anything in common with the board.
		runner = runner.WithConfig(git.Setting{Key: "fetch.negotiationAlgorithm", Value: "noop"})
	} else {
		args = append(args, "--negotiation-tip="+string(known))
	}
	if o.objects.keeping.Load() {
		// git keeps a fetched pack until the ref has moved, but not loose objects.
		runner = runner.WithConfig(git.Setting{Key: "fetch.unpackLimit", Value: "1"})
	}
	if depth > 0 {
		args = append(args, "--depth="+strconv.Itoa(depth))
	}
	if len(also) > 0 {
		args = append(args, "--prune")
	}
	conn := o.connect(
		ctx,
		runner,
		"fetching the board",
		slices.Concat(args, []string{boardRemote, "+" + o.options.Ref + ":" + incoming}, also)...)
	switch {
	case conn.err == nil:
		tip, err := o.objects.resolve(incoming)
		if tip == "" && err == nil {
			err = failure(Unreachable, "%s did not deliver the board: %s", o.place(), git.Complaint(conn.stderr))
		}
		return tip, err
	case strings.Contains(conn.stderr, "fatal: couldn't find remote ref"):
		return "", nil
	case known != "" && strings.Contains(conn.stderr, "object "+string(known)+" does not exist"):
		return o.fetch(ctx, "", depth, also...) // It was pruned after this process had read it.
	case strings.Contains(conn.stderr, "unable to resolve reference '"+incoming+"'\n"):
		// A process that took over while this one was stopped has deleted the ref. git gives a reason if it is broken.
		return "", failure(Busy, "another acop process took over during the fetch: %s", git.Complaint(conn.stderr))
	case mentions(conn.stderr, "but expected", "reference already exists", "incorrect old value", ".lock': file exists"):
		// The fetch of a killed process outlives it for a moment.
		return "", failure(
			Busy,
			"another git process is writing here; if none is running, remove its .lock file: %s",
			git.Complaint(conn.stderr),
		)
	}
	if pruned := prunedFailure(conn.stderr); pruned != nil && !conn.stopped {
		o.dropBroken(ctx, conn.stderr, incoming, o.localRef)
		return "", pruned
	}
	return "", o.diagnose(conn)
}

// pushReply is the outcome of one git push, and the reason for each ref that was rejected.
type pushReply struct {
	pushResult
	conn    connection
	reasons map[string]string
}

// send makes one git push.
func (o remoteOwner) send(ctx context.Context, runner git.Runner, updates []RefUpdate, flags ...string) pushReply {
	// With this refspec git moves the local ref too, which saves a process.
	runner = runner.WithConfig(git.Setting{Key: "remote." + boardRemote + ".fetch", Value: "+" + o.options.Ref + ":" + o.localRef}).
		WithEnv("GIT_TRACE=1")
	flags = append([]string{"--porcelain", "--progress"}, flags...)
	var refspecs []string
	for _, u := range updates {
		refspec := string(u.New) + ":" + u.Ref
		if !u.AnyOld {
			flags = append(flags, "--force-with-lease="+u.Ref+":"+string(u.Old))
		} else if !u.isBranch() {
			refspec = "+" + refspec
		}
		refspecs = append(refspecs, refspec)
	}
	conn := o.connect(ctx, runner, "pushing the board", pushAllArgs(refspecs, flags)...)
	reply := pushReply{pushResult{sent: true}, conn, map[string]string{}}
	if conn.err == nil {
		return reply
	}
	reply.sent, reply.err = mayHaveSent(conn), o.diagnose(conn)
	var reasons []string
	for line := range strings.Lines(conn.stdout) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		if len(fields) == 3 && fields[0] == "!" && strings.Contains(fields[2], "rejected]") {
			_, ref, _ := strings.Cut(fields[1], ":")
			reply.reasons[ref], reasons = fields[2], append(reasons, fields[2])
		}
	}
	if len(reasons) > 0 {
		reply.rejected, reply.err = true, o.rejection(strings.Join(reasons, "\n"), conn)
	}
	if pruned := prunedFailure(conn.stderr); pruned != nil && !conn.stopped {
		reply.err = pruned
	}
	return reply
}

// pushArgs pushes one commit to one ref. No commit deletes the ref.
func pushArgs(commit, ref string, flags ...string) []string {
	return pushAllArgs([]string{commit + ":" + ref}, flags)
}

// pushAllArgs pushes the refspecs and does nothing else, whatever the user has configured.
func pushAllArgs(refspecs, flags []string) []string {
	return slices.Concat([]string{"push", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"},
		flags, []string{boardRemote}, refspecs)
}

// mayHaveSent reads git's trace. A remote changes nothing before it has a pack,
// so a push that never started pack-objects cannot have been accepted.
func mayHaveSent(conn connection) bool {
	if !strings.Contains(conn.stderr, "trace: built-in: git push") || (conn.stopped && !git.StopsWholeConnection) {
		return conn.started
	}
	for line := range strings.Lines(conn.stderr) {
		_, command, _ := strings.Cut(line, "trace: run_command: ")
		_, helper, usesHelper := strings.Cut(command, "git remote-")
		// Other remote helpers may send commits in their own way.
		otherHelper := usesHelper && !strings.HasPrefix(helper, "http") && !strings.HasPrefix(helper, "ext ")
		if otherHelper || strings.Contains(command, "pack-objects") {
			return true
		}
	}
	return false
}
