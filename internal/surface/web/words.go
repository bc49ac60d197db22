package web

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"acop/internal/lazy"
	"acop/lease"
)

// plainNames are what people say for the protocol's statuses, and for the roles that own a part of a flow.
var plainNames = map[string]string{
	"consumed": "landed", "superseded": "returned",
	"lead_agent": "a lead", "worker_agent": "a worker", "review_agent": "a reviewer",
	"integration_agent": "an integrator",
	"compliance_agent":  "a compliance reviewer", "human_reviewer": "a human reviewer",
}

// plainName is how a page spells a status or a role.
func plainName(name string) string {
	return cmp.Or(plainNames[name], strings.ReplaceAll(name, "_", " "))
}

func statusWords(status lease.Status) string {
	if status == "" {
		return "not on the board"
	}
	return plainName(string(status))
}

// Quoted text is matched too, so that it is passed over: it is the user's.
// A status counts only after a verb, since it can be an ID.
var protocolName = lazy.Regexp(`"(?:[^"\\]|\\.)*"|` +
	`\b(is |was |been |already )(consumed|superseded|in_progress|requires_attention)\b|` +
	`(^|[ (])([a-z]+_agent|human_reviewer)\b`)

// plainSentence rewords a sentence that the board wrote.
func plainSentence(sentence string) string {
	return protocolName().ReplaceAllStringFunc(sentence, func(found string) string {
		switch m := protocolName().FindStringSubmatch(found); {
		case m[2] != "":
			return m[1] + plainName(m[2])
		case plainNames[m[4]] != "":
			return m[3] + plainNames[m[4]]
		}
		return found
	})
}

// fieldNames are the API's names for the fields of an item's form.
var fieldNames = map[string]string{
	"title": "Title", "summary": "What is to be done", "priority": "Priority", "owned_paths": "Paths", "paths": "Paths",
	"validation_requirements": "Requirements", "requirements": "Requirements", "after": "Items that it waits for",
	"labels": "Labels", "parent": "Epic", "target_agent_uid": "Agent", "work_item_id": "ID", "id": "ID",
}

var leadingField = lazy.Regexp(`^(?:work_item\.)?([a-z_]+)(?:\[(\d+)\])?[a-z_.]*: `)

func plainField(message string) string {
	m := leadingField().FindStringSubmatch(message)
	if m == nil || fieldNames[m[1]] == "" {
		return message
	}
	name := fieldNames[m[1]]
	if index, err := strconv.Atoi(m[2]); err == nil {
		name += ", entry " + strconv.Itoa(index+1)
	}
	return name + ": " + message[len(m[0]):]
}

// pageCommands do what the pages do themselves.
// Hints at other commands, such as acop recover, are the only way on and stay.
var pageCommands = []string{
	"show", "status", "claim", "review", "accept", "reject", "answer", "unblock", "revoke", "edit", "notes",
}

func plainHint(hint string) string {
	advice, command, _ := strings.Cut(hint, "acop ")
	switch verb, _, _ := strings.Cut(command, " "); {
	case verb == "list":
		return "Look for it under Items."
	case slices.Contains(pageCommands, verb) && (advice == "" || strings.HasSuffix(advice, ", or: ")):
		return strings.TrimSuffix(advice, ", or: ")
	}
	return hint
}

// plainProblem rewords an error that was written for the command line and the API.
func plainProblem(problem *lease.Error) *lease.Error {
	if problem == nil {
		return nil
	}
	plain := *problem
	plain.Message, plain.Details.Hint = plainSentence(plainField(problem.Message)), plainHint(problem.Details.Hint)
	return &plain
}
