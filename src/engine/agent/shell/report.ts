import { stripVTControlCharacters } from 'node:util';
import { environment } from '../../../config/environment.ts';
import { grouped } from '../../../config/text.ts';
import { type Hint, PlankError, word } from '../../../errors.ts';
import { listed } from '../../../sandbox/notes.ts';
import type { RunResult, Written } from '../../../sandbox/options.ts';
import type { State } from '../../../store/format.ts';
import { filterFor } from '../../../vfs/secrets/filter.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import { describeScratch } from '../../plans/scratch.ts';

/** Failures and totals come last in most output, so the end gets the larger share. */
const HEAD_SHARE = 0.3;
const MIN_OUTPUT_BYTES = 400;
/** Room for what Plank says around the output. */
const REMARK_BYTES = 500;
/** The `heldCharacters` of a command whose output may become a document. */
export const DOCUMENT_CHARACTERS = 16 * 1024 * 1024;
const KEPT_DOCUMENTS = 20;
const CHECK_TIMEOUT_SECS = 600;

type Documents = { state: Pick<State, 'documents'>; workspace: Workspace };

export function checkTimeoutSecs(): number {
  const given = environment().PLANK_CHECK_TIMEOUT;
  if (!given) return CHECK_TIMEOUT_SECS;
  if (/^[1-9]\d*$/.test(given)) return Number(given);
  throw new PlankError('usage', `PLANK_CHECK_TIMEOUT is ${given}.`, { next: 'Set it to a number of seconds.' });
}

/** How a command ended, worded to follow "It". */
export function describeEnding({ ending, exitCode }: RunResult, timeoutSecs: number): string {
  if (ending === 'timeout') return `was stopped after ${timeoutSecs} s`;
  return ending === 'aborted' ? 'was interrupted' : `exited with ${exitCode}`;
}

export function describeWritten(written: readonly Written[]): string {
  return listed(written.map(({ path, change }) => `${path} (${change})`));
}

/** What a command did beside its output, a line each. */
export function describeEffects({ written, kept, scratch, notes }: RunResult): Hint[] {
  return [
    ...(written.length > 0 ? [`${kept ? 'Now pending' : 'Dropped'}: ${describeWritten(written)}.`] : []),
    ...(scratch.length > 0 ? [describeScratch(scratch)] : []),
    ...notes,
  ];
}

/** A command's output as a model reads it, followed by `remarks`, in about `limit` bytes. */
export function forModel(output: string, remarks: readonly Hint[], limit: number, document?: string): string {
  const after = remarks.map((remark) => `[${word(remark)}]`).join('\n');
  const room = Math.max(MIN_OUTPUT_BYTES, limit - Buffer.byteLength(after));
  const kept = output.length > DOCUMENT_CHARACTERS ? 'More' : 'All';
  const advice = document
    ? `${kept} of it is the document ${document}, which is no file: read it, or search with that glob.`
    : 'Narrow the command, or pipe it through grep, head or tail.';
  return [cutMiddle(plainText(output), room, advice), after].filter(Boolean).join('\n');
}

/** Keeps output that does not fit in `limit` bytes as a document, so that nothing has to be run twice. Gives its name. */
export async function keepOutput(
  { state, workspace }: Documents,
  { output, notes }: RunResult,
  limit: number,
): Promise<string | undefined> {
  const text = plainText(output);
  if (Buffer.byteLength(text + word(notes)) <= Math.max(MIN_OUTPUT_BYTES, limit - REMARK_BYTES)) return undefined;
  const nameOf = (number: number): string => `output-${number}.log`;
  const earlier = Object.keys(state.documents)
    .filter(isOutputDocument)
    .map((name) => Number(/\d+/.exec(name)))
    .sort((a, b) => a - b);
  let number = (earlier.at(-1) ?? 0) + 1;
  // A document would hide the project's file of its name.
  while (workspace.kind(nameOf(number))) number++;
  for (const old of earlier.slice(0, 1 - KEPT_DOCUMENTS)) delete state.documents[nameOf(old)];
  state.documents[nameOf(number)] = await workspace.blobs.write(
    Buffer.from(`${filterFor(workspace.root).redact(text)}\n`),
  );
  return nameOf(number);
}

export function isOutputDocument(name: string): boolean {
  return /^output-\d+\.log$/.test(name);
}

/** What a terminal would be left showing: no colours, and the last state of a line that was redrawn. */
export function plainText(output: string): string {
  const lastState = (line: string): string => line.split('\r').findLast(Boolean) ?? '';
  const text = stripVTControlCharacters(output).replaceAll('\0', '');
  return (text.includes('\r') ? text.split('\n').map(lastState).join('\n') : text).trimEnd();
}

function cutMiddle(text: string, limit: number, advice: string): string {
  const bytes = Buffer.from(text);
  if (bytes.length <= limit) return text;
  const mark = (count: number): string => `\n[${grouped(count)} bytes left out. ${advice}]\n`;
  const room = limit - mark(bytes.length).length - 8;
  const head = bytes.subarray(0, Math.floor(room * HEAD_SHARE));
  const tail = bytes.subarray(bytes.length - (room - head.length));
  const start = head.subarray(0, head.includes('\n') ? head.lastIndexOf('\n') : undefined);
  const end = tail.subarray(tail.indexOf('\n') < tail.length / 2 ? tail.indexOf('\n') + 1 : 0);
  return `${start}${mark(bytes.length - start.length - end.length)}${end}`;
}
