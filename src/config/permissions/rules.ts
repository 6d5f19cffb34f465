// The `deny` and `ask` rules of Claude Code's settings: code.claude.com/docs/en/permissions. They only restrict, so a
// project's need no trust.
import { join } from 'node:path';
import { isObject, parseJsonc } from '../jsonc.ts';
import { claudeHome, mainProject } from '../paths.ts';
import { readUserFile, unreadableGuard } from '../user-file.ts';

export interface Rule {
  effect: 'deny' | 'ask';
  /** As it is written. */
  text: string;
  file: string;
  /** Claude Code's name for the tool, which may hold `*`. A rule with a path is always `Read` or `Edit`. */
  tool: string;
  /** What stands between the parentheses. Without it, the rule covers every use of the tool. */
  specifier?: string;
  /** The directory from which a path that starts with a single `/` counts. */
  anchor: string;
}

export interface Permissions {
  /** Each `deny` comes before any `ask`. */
  rules: Rule[];
  /** A sentence for each rule or file that cannot be honoured. */
  problems: string[];
}

/** Claude Code ignores a path on any tool but `Read` and `Edit`. Its author plainly meant one of those. */
const PATH_TOOLS: Record<string, string> = {
  Read: 'Read',
  Glob: 'Read',
  Grep: 'Read',
  Edit: 'Edit',
  Write: 'Edit',
  MultiEdit: 'Edit',
  NotebookEdit: 'Edit',
};
const OTHER_TOOLS = ['Bash', 'WebFetch', 'Agent', 'Skill'];
/** A rule for one of these holds for the whole tool. Apart from its web search, Plank has nothing like them. */
const WHOLE_TOOLS = /^(WebSearch|PowerShell|Cd|Artifact|AskUserQuestion|Monitor|LSP|Cron\w+)$/;
const PARAMETER =
  /^(command|file_path|path|url|timeout|description|model|isolation|dangerouslyDisableSandbox)\s*:(?!\*$)/;

/** The rules of the user's settings, and of the project's shared and local ones. */
export function loadPermissions(root: string): Permissions {
  const own = claudeHome();
  const anchors = new Map([[join(own, 'settings.json'), own]]);
  for (const dir of [root, mainProject(root)]) {
    for (const name of ['settings.json', 'settings.local.json']) anchors.set(join(dir, '.claude', name), root);
  }
  const permissions: Permissions = { rules: [], problems: [] };
  for (const [file, anchor] of anchors) readRules(file, anchor, permissions);
  permissions.rules.sort((a, b) => Number(b.effect === 'deny') - Number(a.effect === 'deny'));
  return permissions;
}

function readRules(file: string, anchor: string, { rules, problems }: Permissions): void {
  const { value: text = '', problem: unreadable } = readUserFile(file);
  if (unreadable) problems.push(`Any permission rules in ${file} are ignored: ${unreadable}.`);
  if (!/\b(deny|ask)\b/.test(text)) return;
  const { value, problem } = parseJsonc(text);
  if (problem) throw unreadableGuard(file, problem);
  for (const effect of ['deny', 'ask'] as const) {
    const written = isObject(value?.permissions) ? value.permissions[effect] : undefined;
    for (const entry of [written ?? []].flat()) {
      const parsed = typeof entry === 'string' ? parseRule(entry) : 'it is not text';
      if (typeof parsed !== 'string') rules.push({ effect, text: String(entry), file, anchor, ...parsed });
      else problems.push(`The ${effect} rule ${JSON.stringify(entry)} in ${file} cannot be honoured: ${parsed}.`);
    }
  }
}

/** A rule's parts, or the reason why it cannot be honoured. */
function parseRule(text: string): Pick<Rule, 'tool' | 'specifier'> | string {
  const [, name, inside] = /^\s*([\w*-]+)(?:\((.*)\))?\s*$/s.exec(text) ?? [];
  if (name === undefined) return 'it is not of the form Tool or Tool(specifier)';
  const tool = name === 'Task' ? 'Agent' : name;
  const specifier = inside?.trim().replace(/^\*$/, '') || undefined;
  const pathTool = Object.hasOwn(PATH_TOOLS, tool) ? PATH_TOOLS[tool] : undefined;
  const isKnown = pathTool !== undefined || OTHER_TOOLS.includes(tool);
  if (WHOLE_TOOLS.test(tool)) return { tool };
  if (!isKnown && !/^mcp__|\*/.test(tool)) return `Plank has no tool that matches ${tool}`;
  if (specifier === undefined) return { tool };
  if (!isKnown || PARAMETER.test(specifier)) return "Plank does not match on a call's parameters";
  if (tool === 'WebFetch' && !specifier.startsWith('domain:')) return 'a WebFetch rule takes domain:HOST';
  return { tool: pathTool ?? tool, specifier };
}

export function describeRule({ effect, text, file }: Rule): string {
  return `the ${effect} rule ${text} in ${file}`;
}

/** Whether all of `text` matches a pattern in which `*` stands for any text. It takes linear time. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined || !text.startsWith(first)) return text === pattern;
  let at = first.length;
  for (const part of rest) {
    const found = text.indexOf(part, at);
    if (found === -1) return false;
    at = found + part.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}
