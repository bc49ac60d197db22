package setup

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acop/lease"
)

const byteOrderMark = "\ufeff"

// sharedFile is a file of the working tree, and the ways to put acop in and take it out.
type sharedFile struct {
	path        string
	add, remove func(content string) (string, error)
}

// An entry that is there stays as its owner wrote it, unless it could never start.
var errNoCommand = errors.New(`the server acop has no command; give it the command "acop" and the args ["mcp"]`)

func sharedFiles(root string, targets []string, uninstall bool) []sharedFile {
	var told, settings []sharedFile
	var stillRead []string
	for _, c := range clients {
		switch {
		case slices.Contains(targets, c.name) || (len(targets) == 0 && c.usedIn(root)):
			told = append(told, instructionFile(root, c.instructions(root)))
			settings = append(settings, c.settings(root)...)
		case uninstall && c.installedIn(root):
			target, _ := resolve(root, c.instructions(root))
			stillRead = append(stillRead, target)
		}
	}
	told = slices.DeleteFunc(told, func(file sharedFile) bool {
		target, err := resolve(root, file.path)
		return err == nil && slices.Contains(stillRead, target)
	})
	if uninstall && len(targets) == 0 {
		// A client may have come to read another file since.
		told = append(told, instructionFile(root, agentsFile), instructionFile(root, claudeFile))
	}
	return append(told, settings...)
}

func planShared(root string, files []sharedFile, uninstall bool) (changes []change, _ error) {
	if root == "" && len(files) > 0 {
		return nil, lease.Errorf(lease.CodeUsage, "this command needs a working tree").
			Hint("run it inside one, or name one with -C DIR")
	}
	var seen []string
	for _, file := range files {
		target, err := resolve(root, file.path)
		if err != nil {
			return nil, refusal(file.path, err)
		}
		if slices.Contains(seen, target) {
			continue
		}
		seen = append(seen, target)
		edit := file.add
		if uninstall {
			edit = file.remove
		}
		was, content, err := edited(target, edit)
		if err != nil {
			return nil, refusal(file.path, err)
		}
		if content != was || !uninstall {
			changes = append(changes, change{path: filepath.Join(root, file.path), content: content, mode: 0o666})
		}
	}
	return changes, nil
}

func refusal(path string, cause error) error {
	return lease.Errorf(lease.CodeUsage, "cannot edit %s: %v", path, cause).
		Hint("nothing was written; repair the file, and run the command again")
}

// resolve follows symbolic links, but not out of the working tree: they come
// from whoever committed them.
func resolve(root, name string) (string, error) {
	if name == "." {
		return filepath.EvalSymlinks(root)
	}
	path := filepath.Join(root, name)
	if _, err := os.Lstat(path); err != nil {
		dir, err := resolve(root, filepath.Dir(name))
		return filepath.Join(dir, filepath.Base(name)), err
	}
	target, err := filepath.EvalSymlinks(path)
	top, topErr := filepath.EvalSymlinks(root)
	inside, relErr := filepath.Rel(top, target)
	if errors.Join(err, topErr, relErr) != nil || !filepath.IsLocal(inside) {
		return "", errors.New(filepath.ToSlash(name) + " is a link to nothing in this working tree")
	}
	return target, nil
}

// edited hides a byte order mark from edit, and puts it back.
func edited(path string, edit func(string) (string, error)) (was, content string, err error) {
	was, err = readIfThere(path)
	if err != nil {
		return "", "", err
	}
	if strings.Contains(was, "\x00") {
		return "", "", errors.New("it is UTF-16 or binary; save it as UTF-8")
	}
	body, marked := strings.CutPrefix(was, byteOrderMark)
	content, err = edit(body)
	if marked {
		content = byteOrderMark + content
	}
	return was, content, err
}
