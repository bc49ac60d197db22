package github

import (
	"os/exec"
	"strings"
	"testing"

	"acop/fixtures"
)

const validate = `
const { validate } = await import("@octokit/graphql-schema");
for (const query of process.argv.slice(1)) console.log(validate(query).join(" ") || "valid");
`

func TestQueriesFitGitHubsSchema(t *testing.T) {
	cmd := exec.Command(fixtures.Need(t, "node"), "--input-type=module", "-e", validate,
		queryOfEach("Look", lookSelection, []int{1, 2}), queryOfEach("Edits", editSelection, []int{1}),
		threadsQuery, enqueueQuery, "{ viewer { shoeSize } }")
	cmd.Dir = fixtures.Installed(t, "github-graphql-*")
	result := fixtures.Run(t, cmd)
	if !strings.HasPrefix(result.Stdout, strings.Repeat("valid\n", 4)+`Cannot query field "shoeSize"`) {
		t.Error(result)
	}
}

func TestEndpoints(t *testing.T) {
	for site, want := range map[string]string{
		"https://github.com":          "https://api.github.com/ https://api.github.com/graphql",
		"https://ssh.GitHub.com:443":  "https://api.github.com/ https://api.github.com/graphql",
		"https://example.ghe.com":     "https://api.example.ghe.com/ https://api.example.ghe.com/graphql",
		"https://github.com.example/": "https://github.com.example/api/v3/ https://github.com.example/api/graphql",
	} {
		if restURL, graphURL, err := endpoints(site); err != nil || restURL+" "+graphURL != want {
			t.Errorf("%s: %s %s %v", site, restURL, graphURL, err)
		}
	}
}
