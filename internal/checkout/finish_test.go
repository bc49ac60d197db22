package checkout_test

import (
	"path/filepath"
	"strings"
	"testing"

	"acop/internal/checkout"
	"acop/internal/settings"
	"acop/lease"
	"acop/verbs"
)

func TestTheChangeIsFromTheStartToTheFiles(t *testing.T) {
	for name, c := range map[string]struct{ agent, want string }{
		"nothing":           {"true", ""},
		"made and undone":   {"save bed kale; git revert --no-edit HEAD", ""},
		"partly committed":  {"save bed kale; echo loam >soil; rm water", "bed=kale soil=loam -water"},
		"start amended":     {"echo kale >bed; git add bed; git commit -q --amend --no-edit", "bed=kale"},
		"soft reset":        {"git reset -q --soft HEAD^; save bed kale", "bed=kale"},
		"hard reset":        {"git reset -q --hard HEAD^; save bed kale", "bed=kale -water"},
		"stash popped":      {"echo loam >soil; git stash -q; save bed kale; git stash pop -q", "bed=kale soil=loam"},
		"another branch":    {"git switch -qc try; save bed kale", "bed=kale"},
		"on main":           {"git switch -q main; save bed kale", "bed=kale"},
		"detached":          {"git switch -q --detach; save bed kale; echo leek >row", "bed=kale row=leek"},
		"directory removed": {`save bed kale; cd ..; rm -rf peas`, "bed=kale"},
		"scaffolded":        {"git init -q shed; cd shed; save rake steel", "shed/rake=steel"},
		"scaffold committed": {
			"git init -q shed; (cd shed; save rake steel); git add shed; git commit -qm Shed", "shed/rake=steel",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "")
			change := s.start(sowing("peas"), checkout.Run{}).leaves(c.agent, c.want)
			s.is("the base", change.Base, s.mainTip())
			s.is("the clone's branches", s.git("rev-parse", "main", "work/peas"), change.Base+"\n"+change.Commit)
			if strings.HasPrefix(name, "scaffold") {
				s.sh(s.clone, "git -C .git/acop-kept/peas-* cat-file -e HEAD:rake")
			}
		})
	}
}

func TestTheBaseMovesUpToWhatTheAgentTookIn(t *testing.T) {
	for name, takeIn := range map[string]string{
		"merge":  "git merge -q --no-edit origin/main",
		"rebase": "git rebase -q origin/main",
	} {
		agent := "save bed kale; advance gate oak; git fetch -q; " + takeIn + "; advance pond deep; git fetch -q"
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "")
			change := s.start(sowing("peas"), checkout.Run{}).leaves(agent, "bed=kale")
			s.is("the base", change.Base, s.git("rev-parse", s.mainTip()+"^"))
		})
		t.Run(name+" above unlanded work", func(t *testing.T) {
			s := newSite(t, "")
			upstream := s.start(sowing("beans"), checkout.Run{})
			upstream.leaves("save pole hazel", "pole=hazel")
			s.ok(upstream.complete())
			s.ok(verbs.Accept.Call(t.Context(), s.open("rita"), verbs.AcceptRequest{ID: "beans"}))
			change := s.start(sowing("peas", "beans"), checkout.Run{}).leaves(agent, "bed=kale")
			s.is("the base", s.git("ls-tree", "--name-only", change.Base), ".gitignore\ngate\npole\nsoil\nwater")
		})
	}
}

func TestUnfinishedWorkIsRefusedUntilItIsMended(t *testing.T) {
	const clash = "save soil loam; advance soil sand; git fetch -q; "
	for name, c := range map[string]struct{ agent, refusal, mend, want string }{
		"open rebase": {
			clash + "save bed kale; ! git rebase origin/main", "rebase is still open",
			"echo silt >soil; git add soil; git rebase --continue", "bed=kale soil=silt",
		},
		"open merge":        {clash + "! git merge origin/main", "conflicts in soil", "echo silt >soil", "soil=silt"},
		"left in the stash": {"echo loam >soil; git stash -q", "the stash", "git stash pop", "soil=loam"},
		"left on a branch": {
			"git switch -qc try; save bed kale; git switch -q -", "another branch", "git switch -q try", "bed=kale",
		},
		"a clone inside": {
			`echo kale >bed; git clone -q "$ROOT/remote" copy`, "copy is a repository", "rm -rf copy", "bed=kale",
		},
		"named but ignored": {
			"echo dry >seeds.cache", "names seeds.cache", "git add --force seeds.cache", "seeds.cache=dry",
		},
		"removed with no commit": {"echo kale >bed; cd ..; rm -rf peas", "removed", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			draft := sowing("peas")
			draft.WorkItem.Paths = []string{"seeds.cache"}
			j := newSite(t, "").start(draft, checkout.Run{})
			_, err := j.work(c.agent)
			j.refuses(err, lease.CodeValidationRequired, c.refusal)
			if c.mend != "" {
				j.leaves(c.mend, c.want)
			}
		})
	}
}

func TestCommittingTheMarkersDoesNotResolveAConflict(t *testing.T) {
	j := newSite(t, "").start(sowing("peas"), checkout.Run{})
	j.leaves("save soil loam; advance soil sand; git -C \"$ROOT/garden\" fetch -q", "soil=loam")
	j.ok(j.dir.CatchUp(j.Context(), j.mainTip(), nil))
	_, err := j.work("git commit -qam Settled")
	j.refuses(err, lease.CodeValidationRequired, "conflicts in soil")
	change := j.leaves("echo silt >soil", "soil=silt")
	j.is("the base", change.Base, j.mainTip())
}

func TestASubmodulesCommitHasToBeOnItsRemote(t *testing.T) {
	j := newSite(t, "").start(sowing("peas"), checkout.Run{})
	_, err := j.work(`git clone -q --bare "$ROOT/remote" "$ROOT/tools"
		git -c protocol.file.allow=always submodule -q add "$ROOT/tools" tools
		git commit -qm Tools
		echo blunt >tools/soil`)
	j.refuses(err, lease.CodeValidationRequired, "not committed in it")
	_, err = j.work("cd tools; git commit -qam Blunt")
	j.refuses(err, lease.CodeValidationRequired, "nobody could fetch it")
	change, err := j.work("git -C tools push -q origin main")
	j.ok(change, err)
	j.is("the pointer", j.git("rev-parse", change.Commit+":tools"), j.git("-C", "../tools", "rev-parse", "main"))
}

func TestWorkLeftAsideIsKept(t *testing.T) {
	j := newSite(t, "").start(sowing("peas"), checkout.Run{})
	j.leaves("echo loam >soil; git stash -q; save bed kale", "bed=kale")
	kept := j.git("for-each-ref", "--format=%(refname)", "refs/acop/kept/")
	j.is("the kept file", j.git("show", kept+":soil"), "loam")
	if !strings.Contains(strings.Join(j.dir.Warnings, "\n"), kept) {
		t.Errorf("no warning names %s: %q", kept, j.dir.Warnings)
	}
}

func TestWhatSetUpWroteIsNoWork(t *testing.T) {
	const (
		writes = "echo token >local.env; echo hose >water"
		locks  = "grep -q loam soil && echo locked-loam >water; true"
		stamps = "echo tick >>../clock; cp ../clock water"
	)
	for name, c := range map[string]struct{ setup, agent, want string }{
		"alone":                  {writes, "true", ""},
		"beside work":            {writes, "echo loam >soil", "soil=loam"},
		"committed by the agent": {writes, "echo kale >bed; git add --force .; git commit -qm All", "bed=kale"},
		"committed and removed": {
			writes, "git add --force local.env; save bed kale; git rm -q local.env; git commit -qm Oops", "bed=kale",
		},
		"edited by the agent": {
			"test -e local.env || { " + writes + "; echo map >plan; }",
			"echo mine >local.env; echo can >>water; echo row >>plan", "plan=map,row water=rain,can",
		},
		"lock file":            {locks, "echo loam >soil", "soil=loam water=locked-loam"},
		"lock file, unrelated": {locks, "echo '*.tmp' >.gitignore", ".gitignore=*.tmp"},
		"first lock file":      {"grep -q loam soil && cp soil soil.lock; true", "echo loam >soil", "soil=loam soil.lock=loam"},
		"moved":                {"test -e bed || { mkdir -p shed; echo key >shed/code; }", "mv shed barn; echo kale >bed", "bed=kale"},
		"time stamp":           {stamps, "echo loam >soil", "soil=loam"},
	} {
		t.Run(name, func(t *testing.T) {
			j := newSite(t, "").start(sowing("peas"), checkout.Run{Setup: c.setup})
			change := j.leaves(c.agent, c.want)
			if !strings.Contains(c.want, "local.env") {
				leaks := j.git("rev-list", "--full-history", change.Commit, "--", "local.env")
				j.is("commits with set-up's file", leaks, "")
			}
		})
	}
}

func TestSetUpsEditIsTakenOutOfTheWork(t *testing.T) {
	const edit = "{ echo dew; tail -n +2 water; } >new; mv new water"
	for name, c := range map[string]struct{ agent, want string }{
		"neighbouring line": {edit, "water=dew"},
		"committed":         {"echo can >>water; git commit -qam Can", "water=rain,can"},
		"undone by hand":    {"echo can >>water; git commit -qam Can; save water dew", "water=dew"},
		"same line":         {"printf 'rain\\nKEY=hidden2\\n' >water", ""},
		"moved":             {"git mv water well", ""},
	} {
		t.Run(name, func(t *testing.T) {
			j := newSite(t, "").start(sowing("peas"), checkout.Run{Setup: "echo KEY=hidden >>water"})
			j.sh(j.dir.Path, c.agent)
			saved, err := j.dir.Checkpoint(t.Context(), nil, true)
			j.ok(saved, err)
			if c.want == "" {
				_, err := j.work("true")
				j.refuses(err, lease.CodeValidationRequired, "lines that set-up wrote")
				if saved != nil {
					t.Errorf("got the checkpoint %v", saved)
				}
				return
			}
			j.leaves("true", c.want)
			change := j.leaves("git commit -qam Again --allow-empty", c.want)
			j.is("commits with set-up's line", j.git("log", "--oneline", "-Ghidden", change.Commit, saved.Tip()), "")
		})
	}
}

func TestWhatACheckWroteIsNoWork(t *testing.T) {
	draft := sowing("peas")
	draft.Requirements = []lease.Requirement{{ID: "ripe"}}
	checks := map[string]settings.Check{"ripe": {Run: "cp bed report; grep -q kale bed"}}
	j := newSite(t, "").start(draft, checkout.Run{Checks: checks})
	j.sh(j.dir.Path, "echo weed >bed")
	_, err := j.complete()
	j.is("the failed checks", strings.Join(checkout.FailedChecks(err), " "), "ripe")
	j.leaves("test -e report; echo kale >bed; git add --all; git commit -qm Weed", "bed=kale")
	j.ok(j.complete())
}

func TestLeftoversGoThroughTheHooks(t *testing.T) {
	const conventional = `hook commit-msg 'grep -q "^grow(" "$1"'`
	t.Run("one that tidies", func(t *testing.T) {
		s := newSite(t, `hook pre-commit 'grep -q KALE bed || { echo KALE >bed; exit 1; }'`)
		s.start(sowing("peas"), checkout.Run{}).leaves("echo kale >bed", "bed=KALE")
	})
	t.Run("one that refuses the files", func(t *testing.T) {
		s := newSite(t, `hook pre-commit 'echo slugs; exit 1'`)
		_, err := s.start(sowing("peas"), checkout.Run{}).work("echo kale >bed")
		s.refuses(err, lease.CodeValidationRequired, "slugs")
		s.is("the branch", s.git("rev-parse", "work/peas"), s.mainTip())
	})
	t.Run("one that refuses the message", func(t *testing.T) {
		s := newSite(t, conventional)
		_, err := s.start(sowing("peas"), checkout.Run{}).work("echo kale >bed")
		s.refuses(err, lease.CodeUsage, "fleet.commit-message")
	})
	for name, c := range map[string]struct{ template, given, want string }{
		"the agent's message":     {"", "grow(bed): kale\n\nIt is hardy.", "grow(bed): kale\n\nIt is hardy."},
		"one beside a template":   {"grow({id}): {title}", "Add kale", "grow(peas): Sow peas\n\nAdd kale"},
		"one that it refuses":     {"", "Add kale", "Sow peas"},
		"one that names any item": {"", "Work-Item: beans", "Sow peas"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, `hook commit-msg '! head -n 1 "$1" | grep ^Add'`)
			j := s.start(sowing("peas"), checkout.Run{CommitMessage: c.template})
			s.ok(nil, j.dir.MarkFinished("", c.given))
			change := j.leaves("echo kale >bed", "bed=kale")
			s.is("the message", s.git("log", "-1", "--format=%B", change.Commit), c.want+"\n\nWork-Item: peas")
		})
	}
	t.Run("a template that it takes", func(t *testing.T) {
		s := newSite(t, conventional)
		j := s.start(sowing("peas"), checkout.Run{CommitMessage: "grow({id}): {title}"})
		change := j.leaves("echo kale >bed", "bed=kale")
		s.is("the message", s.git("log", "-1", "--format=%B", change.Commit), "grow(peas): Sow peas\n\nWork-Item: peas")
	})
}

func TestAPersonsBranchAndStashAreNotTheJobs(t *testing.T) {
	s := newSite(t, "git switch -qc work/peas; save diary private; git switch -q main; echo peat >soil; git stash -q")
	before := s.git("rev-parse", "work/peas", "stash")
	change := s.start(sowing("peas"), checkout.Run{}).leaves("git stash pop || echo kale >bed", "bed=kale")
	s.is("the person's branch and stash", s.git("rev-parse", "work/peas", "stash"), before)
	s.is("the recorded branch", change.Branch, "")
}

func TestAJobsGitStateStaysInItsDirectory(t *testing.T) {
	s := newSite(t, "")
	j := s.start(sowing("peas"), checkout.Run{})
	j.leaves(`git config garden.gnome yes; git branch spare
		git sparse-checkout set --no-cone /bed; save bed kale`, "bed=kale")
	s.sh(s.clone, `test -z "$(git config garden.gnome)$(git branch --list spare)$(git config core.sparseCheckout)"`)
	s.is("the directory", j.dir.Path, filepath.Join(filepath.Dir(s.board.Repo().Root), "garden.worktrees", "peas"))
}

func TestAGCInTheCloneLeavesTheJobWhole(t *testing.T) {
	// No branch of the clone leads to the start, since the clone has not pulled it.
	s := newSite(t, "advance gate oak")
	j := s.start(sowing("peas"), checkout.Run{})
	change := j.leaves(`save bed kale
		(cd "$ROOT/garden"; git update-ref -d refs/remotes/origin/main; git branch -qD work/peas
		git reflog expire --expire=now --all; git gc -q --prune=now)
		git fsck --no-dangling; echo leek >row`, "bed=kale row=leek")
	s.is("the base", change.Base, s.mainTip())
}

func TestARelativeRemoteWorksInTheDirectory(t *testing.T) {
	s := newSite(t, "git remote set-url origin ../remote")
	j := s.start(sowing("peas"), checkout.Run{})
	change := j.leaves("save bed kale; advance gate oak; git pull -q --rebase origin main", "bed=kale")
	s.is("the base", change.Base, s.mainTip())
}

func TestAFileThatACheckMadeAndTheAgentEditedIsWork(t *testing.T) {
	draft := sowing("peas")
	draft.Requirements = []lease.Requirement{{ID: "ripe"}}
	j := newSite(
		t,
		"",
	).start(draft, checkout.Run{Checks: map[string]settings.Check{"ripe": {Run: "touch golden; grep -q kale bed"}}})
	j.sh(j.dir.Path, "echo weed >bed")
	_, err := j.complete()
	j.is("the failed checks", strings.Join(checkout.FailedChecks(err), " "), "ripe")
	j.leaves("echo kale >bed; echo sun >golden", "bed=kale golden=sun")
}

func TestMarkersOfTheAgentsOwnConflictAreRefused(t *testing.T) {
	const clash = "git switch -qc side; save soil sand; git switch -q work/peas; save soil silt; git merge -q side"
	for _, ending := range []string{"git add --all", "git commit -qam Merge"} {
		t.Run(ending, func(t *testing.T) {
			j := newSite(t, "").start(sowing("peas"), checkout.Run{})
			if _, err := j.work(clash + " || " + ending); !lease.HasCode(err, lease.CodeValidationRequired) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestASoftResetDeletesNothingOfTheNewerBranch(t *testing.T) {
	j := newSite(t, "").start(sowing("peas"), checkout.Run{})
	j.sh(j.git("rev-parse", "--show-toplevel"), "save fence wire; git push -q origin main")
	j.leaves("save bed kale; git fetch -q; git reset -q --soft origin/main; git commit -qm Sow", "bed=kale")
}
