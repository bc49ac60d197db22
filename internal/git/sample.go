package git

import (
	"context"
	"os"
	"slices"
	"strings"
)

// SampleEnv is the environment without the user's git settings, any of which could lead a process away from
// repositories that are made only for show.
func SampleEnv(env []string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		return strings.HasPrefix(name, "GIT_") && name != "GIT_EXEC_PATH"
	})
	return append(env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
}

// CreateSampleRemote makes an empty bare repository, and a clone of it at each of the paths. All paths are absolute.
func CreateSampleRemote(ctx context.Context, remote string, clones ...string) error {
	// An empty template keeps the user's hooks out.
	commands := [][]string{{"init", "--quiet", "--template=", "--initial-branch=main", "--bare", "--", remote}}
	for _, clone := range clones {
		commands = append(commands, []string{"clone", "--quiet", "--template=", "--origin=origin", "--", remote, clone})
	}
	return runInSample(ctx, "", commands)
}

// CreateSampleProject makes the files in dir a repository, and pushes its first commit to the remote's main.
func CreateSampleProject(ctx context.Context, dir, remote, author, message string) error {
	return runInSample(ctx, dir, [][]string{
		{"init", "--quiet", "--template=", "--initial-branch=main"},
		{"config", "user.name", author},
		{"config", "user.email", author + "@example.invalid"},
		{"remote", "add", "origin", remote},
		{"add", "--all"},
		{"commit", "--quiet", "--message", message},
		{"push", "--quiet", "origin", "main"},
	})
}

func runInSample(ctx context.Context, dir string, commands [][]string) error {
	runner := Runner{dir, SampleEnv(baseEnv(false))}
	for _, args := range commands {
		if _, err := runner.Run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}
