package render

import "acop/internal/admin/setup"

func (pg *page) setUp(r *setup.Result) {
	if len(r.Files) == 0 {
		pg.done(plain("There was nothing to change"))
	}
	for _, file := range r.Files {
		pg.say(faint(file.Outcome).padded(len("unchanged ")), plain(file.Path))
	}
}
