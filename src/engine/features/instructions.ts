import { dirname, relative } from 'node:path';
import { directoriesDownTo, type Instruction, InstructionReader, showInstructions } from '../../config/instructions.ts';
import type { Message, UserMessage } from '../../models/types.ts';
import { realPath } from '../../vfs/disk.ts';
import { between } from '../../vfs/lay-over.ts';
import { withinProject } from '../../vfs/paths.ts';
import { filterFor } from '../../vfs/secrets/filter.ts';
import { markerFor, withPersonalText } from '../agent/personal-text.ts';
import { callInput } from '../agent/tools/call.ts';
import type { Turn, TurnPart } from '../agent/turn.ts';

const WITHDRAWN = "The project's earlier instructions no longer hold.";
const ADDED = 'For the files that you are working on. ';
const GONE = 'This file is gone, and what it said no longer holds.';
const MOST_COMMAND_WORDS = 50;

/**
 * Appends the project's instructions whenever they differ from those that the model has. Those of a package, and rules
 * for certain files, follow when the model first touches such a file.
 */
export function instructionsPart({ place: { root, cwd, user }, hidden }: Turn): TurnPart {
  const reader = new InstructionReader(root, hidden, user.notice);
  const here = relative(root, realPath(cwd));
  const visited = new Set(directoriesDownTo(here));
  let waiting: Instruction[] = [];
  let read = 0;
  const touched = new Set<string>();
  const messageOf = (files: Instruction[], start = '', more: Partial<UserMessage> = {}): Message => {
    const redact = (text: string): string => filterFor(root).redact(text);
    const stored = files.map((file) => (file.isPersonal ? { ...file, text: markerFor(redact(file.text)) } : file));
    const content = start + redact(showInstructions(stored));
    return withPersonalText({ role: 'user', kind: 'instructions', content, ...more });
  };
  return {
    async begin(turn) {
      waiting = await reader.opening(cwd);
      const known = turn.conversation.filter(isInstructions).findLast(({ source }) => !source);
      const always = waiting.filter(({ globs }) => !globs);
      const message = messageOf(always, always.length === 0 && known ? WITHDRAWN : '');
      waiting = waiting.filter(({ globs }) => globs);
      if (message.content && message.content !== known?.content) turn.add(message);
      for (const { source } of instructionsInForce(turn.conversation)) {
        if (source && !reader.holds(source))
          turn.add(messageOf([{ name: source, text: GONE }], ADDED, { source, topic: 'withdrawal' }));
      }
      if (here && turn.request.prompt)
        turn.add(turn.acting.advice('directory', `The user writes from the directory ${here}.`));
    },

    async beforeStep(turn) {
      const named = turn.record.messages.slice(read).flatMap((message) => pathsIn(message, turn));
      read = turn.record.messages.length;
      // A command may change a file that none of its words names.
      const changed = await between(turn.workspace.blobs, turn.before, turn.workspace.changes);
      const paths = [...named, ...changed.keys()].filter((path) => !touched.has(path) && mayHaveRules(path, turn));
      for (const path of paths) touched.add(path);
      const directories = paths.map((path) => (turn.workspace.kind(path) === 'directory' ? path : dirname(path)));
      for (const directory of directories.flatMap(directoriesDownTo)) {
        if (directory !== '.' && !visited.has(directory)) waiting.push(...(await reader.directory(directory)));
        visited.add(directory);
      }
      if (paths.length === 0 || waiting.length === 0) return;
      const { default: picomatch } = await import('picomatch');
      const due = waiting.filter(
        ({ globs }) => !globs || paths.some((path) => picomatch.isMatch(path, globs, { dot: true })),
      );
      waiting = waiting.filter((one) => !due.includes(one));
      for (const message of due.map((one) => messageOf([one], ADDED, { source: one.name }))) {
        if (!instructionsInForce(turn.conversation).some((known) => known.content === message.content))
          turn.add(message);
      }
    },
  };
}

/** The latest instructions of the project, and the latest of each file that was added to them and not withdrawn. */
export function instructionsInForce(conversation: readonly Message[]): UserMessage[] {
  const latest = new Map(conversation.filter(isInstructions).map((message) => [message.source, message]));
  return [...latest.values()].filter(({ topic }) => topic !== 'withdrawal');
}

function isInstructions(message: Message): message is UserMessage {
  return message.role === 'user' && message.kind === 'instructions';
}

/** The project's paths that a message shows or that its calls name, also as words of a command. */
function pathsIn(message: Message, { workspace }: Turn): string[] {
  const named = (message.role === 'assistant' ? message.calls : []).flatMap((call) => {
    const { path, from, to, command } = callInput(call);
    const words = typeof command === 'string' ? command.split(/[\s;&|<>()"'=]+/, MOST_COMMAND_WORDS) : [];
    const isPath = (word: string, at: number): boolean => word.includes('/') || /^(cd|-C)$/.test(words[at - 1] ?? '');
    return [path, from, to, ...words.filter(isPath)];
  });
  return [message.role === 'user' && message.path, ...named].flatMap(
    (given) => (typeof given === 'string' && withinProject(workspace.root, given)) || [],
  );
}

function mayHaveRules(path: string, { hidden }: Turn): boolean {
  return !/(^|\/)node_modules(\/|$)|\0/.test(path) && path.length < 256 && !hidden(path);
}
