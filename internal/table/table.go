// Package table puts the program together from the core, administration and the extensions.
package table

import (
	"context"

	"acop/internal/admin"
	"acop/internal/checkout/look"
	"acop/internal/checkout/publish"
	"acop/internal/engine"
	"acop/internal/extension/compliance"
	"acop/internal/extension/flow"
	"acop/internal/run/survey"
	"acop/verbs"
)

// Verbs is every verb, in the order in which they are shown.
var Verbs = Extensions.Verbs()

// Extensions is all that plugs into the engine.
var Extensions = engine.Extensions{
	verbs.Extension,
	admin.Extension,
	look.Extension,
	survey.Extension,
	flow.Extension,
	compliance.Extension,
	publish.Extension,
}

// Open is [engine.Open] with every extension.
func Open(ctx context.Context, options engine.Options) (*engine.Board, error) {
	return engine.Open(ctx, options, Extensions)
}

// Init is [admin.Init] with every extension.
func Init(ctx context.Context, options engine.Options, req admin.InitRequest) (*admin.InitResult, error) {
	return admin.Init(ctx, options, Extensions, req)
}

// Doctor is [admin.Doctor] with every extension.
func Doctor(ctx context.Context, options engine.Options) *admin.DoctorResult {
	return admin.Doctor(ctx, options, Extensions)
}
