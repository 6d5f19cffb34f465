import { PlankError } from '../../../errors.ts';
import { loadHooks } from '../../../extensions/hooks/load.ts';
import { hiddenRules } from '../../../vfs/hidden.ts';
import { between } from '../../../vfs/lay-over.ts';
import { runTool, unnamedBy } from '../../agent/tools/call.ts';
import type { Tool, ToolResult } from '../../agent/tools/tool.ts';
import { endingAfter, STOP } from '../../base/events.ts';
import { withCallHooks } from '../../features/extensions/call-hooks.ts';
import { confirmChangedGuards } from '../../plans/hooks.ts';
import type { Place } from '../../plans/place.ts';
import { type Draft, holdBranch, namePaths, oneLine, openDraft, outsidePlans } from '../../plans/record.ts';
import { startRecording } from '../../run/recorder.ts';
import type { ServedTool } from './session.ts';

/** The agent's window is not known, and its client may cut a longer result without saying how to get the rest. */
export const RESULT_BYTES = 50_000;

/** One of the model's tools, run between the same hooks. A call that changes the workspace is recorded as a turn. */
export function workspaceTool(tool: Tool): ServedTool {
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
        const before = new Map(draft.workspace.changes);
        const recording = await startRecording(
          place,
          draft,
          { kind, summary: summary(input.path ?? '') },
          { signal: cancelled },
        );
        const { record, signal } = recording;
        try {
          const result = await perform(place, draft, signal);
          const paths = [...(await between(place.store.blobs, before, draft.workspace.changes)).keys()].sort();
          Object.assign(record, { summary: summary(namePaths(paths)), unnamed: unnamedBy(place.root, input, paths) });
          if (paths.length > 0) await recording.commit();
          return result;
        } catch (error) {
          throw error === STOP ? new PlankError('interrupted', 'The user stopped this call.') : error;
        } finally {
          recording.close(signal.aborted ? endingAfter(signal.reason, signal) : { status: 'done', exitCode: 0 });
        }
      });
    },
  };
}
