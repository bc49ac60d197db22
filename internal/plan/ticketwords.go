package plan

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"acop/lease"
)

// stage is what another tracker's status means.
type stage int

const (
	stageOpen stage = iota + 1
	stageStarted
	stageBlocked
	stageHeld
	stageDone
	stageCancelled
	stageUnknown
)

var stageWords = byWord(map[stage]string{
	stageOpen: ",open,new,todo,to do,pending,backlog,ready,not started,unstarted,planned,reopened,selected for " +
		"development,next,not done",
	stageStarted: "in progress,inprogress,doing,started,active,wip,in development,ongoing",
	stageBlocked: "blocked",
	stageHeld: "deferred,on hold,hold,paused,postponed,parked,icebox,someday,later,waiting,draft,triage,needs info," +
		"review,in review,code review,testing,qa",
	stageDone: "done,closed,complete,completed,finished,resolved,fixed,shipped,released,merged",
	stageCancelled: "cancelled,canceled,wont do,wont fix,wontfix,not " +
		"planned,duplicate,rejected,declined,invalid,obsolete,abandoned," +
		"dropped,cannot reproduce,not a bug",
})

var priorityWords = byWord(map[lease.Priority]string{
	"":       ",none,no priority",
	"urgent": "urgent,highest,critical,blocker,p0",
	"high":   "high,major,p1",
	"medium": "medium,normal,med,p2",
	"low":    "low,lowest,minor,trivial,p3,p4",
})

func byWord[T comparable](lists map[T]string) map[string]T {
	meanings := map[string]T{}
	for meaning, words := range lists {
		for word := range strings.SplitSeq(words, ",") {
			meanings[word] = meaning
		}
	}
	return meanings
}

// plainWords drops case, punctuation and emoji, so that "Won't Do" and "WONT_DO" are alike.
func plainWords(s string) string {
	s = strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(norm.NFKC.String(s)), "'", ""), "’", "")
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }),
		" ")
}

func stageOf(status string) stage {
	words := plainWords(status)
	// A status that is all symbols, such as a tick or a cross, is not an empty one.
	if s, known := stageWords[words]; known && (words != "" || strings.Trim(status, " -") == "") {
		return s
	}
	return stageUnknown
}

// stageOfLabel knows fewer words than stageOf, since a label such as "testing" names a subject.
func stageOfLabel(label string) stage {
	words := strings.TrimPrefix(strings.TrimPrefix(plainWords(label), "status "), "state ")
	if slices.Contains([]string{
		"blocked", "deferred", "on hold", "postponed", "icebox", "wontfix", "wont fix", "duplicate",
	}, words) {
		return stageWords[words]
	}
	return stageOpen
}

// priorityOf reads "High", "P1", "priority: high" and "2 - High".
// A bare number is unknown, since trackers count both ways.
func priorityOf(given string) (priority lease.Priority, known bool) {
	words := plainWords(given)
	priority, known = priorityWords[words]
	if known {
		return priority, true
	}
	rest := slices.DeleteFunc(strings.Fields(words), func(word string) bool {
		return word == "priority" || word == "prio" || strings.Trim(word, "0123456789") == ""
	})
	priority = priorityWords[strings.Join(rest, " ")]
	return priority, priority != ""
}
