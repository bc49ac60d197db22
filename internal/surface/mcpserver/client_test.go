package mcpserver_test

import (
	"path/filepath"
	"testing"

	"acop/fixtures"
)

func TestMain(m *testing.M) {
	defer fixtures.Isolate()()
	m.Run()
}

func TestTheOfficialClientWorksOverStdio(t *testing.T) {
	fixtures.Slow(t, "it runs the binary under Node")
	clone := fixtures.Clone(t, fixtures.Remote(t))
	client := fixtures.Node(t, "@modelcontextprotocol/sdk", "testdata/client.cjs", fixtures.Binary(t), clone)
	fixtures.Acop(t, clone, "init")
	examples, _ := filepath.Abs("../../../docs/examples")
	fixtures.Acop(t, clone, "flow", "load", filepath.Join(examples, "release.yaml"))
	fixtures.Acop(t, clone, "compliance", "load", filepath.Join(examples, "controls.yaml"))
	result := fixtures.Run(t, client)
	t.Log(result.Stdout)
	if result.Exit != 0 {
		t.Error(result)
	}
}
