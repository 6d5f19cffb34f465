import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import { isObject, type JsonObject, parseJsonc } from '../../config/jsonc.ts';
import { personalPrograms } from '../../config/personal.ts';
import { hookPlaces, isClaudeSettings, isTrusted, programsIn, wasTrusted } from '../../config/trust.ts';
import { type Notice, readGuard, readUserFile, unreadableGuard } from '../../config/user-file.ts';
import { shellWord } from './claude-code.ts';
import { isMatcher } from './matcher.ts';

const HOOK_EVENTS = [
  'SessionStart',
  'UserPromptSubmit',
  'PreToolUse',
  'PostToolUse',
  'PostToolUseFailure',
  'Stop',
  'SubagentStop',
  'PreCompact',
  'PostCompact',
  'PreApply',
  'PostApply',
  'SessionEnd',
] as const;

export type HookEvent = (typeof HOOK_EVENTS)[number];

export interface Hook {
  event: HookEvent;
  matcher: string;
  command: string;
  timeoutSecs: number;
  /** Its `if`: a further matcher. */
  condition?: string;
  blocksOnFailure?: boolean;
  /** Whether it comes from Claude Code's own settings. */
  isClaudes?: boolean;
}

/** The events whose hooks can refuse something. */
const GUARD_EVENTS: readonly string[] = ['UserPromptSubmit', 'PreToolUse', 'PreApply'];
const DEFAULT_TIMEOUT_SECS = 600;
const MAX_TIMEOUT_SECS = 86_400;

/**
 * The user's hooks, then the project's if it is trusted. `loadSettings` is what says that it is not. A fault that may
 * cost a guard is refused.
 */
export function loadHooks(root: string, notice: Notice): Hook[] {
  const personal = personalPrograms(root, 'hooks').filter(({ state }) => state === 'agreed');
  return [...personal.flatMap(({ path, text }) => parseHooks(path, text, notice)), ...placedHooks(root, notice)];
}

function placedHooks(root: string, notice: Notice): Hook[] {
  return hookPlaces(root).flatMap((place) => {
    const { value, problem } = readUserFile(place.path);
    const isOwn = place.source === 'user' || ((value ?? problem) !== undefined && wasTrusted(root, place));
    if (problem && !isOwn) notice(`${place.path} is ignored: ${problem}.`);
    const text = isOwn ? programsIn(place.path, readGuard(place.path)) : undefined;
    if (text === undefined) return [];
    const isInForce = isTrusted(root, place, text);
    const hooks = parseHooks(place.path, text, isInForce ? notice : () => {}, (reason) => {
      throw unreadableGuard(place.path, reason);
    });
    return isInForce ? hooks : [];
  });
}

/** The project's files that `loadHooks` leaves out, if they have a hook for one of these events. */
export function untrustedHookFiles(root: string, events: readonly HookEvent[], places = hookPlaces(root)): string[] {
  return places.flatMap((place) => {
    const text = programsIn(place.path, readUserFile(place.path).value);
    const hooks = text === undefined || isTrusted(root, place, text) ? [] : parseHooks(place.path, text, () => {});
    return hooks.some(({ event }) => events.includes(event)) ? relative(root, place.path) : [];
  });
}

/** Those of them that were trusted with another text, so that the user is relying on them. */
export function changedHookFiles(root: string, events: readonly HookEvent[]): string[] {
  const places = hookPlaces(root).filter((place) => existsSync(place.path) && wasTrusted(root, place));
  return untrustedHookFiles(root, events, places);
}

/** The sound hooks in a file's text. Each of the others gets a notice, after `refuse` if it may be a guard. */
export function parseHooks(path: string, text: string, notice: Notice, refuse?: (reason: string) => never): Hook[] {
  const { value: file = {}, problem } = parseJsonc(text);
  if (problem) refuse?.(problem);
  if (problem) notice(`${path} is ignored: ${problem}.`);
  const events = Object.entries(isObject(file.hooks) ? file.hooks : file).filter(([name]) => name !== '$schema');
  const isClaudes = isClaudeSettings(path);
  return events.flatMap(([name, groups]) => {
    const event = HOOK_EVENTS.find((known) => known === name);
    const ignore = (reason: string): never[] => {
      if (GUARD_EVENTS.includes(name)) refuse?.(`a hook for ${name} is wrong: ${reason}`);
      notice(`${path}: a hook for ${JSON.stringify(name)} is ignored: ${reason}.`);
      return [];
    };
    if (!event) return isClaudes ? [] : ignore(`the events are ${HOOK_EVENTS.join(', ')}`);
    return [groups].flat().flatMap((group) => {
      const { matcher = '', hooks } = fieldsOf(group);
      if (!Array.isArray(hooks)) return ignore('it needs a list named "hooks"');
      if (typeof matcher !== 'string') return ignore('its "matcher" must be text');
      if (!isMatcher(matcher))
        return ignore('its "matcher" must be names or name(glob) with | between them, or a regular expression');
      return hooks.flatMap((hook) => {
        const {
          type = 'command',
          command,
          args,
          timeout = DEFAULT_TIMEOUT_SECS,
          if: condition,
          onFailure,
        } = fieldsOf(hook);
        if (type !== 'command' && isClaudes) {
          notice(`${path}: a ${type} hook for ${name} is ignored: Plank runs only commands.`);
          return [];
        }
        if (type !== 'command') return ignore('its "type" must be "command"');
        if (typeof command !== 'string' || !command.trim()) return ignore('it needs a "command"');
        if (typeof timeout !== 'number' || timeout <= 0) return ignore('its "timeout" must be a number of seconds');
        return {
          event,
          matcher,
          command: Array.isArray(args) ? [command, ...args].map(asArgument).join(' ') : command,
          timeoutSecs: Math.min(timeout, MAX_TIMEOUT_SECS),
          condition: typeof condition === 'string' ? condition : undefined,
          blocksOnFailure: onFailure === 'block',
          isClaudes,
        };
      });
    });
  });
}

/** A word of a hook that has `args`. No shell reads it, but the project's directory is filled in. */
function asArgument(word: unknown): string {
  return String(word)
    .split(/\$\{(?:CLAUDE|PLANK)_PROJECT_DIR\}/)
    .map(shellWord)
    .join('"$PLANK_PROJECT_DIR"');
}

function fieldsOf(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function describeHook({ event, command }: Hook): string {
  return `${event} runs ${command}`;
}
