package settings

import (
	"slices"
	"strings"

	"acop/lease"
)

// Check is a shell command that proves a requirement. In the file, the command alone may stand for it.
type Check struct {
	Run       string   `json:"run" short:"true" help:"The check's shell command"`
	Paths     []string `json:"paths,omitempty" help:"The check runs only for changes there. Default: everywhere"`
	Exclusive bool     `json:"exclusive,omitempty" help:"true runs the check alone on its machine. Default: false"`
}

// Equal reports whether two checks have the same settings.
func (c Check) Equal(other Check) bool {
	return c.Run == other.Run && c.Exclusive == other.Exclusive && slices.Equal(c.Paths, other.Paths)
}

// AppliesTo reports whether a change to some files calls for the check. One to the settings calls for every check,
// since it may bring a new command or another set-up.
func (c Check) AppliesTo(files []string) bool {
	if len(c.Paths) == 0 || slices.Contains(files, FileName) {
		return true
	}
	return lease.MayCoverAny(c.Paths, files)
}

// AppliesToChange is [Check.AppliesTo] for a change, whose list of files may be cut short.
func (c Check) AppliesToChange(change *lease.Change) bool {
	return change == nil || change.Omitted > 0 || c.AppliesTo(change.Paths())
}

func (c Check) validate(field string) error {
	if strings.TrimSpace(c.Run) == "" {
		return lease.Invalid(field, "needs a shell command")
	}
	if c.Paths != nil && len(c.Paths) == 0 {
		return lease.Invalid(field+".paths", "is empty; leave it out to run the check for every change")
	}
	for _, pattern := range c.Paths {
		if strings.HasPrefix(pattern, "!") {
			return lease.Invalid(field+".paths", "cannot leave paths out, as %q would; list those that count", pattern)
		}
		if err := lease.CheckPath(field+".paths", pattern); err != nil {
			return err
		}
	}
	return nil
}
