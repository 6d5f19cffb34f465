import { fenced } from '../../../render/text.ts';
import type { Turn } from '../../agent/turn.ts';
import { linesThatFit } from '../../base/fit.ts';
import { readsWatched } from '../preload.ts';
import { ProjectText } from '../relevance/project-text.ts';
import { checkOf } from '../shell/check.ts';
import { gist } from './outcome.ts';
import { lastLineOf } from './regions.ts';
import { measureStart } from './start.ts';
import { findFault } from './suspects.ts';

const PLACES = 3;
/** For the test, its error and each place. A small window leaves less. */
const PIECE_BYTES = 2000;
const WIDEST_LINE = 300;

/** Tells the model of the first failing test, its error and the most suspect places, and names those to the user. */
export async function addOpening(turn: Turn): Promise<void> {
  const start = await measureStart(turn);
  if (!start) return;
  const check = checkOf(turn) ?? '';
  const loaded = turn.conversation.filter((message) => message.role === 'user');
  const project = new ProjectText(turn, loaded);
  const { suspects, test } = await findFault(project, { task: turn.asked, check }, start.outcome, start.coverage);
  // `debug` has given the output already.
  const error = turn.request.kind === 'debug' ? '' : gist(start.outcome.output, PIECE_BYTES);
  const bytes = Math.min(PIECE_BYTES, turn.resultBytes / (PLACES + 2));
  const isWatched = readsWatched(turn);
  const shown = async (path: string, lines: readonly string[]): Promise<string> => {
    const fitting = linesThatFit(
      lines.map((line) => line.slice(0, WIDEST_LINE)),
      bytes,
    );
    return (await isWatched(path))
      ? ''
      : `\n${fenced([...fitting, ...(fitting.length < lines.length ? ['…'] : [])].join('\n'))}`;
  };

  const parts =
    turn.request.kind === 'debug' ? [] : [`The check \`${check}\` fails now.${error && `\n${fenced(error)}`}`];
  if (test) parts.push(`A failing test, at ${test.path}:${test.line}${await shown(test.path, test.lines)}`);
  const places = suspects.slice(0, PLACES);
  if (places.length > 0) {
    const ranking = start.coverage ? 'the lines that failing and passing tests run' : 'the names in the failure';
    parts.push(`The most suspect places, going by ${ranking}. The fault may be elsewhere.`);
  }
  const labels: string[] = [];
  for (const place of places) {
    const { path, first, name } = place;
    const lines = ((await project.read(path)) ?? '').split('\n').slice(first - 1, lastLineOf(place));
    labels.push(`${path}:${first}-${lastLineOf(place)}${name ? ` (${name})` : ''}`);
    parts.push(`${labels.length}. ${labels.at(-1)}${await shown(path, lines)}`);
  }
  if (parts.length > 0) turn.add({ role: 'user', kind: 'notice', content: parts.join('\n\n') });
  if (labels.length > 0) turn.place.user.notice(`The most suspect code: ${labels.join(', ')}.`);
}
