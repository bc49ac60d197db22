package mcpserver

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"acop/internal/engine"
	"acop/verbs"
)

// addRow serves a verb as a tool whose arguments are its request's fields, described by their flags' help.
func addRow(t toolbox, row *engine.Row) {
	fields, description := argumentsOf(row), row.Summary+"."
	if row.Roles != nil {
		fields = append(
			fields,
			reflect.StructField{
				Name: "IdempotencyKey",
				Type: reflect.TypeFor[string](),
				Tag:  `json:"idempotency_key,omitempty"`,
			},
		)
	}
	if row == verbs.Ask.Row { // It saves the work first.
		fields = append(fields, reflect.TypeFor[located]().Field(0))
	}
	if row.Command != nil && row.Command.Short != "" {
		description = row.Command.Short + "."
	}
	input := reflect.StructOf(fields)
	t.serve(
		row.Tool,
		description,
		input,
		[]*engine.Row{row},
		func(ctx context.Context, args reflect.Value) (engine.Result, error) {
			request, key := reflect.New(row.Request).Elem(), ""
			for field, value := range args.Fields() {
				switch {
				case field.Name == "IdempotencyKey":
					key = value.String()
				case field.Name == "Directory":
				case field.Name == "Limit" && value.IsZero():
					request.FieldByName(field.Name).SetInt(defaultRows)
				default:
					request.FieldByName(field.Name).Set(value)
				}
			}
			board, err := t.open(ctx, "", key)
			if err != nil {
				return nil, err
			}
			return board.Do(ctx, row, request.Interface())
		},
	)
}

// argumentsOf leaves out what comes from a process's environment, what the verb's command leaves out,
// and the fields tagged tool:"-", which only acop's own runner sets.
func argumentsOf(row *engine.Row) (fields []reflect.StructField) {
	var reworded map[string]string
	if row.Command != nil {
		reworded = row.Command.Flags
	}
	for _, field := range reflect.VisibleFields(row.Request) {
		flag, _, _ := strings.Cut(field.Tag.Get("flag"), ",")
		help, differs := reworded[flag]
		if field.Tag.Get("tool") == "-" {
			continue
		}
		if field.Anonymous || !field.IsExported() || field.Tag.Get("env") != "" || (differs && help == "") {
			continue
		}
		if !differs {
			help = field.Tag.Get("help")
		}
		if help != "" {
			field.Tag += reflect.StructTag(
				fmt.Sprintf(" jsonschema:%q", strings.NewReplacer("<", "", ">", "").Replace(help)),
			)
		}
		fields = append(fields, reflect.StructField{Name: field.Name, Type: field.Type, Tag: field.Tag})
	}
	return fields
}
