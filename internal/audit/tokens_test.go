package audit_test

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"acop/fixtures"
	"acop/internal/admin"
	"acop/internal/engine"
	"acop/internal/table"
	"acop/lease"
	"acop/verbs"
)

// publicKeys gives the key as a .pub file has it, with its line's end.
func publicKeys(keyFile string) []string {
	signer := must(ssh.ParsePrivateKey(must(os.ReadFile(keyFile))))
	return []string{string(ssh.MarshalAuthorizedKey(signer.PublicKey()))}
}

func TestDemotionRevokesOnlyTheAgentsHigherTokens(t *testing.T) {
	t.Parallel()
	ctx, options := t.Context(), engine.Options{Dir: fixtures.Repo(t), Agent: "lena", KeyFile: keyFile(t)}
	must(table.Init(ctx, options, admin.InitRequest{Signed: true}))
	b := must(table.Open(ctx, options))
	defer func() { _ = b.Close() }()
	lead, worker := []lease.Role{lease.RoleLead}, []lease.Role{lease.RoleWorker}
	hub := engine.Options{Dir: options.Dir, Agent: "hub", KeyFile: keyFile(t)}
	must(admin.AddAgent.Call(ctx, b, admin.AgentRequest{Name: "ada", Keys: publicKeys(keyFile(t)), Roles: lead}))
	must(admin.AddAgent.Call(ctx, b, admin.AgentRequest{
		Name: "hub", Keys: publicKeys(hub.KeyFile), Roles: []lease.Role{lease.RoleRelay},
	}))
	relay := must(table.Open(ctx, hub))
	defer func() { _ = relay.Close() }()
	token := func(agent, digit string, roles []lease.Role) string {
		hash := strings.Repeat(digit, 64)
		must(admin.CreateToken.Call(ctx, b, admin.TokenRequest{Agent: agent, Roles: roles, SHA256: hash}))
		return hash
	}
	higher, lower, others := token("ada", "a", lead), token("ada", "b", worker), token("bob", "c", lead)
	configure := func() error {
		_, err := verbs.Config.Call(ctx, relay.As(engine.Caller{Agent: "ada", TokenHash: higher}),
			verbs.ConfigRequest{DefaultTTLSeconds: new(int64(600))})
		return err
	}
	must(0, configure())

	must(admin.AddAgent.Call(ctx, b, admin.AgentRequest{Name: "ada", Roles: worker}))

	if err := configure(); err == nil || !strings.Contains(err.Error(), "revoked") {
		t.Errorf("the lead's token of a demoted agent is not refused as revoked: %v", err)
	}
	for name, hash := range map[string]string{"her worker's token": lower, "another agent's token": others} {
		if _, err := b.Authenticate(ctx, hash); err != nil {
			t.Errorf("%s no longer works: %v", name, err)
		}
	}
	must(admin.Verify.Call(ctx, b, admin.VerifyRequest{}))
}
