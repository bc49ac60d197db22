package checkout

import (
	"cmp"
	"fmt"
	"strings"

	"acop/internal/git"
	"acop/internal/machine"
)

// place is a job's slot and first port.
type place struct {
	Slot int `json:"slot"`
	Port int `json:"port"`
}

func (p place) env(clone *git.Repo, base string) []string {
	var root string
	if clone != nil {
		root = cmp.Or(clone.Root, clone.CommonDir)
	}
	return []string{
		"ACOP_ROOT=" + root, "ACOP_BASE=" + base, fmt.Sprint("ACOP_SLOT=", p.Slot), fmt.Sprint("ACOP_PORT=", p.Port),
	}
}

// JobEnv returns the variables that tell a command where it runs: those of dir or, if that is nil, of a slot that
// lasts until release. clone may be nil.
func JobEnv(dir *Dir, clone *git.Repo, base string) (env []string, release func(), err error) {
	if dir != nil {
		env, err = dir.env()
		return env, func() {}, err
	}
	var key string
	if clone != nil {
		key = clone.GitDir
	}
	slot, err := machine.TakeSlot(key)
	if err != nil {
		return nil, nil, err
	}
	return place{slot.Number, slot.Port}.env(clone, base), slot.Release, nil
}

// env gives set-up, the command and the checks of one directory the same slot, which lasts until [Dir.Close].
func (d *Dir) env() ([]string, error) {
	if err := d.takeSlot(); err != nil {
		return nil, err
	}
	base := d.state.Start
	if d.state.Filling != nil {
		base = d.state.Filling.Start
	}
	return d.state.Place.env(d.clone, cmp.Or(d.Base, base)), nil
}

func (d *Dir) takeSlot() (err error) {
	// A command that completes its item itself goes on in its runner's slot.
	if d.lock == nil && d.state.Run != nil && d.state.Place.Port != 0 {
		return nil
	}
	if d.slot == nil {
		if d.slot, err = machine.TakeSlot(d.Path); err != nil {
			return err
		}
	}
	was, is := d.state.Place, place{d.slot.Number, d.slot.Port}
	if was == is {
		return nil
	}
	// Set-up may have written the old ones down.
	if was.Port != 0 && (was.Port != is.Port || strings.Contains(d.setupCommand(), "ACOP_SLOT")) {
		d.state.Setup = ""
	}
	d.state.Place = is
	return d.save()
}
