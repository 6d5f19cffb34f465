// A call as hooks that were written for Claude Code expect it: code.claude.com/docs/en/hooks.
import type { JsonObject } from '../../config/jsonc.ts';

/** Each tool's name there, and the names of its arguments. Claude Code removes and moves files with commands. */
const TOOLS: Record<string, { name: string; fields?: Record<string, string>; command?: string }> = {
  bash: { name: 'Bash' },
  read: { name: 'Read', fields: { start_line: 'offset', max_lines: 'limit' } },
  write: { name: 'Write' },
  edit: { name: 'Edit', fields: { old: 'old_string', new: 'new_string', all: 'replace_all' } },
  search: { name: 'Grep', fields: { query: 'pattern' } },
  list: { name: 'Glob', fields: { glob: 'pattern' } },
  visit_page: { name: 'WebFetch' },
  web_search: { name: 'WebSearch' },
  agent: { name: 'Agent', fields: { task: 'prompt', name: 'subagent_type' } },
  skill: { name: 'Skill', fields: { name: 'skill' } },
  remove: { name: 'Bash', command: 'rm -rf' },
  move: { name: 'Bash', command: 'mv' },
};

export function claudeName(tool: string): string {
  return Object.hasOwn(TOOLS, tool) ? (TOOLS[tool]?.name ?? tool) : tool;
}

/** A call's arguments under both sets of names. */
export function withClaudeFields(tool: string, input: JsonObject): JsonObject {
  const { fields = {}, command } = TOOLS[tool] ?? {};
  const renamed = Object.entries(fields).flatMap(([ours, theirs]) => (ours in input ? [[theirs, input[ours]]] : []));
  const paths = [input.path, input.from, input.to].filter((path) => typeof path === 'string');
  return {
    ...input,
    ...Object.fromEntries(renamed),
    ...(command && { command: [command, ...paths.map(shellWord)].join(' ') }),
  };
}

/** The arguments that a hook's `updatedInput` changes, under Plank's names. `shown` is what the hook was given. */
export function changedFields(tool: string, shown: JsonObject, updated: JsonObject): JsonObject {
  const ours = new Map(Object.entries({ path: 'file_path', ...TOOLS[tool]?.fields }).map(([a, b]) => [b, a]));
  const changed = Object.entries(updated).filter(
    ([key, value]) => JSON.stringify(value) !== JSON.stringify(shown[key]),
  );
  return Object.fromEntries(changed.map(([key, value]) => [(key in shown && ours.get(key)) || key, value]));
}

export function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
