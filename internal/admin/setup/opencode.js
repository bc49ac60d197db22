// Written by acop setup, which rewrites or removes this file as long as it starts with this line.
import { execFile } from "node:child_process"

export const Acop = async ({ directory }) => {
  // Any failure gives an empty answer, so that the agent goes on.
  const ask = (name, input) =>
    new Promise((resolve) => {
      const acop = execFile("acop", ["hook", "agent"], { cwd: directory, timeout: 30000 }, (_, output) => resolve(output))
      acop.stdin.on("error", () => {})
      acop.stdin.end(JSON.stringify({ hook_event_name: name, cwd: directory, tool_input: input }))
    })
      .then((output) => JSON.parse(output).hookSpecificOutput ?? {})
      .catch(() => ({}))

  const primers = new Map()
  return {
    event: async ({ event }) => {
      if (event.type === "session.compacted") primers.delete(event.properties.sessionID)
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!primers.has(sessionID)) primers.set(sessionID, ask("SessionStart"))
      const { additionalContext } = await primers.get(sessionID)
      if (additionalContext) system.push(additionalContext)
    },
    "tool.execute.before": async ({ tool }, { args }) => {
      if (!["edit", "multiedit", "write", "patch", "apply_patch"].includes(tool)) return
      const answer = await ask("PreToolUse", { file_path: args.filePath, command: args.patchText })
      if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason)
    },
    "tool.execute.after": async (_, result) => {
      const { additionalContext } = await ask("PostToolUse")
      if (!additionalContext) return
      if (Array.isArray(result?.content)) result.content.push({ type: "text", text: additionalContext })
      else if (result) result.output += "\n\n" + additionalContext
    },
  }
}
