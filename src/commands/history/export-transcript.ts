import { statSync } from 'node:fs';
import { mkdir, open, writeFile } from 'node:fs/promises';
import { dirname, extname, join, resolve } from 'node:path';
import { Readable } from 'node:stream';
import * as Flags from '@oclif/core/flags';
import { optionalArg, PlankCommand, switchFlag, textFlag } from '../../cli/command.ts';
import { currentHost } from '../../cli/repl/host.ts';
import { findProject, isDirectory } from '../../config/paths.ts';
import { findTurn, requirePlace, shortId, tipId } from '../../engine/project.ts';
import { exportTranscript, FORMATS, type Format } from '../../engine/sharing.ts';
import { ifExists, PlankError } from '../../errors.ts';
import { writeAll } from '../../ui/pager.ts';
import { safe } from '../../ui/text.ts';

const NAMES = Object.keys(FORMATS) as Format[];

export default class ExportTranscript extends PlankCommand<typeof ExportTranscript> {
  static override summary = 'Export the conversation up to a turn, with its diffs';
  static override description =
    'The HTML is one page that needs nothing else. The export goes to standard output, except that on a terminal ' +
    'HTML is saved in the working directory as PLAN-TURN.html.';
  static override examples = [
    'plank export-transcript --output plan.html',
    'plank export-transcript --branch retry --format markdown',
  ];
  static override args = { dir: optionalArg('The project. Default: the one that holds the working directory') };
  static override flags = {
    branch: textFlag('Export up to this plan branch, checkpoint or turn', '<turn>'),
    format: Flags.option({ options: NAMES })({
      summary: "The format. Default: taken from --output's extension, or else html",
    }),
    output: textFlag('The file to write, or its directory', '<path>', { char: 'o' }),
    json: switchFlag('Print JSON: the turns as with --format jsonl, or with --output, the file written'),
  };

  async run(): Promise<void> {
    const { branch: turn, json } = this.flags;
    const isPiped = this.flags.output === '-';
    const output = isPiped ? undefined : this.flags.output;
    const { dir } = this.args;
    if (dir !== undefined) {
      if (!isDirectory(resolve(this.cwd, dir))) {
        throw new PlankError('usage', `${dir} is not a directory.`, { next: 'Name the file to write with --output.' });
      }
      this.root = findProject(resolve(this.cwd, dir));
    }
    const project = await this.project();
    const place = requirePlace({ ...project, asked: { plan: project.asked.plan } });
    const tip = turn === undefined ? tipId(place) : await findTurn(place, turn);
    const printsJson = json && output === undefined;
    const target = resolve(this.cwd, output ?? '.');
    const isInside = isDirectory(target) || output?.endsWith('/');
    const format =
      this.flags.format ?? (isInside ? undefined : impliedFormat(target)) ?? (printsJson ? 'jsonl' : 'html');
    if (printsJson && !format.startsWith('json'))
      throw new PlankError('usage', `--json with --format ${format} needs --output.`);
    const text = exportTranscript({ ...place, branch: turn ?? place.branch }, tip, format);

    const isReadByPerson = process.stdout.isTTY || currentHost() !== undefined;
    const isPrinted = isPiped || (output === undefined && !(format === 'html' && isReadByPerson));
    if (isPrinted) return writeAll(process.stdout.isTTY ? Readable.from(text).map(safe) : text, process.stdout);
    const file = isInside ? join(target, `${place.plan}-${shortId(tip)}${FORMATS[format].extensions[0]}`) : target;
    if ((await wouldLoseWork(file)) && !(await this.user.confirm(`${file} is not an export. Overwrite it?`))) {
      throw new PlankError('failed', 'Nothing was written.');
    }
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, text);
    this.user.notice(`Wrote ${file}`);
    this.report({ file, format, turn: tip });
  }
}

/** The random ending of a temporary file's name is no extension. */
function impliedFormat(file: string): Format | undefined {
  const extension = extname(file).toLowerCase();
  const format = NAMES.find((name) => FORMATS[name].extensions.includes(extension));
  if (format || !/^\.[a-z]{1,5}$/.test(extension)) return format;
  throw new PlankError('usage', `No export has the extension ${extension}.`, {
    next: `Use ${NAMES.map((name) => FORMATS[name].extensions[0]).join(', ')}, or choose with --format.`,
  });
}

async function wouldLoseWork(file: string): Promise<boolean> {
  const stat = ifExists(() => statSync(file));
  if (!stat?.isFile() || stat.size === 0) return false;
  const handle = await open(file);
  const { buffer, bytesRead } = await handle.read().finally(() => handle.close());
  return !NAMES.some((name) => FORMATS[name].start.test(buffer.toString('utf8', 0, bytesRead)));
}
