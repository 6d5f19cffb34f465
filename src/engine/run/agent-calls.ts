import { logToolCallError } from '../../config/logs.ts';
import { loadHooks } from '../../extensions/hooks/load.ts';
import { filterChanges } from '../../vfs/changeset.ts';
import { hiddenRules } from '../../vfs/hidden.ts';
import { formatPatch } from '../../vfs/patch.ts';
import { filterFor } from '../../vfs/secrets/filter.ts';
import { bash, processTool } from '../agent/tools/bash.ts';
import { asResult, parseInput, runTool, unnamedBy } from '../agent/tools/call.ts';
import { FILE_TOOLS } from '../agent/tools/file-tools.ts';
import { type Paging, pageOf } from '../agent/tools/page.ts';
import type { Tool, ToolResult } from '../agent/tools/tool.ts';
import { endingAfter } from '../base/endings.ts';
import { STOP } from '../base/events.ts';
import { withCallHooks } from '../features/extensions/call-hooks.ts';
import { confirmChangedGuards } from '../plans/hooks.ts';
import type { Place } from '../plans/place.ts';
import { type Draft, holdBranch, namePaths, oneLine, openDraft, outsidePlans } from '../plans/record.ts';
import { changesAt } from '../plans/status.ts';
import type { McpCall, McpSession, ServedTool } from './agent-session.ts';
import { startRecording } from './recorder.ts';

/** The agent's window is not known, and its client may cut a longer result without saying how to get the rest. */
const RESULT_BYTES = 50_000;

/** One of the model's tools, run between the same hooks. A call that changes the workspace is recorded as a turn. */
function workspaceTool(tool: Tool): ServedTool {
  const { spec, effect } = tool;
  return {
    spec,
    effect,
    async run(input, session, { signal: cancelled, emit }) {
      const perform = async (
        place: Place,
        { workspace, state, config }: Omit<Draft, 'tip'>,
        signal = cancelled,
      ): Promise<ToolResult> => {
        const { root, user } = place;
        await confirmChangedGuards(place, ['PreToolUse']);
        const usual = { hidden: hiddenRules(root), resultBytes: RESULT_BYTES, seesImages: true, signal, emit };
        const shell = await session.shell(place);
        const documents = Object.assign(session.documents, state.documents);
        const context = {
          ...usual,
          place,
          shell,
          workspace,
          config,
          state: { ...state, seen: session.seen, documents },
        };
        const scope = { root, hooks: loadHooks(root, () => {}), notice: user.notice, signal };
        const keep = effect !== 'reads';
        if (!tool.canDropWrites) await shell.collect(workspace);
        const result = await withCallHooks(scope, { name: spec.name, input, context, keep }, () =>
          runTool(tool, input, context),
        );
        if (keep) await shell.update(workspace);
        await shell.restIfIdle();
        // What the agent has seen must outlast this call, even if no turn is recorded.
        await place.store.objects.flush();
        return result;
      };

      // What a background process has written becomes a turn before it is read.
      if (effect === 'reads' && !session.hasBackground) {
        const { project, place } = await session.open();
        if (place) return perform(place, await openDraft(place));
        const outside = outsidePlans(project);
        return perform(outside.place, outside.draft);
      }

      const kind = effect === 'runs' ? 'exec' : 'edit';
      const summary = (subject: unknown): string => oneLine(`MCP ${spec.name}: ${input.command ?? subject}`);
      return holdBranch(await session.place(), kind, async (place) => {
        const draft = await openDraft(place);
        const fields = { kind, summary: summary(input.path ?? '') } as const;
        const recording = await startRecording(place, draft, fields, { signal: cancelled });
        const { record, signal } = recording;
        try {
          // A call that the user stops keeps what it has written, as a model's turn does.
          const result = await perform(place, draft, signal).catch((error: unknown): ToolResult => {
            if (error !== STOP) throw error;
            record.status = 'stopped';
            return { content: 'Tool error: The user stopped this call.', failed: true };
          });
          const changes = await recording.changed();
          const paths = [...(changes?.keys() ?? [])].sort();
          Object.assign(record, { summary: summary(namePaths(paths)), unnamed: unnamedBy(place.root, input, paths) });
          if (changes) await recording.commit();
          return result;
        } finally {
          recording.close(signal.aborted ? endingAfter(signal.reason, signal) : { status: 'done', exitCode: 0 });
        }
      });
    },
  };
}

export const WORKSPACE_TOOLS = [...FILE_TOOLS, bash, processTool].map(workspaceTool);

/** Runs one call, whose failure is a result. This rejects only once the call is cancelled. */
export async function callServedTool(
  session: McpSession,
  tool: ServedTool,
  given: object,
  call: McpCall,
): Promise<ToolResult> {
  call.signal.throwIfAborted();
  const text = JSON.stringify(given);
  const result = await asResult({ ...call, resultBytes: RESULT_BYTES }, async () => {
    const outcome = await tool.run(parseInput(tool.spec, text), session, call);
    return typeof outcome === 'string' ? { content: outcome } : outcome;
  });
  if (result.failed) logToolCallError({ name: tool.spec.name, arguments: text }, result.content);
  return result;
}

/** One page of the pending changes as a patch, without hidden files and secrets. It is empty if nothing is pending. */
export async function patchForAgent(place: Place, paths: readonly string[], paging: Paging): Promise<string> {
  const hidden = hiddenRules(place.root);
  const { changes } = (await openDraft(place)).workspace.pending();
  const shown = filterChanges(changesAt(place, changes, paths, { strict: false }), (path) => !hidden(path));
  let patch = '';
  for await (const file of formatPatch(shown, place.store.blobs)) patch += file;
  return patch && pageOf(filterFor(place.root).refresh().redact(patch), paging, RESULT_BYTES).content;
}
