package checkout

import (
	"path"
	"slices"
	"strings"

	"acop/lease"
)

// Nobody can know what a set-up command reads. An edit to any file counts, unless it is plain source or prose, and a
// new
// file counts if it is named like a manifest. Where that guesses wrong, a check that fails has set-up run again.
var (
	sourceExtensions = strings.Fields(
		`.c .cc .cpp .cs .css .dart .ex .go .h .hpp .html .java .js .jsx .kt .md .mjs .php .py
		.rb .rs .rst .scala .scss .svelte .swift .ts .tsx .vue`,
	)
	manifestNames = strings.Fields(`package.json go.mod go.work Cargo.toml build.rs pyproject.toml setup.py conanfile.py
		requirements.txt Pipfile Gemfile composer.json pom.xml build.gradle build.gradle.kts Package.swift pubspec.yaml mix.exs`)
)

// setupInputs identifies the part of a change that may alter what a set-up command does. It is "" if there is none.
func setupInputs(command string, files []lease.FileChange) string {
	inputs := slices.DeleteFunc(slices.Clone(files), func(file lease.FileChange) bool {
		name := path.Base(file.Path)
		if slices.Contains(manifestNames, name) || strings.Contains(command, name) {
			return false
		}
		return file.Old == "" || slices.Contains(sourceExtensions, path.Ext(name))
	})
	if len(inputs) == 0 {
		return ""
	}
	return Digest(inputs)
}

// isLockFile knows package-lock.json, yarn.lock, go.sum and their kind.
func isLockFile(file string) bool {
	name := strings.ToLower(path.Base(file))
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	return name == "go.sum" || name == "package.resolved" || slices.Contains(words, "lock") ||
		slices.Contains(words, "lockfile")
}
