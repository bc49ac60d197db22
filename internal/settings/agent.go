package settings

import (
	"cmp"
	"os"
	"path/filepath"

	"acop/internal/git"
	"acop/internal/text"
)

// Agent returns the caller's name: the given one, else ACOP_AGENT, else git
// config acop.agent, else that of whoever had acop make this worktree, else one made for it.
func Agent(repo *git.Repo, given string) string {
	if name := cmp.Or(given, os.Getenv("ACOP_AGENT"), repo.Config("acop.agent"), AssignmentOf(repo).Agent); name != "" {
		return name
	}
	return GeneratedAgent(repo)
}

// GeneratedAgent is the name of a caller who has chosen none.
func GeneratedAgent(repo *git.Repo) string {
	host, _ := os.Hostname()
	place := cmp.Or(text.Slug(filepath.Base(cmp.Or(repo.Root, repo.GitDir)), 24), "agent")
	return place + "-" + text.Digest(host+"\x00"+repo.GitDir+"\x00"+cloneSalt(repo), 5)
}

// cloneSalt tells apart clones in containers that share a host name and a path.
// git writes the description file once, when it makes the repository.
func cloneSalt(repo *git.Repo) string {
	info, err := os.Stat(filepath.Join(repo.CommonDir, "description"))
	if err != nil {
		return ""
	}
	return info.ModTime().UTC().String()
}

// AgentSource says where the name that Agent returns comes from.
func AgentSource(repo *git.Repo, given string) string {
	switch inherited := os.Getenv("ACOP_AGENT"); {
	case given != "" && given != inherited:
		return "from --agent"
	case inherited != "":
		return "from ACOP_AGENT"
	case repo.Config("acop.agent") != "":
		return "from git config acop.agent"
	case AssignmentOf(repo).Agent != "":
		return "of the agent for whom acop made this worktree"
	}
	return "made for this worktree; to choose a name: git config acop.agent NAME"
}
