import { join } from 'node:path';
import { withEnvironment } from '../../src/config/environment.ts';
import { coversCommand, simpleCommands } from '../../src/config/permissions/commands.ts';
import { pathRules } from '../../src/config/permissions/paths.ts';
import { loadPermissions } from '../../src/config/permissions/rules.ts';
import { findHidden, indexProject } from '../../src/sandbox/sync/project-index.ts';
import { hiddenRules } from '../../src/vfs/hidden.ts';
import { SAVED_AS, useFiles } from '../support/home.ts';

const denying = (...deny) => ({ permissions: { deny } });

test.each([
  ['npm run build', ['npm run build', 'cd a && npm run build 2>&1 | tail'], ['npm run build --watch']],
  ['ls *', ['ls', 'ls -la', '/bin/ls a'], ['lsof', 'echo ls', 'command -v ls']],
  ['ls*', ['lsof'], []],
  ['git * main', ['git merge main', 'git push origin main'], ['git log']],
  ['* --help *', ['npm --help x'], ['npm --help']],
  [
    'git push:*',
    [
      'A=1 B="c d" git  push',
      'timeout 30 git push origin',
      'echo "$(git push)"',
      'echo `git push`',
      '(true; git push)',
      'for a in b; do git push; done',
      'git \\\n push',
      "bash -lc 'git push'",
      'sh <<EOF\ngit push\nEOF',
      "# don't\ngit 'push' # it's done",
    ],
    ['git pushd', 'echo "a; git push"', "echo '$(git push)'", "cat > a.md <<'EOF'\ngit push\nEOF", 'echo $HOME'],
  ],
])('Bash(%s)', (specifier, covered, others) => {
  const covers = (line) => coversCommand(specifier, line, simpleCommands(line));
  expect([...covered, ...others].filter(covers)).toEqual(covered);
});

test.each([
  [['./secrets/**'], ['secrets/a', 'vendor/secrets/b/c'], ['secrets.js']],
  [['/src/**'], ['src/a'], ['lib/src/a']],
  [['src/parts/**'], ['src/parts/a'], ['lib/src/parts/a']],
  [['*.env', '!sample.env'], ['a.env', 'b/c.env'], ['sample.env']],
  [['//**/key.pem'], ['key.pem', '/etc/key.pem'], ['key.pub']],
  [['./Finance (2024)/**'], ['Finance (2024)/a'], ['Finance/a']],
])('Edit rules for %j', (patterns, covered, others) => {
  const { root } = useFiles({ '.claude/settings.json': denying(...patterns.map((pattern) => `Edit(${pattern})`)) });
  expect([...covered, ...others].filter(pathRules(root, 'Edit'))).toEqual(covered);
});

test("the user's rules hide files from the sandbox, and a project cannot take them back", () => {
  const paths = ['a/private/x', 'b/key.pem', 'c/shown.pem.txt', 'top/y', 'node_modules/z', 'yarn.lock'];
  const files = useFiles(Object.fromEntries(paths.map((path) => [path, ''])));
  const rules = ['private/**', '//**/*.pem', `/${files.root}/top`, '/c/**', 'node_modules/**', '*.lock'];
  files.write('~/.claude/settings.json', denying(...rules.map((pattern) => `Read(${pattern})`)));
  files.write('.claude/settings.local.json', denying('Read(!private)'));
  files.write('.plankignore', '!private/\n!*.pem\n');
  withEnvironment({ HOME: files.home }, () => {
    expect(findHidden(indexProject(files.root)).sort()).toEqual(['a/private', 'b/key.pem', 'top']);
    expect(pathRules(files.root, 'Read')(join(files.home, '.claude/c/d'))?.text).toBe('Read(/c/**)');
  });
});

test.each(Object.entries(SAVED_AS))('rules hold in a file saved as %s', (_, save) => {
  const { root } = useFiles({ '.claude/settings.json': save(JSON.stringify(denying('Read(./café/**)'), null, 2)) });
  expect(hiddenRules(root)('café/menu')).toBe(true);
});

test('a rule that cannot be honoured is named, and a broken file of rules is refused', () => {
  const odd = ['Bash(command:rm *)', 'Agent(model:opus)', 'Reed(a)', 'Read(a', 7];
  const files = useFiles({ '.claude/settings.json': denying(...odd, 'WebSearch', 'Bash(command:*)', 'mcp__github') });
  const named = loadPermissions(files.root).problems.map((problem) => JSON.parse(problem.match(/rule (.*) in \//)[1]));
  expect(named).toEqual(odd);
  files.write('.claude/settings.json', '{"permissions": {"deny": ["Read(a)"');
  expect(() => loadPermissions(files.root)).toThrow('Plank cannot continue');
});
