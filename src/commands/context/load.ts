import { isatty } from 'node:tty';
import { countFlag, jsonFlag, listFlag, PlankCommand, switchFlag, wordsArg } from '../../cli/command.ts';
import { readStdin } from '../../cli/prompt-input.ts';
import { loadContext, USUAL_BUDGET } from '../../engine/context.ts';
import { PlankError } from '../../errors.ts';
import { describeItems } from '../../ui/context.ts';
import { plural } from '../../ui/text.ts';

const NAMED_SKIPS = 5;

export default class Load extends PlankCommand<typeof Load> {
  static override summary = 'Add files, pages, notes or a map to what the model sees';
  static override traits = { startsWork: true };
  static override description =
    'Loaded files are kept up to date before each prompt. Standard input is read when nothing else is named, or for -.';
  static override examples = [
    'plank load src/cart.ts "test/**/*.ts"',
    'plank load -r src/billing',
    'plank load --map',
    'plank load --note "Prices are in cents"',
    'npm test 2>&1 | plank load',
  ];
  static override args = { source: wordsArg('Files, globs, directories and web addresses') };
  static override flags = {
    recursive: switchFlag('Load the files under each directory', { char: 'r', exclusive: ['tree', 'map'] }),
    tree: switchFlag("Load each directory's layout"),
    map: switchFlag('Load a map of the symbols in each directory'),
    budget: countFlag(`The most tokens that a map or a tree may take. Default: ${USUAL_BUDGET}`, {
      min: 200,
      max: 1_000_000,
    }),
    note: listFlag('Load this text', '<text>', { char: 'n' }),
    ...jsonFlag,
  };

  async run(): Promise<void> {
    const { recursive, budget, note: notes = [] } = this.flags;
    const views = (['tree', 'map'] as const).filter((view) => this.flags[view]);
    if (budget && views.length === 0) throw new PlankError('usage', '--budget needs --map or --tree.');
    const named = this.words.filter((word) => word !== '-');
    const words = named.length === 0 && views.length > 0 ? ['.'] : named;
    const isBare = words.length + notes.length === 0;
    const readsStdin = named.length < this.words.length || (isBare && !isatty(0));
    const piped = readsStdin ? await readStdin(this.user) : undefined;
    if (isBare && !piped) {
      throw new PlankError('usage', 'There is nothing to load.', { next: 'Name files, pass --note, or pipe text in.' });
    }

    const result = await loadContext(await this.project(), { words, notes, piped, recursive, views, budget });
    const { loaded, unchanged, skipped, tokens } = result;
    for (const { reason } of skipped.slice(0, NAMED_SKIPS)) this.user.notice(`Skipped: ${reason}`);
    if (skipped.length > NAMED_SKIPS) this.user.notice(`Skipped ${skipped.length - NAMED_SKIPS} more.`);
    this.report(result, () => [
      ...describeItems('Loaded', loaded),
      ...describeItems('Already loaded:', unchanged),
      `The loaded context takes about ${plural(tokens, 'token')}.`,
    ]);
  }
}
