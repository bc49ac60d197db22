//go:build unix

package process

import "testing"

func TestAScriptFailsIfAnyLineDoes(t *testing.T) {
	for script, passes := range map[string]bool{
		"false; true\n":                              true,
		"false\ntrue":                                false,
		"false && true\n# note\ntrue":                false,
		"! true\ntrue":                               false,
		"false || true\ntrue":                        true,
		"false ||\n true\ntest a \\\n = a":           true,
		"for n in 1 2; do\n test $n = 2\ndone\ntrue": false,
		"if false; then\n false\nfi\ntrue":           true,
		"grep -qx é <<END\né\nEND\nx=1\ntest $x = 1": true,
		"set +e\n(exit 3)\ntest $? = 3":              true,
	} {
		var out Tail
		if err := RunShell(t.Context(), script, "", &out); (err == nil) != passes {
			t.Errorf("%q: %v %s", script, err, &out)
		}
	}
}
