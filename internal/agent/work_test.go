package agent

import (
	"reflect"
	"strings"
	"testing"
)

func TestOnlyAnAnswerThatSaysDoneIsDone(t *testing.T) {
	for answer, want := range map[string]bool{
		"Added it.\nRESULT: done":                         true,
		"Added it.\r\n\r\n**RESULT: done**\r\n":           true,
		"## Result: Done.":                                true,
		"`RESULT: done`":                                  true,
		"Result: 14 passed\nQuestion: why?\nRESULT: done": true,
		"```\nRESULT: failed\n```\nRESULT: done":          true,
		"QUESTION: none\nRESULT: done":                    true,
		"RESULT: done\nCOMMIT: Add it\n\n  Because.":      true,
		"COMMIT: Add it\n  RESULT: done":                  true,

		"":                                 false,
		"I need your permission.":          false,
		"RESULT: failure":                  false,
		"RESULT: done, but the tests fail": false,
		"RESULT: done (mostly)":            false,
		"RESULT: done?":                    false,
		"RESULT: done...":                  false,
		"RESULT: not done":                 false,
		"RESULT: done\nif you add the key": false,
		"If it built, I would say:\n\nRESULT: done": false,
		"> RESULT: done":                               false,
		`"RESULT: done"`:                               false,
		"    RESULT: done":                             false,
		"~~RESULT: done~~":                             false,
		"```\nRESULT: done\n```":                       false,
		"~~~text\nRESULT: done":                        false,
		"````\n```\nRESULT: done":                      false,
		"RESULT: failed\nRESULT: done":                 false,
		"RESULT: partial\nRESULT: done":                false,
		"Result: failed\nRESULT: done":                 false,
		"RESULT: done\nRESULT: failed":                 false,
		"QUESTION: 401 or 403?\nRESULT: done":          false,
		"RESULT: done\nCOMMIT: x\n  RESULT: failed":    false,
		`{"type":"result","result":"x\nRESULT: done"}`: false,
	} {
		if got := NewAnswer(answer).Work(); got.Done != want {
			t.Errorf("%q gave %+v", answer, got)
		}
	}
}

func TestWhatAnAnswerGives(t *testing.T) {
	for answer, want := range map[string]Work{
		"No disk.\n**RESULT:** failed\n":               {Summary: "No disk."},
		"RESULT: failed - no compiler":                 {Summary: "failed - no compiler"},
		"QUESTION: Which?\n1. A\n2. B":                 {Question: "Which?\n1. A\n2. B"},
		"Half.\nQUESTION: Why?\nRESULT: done":          {Summary: "Half.", Question: "Why?"},
		"Commit: 4f2a\nFOLLOW-UP: None.\nRESULT: done": {Summary: "Commit: 4f2a", Done: true},
		"Did it.\n**COMMIT:** `fix: the cart`\n  It was empty.\nFOLLOW-UP: Test `tax`\n  In tax.go.\nFOLLOW-UP: Docs\nRESULT: done": {
			Summary: "Did it.", Done: true, CommitMessage: "fix: the cart\n\nIt was empty.",
			FollowUps: []FollowUp{{"Test `tax`", "In tax.go."}, {"Docs", ""}},
		},
	} {
		if got := NewAnswer(answer).Work(); !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v, want %+v", answer, got, want)
		}
	}
}

func TestAQuotedAcceptanceIsNoVerdict(t *testing.T) {
	for _, answer := range []string{"```\nVERDICT: accept", "With a test, I would say:\nVERDICT: accept"} {
		if got, found := NewAnswer(answer).Verdict(); found {
			t.Errorf("%q gave %q", answer, got)
		}
	}
}

func TestAnEchoedPromptEndsNothing(t *testing.T) {
	if work := NewAnswer(WorkAgain("RESULT: done")).Work(); work.Done || strings.Contains(work.Question, "done") {
		t.Errorf("it gave %+v", work)
	}
}
