// Writes the licences of the third-party packages that the build copies into dist/.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

const LICENCE_FILE = /^(licen[cs]e|copying|notice|copyright|third-?party)/i;
const HEADING = `Plank's build includes code or data from the packages below. Each is under its own licence.
The packages that npm installs beside Plank carry their own.`;
/** Code that a package has bundled itself, and that its own licence file does not mention. */
const EMBEDDED = {
  unpdf: 'This package contains PDF.js. Copyright Mozilla Foundation, under the Apache License, Version 2.0.',
};

const packageDirs = new Set();

/** Remembers the packages that these files belong to. Call it with the inputs of every build whose output is shipped. */
export function recordPackages(files) {
  for (const file of files) {
    const [dir] = /^(?:[^\0]*\/)?node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? [];
    if (dir) packageDirs.add(resolve(dir));
  }
}

function describe(dir) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8'));
  const files = readdirSync(dir, { withFileTypes: true }).filter(
    (file) => file.isFile() && LICENCE_FILE.test(file.name),
  );
  if (!license && files.length === 0) throw new Error(`${name} has no licence, so it cannot be bundled.`);
  const texts = files.map((file) => readFileSync(join(dir, file.name), 'utf8').trim());
  if (files.length === 0)
    texts.push(
      `Copyright ${author?.name ?? author ?? `the authors of ${name}`}. The package has no licence file.`,
      `Its manifest names ${license}, whose text is given for other packages in this file.`,
    );
  if (EMBEDDED[name]) texts.push(EMBEDDED[name]);
  return { title: `${name} ${version}${license ? `: ${license}` : ''}`, text: texts.join('\n\n') };
}

/** Packages with the same text share one section. */
export function writeNotices(file) {
  const titlesByText = new Map();
  for (const { title, text } of [...packageDirs].sort().map(describe))
    titlesByText.set(text, new Set(titlesByText.get(text)).add(title));
  const sections = [...titlesByText].map(([text, titles]) => `${[...titles].join('\n')}\n\n${text}`);
  writeFileSync(file, `${[HEADING, ...sections].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`);
}
