package web

import (
	"path"
	"slices"
	"strings"

	"acop/internal/lazy"
)

var (
	lockFiles = []string{
		"go.sum", "go.work.sum", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "packages.lock.json",
		"Package.resolved", "gradle.lockfile", ".terraform.lock.hcl",
	}
	generatedEndings = []string{".lock", ".min.js", ".min.css", ".js.map", ".css.map", ".pb.go", "_pb2.py"}
	// A comment that is not removed, as generators write it.
	generatedMark = lazy.Regexp(`(?m)^[+ ]\s*(//|#|/?\*|--|<!--).*(Code generated .* DO NOT EDIT|@generated\b)`)
)

// isGenerated reports whether a program wrote a file, by its name or by a mark near the start of its patch.
// Such a file is only folded, so a false mark hides nothing.
func isGenerated(file, patch string) bool {
	const searched = 600
	name := path.Base(file)
	return slices.Contains(lockFiles, name) ||
		slices.ContainsFunc(generatedEndings, func(ending string) bool { return strings.HasSuffix(name, ending) }) ||
		generatedMark().MatchString(patch[:min(len(patch), searched)])
}
