import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { REPOSITORY } from '../support/project.ts';

const read = (path) => readFileSync(join(REPOSITORY, path), 'utf8');

test.each([
  ['a library of the command line', 'ignore', 'LICENSE-MIT'],
  ['a library of the browser pages', 'lit-html', 'LICENSE'],
  ['a package whose data is extracted at build time', '@pydantic/genai-prices', 'LICENSE'],
])('the notices file has the licence of %s', (_, name, file) => {
  const { version } = JSON.parse(read(`node_modules/${name}/package.json`));
  const sections = read('dist/THIRD-PARTY-NOTICES.txt').split(`\n\n${'-'.repeat(80)}\n\n`);
  const section = sections.find((text) => text.includes(`${name} ${version}: `));
  expect(section).toContain(read(`node_modules/${name}/${file}`).trim());
});

test('the notices file leaves out the tools that only build and test Plank', () => {
  expect(read('dist/THIRD-PARTY-NOTICES.txt')).not.toMatch(/^(esbuild|jest|playwright-core) \d/m);
});
