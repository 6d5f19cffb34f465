import * as fs from 'node:fs';
import { InstructionReader, showInstructions } from '../../src/config/instructions.ts';
import { hiddenRules } from '../../src/vfs/hidden.ts';
import { SAVED_AS, useFiles } from '../support/home.ts';

const read = async ({ root, path, notice }, cwd = '.') =>
  showInstructions(await new InstructionReader(root, hiddenRules(root), notice).opening(path(cwd)));

test('instructions run from the root down to the working directory, then memory', async () => {
  const files = useFiles({
    'AGENTS.md': 'one',
    'CLAUDE.md': 'beside',
    'a/CLAUDE.md': 'two',
    'a/b/AGENTS.md': 'below',
    '~/MEMORY.md': 'three',
    '.plank/MEMORY.md': 'four',
  });
  expect((await read(files, 'a')).match(/^\w+$/gm)).toEqual(['one', 'beside', 'two', 'three', 'four']);
});

test('with no files there is nothing', async () => {
  expect(await read(useFiles())).toBe('');
});

test.each(Object.entries(SAVED_AS))('AGENTS.md saved as %s reads the same', async (_, save) => {
  expect(await read(useFiles({ 'AGENTS.md': save('# Règles\n\nÉcrire en français.\n') }))).toBe(
    'From AGENTS.md:\n\n# Règles\n\nÉcrire en français.',
  );
});

test.each(['~/secret', '.env'])('a link to %s is not shown to the model', async (target) => {
  const files = useFiles({ [target]: 'TOKEN=1' });
  fs.symlinkSync(files.path(target), files.path('AGENTS.md'));
  expect(await read(files)).toBe('');
  expect(files.notices).toEqual([expect.stringMatching(/^AGENTS.md is ignored: .*links to/)]);
});

test.each([
  'paths: # sources\n  # ours\n  - "**/*.ts" # typed\n\n  - \'**/*.{c,h}\'',
  'description: Use when: always\npaths: [\n  "*.ts", # typed\n  "*.{c,h}"\n]',
  'paths:\n- **/*.ts # typed\n- **/*.{c,h}',
  'applyTo: "*.ts, *.{c,h}" # both',
  'globs: *.ts,*.{c,h} # both\nalwaysApply: false',
])('reads the globs in %j', async (fields) => {
  const { root, notice } = useFiles({ '.claude/rules/a.md': `---\n${fields}\n---\nRule` });
  const [rule] = await new InstructionReader(root, hiddenRules(root), notice).opening(root);
  expect(rule.globs).toEqual(['**/*.ts', '**/*.{c,h}']);
});
