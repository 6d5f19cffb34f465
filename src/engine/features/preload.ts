import { resolve } from 'node:path';
import { orUndefined } from '../../errors.ts';
import { loadHooks } from '../../extensions/hooks/load.ts';
import { appliesTo } from '../../extensions/hooks/run.ts';
import { estimateTokens } from '../../models/tokens.ts';
import { realPath } from '../../vfs/disk.ts';
import { withinProject } from '../../vfs/paths.ts';
import { showFile } from '../agent/tools/show.ts';
import type { Turn, TurnPart } from '../agent/turn.ts';
import { proposedPaths } from './builds/proposals.ts';
import { subjectOf } from './extensions/call-hooks.ts';

const WINDOW_SHARE = 0.4;
const SEARCHED_CHARACTERS = 100_000;
const MOST_NAMES = 500;
const QUOTED = /(?<=(["'`]))[^"'`\n]{1,255}(?=\1)/g;
const WORD = /[^\s"'`,;<>]{1,255}/g;

/** Loads the files that the prompt names, which saves the model a step for each. */
export function preloadPart(): TurnPart {
  return { begin: async (turn) => preload(turn, [...(await namedFiles(turn)), ...(turn.request.preload ?? [])]) };
}

/** Shows those that fit. A file that a hook watches is left for the model to `read`, so that the hook has its say. */
export async function preload(turn: Turn, paths: readonly string[], windowShare = WINDOW_SHARE): Promise<void> {
  const { workspace, hidden, conversation } = turn;
  const proposed = proposedPaths(turn.state);
  const isWatched = readsWatched(turn);
  let room = turn.model.window * windowShare;
  for (const path of new Set(paths)) {
    if (proposed.has(path) || (await isWatched(path))) continue;
    const content = await showFile({ workspace, hidden }, path);
    if (content === undefined || estimateTokens(content) > room) continue;
    await showFile(turn, path);
    const known = conversation.findLast((message) => message.role === 'user' && message.path === path);
    if (known?.content === content) continue;
    room -= estimateTokens(content);
    turn.add({ role: 'user', kind: 'file', path, content });
  }
}

/** Tells whether a hook has a say in the reading of a file. */
export function readsWatched({ place, workspace }: Turn): (path: string) => Promise<boolean> {
  const hooks = loadHooks(place.root, () => {}).filter(({ event }) => event.includes('ToolUse'));
  return async (path) => {
    const subject = await subjectOf('read', { path }, workspace);
    return hooks.some((hook) => appliesTo(hook, subject));
  };
}

/** A name is tried from the working directory, and then from the project's root. */
async function namedFiles({ asked, place, workspace }: Turn): Promise<string[]> {
  const text = asked.slice(0, SEARCHED_CHARACTERS);
  const names = [...(text.match(QUOTED) ?? []), ...(text.match(WORD) ?? [])]
    .flatMap((word) => [word, word.replace(/^[@([{*]+|(:\d+){0,2}[.:!?)\]}*]{0,4}$/g, '')])
    .filter((name) => /[./]|^[A-Z]/.test(name) && !name.includes('\0'));
  const directories = new Set([realPath(place.cwd), place.root]);
  const found: string[] = [];
  for (const name of [...new Set(names)].slice(0, MOST_NAMES)) {
    for (const directory of directories) {
      const given = withinProject(place.root, resolve(directory, name));
      if (!given || !(await isFile(workspace, given))) continue;
      found.push(given);
      break;
    }
  }
  return found;
}

/** Any word of a prompt comes here, so one that the system refuses as a path is simply no file. */
async function isFile(workspace: Turn['workspace'], given: string): Promise<boolean> {
  const path = await workspace.resolve(given).catch(() => undefined);
  return path !== undefined && orUndefined(() => workspace.kind(path)) === 'file';
}
