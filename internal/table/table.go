// Package table puts the program together from the core, administration and the extensions.
package table

import (
	"slices"

	"acop/internal/admin"
	"acop/internal/engine"
)

// Verbs is every verb, in the order in which they are shown.
var Verbs = slices.Concat(engine.Verbs, admin.Verbs)
