package lease

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"acop/internal/lazy"
)

// Invalid returns a schema_violation that names the field at fault.
func Invalid(field, format string, args ...any) *Error {
	err := Errorf(CodeSchemaViolation, "%s: %s", field, fmt.Sprintf(format, args...))
	err.Details.Field = field
	return err
}

// CheckVersion refuses any protocol version but ours.
func CheckVersion(version string) error {
	if version == "" {
		return Invalid("protocol_version", "is required; set it to %q", Version)
	}
	return CheckProfile("protocol_version", version, Version)
}

// CheckProfile refuses any version of an extension but the supported one.
func CheckProfile(field, version, supported string) error {
	if version == supported {
		return nil
	}
	err := Errorf(CodeUnsupportedVersion, "%s %q is not supported; use %q", field, version, supported)
	err.Details.Field, err.Details.MaxSupportedVersion = field, supported
	return err
}

// CheckID refuses what cannot be an ID. IDs are otherwise opaque.
func CheckID(field, id string) error {
	switch {
	case strings.TrimSpace(id) == "":
		return Invalid(field, "must not be empty")
	case len(id) > MaxIDBytes:
		return Invalid(field, "is %d bytes long; the limit is %d", len(id), MaxIDBytes)
	case !utf8.ValidString(id) || strings.ContainsRune(id, 0):
		return Invalid(field, "must be UTF-8 text without NUL")
	}
	return nil
}

// CheckAgent refuses what cannot be an agent's name.
func CheckAgent(name string) error {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return Invalid("agent", "%q must not contain control characters", name)
	}
	return CheckID("agent", name)
}

// OneOf refuses a value that is not among the allowed ones, and lists those.
func OneOf[T ~string](field string, value T, allowed []T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	names := make([]string, len(allowed))
	for i, name := range allowed {
		names[i] = string(name)
	}
	return Invalid(field, "%q is not one of %s", string(value), strings.Join(names, ", "))
}

func checkUnit(field string, value float64) error {
	if value >= 0 && value <= 1 {
		return nil
	}
	return Invalid(field, "%v is not between 0 and 1", value)
}

func checkTime(field string, at time.Time) error {
	if at.IsZero() {
		return Invalid(field, "is required")
	}
	return nil
}

func checkEach[T any](field string, list []T, check func(field string, value T) error) error {
	for i, value := range list {
		if err := check(fmt.Sprintf("%s[%d]", field, i), value); err != nil {
			return err
		}
	}
	return nil
}

func (w *WorkItem) validate() error {
	return firstError(
		CheckID("work_item.work_item_id", w.ID),
		CheckVersion(w.ProtocolVersion),
		OneOf("work_item.work_kind", w.Kind, Kinds()),
		OneOf("work_item.status", w.Status, Statuses()),
		OneOf("work_item.priority", w.Priority, Priorities()),
		checkUnit("work_item.actionability_score", w.Actionability),
		checkTime("work_item.created_at_utc", w.CreatedAt),
		checkEach("work_item.owned_paths", w.Paths, CheckPath),
		checkEach("work_item.owned_symbols", w.Symbols, func(field, symbol string) error {
			if strings.TrimSpace(symbol) == "" {
				return Invalid(field, "must not be empty")
			}
			return nil
		}),
	)
}

var prefixedBlockerCode = lazy.Regexp(`^(orchestration|compliance|x\.[^.\s]+)\.\S+$`)

func checkBlocker(field string, b Blocker) error {
	if !slices.Contains(BlockerCodes(), b.Code) && !prefixedBlockerCode().MatchString(b.Code) {
		return Invalid(field+".blocker_code", "%q must look like x.VENDOR.NAME, or be one of %s",
			b.Code, strings.Join(BlockerCodes(), ", "))
	}
	return OneOf(field+".severity", b.Severity, Severities())
}

func checkArtifact(field string, a Artifact) error {
	return firstError(
		CheckID(field+".artifact_id", a.ID),
		OneOf(field+".readiness", cmp.Or(a.Readiness, "ready"), []string{"ready", "contingent", "blocked"}),
	)
}

// Validate checks e against the schema.
func (e *Entry) Validate() error {
	var confidence error
	if e.Confidence != nil {
		confidence = checkUnit("confidence", *e.Confidence)
	}
	return firstError(
		CheckID("entry_id", e.ID),
		CheckID("work_item_id", e.WorkItemID),
		OneOf("entry_kind", e.Kind, EntryKinds()),
		OneOf("status", e.Status, entryStatuses()),
		checkTime("created_at_utc", e.CreatedAt),
		confidence,
	)
}

// firstError returns the first failure in a list of checks.
// All of them have run, so none may rely on another or change anything.
func firstError(checks ...error) error {
	for _, err := range checks {
		if err != nil {
			return err
		}
	}
	return nil
}

// CheckTitle refuses a title that is given, and shows nothing.
func CheckTitle(title string) error {
	shows := func(r rune) bool { return !unicode.IsSpace(r) && !unicode.In(r, unicode.Cc, unicode.Cf) }
	if title == "" || strings.ContainsFunc(title, shows) {
		return nil
	}
	return Invalid("title", "must not be blank").Hint("say in a few words what is to be done")
}
