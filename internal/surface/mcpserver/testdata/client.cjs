// Drives acop with the official TypeScript SDK: client.cjs BINARY DIR over stdio, or client.cjs URL WORKER_TOKEN LEAD_TOKEN.
const assert = require("node:assert/strict");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

const [target, first, second] = process.argv.slice(2);

async function connect(token, env) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(target.startsWith("http")
    ? new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers: { Authorization: `Bearer ${token}` } } })
    : new StdioClientTransport({ command: target, args: ["mcp"], cwd: first, env: { ...process.env, ...env } }));
  client.call = async (name, args, refusal) => {
    const result = await client.callTool({ name: `acop_${name}`, arguments: args });
    const body = JSON.parse(result.content[0].text);
    assert.deepEqual(result.structuredContent, body);
    assert.equal(body.protocol_version, "acop/1.0");
    assert.equal(body.error?.code, refusal, result.content[0].text);
    assert.equal(Boolean(result.isError), Boolean(refusal));
    return body;
  };
  return client;
}

(async () => {
  const worker = await connect(first, {});
  const lead = await connect(second, { ACOP_AGENT: "lead" });
  const listed = await worker.listTools();
  assert.ok(JSON.stringify(listed).length < 13000, `tools/list is too large: ${JSON.stringify(listed).length} bytes`);

  const scope = { coordination_scope_id: "repo" };
  await lead.call("create_work_item", { ...scope, work_item_id: "api", work_kind: "implement", title: "API", owned_paths: ["api"], requires: ["review"] });
  await lead.call("create_work_item", { ...scope, work_item_id: "docs", title: "Docs", after: ["api"] });
  await lead.call("create_work_item", { title: "Bad", priority: "soon" }, "schema_violation");
  await lead.call("get_work_item", { work_item: "api" }, "schema_violation");

  const { claim, warnings } = await worker.call("claim_work_item", {
    ...scope, work_item_id: "api", worker_agent_uid: "ada", requested_ttl_seconds: 600, owned_paths: ["api/x.go", "web"], scope: { any: 1 },
  });
  assert.equal(claim.worker_agent_uid, "ada");
  assert.equal(warnings.length, 1);
  await lead.call("claim_work_item", { work_item_id: "api" }, "claim_conflict");
  await lead.call("claim_work_item", { work_item_id: "api", worker_agent_uid: "ada" }, "forbidden");
  await worker.call("update_claim", { claim_id: claim.claim_id, action: "renew", progress_summary: "Half way" });
  await worker.call("post_blackboard", { ...scope, work_item_id: "api", entry_kind: "risk", summary: "Slow" });
  await worker.call("update_claim", { claim_id: claim.claim_id, action: "complete" }, "validation_required");
  await worker.call("update_claim", { claim_id: claim.claim_id, action: "complete", completion_evidence: { validation_results: ["review"] } });
  await worker.call("accept_handoff", { work_item_id: "api", allow_self_acceptance: true }, "forbidden");
  await lead.call("accept_handoff", { work_item_id: "api", implementation_claim_id: "other" }, "work_item_not_actionable");
  // A server cannot see the worker's checkout.
  const unseen = target.startsWith("http");
  const acceptance = { work_item_id: "api", acceptance_kind: "accepted", implementation_claim_id: claim.claim_id };
  if (unseen) await lead.call("accept_handoff", acceptance, "work_item_not_actionable");
  const accepted = await lead.call("accept_handoff", { ...acceptance, unseen });
  assert.deepEqual(accepted.released, ["docs"]);
  assert.equal((await worker.call("list_work_items", { status: "ready" })).total, 1);
  assert.equal((await worker.call("read_blackboard", { work_item_id: "api" })).entries[0].author_agent_uid, "ada");
  await worker.call("get_work_item", { work_item_id: "none" }, "work_item_not_found");

  await worker.call("claim_work_item", { work_item_id: "docs", requested_ttl_seconds: "600" });
  await worker.call("ask", { work_item_id: "docs", question: " " }, "schema_violation");
  const asked = await worker.call("ask", { work_item_id: "docs", question: "Which language?" });
  assert.equal(asked.blockers[0].summary, "Which language?");
  assert.equal((await worker.call("list_work_items", { status: "ready" })).total, 0);
  const answered = await lead.call("answer", { work_item_id: "docs", answer: "English" });
  assert.match(JSON.stringify(answered.entry), /English/);
  assert.equal((await worker.call("list_work_items", { status: "ready" })).total, 1);

  await lead.call("create_work_item", { work_item_id: "late", title: "Late", lane_id: "security" });
  const blocked = await worker.callTool({ name: "orchestration_blocked_work", arguments: { flowId: "checkout" } });
  assert.equal(blocked.structuredContent.rows[0].summary, "waits for gate integration");
  await worker.call("record_evidence", { work_item_id: "late", evidence_kind: "security_scan", summary: "Clean" });
  assert.equal((await worker.call("compliance_matrix", { work_item_id: "late" })).matrix_entries[1].completeness_status, "satisfied");
  console.log(`tools/list: ${JSON.stringify(listed).length} bytes`);
  await Promise.all([worker.close(), lead.close()]);
})().catch((error) => {
  console.error(error);
  process.exit(1);
});
