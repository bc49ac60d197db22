// Package started is what a process that acop starts is told of its job, and which variables are kept from it.
package started

import (
	"net/url"
	"slices"
	"strings"
)

// JobVariable tells a process that acop has started it, and for what.
const JobVariable = "ACOP_STARTED_FOR"

// Job is what acop has started a process for. The zero Job, that of work, set-up, checks and hooks, judges nothing.
type Job struct {
	// Reviews is the one item that the process may judge, by writing to VerdictFile.
	Reviews     string `json:"reviews,omitempty"`
	VerdictFile string `json:"verdict_file,omitempty"`
	// Plans marks a planner, which writes nothing to the board.
	Plans bool `json:"plans,omitempty"`
}

const (
	workJob = "work"
	planJob = "plan"
)

// ParseJob reads the value of [JobVariable], and returns nil if that is empty. What it cannot read grants nothing.
func ParseJob(value string) *Job {
	if value == "" {
		return nil
	}
	if value == planJob {
		return &Job{Plans: true}
	}
	fields, err := url.ParseQuery(value)
	if err != nil {
		return &Job{}
	}
	return &Job{Reviews: fields.Get("reviews"), VerdictFile: fields.Get("verdict")}
}

// Environ returns env as the job's process gets it. Every job runs among unreviewed code, a review too, so none has
// anything to land with.
func (j Job) Environ(env []string) []string {
	env = without(env, isPrivileged)
	if j.Plans {
		return append(env, JobVariable+"="+planJob)
	}
	if j.Reviews == "" {
		return append(env, JobVariable+"="+workJob)
	}
	fields := url.Values{"reviews": {j.Reviews}, "verdict": {j.VerdictFile}}
	return append(env, JobVariable+"="+fields.Encode())
}

// Anonymous returns env for a process that has no business with the board, such as set-up, a check or a hook.
// It lacks the caller's own key and token too, which in a review or a landing are the reviewer's.
func Anonymous(env []string) []string {
	return Job{}.Environ(without(env, func(name string) bool { return name == "ACOP_KEY" || name == "ACOP_TOKEN" }))
}

// Without returns a copy of an environment that lacks some variables.
func Without(env []string, names ...string) []string {
	return without(env, func(name string) bool { return slices.Contains(names, name) })
}

func without(env []string, unwanted func(name string) bool) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return unwanted(strings.ToUpper(name))
	})
}

var (
	privileged = []string{
		"ACOP_REVIEW_KEY", "ACOP_HOST_TOKEN", "CI_JOB_TOKEN", "CI_REPOSITORY_URL", "SYSTEM_ACCESSTOKEN",
		"AZURE_DEVOPS_EXT_PAT",
	}
	hosts       = []string{"GH", "GITHUB", "GL", "GLAB", "GITLAB", "GITEA", "FORGEJO", "CODEBERG", "BITBUCKET"}
	credentials = []string{"TOKEN", "PAT", "PASSWORD"}
)

// isPrivileged knows the reviewer's key, and a host's credentials by names such as GH_ENTERPRISE_TOKEN.
func isPrivileged(name string) bool {
	words := strings.Split(name, "_")
	ofHost := slices.Contains(hosts, words[0]) && slices.Contains(credentials, words[len(words)-1])
	return ofHost || slices.Contains(privileged, name)
}
