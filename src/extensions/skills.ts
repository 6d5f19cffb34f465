import { readdirSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { PlankError } from '../errors.ts';
import { type Definition, lastByName, readDefinitions, readPlace, type Scope } from './definitions.ts';
import { fillCommand } from './templates.ts';

const MAX_FILES = 50;
const SKILL_DIR = /\$\{CLAUDE_SKILL_DIR\}/g;

export async function loadSkills(scope: Scope): Promise<Definition[]> {
  return lastByName(await readDefinitions(scope, 'skills'));
}

/** A skill's instructions for these arguments, and the names of the files that come with it. */
export function expandSkill({ root }: Scope, skill: Definition, args: string): string {
  const folder = skill.source === 'project' ? relative(root, dirname(skill.path)) : dirname(skill.path);
  const files = skillFiles(skill).slice(0, MAX_FILES).join(', ');
  const body = skill.body.replaceAll(SKILL_DIR, () => folder);
  const where = skill.source === 'project' ? ` in ${folder}` : '';
  const note = files && `The skill ${skill.name} has these files${where}, which the skill tool reads: ${files}`;
  return [fillCommand(body, args), note].filter(Boolean).join('\n\n');
}

/** One of the files beside a skill's `SKILL.md`. */
export function readSkillFile(scope: Scope, skill: Definition, file: string): string {
  const files = skillFiles(skill);
  const { value, problem = `it has only ${files.join(', ') || 'its instructions'}` } = files.includes(join(file))
    ? readPlace(scope, { source: skill.source, path: join(dirname(skill.path), file) })
    : {};
  if (value === undefined)
    throw new PlankError('failed', `Cannot read ${file} of the skill ${skill.name}: ${problem}.`);
  return value;
}

function skillFiles(skill: Definition, under = ''): string[] {
  const entries = readdirSync(join(dirname(skill.path), under), { withFileTypes: true });
  return entries
    .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules' && join(under, name) !== 'SKILL.md')
    .flatMap((entry) => {
      if (entry.isDirectory()) return skillFiles(skill, join(under, entry.name));
      return entry.isFile() ? [join(under, entry.name)] : [];
    })
    .sort();
}
