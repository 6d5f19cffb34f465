import type { Notice } from '../../../config/user-file.ts';
import { PlankError } from '../../../errors.ts';
import type { Definition, Scope } from '../../../extensions/definitions.ts';
import { lastListing } from '../../../extensions/mcp/last-listing.ts';
import { loadServers, type ServerConfig } from '../../../extensions/mcp/servers.ts';
import { promptName } from '../../../extensions/mcp/tools.ts';
import { expandSkill, loadSkills, readSkillFile } from '../../../extensions/skills.ts';
import { expandSlashLine, type SlashCommand, slashCommands } from '../../../extensions/slash.ts';
import { hintOf } from '../../../extensions/templates.ts';
import { hiddenRules } from '../../../vfs/hidden.ts';
import { type Tool, toolSpec } from '../../agent/tools/tool.ts';
import type { TurnPart } from '../../agent/turn.ts';

type ListedCommand = Pick<SlashCommand, 'name' | 'description' | 'hint'>;

/** A project's skills and templates, and the prompts that its MCP servers had when they last started. A built-in command of the same name beats them. */
export async function listSlashCommands(
  root: string,
  notice?: Notice,
  given?: readonly ServerConfig[],
): Promise<ListedCommand[]> {
  const prompts = loadServers(root, () => {}, given).servers.flatMap((server) =>
    (lastListing(server, root)?.prompts ?? []).map(({ name, description, parameters }) => ({
      name: promptName(server.name, name),
      description,
      hint: hintOf(parameters),
    })),
  );
  return [...(await slashCommands(scopeOf(root, notice))), ...prompts];
}

/** The text that a prompt stands for: a skill's or a template's if it is a slash line that names one, else itself. */
export function expandPrompt(root: string, text: string, notice?: Notice): Promise<string> {
  return expandSlashLine(scopeOf(root, notice), text);
}

export const slashPart: TurnPart = {
  rewritePrompt: (text, { place }) => expandPrompt(place.root, text, place.user.notice),
};

/** The `skill` tool, whose description holds each skill's name and description. With no skills, nothing. */
export async function skillsPart(scope: Scope): Promise<TurnPart> {
  const skills = await loadSkills(scope);
  return skills.length > 0 ? { tools: [skillTool(scope, skills)] } : {};
}

function skillTool(scope: Scope, skills: readonly Definition[]): Tool {
  const offered = skills.filter(({ fields }) => fields['disable-model-invocation'] !== 'true');
  const description = [
    "Get a skill's instructions when it suits the task, or one of its files.",
    ...offered.map(({ name, description }) => `- ${name}: ${description}`),
  ].join('\n');
  return {
    effect: 'reads',
    spec: toolSpec('skill', description, { name: 'string' }, { args: 'string', file: 'string' }),
    async run({ name, args = '', file }) {
      const skill = (file ? skills : offered).find((one) => one.name === String(name).replace(/^\//, ''));
      if (skill) return file ? readSkillFile(scope, skill, String(file)) : expandSkill(scope, skill, String(args));
      const next = `The skills are: ${offered.map((one) => one.name).join(', ') || 'none'}.`;
      throw new PlankError('failed', `There is no skill named ${name}.`, { next });
    },
  };
}

/** What `loadSkills`, `loadAgents`, `slashCommands` and `expandSlashLine` need of a project. */
export function scopeOf(root: string, notice: Notice = () => {}): Scope {
  let rules: Scope['isHidden'] | undefined;
  const isHidden = (path: string): boolean => {
    rules ??= hiddenRules(root);
    return rules(path);
  };
  return { root, notice, isHidden };
}
