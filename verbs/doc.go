// Package verbs holds the core's verbs: their requests, decisions and results, and the table that names them.
package verbs
