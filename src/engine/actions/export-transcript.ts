import { basename } from 'node:path';
import { compactionOf, type Transcript, type TranscriptTurn } from '../../render/transcript/transcript.ts';
import { isPrompt } from '../../store/format.ts';
import { Outline } from '../../store/outline.ts';
import { listBranches } from '../../store/plans.ts';
import { readTurn } from '../../store/turns.ts';
import { describeChanges } from '../../vfs/patch.ts';
import { filterFor } from '../../vfs/secrets/filter.ts';
import { ownChanges } from '../plans/history/compare.ts';
import type { Place } from '../plans/place.ts';

type Formatter = (transcript: Transcript) => AsyncIterable<string>;

/** For each format: its extensions, the usual one first, and how any release's export in it starts. */
export const FORMATS = {
  html: {
    extensions: ['.html', '.htm'],
    start: /^<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n<meta [^>]*"default-src 'none'; style-src/,
    load: async (): Promise<Formatter> => (await import('../../render/transcript/as-html.ts')).asHtml,
  },
  markdown: {
    extensions: ['.md', '.markdown'],
    start: /^# .* \/ .*\n\n.*prompts?, up to turn [0-9a-f]{8}/,
    load: async (): Promise<Formatter> => (await import('../../render/transcript/as-markdown.ts')).asMarkdown,
  },
  jsonl: {
    extensions: ['.jsonl', '.ndjson'],
    start: /^\{"plan":"[^"]*","id":"[0-9a-f]{40}"/,
    load: async (): Promise<Formatter> => asJsonl,
  },
  json: {
    extensions: ['.json'],
    start: /^\[\n(\]\n$|\{"plan":"[^"]*","id":"[0-9a-f]{40}")/,
    load: async (): Promise<Formatter> => asJson,
  },
};
export type Format = keyof typeof FORMATS;

/** The text of the path from the plan's start to a turn, in pieces. Of several branches that hold it, the place's is named. */
export async function* exportTranscript(place: Place, tip: string, format: Format): AsyncIterable<string> {
  const { store, root, plan } = place;
  const history = new Outline(store, plan);
  const path = await history.path(tip);
  // The text is filtered before it is laid out, since highlighting splits a secret into pieces.
  const filter = filterFor(root).refresh();
  const blobs = { ...store.blobs, read: async (oid: string) => filter.redactFile(await store.blobs.read(oid)) };
  const outline = filter.redactJson(path.filter(({ kind }) => kind !== 'root').reverse());
  const { branch, forks } = await findForks(place, history, tip, new Set(path.map(({ id }) => id)));
  async function* turns(): AsyncIterable<TranscriptTurn> {
    let prompts = 0;
    for (const line of outline) {
      const turn = await readTurn(store, line.id);
      const number = isPrompt(line) ? ++prompts : undefined;
      const record = filter.redactJson(turn.record);
      yield { ...turn, record, number, changes: await ownChanges(store, turn), forks: forks.get(turn.parent) ?? [] };
    }
  }
  const { changes: pending } = await readTurn(store, tip);
  const transcript = { project: basename(root), plan, branch, tip, outline, forks, turns, pending, blobs };
  yield* (await FORMATS[format].load())(transcript);
}

/** The branch that holds `tip`, and the other branches by the last turn that they share with the path to it. */
async function findForks(
  place: Place,
  history: Outline,
  tip: string,
  path: ReadonlySet<string>,
): Promise<Pick<Transcript, 'branch' | 'forks'>> {
  const shared = new Map<string, string | undefined>();
  const tips = listBranches(place.store, place.plan);
  for (const [name, id] of tips) shared.set(name, (await history.path(id, (at) => path.has(at))).at(-1)?.parent ?? id);
  const names = [place.branch, ...tips.keys()];
  const branch = names.find((name) => tips.get(name) === tip) ?? names.find((name) => shared.get(name) === tip);
  const forks: Transcript['forks'] = new Map();
  for (const [name, id] of shared) if (id !== tip) forks.set(id, [...(forks.get(id) ?? []), name]);
  return { branch, forks };
}

/** One line a turn, oldest first. docs/formats.md lists the fields, which are a contract. */
async function* asJsonl({ plan, branch, turns, blobs }: Transcript): AsyncIterable<string> {
  for await (const { id, parent, number, record, changes, applied, forks } of turns()) {
    const { kind, status, summary, time, prompt, answer, reason, model, usage, check } = record;
    const messages = record.messages.map((message) => ({ ...message, opaque: undefined }));
    const turn = { plan, id, parent, number, kind, status, summary, time, prompt, answer, reason, model, usage, check };
    const written = applied && (await describeChanges(applied, blobs, false));
    const more = { branch, forks: forks.length > 0 ? forks : undefined, compaction: compactionOf(record), written };
    yield `${JSON.stringify({ ...turn, ...more, messages, changes: await describeChanges(changes, blobs, true) })}\n`;
  }
}

/** The same objects, as one array. */
async function* asJson(transcript: Transcript): AsyncIterable<string> {
  let separator = '';
  yield '[\n';
  for await (const line of asJsonl(transcript)) {
    yield separator + line.trimEnd();
    separator = ',\n';
  }
  yield separator ? '\n]\n' : ']\n';
}
