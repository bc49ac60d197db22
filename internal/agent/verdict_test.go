package agent

import "testing"

func TestParseVerdict(t *testing.T) {
	for content, want := range map[string][2]string{
		"accept":                                 {Accept, ""},
		"\ufeffACCEPT \t\r\nRead it\r\nall\r\n":  {Accept, "Read it\nall"},
		"\xff\xfea\x00c\x00c\x00e\x00p\x00t\x00": {Accept, ""},
		"\n**Accept.**\rFine":                    {Accept, "Fine"},
		"reject\nNo tests":                       {Reject, "No tests"},
		"Reject: no tests\nand no manual":        {Reject, "no tests\nand no manual"},
		"reject\n":                               {Reject, "The reviewer gave no reason."},
		"":                                       {},
		"accept?":                                {},
		"acceptable":                             {},
		"accept: if the tests pass":              {},
		"accept or reject":                       {},
		"I cannot\naccept":                       {},
		"accept\nREJECT: on second thoughts, no.": {},
	} {
		verdict, reason, err := parseVerdict([]byte(content))
		if got := [2]string{verdict, reason}; got != want || (err != nil) != (want[0] == "") {
			t.Errorf("%q gives %q and %v, want %q", content, got, err, want)
		}
	}
}
