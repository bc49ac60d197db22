package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"acop/internal/secret"
)

const (
	// mostSearched bounds the directories searched for .env files, nearest first, so that a large tree stays quick.
	mostSearched   = 2000
	largestEnvFile = 1 << 20
)

// envFiles holds the content of each file when it was last looked at.
var envFiles sync.Map

// LearnSecrets has the values of the untracked .env files in and below some directories masked from now on.
// It starts git only for a file that is new or has changed.
func LearnSecrets(ctx context.Context, dirs ...string) {
	for _, dir := range slices.Compact(dirs) {
		learnFiles(ctx, findEnvFiles(dir, mostSearched))
	}
}

// LearnSecretsAtTop is [LearnSecrets] without the directories below, which is quick enough to repeat often.
func LearnSecretsAtTop(ctx context.Context, dir string) { learnFiles(ctx, findEnvFiles(dir, 1)) }

func learnFiles(ctx context.Context, paths []string) {
	for _, path := range paths {
		content, err := os.ReadFile(path)
		last, _ := envFiles.Load(path)
		// What acop cannot read, the commands that it starts cannot print.
		if err != nil || last == string(content) {
			continue
		}
		// Where git cannot tell, the file counts as private.
		tracked, err := at(filepath.Dir(path)).run(ctx, "ls-files", "--", ":(literal)"+filepath.Base(path))
		if err != nil || tracked == "" {
			secret.Learn(string(content))
		}
		envFiles.Store(path, string(content))
	}
}

// LearnSecretsHere is [LearnSecrets] for the checkout of the current directory, and for its clone.
func LearnSecretsHere(ctx context.Context) {
	here, err := Discover(ctx, "")
	if err != nil {
		LearnSecretsAtTop(ctx, ".") // A server's client needs no repository.
		return
	}
	LearnSecrets(ctx, here.Root)
	if clone, err := here.Clone(ctx); err == nil && clone.Root != here.Root {
		LearnSecrets(ctx, clone.Root)
	}
}

func findEnvFiles(root string, mostDirs int) []string {
	var found []string
	dirs := []string{root}
	for i := 0; i < len(dirs) && i < mostDirs; i++ {
		entries, _ := os.ReadDir(dirs[i]) // It returns all that can be read.
		for _, entry := range entries {
			name := entry.Name()
			if entry.IsDir() && !slices.Contains([]string{".git", "node_modules", ".venv", "vendor"}, name) {
				dirs = append(dirs, filepath.Join(dirs[i], name))
			} else if isEnvFile(dirs[i], name) {
				found = append(found, filepath.Join(dirs[i], name))
			}
		}
	}
	return found
}

func isEnvFile(dir, name string) bool {
	if !strings.HasPrefix(name, ".env") && !strings.HasSuffix(name, ".env") && name != ".dev.vars" {
		return false
	}
	info, err := os.Stat(filepath.Join(dir, name))
	return err == nil && info.Mode().IsRegular() && info.Size() <= largestEnvFile
}
