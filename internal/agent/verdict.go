package agent

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode"

	"acop/internal/secret"
	"acop/internal/strict"
	"acop/internal/text"
)

// The verdicts.
const (
	Accept = "accept"
	Reject = "reject"
)

const (
	largestVerdictFile = 1 << 20
	longestReason      = 8000
)

var errNoVerdict = errors.New("the command ran neither acop accept nor acop reject, and wrote nothing to $ACOP_VERDICT")

// ReadVerdict reads the file that a review command has written.
func ReadVerdict(path string) (verdict, reason string, err error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", "", errNoVerdict
	} else if err != nil {
		return "", "", err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, largestVerdictFile+1))
	switch {
	case err != nil:
		return "", "", err
	case len(data) > largestVerdictFile:
		return "", "", errors.New("$ACOP_VERDICT is larger than 1 MiB; write only the verdict and its reason")
	}
	return parseVerdict(data)
}

// parseVerdict takes accept only as a word by itself, since what follows it may be a condition.
func parseVerdict(data []byte) (verdict, reason string, err error) {
	if data, err = strict.Text(data); err != nil {
		return "", "", errors.New("$ACOP_VERDICT is not UTF-8 text")
	}
	content := strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(secret.Redact(string(data))))
	if content == "" {
		return "", "", errNoVerdict
	}
	first, reason, _ := strings.Cut(content, "\n")
	if word, rest, _ := strings.Cut(first, ":"); bareWord(word) == Reject {
		first, reason = word, rest+"\n"+reason
	}
	if verdict = bareWord(first); verdict != Accept && verdict != Reject {
		return "", "", fmt.Errorf(
			"the first line of $ACOP_VERDICT must be accept or reject, and is %q",
			text.Shorten(first, 80),
		)
	}
	for line := range strings.Lines(reason) {
		if word, _, _ := strings.Cut(line, ":"); verdict == Accept && bareWord(word) == Reject {
			return "", "", errors.New("$ACOP_VERDICT says both accept and reject")
		}
	}
	if reason = text.Shorten(strings.TrimSpace(reason), longestReason); verdict == Reject {
		reason = cmp.Or(reason, "The reviewer gave no reason.")
	}
	return verdict, reason, nil
}

// bareWord drops case, space, a full stop and Markdown's emphasis.
func bareWord(line string) string {
	return strings.ToLower(
		strings.TrimFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("*`.", r) }),
	)
}
