package gitstore

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func offlineStore() *Store {
	return &Store{
		options: Options{Remote: "origin", Ref: testRef, Progress: func(string) {}},
		home:    &home{gitDir: ".git"},
	}
}

func TestHostsReplies(t *testing.T) {
	const (
		http     = "fatal: unable to access 'https://example.com/a/b.git/': The requested URL returned error: "
		noAccess = "\nfatal: Could not read from remote repository.\n\nPlease make sure you have the correct access rights\n"
	)
	banner := "remote: 1\nremote: 2\nremote: 3\nremote: 4\nremote: 5\nremote: 6\nremote: 7\nremote: 8\nremote: 9\n"
	for _, c := range []struct {
		at      stage
		stderr  string
		kind    Kind
		passing bool
		// says is part of the message or the fix.
		says string
	}{
		{rejectedPush, "remote: fatal error in commit_refs", Unreachable, true, "commit_refs"},
		{rejectedPush, banner + "remote: Internal Server Error", Unreachable, true, "Internal Server Error"},
		{failedConnection, "remote: ====\nremote: ERROR: Internal API unreachable" + noAccess, Unreachable, true, "trouble: ERROR: Internal"},
		{failedConnection, "remote: The repository is temporarily read-only. Please try again later.\n" + http + "403", Unreachable, true, "later"},
		{failedConnection, http + "502", Unreachable, true, "502"},
		{failedConnection, "error: RPC failed; HTTP 504 curl 22", Unreachable, true, "504"},
		{failedConnection, http + "429", RateLimited, true, "429"},
		{failedConnection, "remote: You have exceeded a secondary rate limit\n" + http + "403", RateLimited, true, "secondary"},

		{rejectedPush, "remote: error: GH013: Repository rule violations found\nremote: Try again later", Refused, false, "exempt"},
		{rejectedPush, "remote: GitLab: You are not allowed to push code to protected branches on this project.", Refused, false, "exempt"},
		{rejectedPush, "remote: name a ticket and try again", Refused, false, "ticket"},
		{failedConnection, "ERROR: Repository not found." + noAccess, Refused, false, "git remote -v"},
		{failedConnection, "fatal: repository 'https://example.com/a/b.git/' not found", Refused, false, "git remote -v"},
		{failedConnection, "remote: The project you were looking for could not be found" + noAccess, Refused, false, "git remote -v"},
		{failedConnection, "ERROR: The key you are authenticating with has been marked as read only.", Refused, false, "write access"},
		{failedConnection, "remote: This deploy key does not have write access to this project.", Refused, false, "deploy key write"},
		{failedConnection, "ERROR: This repository was archived so it is read-only.", Refused, false, "unarchive"},
		{failedConnection, "ERROR: Permission to a/rate-limit.git denied to ann.", Refused, false, "denied to ann"},
		{failedConnection, "remote: You are not allowed to download code from this project.", Refused, false, "acop doctor"},
		{failedConnection, http + "403", Refused, false, "403"},
		{failedConnection, "Permission denied, please try again.", BadCredentials, false, "credentials"},

		{failedConnection, "ssh: Could not resolve hostname example.com: Temporary failure in name resolution", Unreachable, false, "resolve"},
		{failedConnection, "fatal: unable to access 'https://example.com/ratelimit/': Connection refused", Unreachable, false, "cannot reach"},
		{failedConnection, "12:00:00 trace: run_command: ssh ratelimit\nConnection closed by remote host", Unreachable, false, "closed"},
		{failedConnection, "error: unable to create temporary file: Read-only file system", Local, false, ".git"},
		{rejectedPush, "[remote rejected] (failed to update ref)", Busy, false, ".lock"},
		{rejectedPush, "[remote rejected] (unpacker error)\nremote: Read-only file system", Unreachable, false, "could not store"},
	} {
		got := offlineStore().interpret(c.at, connection{stderr: c.stderr})
		if got.Kind != c.kind || (got.trouble != nil) != c.passing || !strings.Contains(got.Message+got.Fix, c.says) {
			t.Errorf("%q gave %#v, want kind %d, passing %t and %q", c.stderr, *got, c.kind, c.passing, c.says)
		}
	}
}

func TestBackoffUsesTheTimeAndStopsShortOfTheDeadline(t *testing.T) {
	const took = time.Second
	for name, timeout := range map[string]time.Duration{"with a deadline": time.Minute, "without": 0} {
		synctest.Test(t, func(t *testing.T) {
			ctx, allowed := t.Context(), longestTrouble
			if timeout > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, timeout)
				defer cancel()
				allowed = timeout
			}
			s, began, tries := offlineStore(), time.Now(), 0
			s.dir = t.TempDir()
			outage := s.interpret(failedConnection, connection{stderr: "Internal Server Error", took: took})
			_, err := s.retry(ctx, func() (Hash, error) {
				tries++
				time.Sleep(took)
				return "", outage
			})
			if left := allowed - time.Since(began); !errors.Is(err, outage) || left < 0 || left > 3*took {
				t.Errorf("%s: got %v with %s left, want the host's words just before the end", name, err, left)
			}
			if tries < 6 || tries > 30 {
				t.Errorf("%s: %d tries in %s", name, tries, allowed)
			}
		})
	}
}
