//go:build unix

package github_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"acop/fixtures"
	"acop/fixtures/hosts"
	"acop/internal/host"
	"acop/internal/host/github"
)

func TestMain(m *testing.M) {
	defer fixtures.Isolate()()
	m.Run()
}

// site has a main that demands the check ci.
type site struct {
	*hosts.GitHubStandIn
	t      *testing.T
	client host.Host
	clone  string
}

func start(t *testing.T, user string, traits hosts.GitHubTraits) *site {
	s := &site{GitHubStandIn: hosts.NewGitHub(t, traits), t: t}
	s.Protect(t, "ci")
	s.Configure(func(settings *hosts.Settings) { settings.UnknownFor = 0 })
	s.client, s.clone = s.as(user), fixtures.Clone(t, s.RemoteURL(hosts.Shipper))
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func (s *site) as(user string) host.Host {
	client, err := github.New(s.Address(user))
	must(s.t, err)
	return client
}

func (s *site) commit(base, file, text string) {
	fixtures.Git(s.t, s.clone, "checkout", "-q", "--detach", "origin/"+base)
	must(s.t, os.WriteFile(filepath.Join(s.clone, file), []byte(text), 0o600))
	fixtures.Git(s.t, s.clone, "add", ".")
	fixtures.Git(s.t, s.clone, "commit", "-qm", text)
}

func (s *site) open(branch, base, file string) *host.Request {
	s.commit(base, file, branch)
	fixtures.Git(s.t, s.clone, "push", "-q", "origin", "HEAD:refs/heads/"+branch)
	request, err := s.client.Open(s.t.Context(), host.Draft{Branch: branch, Base: base, Title: branch})
	must(s.t, err)
	return request
}

func (s *site) look(request *host.Request) host.Request {
	s.t.Helper()
	found, err := s.client.Requests(s.t.Context(), []int{request.Number})
	must(s.t, err)
	return found[0]
}

func (s *site) satisfy(request *host.Request) {
	s.Report(s.t, request.Head, "ci", host.Passed, "")
	s.Approve(s.t, hosts.Reviewer, request.Number)
}

func (s *site) merge(request *host.Request) error {
	return s.client.Merge(s.t.Context(), request.Number,
		host.Merge{Head: request.Head, Method: host.MethodSquash, Subject: "Subject", Body: "Body"})
}

func TestMergeBypassesNoRule(t *testing.T) {
	for _, traits := range []hosts.GitHubTraits{{}, {NoAsync: true, Classic: true}} {
		for _, queue := range []bool{false, true} {
			t.Run(fmt.Sprintf("%+v queue=%v", traits, queue), func(t *testing.T) {
				s := start(t, hosts.Administrator, traits)
				s.Configure(func(settings *hosts.Settings) { settings.Queue = queue })
				request := s.open("acop/a", "main", "a")
				equal(t, "unapproved", errors.Is(s.merge(request), host.ErrNotYet), true)
				s.satisfy(request)
				other := *request
				other.Head = strings.Repeat("1", 40)
				equal(t, "another head", errors.Is(s.merge(&other), host.ErrNotYet), true)
				must(t, s.merge(request))
				if queue {
					equal(t, "readiness", s.look(request).Readiness, host.Queued)
					must(t, s.merge(request))
					s.RunQueue(t)
				} else {
					equal(t, "message", fixtures.Git(t, s.Dir, "log", "-1", "--format=%B"), "Subject\n\nBody")
				}
				merged := s.look(request)
				equal(t, "merger", merged.MergedBy, hosts.Administrator)
				equal(t, "commit", merged.MergeCommit, fixtures.Git(t, s.Dir, "rev-parse", "main"))
				must(t, s.merge(request))
			})
		}
	}
}

func TestMergeLosesToAPushAtTheLastMoment(t *testing.T) {
	for _, traits := range []hosts.GitHubTraits{{}, {NoAsync: true}} {
		s := start(t, hosts.Administrator, traits)
		request := s.open("a", "main", "a")
		s.satisfy(request)
		s.commit("a", "a", "later")
		s.Hook(func(call hosts.Call) {
			if call.Method == http.MethodPut {
				fixtures.Git(t, s.clone, "push", "-q", "origin", "HEAD:a")
			}
		}, nil)
		equal(t, "refused", errors.Is(s.merge(request), host.ErrNotYet), true)
		equal(t, "state", s.look(request).State, host.Open)
	}
}

func TestReadinessAndStacks(t *testing.T) {
	s := start(t, hosts.Shipper, hosts.GitHubTraits{Stacks: true})
	first, rival, apart := s.open("a", "main", "a"), s.open("b", "main", "a"), s.open("c", "main", "c")
	above := s.open("d", "a", "d")
	equal(t, "above in a stack", errors.Is(s.merge(above), host.ErrNotYet), true)
	s.satisfy(first)
	s.Configure(func(settings *hosts.Settings) {
		settings.UnknownFor, settings.UpToDate, settings.Methods = 1, true, []string{host.MethodMerge}
	})
	if err := s.merge(first); err == nil || !strings.Contains(err.Error(), "set land.method to merge") {
		t.Errorf("a method that is not allowed: %v", err)
	}
	s.Merge(t, hosts.Reviewer, first.Number, host.MethodMerge)
	for request, want := range map[*host.Request]host.Readiness{rival: host.Conflicted, apart: host.Behind} {
		equal(t, "at first", s.look(request).Readiness, host.Unknown)
		equal(t, "then", s.look(request).Readiness, want)
	}
	moved := host.Draft{Branch: "d", Base: "main", Title: "Moved", Body: "Text"}
	must(t, s.client.Edit(t.Context(), above.Number, moved))
	s.Close(t, hosts.Reviewer, above.Number)
	must(t, s.client.Edit(t.Context(), above.Number, moved))
	found, err := s.client.Find(t.Context(), "d")
	must(t, err)
	equal(t, "found", fmt.Sprint(found.Draft, found.State), fmt.Sprint(moved, host.Closed))
	found, err = s.client.Find(t.Context(), "none")
	must(t, err)
	equal(t, "not found", found, nil)
}

func TestChecksAndReviewsAreTheLatestOnAnyNumberOfPages(t *testing.T) {
	s := start(t, hosts.Shipper, hosts.GitHubTraits{})
	request := s.open("a", "main", "a")
	s.Report(t, request.Head, "lint", host.Failed, "")
	s.Report(t, request.Head, "ci", host.Passed, "")
	s.Report(t, request.Head, "ci", host.Pending, "")
	s.Report(
		t,
		request.Head,
		"ci",
		host.Failed,
		strings.Repeat("noise\n", 80_000)+"FAIL\n##[error]Exit 1\nCleaning up\n",
	)
	for _, state := range []host.CheckState{host.Pending, host.Passed} {
		status := host.Check{Name: "ci", State: state, Summary: strings.Repeat("é", 200)}
		must(t, s.client.SetStatus(t.Context(), request.Head, status))
	}
	s.RequestChanges(t, hosts.Reviewer, request.Number, "No")
	s.RequestChanges(t, hosts.Administrator, request.Number, "No")
	s.Dismiss(t, hosts.Administrator, request.Number)
	s.Approve(t, hosts.App, request.Number)
	s.Approve(t, hosts.Reviewer, request.Number)
	paged := s.look(request)
	s.Configure(func(settings *hosts.Settings) { settings.PageSize = 100 })
	equal(t, "on one page", s.look(request), paged)
	var got []string
	for _, check := range paged.Checks {
		got = append(got, fmt.Sprint(check.Name, " ", check.State, " ", check.Optional))
	}
	for _, review := range paged.Reviews {
		got = append(got, fmt.Sprint(review.Author, " ", review.Approves && review.Commit == request.Head))
	}
	equal(t, "state", got,
		[]string{"ci failed false", "lint failed true", "ci passed false", "app[bot] true", "reviewer true"})
	log, err := s.client.Log(t.Context(), paged.Checks[0])
	must(t, err)
	equal(t, "the log's end", log[len(log)-26:], "noise\nFAIL\n##[error]Exit 1")
	equal(t, "the log's length", len(log), 64<<10)
}

func TestFeedback(t *testing.T) {
	s := start(t, hosts.Shipper, hosts.GitHubTraits{})
	request := s.open("a", "main", "a")
	read := func() (texts []string, comments []host.Comment) {
		s.look(request)
		comments, err := s.client.Feedback(t.Context(), request.Number)
		must(t, err)
		for _, c := range comments {
			texts = append(texts, fmt.Sprint(c.Body, " ", c.Line, " ", c.Resolved))
		}
		return texts, comments
	}
	line := host.Comment{Body: "Here", Path: "a", Line: 1}
	s.RequestChanges(t, hosts.Reviewer, request.Number, "No", line)
	_, comments := read()
	must(t, s.client.Reply(t.Context(), request.Number, comments[1].Thread, "Done"))
	must(t, s.client.Reply(t.Context(), request.Number, "", "Pushed"))
	s.Resolve(t, request.Number)
	texts, comments := read()
	equal(t, "feedback", texts, []string{"No 0 false", "Here 1 true", "Done 1 true", "Pushed 0 false"})
	equal(t, "thread", comments[2].Thread, comments[1].Thread)
	s.RequestChanges(t, hosts.Reviewer, request.Number, "", line, line, line)
	s.Resolve(t, request.Number)
	texts, _ = read()
	equal(t, "a second page of threads", texts[4:], []string{"Here 1 true", "Here 1 true", "Here 1 true"})

	// A full page keeps its tag when the list grows.
	s.Configure(func(settings *hosts.Settings) { settings.PageSize = 100 })
	for range 99 {
		s.Comment(t, hosts.Reviewer, request.Number, "More")
	}
	read()
	s.Comment(t, hosts.Reviewer, request.Number, "Last")
	texts, _ = read()
	equal(t, "beyond a full page", texts[len(texts)-1], "Last 0 false")
}

func TestIssues(t *testing.T) {
	s := start(t, hosts.Shipper, hosts.GitHubTraits{})
	for _, user := range []string{hosts.Reviewer, hosts.Stranger, hosts.Reviewer, hosts.Reviewer, hosts.Reviewer} {
		s.Label(t, user, s.OpenIssue(t, hosts.Stranger, "Title", "Body"), "Agent")
	}
	s.OpenIssue(t, hosts.Reviewer, "Unlabelled", "")
	s.CommentOnIssue(t, hosts.Reviewer, 1, "Note")
	s.EditIssue(t, 2, "Other", "Other")
	s.Label(t, hosts.Administrator, 2, "agent")
	s.EditIssue(t, 3, "Other", "Body")
	s.EditIssue(t, 4, "Title", "Other")
	for range 2 {
		must(t, s.client.CloseIssue(t.Context(), 5))
	}
	issues, err := s.client.Issues(t.Context(), "agent")
	must(t, err)
	var got []string
	for _, issue := range issues {
		got = append(got, fmt.Sprint(issue.LabelledBy, " ", issue.Reworded, " ", len(issue.Comments)))
	}
	equal(t, "issues", got, []string{"reviewer false 1", "administrator false 0", "reviewer true 0", "reviewer true 0"})

	before := s.Spent()
	again, err := s.client.Issues(t.Context(), "agent")
	must(t, err)
	equal(t, "a second look", again, issues)
	equal(t, "its cost", s.Spent()-before, 0)
	s.EditIssue(t, 1, "Title", "Other")
	again, err = s.client.Issues(t.Context(), "agent")
	must(t, err)
	equal(t, "a later edit", again[0].Reworded, true)
}

func TestRulesAndUsers(t *testing.T) {
	for _, c := range []struct {
		user, self       string
		classic, refuses bool
		approvals        int
	}{
		{hosts.Shipper, hosts.Shipper, false, true, 1},
		{hosts.Shipper, hosts.Shipper, true, false, 0},
		{hosts.Administrator, hosts.Administrator, true, false, 1},
		{hosts.Stranger, hosts.Stranger, true, true, 0},
		{hosts.App, "", true, false, 0},
	} {
		forge := hosts.NewGitHub(t, hosts.GitHubTraits{Classic: c.classic})
		forge.Protect(t, "ci")
		client, err := github.New(forge.Address(c.user))
		must(t, err)
		rules, err := client.Rules(t.Context(), "main")
		must(t, err)
		equal(t, fmt.Sprint(c), rules, host.Rules{
			Protected: true, RefusesPush: c.refuses, Checks: []string{"ci"}, Approvals: c.approvals,
			Methods: []string{"squash", "merge", "rebase"},
		})
		rules, err = client.Rules(t.Context(), "not/yet")
		must(t, err)
		equal(t, "a new branch is protected", rules.Protected, false)
		self, err := client.Self(t.Context())
		must(t, err)
		equal(t, "self", self, c.self)
		for user, want := range map[string]bool{hosts.Reviewer: true, hosts.Stranger: false, hosts.App: false, "x": false} {
			can, err := client.CanWrite(t.Context(), user)
			must(t, err)
			equal(t, user+" can write", can, want)
		}
	}
}

func TestFailuresSayWhatMendsThem(t *testing.T) {
	s := start(t, hosts.Shipper, hosts.GitHubTraits{})
	request, ctx := s.open("a", "main", "a"), t.Context()
	s.satisfy(request)
	check := s.look(request).Checks[0]
	errOf := func(_ any, err error) error { return err }
	look := func() error { return errOf(s.client.Requests(ctx, []int{request.Number})) }
	for _, c := range []struct {
		fault hosts.Fault
		wait  time.Duration
	}{
		{hosts.Fault{Status: http.StatusBadGateway}, 0},
		{hosts.Fault{Status: http.StatusTooManyRequests, Wait: time.Hour}, time.Hour},
		{hosts.Fault{Status: http.StatusTooManyRequests, Wait: 5 * time.Minute, Secondary: true}, 5 * time.Minute},
		{hosts.Fault{Status: http.StatusTooManyRequests, Secondary: true}, time.Minute},
	} {
		for _, call := range []func() error{look, func() error { return errOf(s.client.Self(ctx)) }} {
			s.Fail(c.fault)
			unavailable, ok := errors.AsType[*host.UnavailableError](call())
			if !ok {
				t.Fatalf("%+v did not make the host unavailable", c.fault)
			}
			equal(t, "wait", max(0, time.Until(unavailable.Until)).Round(time.Minute), c.wait)
		}
	}
	for _, c := range []struct {
		permission hosts.Permission
		needs      string
		call       func() error
	}{
		{hosts.MayMerge, "Contents: write", func() error { return s.merge(request) }},
		{hosts.MaySetStatus, "statuses: write", func() error { return s.client.SetStatus(ctx, request.Head, check) }},
		{hosts.MayReadLogs, "Actions: read", func() error { return errOf(s.client.Log(ctx, check)) }},
		{hosts.MayUseIssues, "Issues", func() error { return errOf(s.client.Issues(ctx, "agent")) }},
		{hosts.MayEditRequests, "Pull requests: write", func() error { return s.client.Reply(ctx, 1, "", "Text") }},
		{hosts.MayReadChecks, "Checks: read", look},
		{"", "may write", func() error { return s.as(hosts.Stranger).SetStatus(ctx, request.Head, check) }},
		{"", "may write", func() error {
			return s.as(hosts.Stranger).Merge(ctx, request.Number, host.Merge{Head: request.Head, Method: "squash"})
		}},
		{"", "expired", func() error { return errOf(s.as("nobody").Self(ctx)) }},
	} {
		s.Deny(hosts.Shipper, c.permission)
		err := c.call()
		if forbidden, ok := errors.AsType[*host.ForbiddenError](
			err,
		); !ok ||
			!strings.Contains(forbidden.Needs, c.needs) {
			t.Errorf("without %q: %v", c.permission, err)
		}
	}
}

// The hour is a busy one: the checks of all the requests change at every look, and each request gets a review with a
// thread, which is then read at ten looks in a row.
func TestFiftyRequestsCostAtMost500CallsAnHour(t *testing.T) {
	s := start(t, hosts.Shipper, hosts.GitHubTraits{})
	s.Configure(func(settings *hosts.Settings) { settings.PageSize = 100 })
	s.commit("main", "a", "a")
	head := fixtures.Git(t, s.clone, "rev-parse", "HEAD")
	push := []string{"push", "-q", "origin"}
	for i := range 50 {
		push = append(push, fmt.Sprint("HEAD:refs/heads/b", i))
	}
	fixtures.Git(t, s.clone, push...)
	var numbers []int
	for i := range 50 {
		request, err := s.client.Open(t.Context(), host.Draft{Branch: fmt.Sprint("b", i), Base: "main", Title: "Title"})
		must(t, err)
		numbers = append(numbers, request.Number)
	}
	before, watcher := s.Spent(), s.as(hosts.Shipper)
	for look := range 120 {
		state := []host.CheckState{host.Pending, host.Passed, host.Failed}[look%3]
		s.Post(head, "ci", state)
		if look < 50 {
			s.RequestChanges(t, hosts.Reviewer, numbers[look], "No", host.Comment{Body: "Here", Path: "a", Line: 1})
		}
		requests, err := watcher.Requests(t.Context(), numbers)
		must(t, err)
		equal(t, "requests", len(requests), 50)
		for i, request := range requests {
			equal(t, "check", request.Checks[0].State, state)
			equal(t, "reviewed", len(request.Reviews) == 1, i <= look)
			if i <= look && look < i+10 {
				feedback, err := watcher.Feedback(t.Context(), request.Number)
				must(t, err)
				equal(t, "feedback", len(feedback), 2)
			}
		}
	}
	spent := s.Spent() - before
	t.Logf("the hour cost %d", spent)
	if spent > 500 {
		t.Errorf("the hour cost %d calls", spent)
	}
}
