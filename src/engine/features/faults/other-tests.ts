// A check often names a few test files. This finds commands for the project's other tests of the same code.
import { basename, extname } from 'node:path';
import { quote } from '../../../sandbox/process/command-line.ts';
import { languageOf } from '../../agent/syntax/languages.ts';
import type { ProjectText } from '../relevance/project-text.ts';
import { isTest } from '../relevance/words.ts';

const MOST_FILES = 6;
/** The options with which pytest, unittest, Mocha, Jest, Vitest, Go and Node's runner select tests by name. */
const NAME_FILTER = / (?:-k|-t|-g|--grep|-run|--testNamePattern|--test-name-pattern)[ =](?:'[^']*'|"[^"]*"|[^\s;&|]+)/g;
const PYTHON = /^(.*?)(?:(python[\d.]*)|pytest)(?=\s|$)/s;
const SUPPORT = /(^|\/)(conftest|__init__|helpers?|fixtures|support|testdata|__mocks__)[./]/;

/** Imports the module that its argument names, and prints the totals of its doctests as pytest would. */
const DOCTESTS = `import doctest, importlib, os, sys
folder, name = os.path.split(os.path.abspath(sys.argv[1])[:-3])
while os.path.exists(os.path.join(folder, "__init__.py")):
    folder, package = os.path.split(folder)
    name = package if name == "__init__" else package + "." + name
sys.path.insert(0, folder)
failed, run = doctest.testmod(importlib.import_module(name))
print(failed, "failed,", run - failed, "passed")
sys.exit(failed > 0)`;

export interface OtherTests {
  /** What to call them in a sentence. */
  name: string;
  command: string;
}

/** `dir` is where the check runs. The tests are those that mention the function `name` or its module, both first. */
export async function otherTests(
  project: ProjectText,
  { command, dir }: { command: string; dir: string },
  { path, name }: { path: string; name?: string },
): Promise<OtherTests[]> {
  const prefix = dir && `${dir}/`;
  const found: OtherTests[] = [];
  const [, before, python = 'python3'] = PYTHON.exec(command) ?? [];
  if (
    before !== undefined &&
    path.endsWith('.py') &&
    path.startsWith(prefix) &&
    (await project.read(path))?.includes('>>> ')
  )
    found.push({
      name: `the doctests of ${path}`,
      command: `${before}${python} -c '${DOCTESTS}' ${quote(path.slice(prefix.length))}`,
    });

  const whole = command.replace(/ --invert\b/.test(command) ? /^$/ : NAME_FILTER, '');
  const tests = (await project.files()).filter((one) => one.startsWith(prefix) && isTest(one) && !SUPPORT.test(one));
  const named = [...whole.matchAll(/(?<=\s)['"]?(?:\.\/)?([\w./-]+)(::\S+?)?['"]?(?=[\s;&|]|$)/g)].flatMap((match) => {
    const [text, word = '', part] = match;
    const dotted = `${prefix}${word.replaceAll('.', '/')}/`;
    const file = tests.find((one) => one === prefix + word || dotted.startsWith(one.replace(/\.py$/, '/')));
    const isDotted = file !== prefix + word;
    const isPart = part !== undefined || (isDotted && dotted !== file?.replace(/\.py$/, '/'));
    const isOption = /--(ignore|deselect|exclude|require|import)\s+$/.test(whole.slice(0, match.index));
    const isFolder = !file && tests.some((one) => one.startsWith(`${prefix}${word.replace(/\/$/, '')}/`));
    // In `npm test`, the word is a script's name.
    const isScript = /\b(npm|yarn|pnpm|bun|make|go|cargo|run)\s+$/.test(whole.slice(0, match.index));
    return (file || isFolder) && !isOption && !isScript
      ? { text, at: match.index, word, file, isDotted: isDotted && !isFolder, isPart }
      : [];
  });
  const [first] = named;
  if (!first) return whole === command ? found : [...found, { name: 'the other tests', command: whole }];

  const hasRun = (test: string): boolean =>
    whole === command &&
    named.some(({ file, word, isPart }) =>
      file ? file === test && !isPart : test.startsWith(`${prefix}${word.replace(/\/$/, '')}/`),
    );
  const stem = basename(path, extname(path));
  const [withName, withStem] = [name ? await project.filesWith(name) : [], await project.filesWith(stem)];
  const [rarer, commoner] = withName.length < withStem.length ? [withName, withStem] : [withStem, withName];
  const related = [...rarer.filter((one) => commoner.includes(one)), ...rarer, ...commoner];
  const files = [...new Set([...named.flatMap(({ file }) => file ?? []), ...related])]
    .filter((one) => tests.includes(one) && languageOf(one) === languageOf(first.file ?? path) && !hasRun(one))
    .slice(0, MOST_FILES);
  for (const file of files) {
    const local = file.slice(prefix.length);
    const word = quote(first.isDotted ? local.replace(/\.py$/, '').replaceAll('/', '.') : local);
    const replaced = named.reduceRight(
      (text, one) => text.slice(0, one.at) + (one === first ? word : '') + text.slice(one.at + one.text.length),
      whole,
    );
    found.push({ name: file, command: replaced });
  }
  return found;
}
