package agent

import (
	"os/exec"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"
	"mvdan.cc/sh/v3/syntax"

	"acop/internal/lazy"
)

// harmlessGit reads the repository, or changes only the files and the index.
var harmlessGit = []string{
	"status",
	"diff",
	"log",
	"show",
	"blame",
	"ls-files",
	"rev-parse",
	"add",
	"mv",
	"rm",
	"restore",
}

var (
	shells = []string{"sh", "bash", "dash", "zsh", "ksh"}
	// wrappers run the command that follows their options.
	wrappers = []string{"env", "exec", "command", "nice", "nohup", "time", "timeout", "xargs"}
	// asWritten holds programs that a check uses in passing, and that with other arguments reach beyond the worktree.
	asWritten = []string{
		"acop",
		"sudo",
		"doas",
		"su",
		"eval",
		"source",
		".",
		"trap",
		"rm",
		"mv",
		"cp",
		"ln",
		"dd",
		"tee",
		"chmod",
		"chown",
		"find",
		"kill",
		"pkill",
		"killall",
		"curl",
		"wget",
		"ssh",
		"scp",
		"rsync",
		"gh",
	}
	// wrapperOption matches an option, a variable or a duration.
	wrapperOption = lazy.Regexp(`^(-|\w+=|[\d.]+[smhd]?$)`)
	valueOption   = lazy.Regexp(`^(-[uCskI]|--(unset|chdir|signal|kill-after))$`)
	scriptOption  = lazy.Regexp(`^-[a-z]*c[a-z]*$`)
)

// allowed returns the patterns of the commands that a worker may run. One that ends in " *" needs no argument.
func allowed(checks, allow []string) []string {
	var patterns []string
	for _, check := range checks {
		patterns = append(patterns, patternsOf(check)...)
	}
	for _, command := range harmlessGit {
		patterns = append(patterns, "git "+command+" *")
	}
	var distinct []string
	for _, pattern := range slices.Concat(patterns, allow) {
		if pattern = strings.TrimSpace(pattern); pattern != "" && !slices.Contains(distinct, pattern) {
			distinct = append(distinct, pattern)
		}
	}
	return distinct
}

// patternsOf allows the programs of a shell script. One that cannot be parsed, as for another shell, allows itself.
func patternsOf(script string) []string {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return literally([]string{script}, "")
	}
	source := func(node syntax.Node) string { return script[node.Pos().Offset():node.End().Offset()] }
	var patterns []string
	syntax.Walk(file, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall || len(call.Args) == 0 {
			return true
		}
		var words []string
		for _, assignment := range call.Assigns {
			words = append(words, source(assignment))
		}
		for _, arg := range call.Args {
			words = append(words, source(arg))
		}
		patterns = append(patterns, patternsOfCall(words, len(call.Assigns))...)
		return true
	})
	return patterns
}

// patternsOfCall allows the program at words[at], by itself and behind the variables and wrappers before it.
func patternsOfCall(words []string, at int) []string {
	if at >= len(words) || strings.ContainsAny(words[at], "$`") {
		return literally(words, "")
	}
	// upTo leaves the arguments from end on free.
	upTo := func(end int) []string {
		return slices.Compact(append(literally(words[at:end], " *"), literally(words[:end], " *")...))
	}
	next := at + 1
	switch name := path.Base(unquoted(words[at])); {
	case slices.Contains(wrappers, name):
		for ; next < len(words) && wrapperOption().MatchString(words[next]); next++ {
			if valueOption().MatchString(words[next]) {
				next++
			}
		}
		return patternsOfCall(words, next)
	case slices.Contains(shells, name):
		if i := slices.IndexFunc(words[next:], scriptOption().MatchString); i >= 0 && next+i+1 < len(words) {
			return append(patternsOf(unquoted(words[next+i+1])), literally(words, "")...)
		}
		if next < len(words) && !strings.HasPrefix(words[next], "-") {
			return upTo(next + 1)
		}
		return literally(words, "")
	case name == "git" && slices.ContainsFunc(words[next:], func(w string) bool { return unquoted(w) == "push" }):
		return nil
	case name == "git" || slices.Contains(asWritten, name):
		return literally(words, "")
	}
	return upTo(next)
}

// literally is the pattern of some words, or none where a pattern would allow more than they say.
func literally(words []string, ending string) []string {
	command := strings.TrimSpace(strings.Join(words, " "))
	if strings.ContainsAny(command, "*\n") {
		return nil
	}
	return []string{command + ending}
}

// unquoted takes the shell's quotes off a word. Variables stay as they are written.
func unquoted(word string) string {
	fields, err := shell.Fields(word, func(name string) string {
		if name == "IFS" {
			return ""
		}
		return "$" + name
	})
	if err != nil || len(fields) != 1 {
		return word
	}
	return fields[0]
}

// MissingProgram returns the program with which a shell command begins, if that is looked for on PATH and is not there.
func MissingProgram(line string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil || len(file.Stmts) == 0 {
		return ""
	}
	first := file.Stmts[0].Cmd
	for {
		joined, isJoined := first.(*syntax.BinaryCmd)
		if !isJoined {
			break
		}
		first = joined.X.Cmd
	}
	call, isCall := first.(*syntax.CallExpr)
	if !isCall || len(call.Args) == 0 || strings.Contains(line, "PATH=") {
		return ""
	}
	program := call.Args[0].Lit()
	if program == "" || strings.ContainsAny(program, `/\`) || slices.Contains(builtins, program) {
		return ""
	}
	if _, err := exec.LookPath(program); err == nil {
		return ""
	}
	return program
}

var builtins = strings.Fields(
	". : [ cd command echo eval exec exit false printf read set source test trap true type ulimit umask unset wait")
