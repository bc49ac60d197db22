package secret

import (
	"slices"
	"strings"

	"acop/internal/lazy"
)

func among(word, list string) bool { return word != "" && strings.Contains(" "+list+" ", " "+word+" ") }

var (
	nameClues = []string{"token", "secret", "pass", "pwd", "credential", "key", "_pat", "_auth"}
	nameWords = lazy.Regexp(`[A-Z]?[a-z]+|[A-Z]+`)
)

// isSecretName says whether a variable or a key of this name holds a credential.
func isSecretName(name string) bool {
	lower := strings.ToLower(name)
	if !slices.ContainsFunc(nameClues, func(clue string) bool { return strings.Contains(lower, clue) }) {
		return false
	}
	words := nameWords().FindAllString(name, -1)
	last, before := strings.ToLower(words[len(words)-1]), ""
	if len(words) > 1 {
		before = strings.ToLower(words[len(words)-2])
	}
	variable := name == strings.ToUpper(name)
	switch {
	case among(before, "fencing page next max public acop") && name != "ACOP_TOKEN":
		return false
	case last == "key" && variable:
		return before != "" && !among(before, "primary foreign sort partition cache idempotency")
	case last == "key":
		return among(before, "api secret private access signing encryption master license account auth client")
	case among(last, "pass pwd pat auth"):
		return before != "" && (variable || among(before, "db smtp admin user"))
	case among(last, "file path dir url uri endpoint name id type count limit length ttl helper header env store"):
		return false
	}
	// Other names, such as token.go or password_reset, are mostly about a secret.
	if !variable && lower != "secret_key_base" {
		words = words[len(words)-1:]
	}
	return slices.ContainsFunc(words, func(word string) bool { return secretWord().MatchString(word) })
}

var (
	secretWord = lazy.Regexp(`(?i)(?:token|secrets?|password|passwd|passphrase|credentials?|(?:api|secret|access)key)$`)
	// assigned is what follows a name: its separator, and a value in quotes or without.
	assigned = lazy.Regexp(`^(?:\\?["'])?([ \t]*(?::=|=>|[:=])[ \t]*)` +
		`(?:\\"(.*?)\\"|\s*"((?:[^"\\]|\\.)*)"|'([^']*)'|[|>][+-]?\r?\n((?:[ \t]+\S+\r?(?:\n|$))+)|` +
		`["']?([^\s"'\x60]+))`)
	placeholder = lazy.Regexp(`^(?:\$[A-Z_]+$|\$[{(]|\{\{|<|%[sqv]|\*\*\*|\.\.\.|[=:{\[]|` +
		`[xX]+$|~?\.{0,2}/[a-z./_-]+$)`)
	code  = lazy.Regexp(`^[&*]?[A-Za-z_][\w.]*[(\[]|^[A-Za-z_]+(?:\.[A-Za-z_]+)+$|^[A-Z]+(?:_[A-Z]+)+$`)
	prose = lazy.Regexp(`^[A-Za-z][a-z]*(?:[ '-][a-z]+)*[.:!?]?$`)
)

const commonValues = "true false none null undefined string number boolean required optional missing invalid expired " +
	"empty unset enabled disabled default example changeme password secret token test testing postgres mysql redis " +
	"root admin localhost development production staging value redacted hidden read write inherit include"

func isCommon(value string) bool {
	return among(strings.ToLower(value), commonValues) || placeholder().MatchString(value)
}

func isPlaceholder(value string) bool { return placeholder().MatchString(value) }

func isWord(value string) bool { return isCommon(value) || prose().MatchString(value) }

func isNumber(value string) bool { return strings.Trim(value, "0123456789.,") == "" }

func isNameByte(c byte) bool {
	return c == '_' || c == '-' || c == '.' || ('0' <= c && c <= '9') || ('a' <= c|0x20 && c|0x20 <= 'z')
}

// longestValue bounds the search for a closing quote.
const longestValue = 8 << 10

// findAssigned finds the values in NAME=value, NAME: value and "NAME": "value".
func findAssigned(text string) []span {
	var found []span
	for at := 0; at < len(text); at++ {
		if text[at] != '=' && text[at] != ':' {
			continue
		}
		end := len(strings.TrimRight(text[:at], " \t\"'\\"))
		start := end
		for start > 0 && isNameByte(text[start-1]) {
			start--
		}
		if !isSecretName(text[start:end]) {
			continue
		}
		if value, ok := assignedValue(text, span{start, end}); ok {
			found = append(found, value)
			at = value.to - 1
		}
	}
	return found
}

// assignedValue returns the value that follows a secret's name, unless it reads as prose, code or a setting.
func assignedValue(text string, name span) (span, bool) {
	match := assigned().FindStringSubmatchIndex(text[name.to:min(len(text), name.to+longestValue)])
	if match == nil {
		return span{}, false
	}
	group := 4
	for match[group] < 0 {
		group += 2
	}
	place := span{name.to + match[group], name.to + match[group+1]}
	quoted := group < len(match)-2
	value := text[place.from:place.to]
	if !quoted {
		if name.from > 0 && strings.ContainsRune("?&", rune(text[name.from-1])) {
			value, _, _ = strings.Cut(value, "&")
		}
		value = strings.TrimRight(value, ",;)}].")
		place.to = place.from + len(value)
	}
	key := text[name.from:name.to]
	variable := key == strings.ToUpper(key)
	tight := text[name.to+match[2]:name.to+match[3]] == "="
	switch {
	case len(value) < 4 || isCommon(value):
		return place, false
	case !tight && isDiagnosis(key, value):
		return place, false
	case isNumber(value):
		return place, len(value) >= 12 || strings.Contains(strings.ToLower(key), "pass")
	case quoted && !tight && text[name.to] == ':' && !variable && !opensLine(text, name.from):
		return place, !prose().MatchString(value)
	case quoted || (tight && variable):
		return place, true
	case code().MatchString(value):
		return place, false
	case tight || !prose().MatchString(value):
		return place, true
	}
	// A plain word is a value only where it stands alone, as in YAML.
	rest := strings.TrimLeft(text[place.to:], " \t")
	return place, (variable || opensLine(text, name.from)) && (rest == "" || rest[0] == '\n' || rest[0] == '\r')
}

var (
	testName  = lazy.Regexp(`^(?:[\w.]+\.)?(?:test_[a-z]|[tT]est[A-Z])`)
	errorName = lazy.Regexp(`^(?:[a-z]+\.)*(?:[A-Z][A-Za-z]*)?(?:Error|Exception|Warning|Failure):?$`)
	outcome   = lazy.Regexp(`^(?:PASS|FAIL|SKIP|ERROR)(?:P?ED)?$`)
	tokenKind = lazy.Regexp(`^[A-Z]{2,12}(?:_[A-Z]{2,12})*$`)
)

// isDiagnosis says whether "name: value" is a test with its outcome, an error, or the kind of a parser's token.
func isDiagnosis(name, value string) bool {
	return errorName().MatchString(value) ||
		(testName().MatchString(name) && outcome().MatchString(value)) ||
		(name == "token" && tokenKind().MatchString(value))
}

var (
	option  = lazy.Regexp(`(?:^|[\s"'\x60])--([\w-]+)[ \t]+`)
	operand = lazy.Regexp(`^` + argument)
	element = lazy.Regexp(`<(?:\w+:)?([\w.-]+)(?:\s[^<>]*)?>\s*(?:<!\[CDATA\[(.+?)\]\]>|([^<]*[^<\s]))\s*</`)
)

// afterOption lists the words that follow an option's name in a sentence.
const afterOption = "flag flags option options argument parameter switch value with without when from that which " +
	"must should does will instead only also then takes needs sets string into work works"

// findOptions finds the value in --name value.
func findOptions(text string) []span {
	if !strings.Contains(text, "--") {
		return nil
	}
	var found []span
	for at := 0; ; {
		match := option().FindStringSubmatchIndex(text[at:])
		if match == nil {
			return found
		}
		name := text[at+match[2] : at+match[3]]
		at += match[1]
		if strings.HasPrefix(name, "no-") || (!isSecretName(name) && !among(name, "pass pwd")) {
			continue
		}
		groups := operand().FindStringSubmatchIndex(text[at:min(len(text), at+longestValue)])
		if groups == nil {
			continue
		}
		place := firstGroup(groups[2:])
		value := strings.TrimRight(text[at+place.from:at+place.to], ".,:;)")
		usage := strings.EqualFold(value, name) || among(value, afterOption)
		if len(value) >= 4 && !strings.HasPrefix(value, "--") && !usage && !isCommon(value) {
			found = append(found, span{at + place.from, at + place.to})
		}
	}
}

// findElements finds the value in <name>value</name>.
func findElements(text string) []span {
	if !strings.Contains(text, "</") {
		return nil
	}
	var found []span
	for _, match := range element().FindAllStringSubmatchIndex(text, -1) {
		place := firstGroup(match[4:])
		if isSecretName(text[match[2]:match[3]]) && !isCommon(text[place.from:place.to]) {
			found = append(found, place)
		}
	}
	return found
}

func opensLine(text string, at int) bool {
	before := strings.TrimRight(text[:at], " \t-")
	return before == "" || before[len(before)-1] == '\n'
}
