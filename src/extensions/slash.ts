import { type Definition, lastByName, readDefinitions, type Scope } from './definitions.ts';
import { expandSkill, loadSkills } from './skills.ts';
import { fillTemplate, holesOf } from './templates.ts';

export interface SlashCommand extends Definition {
  kind: 'skill' | 'template';
  /** What to type after the name. */
  hint: string;
}

/** The skills and templates. Of two with one name the project's wins, and then the skill. */
export async function slashCommands(scope: Scope): Promise<SlashCommand[]> {
  const templates = (await readDefinitions(scope, 'templates')).map((template): SlashCommand => {
    const holes = holesOf(template).map((hole) => `<${hole}>`);
    return { ...template, kind: 'template', hint: template.fields['argument-hint'] ?? holes.join(' ') };
  });
  const skills = (await loadSkills(scope)).map(
    (skill): SlashCommand => ({ ...skill, kind: 'skill', hint: skill.fields['argument-hint'] ?? '' }),
  );
  const from = (source: string): SlashCommand[] => [...templates, ...skills].filter((one) => one.source === source);
  return lastByName([...from('user'), ...from('project')]);
}

/** The prompt that a slash line stands for. Any other text, and a slash line that names nothing, comes back as it is. */
export async function expandSlashLine(scope: Scope, line: string): Promise<string> {
  const { name, args = '' } = parseSlashLine(line) ?? {};
  const command = name && (await slashCommands(scope)).find((one) => one.name === name);
  if (!command) return line;
  return command.kind === 'skill' ? expandSkill(scope, command, args) : fillTemplate(command, args);
}

export function parseSlashLine(line: string): { name: string; args: string } | undefined {
  const [start, name = ''] = line.match(/^\s*\/([^\s/]+)(?:\s|$)/) ?? [];
  return start ? { name: name.normalize(), args: line.slice(start.length).trim() } : undefined;
}
