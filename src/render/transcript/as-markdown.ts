import type { Blobs, Changeset } from '../../vfs/changeset.ts';
import { describeChanges, formatPatch } from '../../vfs/patch.ts';
import { counted, fenced } from '../text.ts';
import { quoted } from './quote.ts';
import { type Beat, describePending, describeTranscript, imagesOf, narrate, type Transcript } from './transcript.ts';

/** The prompts, the answers, a line for each call, and each turn's patch. */
export async function* asMarkdown(transcript: Transcript): AsyncIterable<string> {
  yield `# ${plain(`${transcript.project} / ${transcript.plan}`)}\n\n${plain(describeTranscript(transcript))}\n`;
  for await (const turn of transcript.turns()) {
    const { id, number, record, changes, applied } = turn;
    const { fork, title, facts, beats, written } = narrate(transcript, turn);
    const blocks = [
      fork && `---\n\n*${plain(fork)}.*`,
      number === undefined ? `### ${plain(title)}` : `## Prompt ${number}`,
      [`\`${id.slice(0, 8)}\``, ...facts.map(plain)].join(' · '),
      record.prompt?.text && fenced(record.prompt.text, 'text'),
      ...beats.map(beatText),
      applied?.size && `${written}:\n\n${await fileList(applied, transcript.blobs)}`,
    ];
    yield `\n${blocks.filter(Boolean).join('\n\n')}\n`;
    for await (const patch of formatPatch(changes, transcript.blobs)) yield `\n${fenced(patch.toString(), 'diff')}\n`;
  }
  const { pending, blobs } = transcript;
  yield `\n### ${describePending(pending)}\n${pending.size > 0 ? `\n${await fileList(pending, blobs)}\n` : ''}`;
}

async function fileList(changes: Changeset, blobs: Blobs): Promise<string> {
  return (await describeChanges(changes, blobs, false))
    .map(({ path, change, added, removed }) => `- ${plain(path)} (${change}, +${added} -${removed})`)
    .join('\n');
}

function beatText(beat: Beat): string | undefined {
  const { length } = imagesOf(beat);
  const images = length > 0 ? ` (with ${counted(length, 'image')}, which the HTML export shows)` : '';
  switch (beat.kind) {
    case 'answer':
      return quoted(beat.text);
    case 'steering':
      return `The user added${images}:\n\n${fenced(beat.text, 'text')}`;
    case 'compaction':
      return `${beat.label}:\n\n${quoted(beat.text)}`;
    case 'call':
      return `- **${plain(beat.name)}** ${plain(beat.subject)}${beat.result?.failed ? ' (failed)' : ''}${images}`;
    case 'aside':
      return `- ${plain(beat.label)}${images}`;
    case 'reasoning':
      return undefined;
  }
}

function plain(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[\\`*_[\]<>&~]/g, '\\$&');
}
