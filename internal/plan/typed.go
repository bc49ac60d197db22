package plan

import (
	"bytes"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"acop/internal/strict"
	"acop/internal/text"
	"acop/lease"
)

// unfence returns what is in the Markdown code fences of a plan that was pasted from a chat, on the same lines.
// Text with a list outside its fences is returned whole, since that list may be work too.
func unfence(data []byte) []byte {
	fence := []byte("```")
	if !bytes.HasPrefix(data, fence) && !bytes.Contains(data, []byte("\n```")) {
		return data
	}
	var inner []byte
	var inside, wanted, found bool
	for line := range bytes.Lines(data) {
		switch {
		case bytes.HasPrefix(line, fence):
			language := strings.ToLower(strings.Trim(string(line), "` \t\r\n"))
			inside = !inside
			wanted = inside && slices.Contains([]string{"", "yaml", "yml", "json", "jsonl"}, language)
			found = found || wanted
		case wanted:
			inner = append(inner, line...)
			continue
		case !inside && startsWith(bytes.TrimSpace(line), "-"):
			return data
		}
		inner = append(inner, '\n')
	}
	if !found {
		return data
	}
	return inner
}

// plainKey ignores how the words of a key are written: depends_on, Depends-On and dependsOn are one.
func plainKey(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(key))
}

// namesItems reports whether a key at the top of a plan names its list of items.
func namesItems(key string) bool {
	return slices.Contains([]string{"items", "tasks", "workitems", "steps", "issues", "todo", "todos"}, plainKey(key))
}

// describesPlan reports whether a key at the top of a plan is about the plan as a whole, and so changes no item.
func describesPlan(pair strict.Pair) bool {
	return pair.Value.Kind == yaml.ScalarNode &&
		slices.Contains([]string{"name", "title", "description", "summary", "goal", "project", "version"},
			plainKey(pair.Key))
}

// priority also reads the levels of other trackers, where 0 is the most pressing.
func priority(field string, node *yaml.Node) (lease.Priority, error) {
	switch strings.ToLower(strings.TrimSpace(node.Value)) {
	case "0", "p0", "critical", "blocker", "highest":
		return "urgent", nil
	case "1", "p1", "major":
		return "high", nil
	case "2", "p2", "normal", "med":
		return "medium", nil
	case "3", "p3", "4", "p4", "minor", "trivial", "lowest":
		return "low", nil
	}
	return enum(field, node, lease.Priorities())
}

// kind also reads the issue types of other trackers.
func kind(field string, node *yaml.Node) (lease.Kind, error) {
	switch strings.ToLower(strings.TrimSpace(node.Value)) {
	case "bug", "bugfix", "fix":
		return "repair", nil
	case "feature", "feat", "task", "story", "chore", "docs":
		return "implement", nil
	}
	return enum(field, node, lease.Kinds())
}

// checkUncut refuses a value of which YAML took a part for a comment. People put a space after the # of a real one.
func checkUncut(field string, node *yaml.Node) error {
	comment := node.LineComment
	if node.Kind != yaml.ScalarNode || node.Style != 0 || len(comment) < 2 ||
		strings.ContainsAny(comment[1:2], " \t#") {
		return nil
	}
	return strict.Invalid(node.Line, field, "YAML reads %q as a comment", text.Shorten(comment, 100)).
		Hint("put quotes around text that has a #, or a space after the # of a comment")
}

// title refuses a title into which YAML folded the list under it.
func title(field string, node *yaml.Node) (string, error) {
	for _, line := range strict.Lines(node) {
		marker, _, _ := strings.Cut(line.Value, " ")
		number := strings.TrimLeft(marker, "0123456789")
		if line.Line > node.Line && (marker == "-" || marker == "*" || marker == "+" ||
			(number != marker && (number == "." || number == ")"))) {
			return "", strict.Invalid(line.Line, field, "YAML joins %q to the title above it",
				text.Shorten(line.Value, 100)).
				Hint("indent it like the other items, or put the steps in a summary that starts with |")
		}
	}
	return prose(field, node)
}

func prose(field string, node *yaml.Node) (string, error) {
	if err := checkUncut(field, node); err != nil {
		return "", err
	}
	return scalar(field, node)
}

// upstreamName keeps the line breaks of a name in after, since only the whole plan shows whether it is
// one name or several.
func upstreamName(field string, node *yaml.Node) (string, error) {
	if err := checkUncut(field, node); err != nil {
		return "", err
	}
	var lines []string
	for _, line := range strict.Lines(node) {
		lines = append(lines, line.Value)
	}
	if lines != nil {
		return strings.Join(lines, "\n"), nil
	}
	return name(field, node)
}

// names returns the items that one entry of after stands for. A name that the plan defines is never cut.
func (l *linker) names(entry string, listed bool) []string {
	if folded := strings.ReplaceAll(entry, "\n", " "); l.defines(folded) {
		return []string{folded}
	}
	if !listed && slices.Contains([]string{"none", "nothing", "n/a", "-"}, strings.ToLower(entry)) {
		return nil
	}
	unknown := func(name string) bool { return !l.defines(name) }
	words := slices.DeleteFunc(strings.Fields(strings.NewReplacer(",", " ", ";", " ").Replace(entry)),
		func(word string) bool {
			return unknown(word) && slices.Contains([]string{"and", "&", "+", "-"}, word)
		})
	if len(words) > 0 && !slices.ContainsFunc(words, unknown) {
		return words
	}
	if parts := strict.Separate(entry); len(parts) > 0 && (!listed || slices.ContainsFunc(parts, l.defines)) {
		return parts
	}
	return []string{entry}
}

// checkRequirements refuses "requires: api" where api is another item, which most likely means after.
func (l *linker) checkRequirements(draft *lease.Draft) error {
	for _, r := range draft.Requirements {
		if !l.defines(r.ID) {
			continue
		}
		if id, err := l.resolve("requires", r.ID); err != nil ||
			(id != draft.WorkItem.ID && !slices.Contains(draft.After, id)) {
			return strict.Invalid(draft.Line, "requires", "%q is an item of this plan, but requires names evidence",
				text.Shorten(r.ID, 100)).
				Hint("to wait for the item, use after; for a check of that name, write requires: [{id: %q}]", r.ID)
		}
	}
	return nil
}
