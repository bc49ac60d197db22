package gitstore

import (
	"regexp"
	"slices"
	"strings"

	"acop/internal/git"
)

// reply is one kind of answer from a host. Its wording chooses the message and
// whether to retry. What was or was not written never depends on it.
type reply struct {
	// phrases are in lower case. In them, # stands for any digit.
	phrases []string
	kind    Kind
	// passing is set for trouble that waiting may cure.
	passing bool
	only    stage
	// summary may name the {remote}, the {ref} and the local {dir}.
	summary, fix string
}

// stage tells a push that the host has read and rejected from any other failure.
type stage int

const (
	anyStage stage = iota
	rejectedPush
	failedConnection
)

// git keeps refs like files, so no ref's name can be a directory of another's.
const (
	clashPhrase = "exists; cannot create"
	clashFix    = "choose another --ref, neither above nor below an existing ref"
)

// The first that matches counts. A rule's explanation may say anything, so rules
// come first; a rate limit may come with a 403, so passing trouble precedes denials.
var replies = []reply{
	{
		phrases: []string{"@acop.invalid", "author email", "author's email", "committer email", "committer's email"},
		kind:    Refused, only: rejectedPush, summary: "{remote} refuses a commit's email address",
		fix: "give acop an address that the host takes: git config acop.email ADDRESS, or ACOP_EMAIL",
	},
	{
		phrases: []string{
			"gh006",
			"gh013",
			"repository rule",
			"protected branch",
			"push rule",
			"tf402455",
			"prohibited by gerrit",
		},
		kind:    Refused,
		summary: "a rule at {remote} forbids the push to {ref}",
		fix:     "ask an administrator of the repository to exempt the board's ref from the rule, or to let you bypass it",
	},
	{
		phrases: []string{
			"error: 429",
			"http 429",
			"too many requests",
			"rate limit",
			"rate-limit",
			"ratelimit",
			"requested too many times",
			"throttled",
			"exceeding usage of resource",
		},
		kind:    RateLimited,
		passing: true,
		summary: "{remote} is limiting requests",
		fix:     "try again later, or allow a longer --timeout; agents that share a clone or an acop serve need fewer requests",
	},
	{
		phrases: []string{
			"error: 5##",
			"http 5##",
			"error: 408",
			"http 408",
			"internal server error",
			"bad gateway",
			"service unavailable",
			"gateway timeout",
			"gateway time-out",
			"fatal error in commit_refs",
			"internal api unreachable",
			"internal api error",
			"internal api is not",
			"unable to handle this request",
			"is not available at this time",
			"push operation timed out",
			"temporarily read-only",
			"is temporarily unavailable",
			"service temporarily unavailable",
			"server temporarily unavailable",
			"try again later",
			"try again shortly",
			"try again in ",
			"retry later",
		},
		kind: Unreachable, passing: true, summary: "{remote} is having trouble",
		fix: "look at the host's status page; try again later, or allow a longer --timeout",
	},
	{
		phrases: []string{
			"authentication failed",
			"could not read username",
			"could not read password",
			"permission denied (",
			"permission denied, please",
			"host key verification failed",
			"error: 401",
			"http 401",
			"invalid credentials",
			"too many authentication failures",
		},
		kind: BadCredentials, summary: "{remote} did not accept git's credentials",
	},
	{
		phrases: []string{
			"repository not found", "project you were looking for could not be found", "repository does not exist",
			"cannot find repository", "tf401019", "error: 404", "http 404",
		},
		kind: Refused, summary: "{remote} has no such repository, or hides it from these credentials",
		fix: "check the URL (git remote -v), and that git's key or token has access to that repository",
	},
	{
		phrases: []string{"was archived", "is archived", "archived project", "archived repository"},
		kind:    Refused, summary: "{remote} is archived",
		fix: "unarchive the repository, or point the remote at the one that replaced it",
	},
	{
		phrases: []string{"marked as read only", "deploy key", "deployment key"},
		kind:    Refused, summary: "{remote} does not let this key write",
		fix: "give the deploy key write access to this repository, or use a key that has it",
	},
	{
		phrases: []string{"saml sso"},
		kind:    Refused, summary: "{remote} requires single sign-on",
		fix: "authorize git's key or token for the organization",
	},
	{
		phrases: []string{
			"no space left", "disk quota", "file too large", "read-only file system", "cannot lock ref", "shallow.lock",
		},
		kind: Local, only: failedConnection, summary: "git cannot write to {dir}",
	},
	{
		phrases: []string{clashPhrase, "refname conflict"},
		kind:    Refused,
		only:    rejectedPush,
		summary: "{ref} clashes with the name of another ref at {remote}",
		fix:     clashFix,
	},
	{
		phrases: []string{"stale info", "cannot lock", "failed to lock", "failed to update ref", "incorrect old value"},
		kind:    Busy,
		only:    rejectedPush,
		summary: "{remote} cannot move {ref}; if this lasts, remove the ref's stale .lock file there",
		fix:     "try again; if no git process is running there, have an administrator remove that file",
	},
	{
		phrases: []string{"unpacker error", "no space left", "missing necessary objects", "unable to migrate"},
		kind:    Unreachable, only: rejectedPush, summary: "{remote} could not store the push",
	},
	{
		phrases: []string{
			"error: 403",
			"http 403",
			"permission to ",
			"not allowed to push",
			"not allowed to upload",
			"not allowed to download",
			"access denied",
			"access to repository not granted",
			"not permitted to access",
			"permission denied for writing",
			"read-only",
			"read only",
			"account has been blocked",
			"account is suspended",
			"ip allow list",
			"tf401027",
		},
		kind: Refused, summary: "{remote} refused access",
		fix: "get read and write access to the repository for git's key or token, then check it: acop doctor",
	},
	{phrases: []string{""}, kind: Refused, only: rejectedPush, summary: "{remote} refused the push to {ref}"},
	{phrases: []string{""}, kind: Unreachable, only: failedConnection, summary: "cannot reach {remote}"},
}

func (r reply) matches(words string) bool {
	return slices.ContainsFunc(r.phrases, func(phrase string) bool {
		if strings.Contains(phrase, "#") {
			return regexp.MustCompile(strings.ReplaceAll(phrase, "#", `\d`) + `\b`).MatchString(words)
		}
		return strings.Contains(words, phrase)
	})
}

// ownWords leaves out of a line what users have named: URLs, paths, repositories and refs.
func ownWords(line string) string {
	if strings.Contains(line, "trace: ") || strings.HasPrefix(line, "To ") || strings.HasPrefix(line, "hint:") {
		return ""
	}
	words := slices.DeleteFunc(
		strings.Fields(strings.ToLower(line)),
		func(word string) bool { return strings.ContainsAny(word, `/\`) },
	)
	return strings.Join(words, " ")
}

// diagnose is the error for a connection that failed.
func (s *Store) diagnose(conn connection) error {
	if conn.stopped {
		return s.timedOut()
	}
	if git.Complaint(conn.stderr) == "" {
		conn.stderr = conn.err.Error()
	}
	return s.interpret(failedConnection, conn)
}

// rejection is the error to give if a rejected push turns out not to be a lost race.
func (s *Store) rejection(reason string, conn connection) error {
	conn.stderr = reason + "\n" + conn.stderr
	return s.interpret(rejectedPush, conn)
}

func (s *Store) interpret(at stage, conn connection) *Error {
	lines := hostLines(conn.stderr)
	words := make([]string, len(lines))
	for i, line := range lines {
		words[i] = ownWords(line)
	}
	all := strings.Join(words, "\n")
	r := replies[slices.IndexFunc(replies, func(r reply) bool { return (r.only == anyStage || r.only == at) && r.matches(all) })]

	said := git.Complaint(strings.Join(lines, "\n"))
	// A long banner must not crowd out the line that decided.
	if i := slices.IndexFunc(words, r.matches); i >= 0 && !strings.Contains(said, git.Complaint(lines[i])) {
		said += "; " + git.Complaint(lines[i])
	}
	summary := strings.NewReplacer("{remote}", s.place(), "{ref}", s.options.Ref, "{dir}", s.home.gitDir).
		Replace(r.summary)
	err := &Error{Kind: r.kind, Message: summary + ": " + said, Fix: r.fix}
	if r.passing {
		err.trouble = &trouble{Pushing: conn.pushing, Took: conn.took}
	}
	return err
}

// hostLines leaves out the rules of = or - with which hosts frame their messages.
func hostLines(output string) []string {
	return slices.DeleteFunc(
		git.OutputLines(output),
		func(line string) bool { return strings.Trim(line, "=-* ") == "" },
	)
}

// outputLines splits what git and the remote have written, progress included.
func mentions(said string, phrases ...string) bool {
	said = strings.ToLower(said)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(said, phrase) })
}
