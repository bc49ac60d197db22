package secret

import (
	"regexp"
	"slices"
	"strings"

	"acop/internal/lazy"
)

// shape is a pattern whose first matching group is a secret. It is only compiled for a text that has one of its clues.
type shape struct {
	clues   []string
	pattern func() *regexp.Regexp
	// harmless, if set, tells a match that is no secret.
	harmless func(string) bool
}

func newShape(clues, pattern string) shape {
	return shape{clues: strings.Fields(clues), pattern: lazy.Regexp(pattern)}
}

func (s shape) unless(harmless func(string) bool) shape {
	s.harmless = harmless
	return s
}

// prefixed is a token with one of some prefixes.
func prefixed(prefixes, rest string) shape {
	choice := strings.ReplaceAll(regexp.QuoteMeta(prefixes), " ", "|")
	return newShape(prefixes, `\b((?:`+choice+`)`+rest+`)`)
}

const (
	// argument is one word of a shell command.
	argument  = `(?:'([^'\n]+)'|"([^"\n]+)"|([^\s"'\x60]+))`
	keyBegins = `-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`
	keyEnds   = `-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`
	// keyLines is what is left of a key that was cut short.
	keyLines = `(?:\s+[\w-]+: [^\n]*|(?:\s|\\n)+[\w+/=]{16,}|\s+[\w+/=]+$)*`
)

var shapes = []shape{
	newShape("://", `(?i)\b(?:https?|ftps?)://([^/\s]+)@`),
	newShape("://", `\b[a-zA-Z][\w+.-]*://[^/\s:@]*:([^/\s]+)@`),
	newShape("? &", `(?i)[?&][\w-]*(?:token|password|secret|key|sig|signature)=([^&\s'"]+)`),
	newShape("uthorization UTHORIZATION", `(?i)authorization["']?[:=]\s*["']?(?:basic|bearer|token)\s+([^\s"']+)`),
	newShape("Bearer", `\bBearer ([\w.~+/-]{20,}=*)`),
	newShape("PRIVATE", `(?ms)(`+keyBegins+`(?:.*?`+keyEnds+`|`+keyLines+`))`),
	prefixed("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glptt- acop_key_ acop_poll_", `[\w-]{20,}`),
	prefixed("xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp- sk- GOCSPX- pypi-Ag dckr_pat_ AGE-SECRET-KEY-", `[\w-]{20,}`),
	prefixed("sk_live_ sk_test_ rk_live_ rk_test_ whsec_ shpat_ shpss_ lin_api_ npm_", `[A-Za-z0-9]{20,}`),
	prefixed("hf_ gsk_ xai- pplx- r8_ dop_v1_ doo_v1_ glsa_ ntn_ sbp_ PMAK-", `[A-Za-z0-9]{24}[\w-]*`),
	prefixed("AIza ya29. hvs. hvb.", `[\w-]{30,}`),
	prefixed("SG.", `[\w-]{20,}\.[\w-]{20,}`),
	prefixed("eyJ", `[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*`),
	newShape("hooks.slack.com", `hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})`),
	newShape("hook Hook", `(?i)https?://[^\s"']*hook[\w.-]*/(?:[\w.@-]+/)*?([\w@-]{20,}[\w/@-]*)`).unless(isSlug),
	newShape("wd= WD=", `(?im)\bpwd=(\{[^}\n]*\}|[^;\s"'/$][^;\s"']*)`),
	newShape("curl", `\bcurl\b(?:[^\n|;&]|\\\r?\n)*?\s(?:-[a-zA-Z]*[uU]\s*|--(?:proxy-)?user[ =]+)`+
		`(?:'[^\s:']*:([^'\n]+)|"[^\s:"]*:([^"\n]+)|[^\s:"']*:([^\s"'\x60]+))`).unless(isPlaceholder),
	newShape("mysql mariadb", `\b(?:mysql|mariadb)\w*\b[^\n|;&]*? -p`+argument).unless(isPlaceholder),
	newShape("machine default", `\b(?:machine\s+\S+|default)\s+(?:(?:login|account)\s+\S+\s+)+password\s+(\S+)`),
	newShape("machine", `(?m)^[ \t]*machine\s+\S+\s+password\s+(\S+)`),
	// A stream is masked line by line, so a line of a .netrc file has to be known alone.
	newShape("password", `(?m)^[ \t]*(?:login[ \t]+\S+[ \t]+)?password[ \t]+(\S+)[ \t\r]*$`).unless(isWord),
	newShape("ookie OOKIE", `(?i)\bcookie["']?[:=][ \t]*[\["']*([\w.-]+=(?:"[^"\s]*"|[^\s;"'])*`+
		`(?:;[ \t]*[\w.-]+=(?:"[^"\s]*"|[^\s;"'])*)*)`),
	newShape("/api/webhooks/", `/api/webhooks/\d+/([\w-]{20,})`),
}

// fixedShapes have one length, so their end is known even on another line.
var fixedShapes = []shape{
	newShape("AKIA ASIA", `(A[KS]IA[0-9A-Z]{16})`),
	newShape("ghp_ gho_ ghu_ ghs_ npm_", `((?:gh[pous]|npm)_[A-Za-z0-9]{36})`),
	newShape("AIza", `(AIza[\w-]{35})`),
}

func firstGroup(groups []int) span {
	for groups[0] < 0 {
		groups = groups[2:]
	}
	return span{groups[0], groups[1]}
}

func findShapes(text string, wanted []shape) []span {
	var found []span
	for _, s := range wanted {
		if !slices.ContainsFunc(s.clues, func(clue string) bool { return strings.Contains(text, clue) }) {
			continue
		}
		for _, match := range s.pattern().FindAllStringSubmatchIndex(text, -1) {
			place := firstGroup(match[2:])
			if s.harmless == nil || !s.harmless(text[place.from:place.to]) {
				found = append(found, place)
			}
		}
	}
	return found
}
