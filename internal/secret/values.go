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
	urlPassword  = lazy.Regexp(`://[^/\s:@]*:([^/\s]+)@`)
)

// Learn makes [Redact] mask the secrets of a private .env file from now on.
func Learn(content string) {
	var values []string
	for _, match := range setting().FindAllStringSubmatch(content, -1) {
		name := match[1]
		value := strings.TrimSpace(strings.NewReplacer(`\n`, "\n", `\"`, `"`).Replace(match[2]) + match[3] + match[4])
		// Such a file is kept back for a reason, so any value that is not plainly a setting counts.
		opaque := len(value) >= 12 && !ordinary().MatchString(value) && !harmlessName().MatchString(name)
		values = append(values, secretsOf(value, opaque || isSecretName(name))...)
	}
	for _, key := range findShapes(content, shapes) {
		values = append(values, secretsOf(content[key.from:key.to], true)...)
	}
	known.Lock()
	defer known.Unlock()
	known.learned, known.environment = append(known.learned, values...), nil
	slices.Sort(known.learned)
	known.learned = slices.Compact(known.learned)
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
