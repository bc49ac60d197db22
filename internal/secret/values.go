package secret

import (
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"acop/internal/lazy"
)

// A shorter value, or a shorter line of one, would be found in ordinary text.
const (
	shortestValue = 6
	shortestLine  = 8
)

// known holds the secrets that this process has seen, without their line breaks.
var known struct {
	sync.Mutex
	environment []string
	learned     []string
	// all is replaced and never changed, since callers read it without the lock.
	all []string
}

func knownValues() []string {
	environment := os.Environ()
	known.Lock()
	defer known.Unlock()
	if known.environment != nil && slices.Equal(environment, known.environment) {
		return known.all
	}
	all := slices.Clone(known.learned)
	for _, entry := range environment {
		name, value, _ := strings.Cut(entry, "=")
		all = append(all, secretsOf(value, isSecretName(name))...)
		if hookName().MatchString(name) {
			all = append(all, secretsOfAddress(name, value)...)
		}
	}
	slices.Sort(all)
	known.environment, known.all = environment, slices.Compact(all)
	return known.all
}

var (
	setting = lazy.Regexp(`(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*` +
		`(?:"((?:[^"\\]|\\(?s:.))*)"|'([^']*)'|(.*?)(?:[ \t]+#.*)?\r?$)`)
	// ordinary is an address, a path, a host, a sentence, a list, or a name of up to three words.
	ordinary = lazy.Regexp(`^(?:\w[\w+.-]*://|[.~]*/[\w./-]*$|[\w.@-]+\.[a-z]+(?::\d+)?$|[\d.:]+$|.*[ ,]|` +
		`[A-Za-z][a-z]*(?:[_/-][A-Za-z][a-z]*){0,2}$)`)
	harmlessName = lazy.Regexp(`(?i)(?:^|_)(?:model|region|version|branch|commit|sha|name|env|image|tag|host)$`)
	// placeName is that of a variable that says where something is, or what it is called.
	placeName = lazy.Regexp(`(?i)(?:^|_)(?:bucket|file|filename|path|dir|directory|folder|queue|topic|table|database|` +
		`db|schema|index|project|namespace|cluster|zone|domain|prefix|service|app|stack|repo|repository|profile)$`)
	hookName = lazy.Regexp(`(?i)hook`)
	// slugPart is a word, a short number, or a word such as s3 or k8s.
	slugPart    = lazy.Regexp(`^(?:[A-Z]?[a-z]{1,15}\d{0,2}|[A-Z]{1,10}|\d{1,8}|[a-z]?\d{1,2}[a-z])$`)
	address     = lazy.Regexp(`^https?://[^/?\s]+[/?](\S+)$`)
	longPart    = lazy.Regexp(`[\w-]{16,}`)
	urlPassword = lazy.Regexp(`://[^/\s:@]*:([^/\s]+)@`)
)

// Learn makes [Redact] mask the secrets of a private .env file from now on.
func Learn(content string) {
	var values []string
	for _, match := range setting().FindAllStringSubmatch(content, -1) {
		name := match[1]
		value := strings.TrimSpace(strings.NewReplacer(`\n`, "\n", `\"`, `"`).Replace(match[2]) + match[3] + match[4])
		values = append(values, secretsOf(value, isSecretName(name) || isOpaque(name, value))...)
		values = append(values, secretsOfAddress(name, value)...)
	}
	for _, key := range findShapes(content, shapes) {
		values = append(values, secretsOf(content[key.from:key.to], true)...)
	}
	learn(values)
}

// Remember makes [Redact] mask one secret from now on.
func Remember(value string) { learn(secretsOf(value, true)) }

func learn(values []string) {
	known.Lock()
	defer known.Unlock()
	known.learned, known.environment = append(known.learned, values...), nil
	slices.Sort(known.learned)
	known.learned = slices.Compact(known.learned)
}

// isSlug says whether a value is made of words and numbers, as names and paths are.
func isSlug(value string) bool {
	parts := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(`-_./\:~`, r) })
	return !slices.ContainsFunc(parts, func(part string) bool { return !slugPart().MatchString(part) })
}

// isOpaque judges a value of a private file whose name tells of no secret. Such a file is kept back for a reason,
// so a value counts unless it is plainly a setting.
func isOpaque(name, value string) bool {
	if len(value) < 12 || ordinary().MatchString(value) || harmlessName().MatchString(name) {
		return false
	}
	return !placeName().MatchString(name) || !isSlug(value)
}

// secretsOfAddress returns the parts of a URL that let its holder in, as those of a webhook do.
func secretsOfAddress(name, value string) []string {
	match := address().FindStringSubmatch(value)
	if match == nil {
		return nil
	}
	var secrets []string
	if hookName().MatchString(name) && !isSlug(match[1]) {
		secrets = secretsOf(match[1], true)
	}
	for _, part := range longPart().FindAllString(match[1], -1) {
		if !isSlug(part) {
			secrets = append(secrets, part)
		}
	}
	return secrets
}

// secretsOf returns the forms in which a variable's secret may be printed.
func secretsOf(value string, isSecret bool) []string {
	if !isSecret && strings.Contains(value, "@") {
		if match := urlPassword().FindStringSubmatch(value); match != nil {
			return secretsOf(match[1], true)
		}
	}
	value = strings.TrimSpace(value)
	if !isSecret || len(value) < shortestValue || isCommon(value) || (isNumber(value) && len(value) < shortestLine) {
		return nil
	}
	quoted := strconv.Quote(value)
	forms := []string{lineBreaks().ReplaceAllString(value, ""), quoted[1 : len(quoted)-1], url.QueryEscape(value)}
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) >= shortestLine && !isCommon(line) {
			forms = append(forms, line)
		}
	}
	return forms
}

func findValues(text string, values []string) []span {
	var found []span
	for _, value := range values {
		for end := 0; ; {
			at := strings.Index(text[end:], value)
			if at < 0 {
				break
			}
			end += at + len(value)
			found = append(found, span{end - len(value), end})
		}
	}
	return found
}
