// Holds each call to the `deny` and `ask` rules of Claude Code's settings.
import { realpathSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { userHome } from '../../../config/environment.ts';
import { coversCommand, type SimpleCommand, simpleCommands, unwrapped } from '../../../config/permissions/commands.ts';
import { pathRules } from '../../../config/permissions/paths.ts';
import { describeRule, loadPermissions, matchesWildcard, type Rule } from '../../../config/permissions/rules.ts';
import { orUndefined, PlankError } from '../../../errors.ts';
import { claudeName, shellWord } from '../../../extensions/hooks/claude-code.ts';
import type { RunResult } from '../../../sandbox/options.ts';
import { layAgain } from '../../../vfs/git-branches.ts';
import { askUnder, byRule, mayEdit } from '../../plans/permissions.ts';
import { namePaths } from '../../plans/record.ts';
import type { Input, ToolContext } from './tool.ts';

/** The programs that print or copy the files that they are given. */
const READERS =
  /^(cat|tac|nl|head|tail|less|more|sed|awk|[ef]?grep|rg|cut|sort|diff|jq|yq|cp|base64|xxd|od|strings|source|\.)$/;

/** Refuses a call that a rule denies, and asks the user about one that a rule says to ask about. */
export async function permitCall(name: string, input: Input, context: ToolContext): Promise<void> {
  const { workspace } = context;
  const { rules } = loadPermissions(workspace.root);
  if (rules.length === 0) return;
  const isBackground = input.background === true;
  const tool = name === 'mcp_call' ? String(input.name) : claudeName(name);
  const line = await commandLineOf(name, input, context);
  const commands = simpleCommands(line);
  const covers = ({ tool: pattern, specifier }: Rule): boolean => {
    if (!matchesWildcard(pattern, tool) && !(pattern.startsWith('mcp__') && tool.startsWith(`${pattern}__`)))
      return false;
    if (specifier === undefined) return true;
    if (/^run_in_background\s*:\s*true$/.test(specifier)) return isBackground;
    if (tool === 'Bash') return coversCommand(specifier, line, commands);
    const named = specifier.replace(/^(skill|subagent_type)\s*:\s*|[ :]\*$/g, '');
    return (tool === 'Agent' || tool === 'Skill') && matchesWildcard(named, String(input.name ?? 'general-purpose'));
  };
  const read = name === 'read' ? [String(input.path)] : name === 'move' ? [String(input.from)] : filesRead(commands);
  const ruleForReading = pathRules(workspace.root, 'Read', rules);
  const readRules = (await Promise.all(read.map((path) => spellingsOf(path, context)))).flat().map(ruleForReading);
  const subject = line || [tool, input.path ?? input.url ?? input.query ?? input.name].filter(Boolean).join(' ');
  await obey(context, [rules.find(covers), ...readRules], subject);
}

/** The same for the host of a page, which a redirect may change. */
export async function permitPage(
  context: Pick<ToolContext, 'place' | 'workspace'>,
  { hostname, href }: URL,
): Promise<void> {
  const plain = (host: string): string => host.trim().toLowerCase().replace(/\.$/, '');
  const covers = ({ tool, specifier }: Rule): boolean =>
    tool === 'WebFetch' && matchesWildcard(plain(specifier?.slice('domain:'.length) ?? ''), plain(hostname));
  await obey(context, [loadPermissions(context.workspace.root).rules.find(covers)], `WebFetch ${href}`);
}

/** The same for the files that a tool is about to change. */
export async function permitEdits({ place, workspace }: ToolContext, paths: readonly string[]): Promise<void> {
  const ruleFor = pathRules(workspace.root, 'Edit');
  for (const [rule, covered] of byRule(paths, ruleFor)) {
    if (!(await mayEdit(place.user, rule, covered))) throw refusal(rule, `Changing ${namePaths(covered)}`);
  }
}

/** Runs a command, and takes back its changes to the files that an `Edit` rule protects. */
export async function keepingEditRules(context: ToolContext, run: () => Promise<RunResult>): Promise<RunResult> {
  const { workspace, place } = context;
  const stored = workspace.pending();
  const result = await run();
  const changed = result.kept ? result.written.filter(({ path }) => workspace.changes.has(path)) : [];
  // `apply` tells what a merge has brought along from what the model has changed, and holds the latter to the rules.
  if (changed.length === 0 || result.hasMerged) return result;
  const refused = new Set<string>();
  const notes = [...result.notes];
  const paths = changed.map(({ path }) => path);
  for (const [rule, covered] of byRule(paths, pathRules(workspace.root, 'Edit'))) {
    if (await mayEdit(place.user, rule, covered)) continue;
    for (const path of covered) refused.add(path);
    notes.push(`Not kept: the change to ${namePaths(covered, 10)}, because of ${describeRule(rule)}.`);
  }
  if (refused.size === 0) return result;
  await layAgain(workspace, refused, stored);
  return { ...result, written: result.written.filter(({ path }) => !refused.has(path)), notes };
}

export function refusal(rule: Rule, subject: string): PlankError {
  const why = rule.effect === 'deny' ? 'is not allowed by' : "needs the user's consent, which was not given, under";
  return new PlankError('failed', `${subject} ${why} ${describeRule(rule)}.`, {
    next: 'Go on without it, and do not work around the rule.',
  });
}

async function obey(
  { place }: Pick<ToolContext, 'place'>,
  found: (Rule | undefined)[],
  subject: string,
): Promise<void> {
  const rule = found.find((one) => one?.effect === 'deny') ?? found.find(Boolean);
  if (!rule || (rule.effect === 'ask' && (await askUnder(place.user, rule, `Allow \`${subject}\`?`)))) return;
  throw refusal(rule, `\`${subject}\``);
}

/** Claude Code removes and moves files with commands, so its rules for those hold for Plank's tools. */
async function commandLineOf(name: string, input: Input, { workspace }: ToolContext): Promise<string> {
  if (name === 'bash') return String(input.command);
  if (name === 'move') return `mv ${shellWord(String(input.from))} ${shellWord(String(input.to))}`;
  if (name !== 'remove') return '';
  const path = await workspace.resolve(String(input.path), { keepLast: true });
  return `rm ${path !== undefined && workspace.kind(path) === 'directory' ? '-rf ' : ''}${shellWord(String(input.path))}`;
}

function filesRead(commands: readonly SimpleCommand[]): string[] {
  return commands.flatMap(({ words, inputs }) => {
    const [program = '', ...args] = unwrapped(words).at(-1) ?? [];
    const operands = READERS.test(basename(program)) ? args.filter((word) => !word.startsWith('-')) : [];
    // The first operand of these is a pattern or a script.
    return [...inputs, ...operands.slice(/(grep|rg|sed|awk|[jy]q)$/.test(program) ? 1 : 0)];
  });
}

/** A path as it was given and with its links followed, each as a file or as the directory that it is. */
async function spellingsOf(given: string, { workspace }: ToolContext): Promise<string[]> {
  const path = resolve(workspace.root, given.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, userHome));
  const resolved = await workspace.resolve(path).catch(() => undefined);
  if (resolved === undefined) {
    const real = orUndefined(() => realpathSync(path)) ?? path;
    const suffix = orUndefined(() => statSync(real).isDirectory()) ? '/' : '';
    return [path + suffix, real + suffix];
  }
  const suffix = resolved && orUndefined(() => workspace.kind(resolved)) === 'directory' ? '/' : '';
  return [path + suffix, resolved + suffix];
}
