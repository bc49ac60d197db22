package agent

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// These read a client's own errors, and never what its agent says.
var (
	limitWords = regexp.MustCompile(`(?i)(status|code|error)\W{0,3}429\b|\(429\)|too many requests|` +
		`(usage|rate|session|weekly|hour)[ _-]?limit|hit your (\w+ )?limit|quota|resource.exhausted|` +
		`exhausted your capacity|out of (extra usage|credits)`)
	outageWords = regexp.MustCompile(`(?i)(status|code|error)\W{0,3}(5\d\d|408)\b|overloaded|high demand|at capacity|` +
		`service unavailable|bad gateway|internal (server )?error|server.error|timed? ?out|fetch failed|` +
		`(unable to|cannot) connect|connection (error|refused|reset|closed|failed)|stream disconnected|network|` +
		`error sending request|socket|\bE(CONN\w+|NOTFOUND|AI_AGAIN|TIMEDOUT|HOSTUNREACH|NETUNREACH)\b`)
	// refusalWords are for a bad key or an unknown model, which no waiting cures.
	refusalWords = regexp.MustCompile(`(?i)(status|code|error)\W{0,3}40[0134]\b`)
	// deniedWords are for credentials that are missing, wrong or out of date.
	deniedWords = regexp.MustCompile(`(?i)(status|code|error|http)\W{0,3}40[13]\b|\bunauthori[sz]ed\b|` +
		`authentication[ _](failed|error)|(invalid|incorrect|missing)[ _](x-)?api[ _-]key|api key not valid|` +
		`not logged in|please run /login`)

	resetStamp = regexp.MustCompile(`limit reached\|(\d{10})\b`)
	resetAfter = regexp.MustCompile(`(?i)(?:again|retry|resets?) (?:in|after) ((?:[\d.]+ ?[a-z]+,? ?(?:and )?)+)`)
	resetSpan  = regexp.MustCompile(`(?i)([\d.]+) ?(ms|[dhms])`)
	// Codex writes "try again at Jan 3rd, 2027 5:37 AM", and Claude Code "resets Jan 3, 5am (Europe/Berlin)". Both
	// leave
	// out a date that is near.
	resetClock = regexp.MustCompile(`(?i)(?:again at|resets(?: at)?) ` +
		`(?:([a-z]{3} \d\d?)(?:st|nd|rd|th)?,? (?:(\d{4}),? )?(?:at )?)?(\d\d?)(:\d\d)? ?([ap]m)(?: \(([\w/+-]+)\))?`)
)

func isLimit(problem string) bool { return limitWords.MatchString(problem) }

// IsDenial reports whether an error says that an agent's credentials were refused.
func IsDenial(problem string) bool { return deniedWords.MatchString(problem) }

func isOutage(problem string) bool {
	return outageWords.MatchString(problem) && !refusalWords.MatchString(problem)
}

// resetTime reads when a limit ends, or returns zero. A time without a zone is in that of now.
func resetTime(problem string, now time.Time) time.Time {
	if found := resetStamp.FindStringSubmatch(problem); found != nil {
		seconds, _ := strconv.ParseInt(found[1], 10, 64) // Ten digits fit.
		return time.Unix(seconds, 0)
	}
	if found := resetClock.FindStringSubmatch(problem); found != nil {
		clock := found[3] + cmp.Or(found[4], ":00") + strings.ToUpper(found[5])
		if zone, err := time.LoadLocation(found[6]); found[6] != "" && err == nil {
			now = now.In(zone)
		}
		return nextTime(found[1], found[2], clock, now)
	}
	if found := resetAfter.FindStringSubmatch(problem); found != nil {
		if wait := spanOf(found[1]); wait > 0 {
			return now.Add(wait)
		}
	}
	return time.Time{}
}

// nextTime returns the end of the minute that is named, since the clients drop the seconds. day and year may be "".
func nextTime(day, year, clock string, now time.Time) time.Time {
	written := cmp.Or(day, now.Format("Jan 2")) + " " + cmp.Or(year, now.Format("2006")) + " " + clock
	at, err := time.ParseInLocation("Jan 2 2006 3:04PM", written, now.Location())
	if err != nil {
		return time.Time{}
	}
	at = at.Add(time.Minute)
	// A time that has only just passed is not tomorrow's.
	passed := now.Sub(at) > 10*time.Minute
	switch {
	case passed && day == "":
		return at.AddDate(0, 0, 1)
	case passed && year == "":
		return at.AddDate(1, 0, 0)
	}
	return at
}

// spanOf reads "1h2m3s" and "2 days 3 hours".
func spanOf(words string) (span time.Duration) {
	units := map[string]time.Duration{
		"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
	}
	for _, part := range resetSpan.FindAllStringSubmatch(words, -1) {
		if count, err := strconv.ParseFloat(part[1], 64); err == nil {
			span += time.Duration(count * float64(units[strings.ToLower(part[2])]))
		}
	}
	return span
}
