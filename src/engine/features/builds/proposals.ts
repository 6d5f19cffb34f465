import { isUtf8 } from 'node:buffer';
import { describeError, PlankError } from '../../../errors.ts';
import type { ToolCall } from '../../../models/types.ts';
import { copyState, type Proposal, type State } from '../../../store/format.ts';
import { type Changeset, FILE, LINK, loadVersion, type Version } from '../../../vfs/changeset.ts';
import { rewriteFile } from '../../../vfs/edit/rewrite.ts';
import { decodeFile } from '../../../vfs/file-text.ts';
import { between, openWorkspace } from '../../../vfs/lay-over.ts';
import { isAtOrUnder } from '../../../vfs/paths.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import { asResult, callSubject, parseInput, runTool } from '../../agent/tools/call.ts';
import { FILE_TOOLS } from '../../agent/tools/file-tools.ts';
import type { Tool, ToolContext, ToolResult } from '../../agent/tools/tool.ts';

/** A proposal that the workspace no longer takes, with the tool's reason. */
export interface Misfit {
  proposal: Proposal;
  reason: string;
}

/** The tools whose calls can be proposals. A stored plan may name any, so nothing else is ever replayed. */
export function editingTool(name: string): Tool | undefined {
  return FILE_TOOLS.find(({ spec, effect }) => spec.name === name && effect === 'edits');
}

/** Makes the waiting proposals in order through `run`. The model believes them made already, so `seen` stays as it is. */
export async function replay(context: ToolContext, run: (call: ToolCall) => Promise<ToolResult>): Promise<Misfit[]> {
  const { state } = context;
  const believed = state.seen;
  const misfits: Misfit[] = [];
  try {
    for (const proposal of state.proposals.filter(({ name }) => editingTool(name))) {
      state.seen = copyState({ seen: proposal.seen }).seen;
      const { failed, content } = await run(proposal);
      if (failed) misfits.push({ proposal, reason: content });
    }
  } finally {
    state.seen = believed;
  }
  return misfits;
}

/** A copy of the workspace with the waiting proposals made in it. */
export async function preview(context: ToolContext): Promise<{ workspace: Workspace; misfits: Misfit[] }> {
  const { root, blobs } = context.workspace;
  const workspace = await openWorkspace(root, blobs, context.workspace.pending());
  const trial = { ...context, workspace, emit: () => {} };
  const misfits = await replay(trial, async (call) => {
    // The user reads why an edit does not fit, so it is not worded as it is for a model.
    let reason: string | undefined;
    const tool = editingTool(call.name) as Tool;
    const result = await asResult(trial, async () => {
      try {
        return await runTool(tool, parseInput(tool.spec, call.arguments), trial);
      } catch (error) {
        reason = describeError(error);
        throw error;
      }
    });
    return { ...result, content: reason ?? result.content };
  });
  return { workspace, misfits };
}

/**
 * The versions that a call starts from. A later build merges a `write` from there, and a new file starts empty. It refuses
 * to `remove` newer versions than those that the model has seen.
 */
export async function basesOf(
  { workspace, state }: ToolContext,
  tool: string,
  given: string,
): Promise<Proposal['seen']> {
  if (tool !== 'write' && tool !== 'remove') return undefined;
  const path = await workspace.resolve(given, { keepLast: tool === 'remove' });
  if (!path) return undefined;
  if (tool === 'remove')
    return Object.fromEntries(Object.entries(state.seen).filter(([file]) => isAtOrUnder(file, path)));
  const entry = await workspace.entry(path);
  return { [path]: entry ? (state.seen[path] ?? entry.oid) : await workspace.blobs.write(Buffer.alloc(0)) };
}

/** What a command or a subagent changed since `before`, as calls. `lost` is what no call can write: links, binaries, modes and encodings. */
export async function asProposals(
  { blobs, changes }: Workspace,
  before: Changeset,
  id: string,
): Promise<{ proposals: Proposal[]; lost: string[] }> {
  const proposals: Proposal[] = [];
  const lost: string[] = [];
  for (const [path, { base, file }] of await between(blobs, before, changes)) {
    const version = await loadVersion(blobs, file);
    const old = await loadVersion(blobs, base);
    const content = version && version.mode !== LINK ? textOf(version.bytes, old) : undefined;
    const seen = { [path]: base?.oid ?? (await blobs.write(Buffer.alloc(0))) };
    if (!version) proposals.unshift({ id, name: 'remove', arguments: JSON.stringify({ path }), seen });
    else if (content === undefined) lost.push(path);
    else {
      if (version.mode !== (base?.mode ?? FILE)) lost.push(`the mode of ${path}`);
      if (!writes(content, old, version)) lost.push(`the encoding or line endings of ${path}`);
      if (base?.oid !== file?.oid)
        proposals.push({ id, name: 'write', arguments: JSON.stringify({ path, content }), seen });
    }
  }
  return { proposals, lost };
}

/** A file that is there keeps its byte-order mark through a `write`, and a new one must be given it. */
function textOf(bytes: Buffer, old: Version | undefined): string | undefined {
  const text = decodeFile(bytes)?.text;
  return text !== undefined && !old && isUtf8(bytes) ? bytes.toString() : text;
}

/** Whether a `write` of `content` gives these very bytes. One that is refused is a misfit, which a build reports. */
function writes(content: string, old: Version | undefined, { bytes }: Version): boolean {
  try {
    return bytes.equals(old ? rewriteFile(old.bytes, content) : Buffer.from(content));
  } catch (error) {
    if (error instanceof PlankError) return true;
    throw error;
  }
}

/** The files that the model believes edited, and that the workspace still shows as they were. */
export function proposedPaths({ proposals }: State): Set<string> {
  return new Set(proposals.map(callSubject));
}
