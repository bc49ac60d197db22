package checkout_test

import (
	"testing"

	"acop/fixtures"
)

func TestMain(m *testing.M) {
	defer fixtures.Isolate()()
	m.Run()
}
