package gate

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"acop/fixtures"
)

type file struct{ mode, text string }

type snapshot map[string]file

// work is one item's commits, as references. named is the ID in its trailers, which rework has from an earlier round.
type work struct {
	id, named, base, tip string
	holdsLower           bool
}

// history is a random repository. People's commits come from fast-import. Git's own
// commands then make the branch pr from them, so that nothing here shares code with the gate.
type history struct {
	*rand.Rand
	t      *testing.T
	dir    string
	stream strings.Builder
	states map[string]snapshot
	works  []work
	// tips are the ends of the stacks.
	tips []string
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, dir: t.TempDir(), states: map[string]snapshot{}}
	h.git("init", "--quiet", "--template=", "--initial-branch=unborn")
	h.git("config", "merge.sorted.driver", sortedDriver)
	root := snapshot{
		".gitattributes": {
			"100644",
			"log merge=union\nset merge=sorted\n",
		},
		"log": {"100644", "start\n"},
		"set": {"100644", "a\n"},
	}
	for n := range 8 {
		root[fmt.Sprintf("d%d/f%d", n%2, n)] = h.newFile()
	}
	start := h.commit("", "Start", root)
	// Main joins two lines, so that a branch which merges both has two merge bases.
	left, right := h.edit(start, "Left", 0), h.commit(start, "Right", with(root, "right", h.newFile()))
	main := h.commit(left, "Join", with(h.states[left], "right", h.states[right]["right"]), right)
	for range h.IntN(3) {
		main = h.edit(main, "Later", 0)
	}
	for name, at := range map[string]string{"left": left, "right": right, "main": main} {
		fmt.Fprintf(&h.stream, "reset refs/heads/%s\nfrom %s\n", name, at)
	}
	for n := range 1 + h.IntN(4) {
		h.addWork(fmt.Sprint("item", n), start)
	}
	cmd := exec.Command("git", "fast-import", "--quiet")
	cmd.Dir, cmd.Stdin = h.dir, strings.NewReader(h.stream.String())
	if result := fixtures.Run(t, cmd); result.Exit != 0 {
		t.Fatal(result)
	}
	return h
}

const sortedDriver = "LC_ALL=C sort -u -o %A %A %B"

func (h *history) addWork(id, start string) {
	w := work{id: id, named: id, base: start}
	stacked := len(h.works) > 0 && h.IntN(2) == 0
	if stacked {
		w.base, h.tips = h.tips[len(h.tips)-1], h.tips[:len(h.tips)-1]
	}
	if h.IntN(4) == 0 {
		w.id += "-r2"
	}
	w.tip = w.base
	for range 1 + h.IntN(2) {
		w.tip = h.edit(w.tip, "Work\n\nWork-Item: "+w.named, 1+len(h.tips))
	}
	if stacked {
		switch lower := h.works[len(h.works)-1]; h.IntN(4) {
		case 0: // It was completed first, so its change holds the lower one's.
			w.base, w.holdsLower = lower.base, true
		case 1: // It reverts the lower one, apart from what a driver would merge.
			state := h.states[w.tip]
			w.tip = h.commit(
				w.tip,
				"Revert\n\nWork-Item: "+w.named,
				with(with(h.states[lower.base], "log", state["log"]), "set", state["set"]),
			)
		}
	}
	h.works, h.tips = append(h.works, w), append(h.tips, w.tip)
}

func with(state snapshot, path string, f file) snapshot {
	state = maps.Clone(state)
	state[path] = f
	return state
}

func (h *history) newFile() file {
	var text strings.Builder
	for range 30 {
		fmt.Fprintf(&text, "%x\n", h.Uint64())
	}
	return file{"100644", text.String()}
}

// edit commits random changes. Each author has a line of its own, so that most merges are clean.
func (h *history) edit(parent, message string, author int) string {
	state := maps.Clone(h.states[parent])
	for range 1 + h.IntN(2) {
		paths := slices.DeleteFunc(
			slices.Sorted(maps.Keys(state)),
			func(path string) bool { return !strings.Contains(path, "/") },
		)
		path, fresh := "d0/spare", fmt.Sprintf("d%d/n%x", h.IntN(2), h.Uint32())
		if len(paths) == 0 {
			state[path] = h.newFile()
		} else {
			path = paths[h.IntN(len(paths))]
		}
		switch f := state[path]; h.IntN(14) {
		case 0:
			delete(state, path)
		case 1, 2:
			delete(state, path)
			state[fresh] = f
		case 3:
			state[fresh] = h.newFile()
		case 4:
			state[path] = file{"100755", f.text}
		case 5, 6:
			state["log"] = file{"100644", state["log"].text + fresh + "\n"}
		case 7:
			state["set"] = file{"100644", strings.Join(slices.Sorted(strings.Lines(state["set"].text+fresh+"\n")), "")}
		default:
			lines := strings.Split(f.text, "\n")
			lines[author*6] = fresh
			state[path] = file{f.mode, strings.Join(lines, "\n")}
		}
	}
	return h.commit(parent, message, state)
}

func (h *history) commit(parent, message string, state snapshot, merged ...string) string {
	ref := fmt.Sprint("refs/made/", len(h.states))
	fmt.Fprintf(
		&h.stream,
		"commit %s\ncommitter A <a@example.com> %d +0000\ndata %d\n%s\n",
		ref,
		1e9+len(h.states),
		len(message),
		message,
	)
	if parent != "" {
		fmt.Fprintf(&h.stream, "from %s\n", parent)
	}
	for _, other := range merged {
		fmt.Fprintf(&h.stream, "merge %s\n", other)
	}
	h.stream.WriteString("deleteall\n")
	for path, f := range state {
		fmt.Fprintf(&h.stream, "M %s inline %s\ndata %d\n%s\n", f.mode, path, len(f.text), f.text)
	}
	h.states[ref] = state
	return ref
}

func (h *history) git(args ...string) string { return fixtures.Git(h.t, h.dir, args...) }

// clean runs a command that may meet a conflict, and reports whether it did not.
func (h *history) clean(args ...string) bool {
	cmd := exec.Command("git", append([]string{"-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir = h.dir
	result := fixtures.Run(h.t, cmd)
	if result.Exit != 0 && !strings.Contains(result.Stdout, "CONFLICT") {
		h.t.Fatalf("git %s: %s", args, result)
	}
	return result.Exit == 0
}

// propose makes the branch pr in one of the ways that people do, and reports whether git met no conflict.
func (h *history) propose(way string) bool {
	if way == "land" {
		h.git("checkout", "--quiet", "-b", "pr", "main")
		trailers := ""
		for i, w := range h.works {
			// An item lands with the one whose change holds it. Landed by itself too, its lines in a union merge would
			// double.
			if trailers += "Work-Item: " + w.id + "\n"; i+1 < len(h.works) && h.works[i+1].holdsLower {
				continue
			}
			squashed := h.git("commit-tree", w.tip+"^{tree}", "-p", w.base, "-m", "Land", "-m", trailers)
			trailers = ""
			if !h.clean("cherry-pick", "--keep-redundant-commits", squashed) {
				return false
			}
		}
		return true
	}
	h.git("checkout", "--quiet", "-b", "pr", h.tips[0])
	merge := func(others ...string) bool {
		return !slices.ContainsFunc(others, func(other string) bool { return !h.clean("merge", "--no-edit", other) })
	}
	if !merge(h.tips[1:]...) {
		return false
	}
	switch way {
	case "rebase":
		return h.clean("rebase", "main")
	case "merge":
		return merge("main")
	case "criss-cross":
		return merge("left", "right")
	case "squash":
		tip := h.git("rev-parse", "HEAD")
		h.git("reset", "--quiet", "--hard", "main")
		return h.clean("merge", "--squash", tip) && h.clean("commit", "--allow-empty", "--no-edit")
	}
	return true
}

// merged returns the tree that git merge gives for a commit and main, or "" for a conflict.
func (h *history) merged(commit string) string {
	h.git("checkout", "--quiet", "--force", "--detach", "main")
	if !h.clean("merge", "--no-edit", commit) {
		return ""
	}
	return h.git("rev-parse", "HEAD^{tree}")
}
