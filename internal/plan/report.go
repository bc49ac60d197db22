package plan

import (
	"cmp"
	"slices"
)

// Report says how a file of another tool was fitted to the board.
type Report struct {
	Format Format `json:"format"`
	// Mapped is what arrived in another form; LeftOut is what did not arrive.
	Mapped  []Remark `json:"mapped"`
	LeftOut []Remark `json:"left_out"`
	// Warnings are faults of the file that were mended.
	Warnings []Remark `json:"warnings,omitempty"`
}

// Remark is one way in which the import differs from the file.
type Remark struct {
	// Code is for programs, and Message for people.
	Code    string `json:"code"`
	Message string `json:"message"`
	// Subjects are IDs, dependencies written "a -> b", or places written "record 3".
	Subjects []string `json:"subjects"`
}

type topic struct{ code, message string }

// remarks gathers the subjects of each topic, in the order of the file.
type remarks map[topic][]string

func (r remarks) add(code, message, subject string) {
	key := topic{code, message}
	r[key] = append(r[key], subject)
}

func (r remarks) sorted() []Remark {
	list := make([]Remark, 0, len(r))
	for key, subjects := range r {
		list = append(list, Remark{Code: key.code, Message: key.message, Subjects: subjects})
	}
	slices.SortFunc(list, func(a, b Remark) int {
		return cmp.Or(cmp.Compare(a.Code, b.Code), cmp.Compare(a.Message, b.Message))
	})
	return list
}
