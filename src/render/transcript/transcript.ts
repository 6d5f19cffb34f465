import { grouped } from '../../config/text.ts';
import type { Image, Message, ToolCall, ToolMessage } from '../../models/types.ts';
import { isPrompt, type TurnRecord } from '../../store/format.ts';
import type { TurnLine } from '../../store/outline.ts';
import type { Blobs, Changeset } from '../../vfs/changeset.ts';
import { describeCheck } from '../check.ts';
import { counted } from '../text.ts';

/** The path from a plan's start to one turn. Turns are read one at a time, so a long plan costs little memory. */
export interface Transcript {
  project: string;
  plan: string;
  /** Absent for a turn that has been rewound. */
  branch?: string;
  /** The other branches, by the last turn that they share with this path. */
  forks: Map<string | undefined, string[]>;
  /** The id of the turn that it leads to. */
  tip: string;
  /** Oldest first, without the empty root. */
  outline: TurnLine[];
  turns(): AsyncIterable<TranscriptTurn>;
  /** What was not applied as of the last turn. */
  pending: Changeset;
  blobs: Blobs;
}

export interface TranscriptTurn {
  id: string;
  parent?: string;
  /** A prompt's number, as `fork` counts them. */
  number?: number;
  record: TurnRecord;
  /** What this turn itself changed in the workspace. */
  changes: Changeset;
  /** What it wrote to the project. */
  applied?: Changeset;
  /** The branches that hold all before this turn, and not the turn itself. */
  forks: string[];
}

/** A turn as a reader follows it: words, and each call together with its result. */
export type Beat =
  | { kind: 'answer' | 'reasoning'; text: string }
  | { kind: 'compaction'; label: string; text: string }
  | { kind: 'steering'; text: string; images?: Image[] }
  | { kind: 'aside'; label: string; text: string; images?: Image[] }
  | { kind: 'call'; name: string; subject: string; input: string; result?: ToolMessage };

const ASIDES = {
  file: 'Loaded',
  instructions: 'Instructions',
  notice: 'Plank told the model:',
  failure: 'The check failed',
  summary: 'Summary of the conversation',
};

const COMPACTED = 'The conversation was compacted. From here on, the model saw this summary in place of its older part';

/** A turn in words, for each format to lay out. `title` is for a turn that is no prompt. */
export function narrate(
  { branch }: Transcript,
  { record, forks, applied }: TranscriptTurn,
): { fork?: string; title: string; facts: string[]; beats: Beat[]; written: string } {
  const { kind, summary, time } = record;
  // The history does not say which branch was made from which, so this does not either.
  const own = branch === undefined ? 'This path' : `The branch ${branch}`;
  return {
    fork: forks.length > 0 ? `${own} and ${forks.join(', ')} diverge here` : undefined,
    title: summary.toLowerCase().startsWith(kind) ? summary : `${kind}: ${summary}`,
    facts: [`${time.slice(0, 16).replace('T', ' ')} UTC`, ...factsOf(record)],
    beats: beatsOf(record),
    written: `Changed ${counted(applied?.size ?? 0, 'file')} in the project`,
  };
}

function beatsOf(record: TurnRecord): Beat[] {
  const { messages, prompt, restart } = record;
  const opening = prompt && messages.find((message) => message.role === 'user' && message.kind === 'prompt');
  const beats = messages.map((message, index): Beat[] => {
    if (message.role === 'tool') return [];
    if (message.role === 'user') {
      const { kind, path = '', content: text, images } = message;
      if (message === opening) return images ? [{ kind: 'aside', label: 'Attached', text: '', images }] : [];
      if (kind === 'prompt') return [{ kind: 'steering', text, images }];
      const about = kind === 'notice' ? firstLine(text).replace(/:$/, '') : path;
      return [{ kind: 'aside', label: `${ASIDES[kind]} ${about}`.trim(), text, images }];
    }
    const results = messages.slice(index + 1, index + 1 + message.calls.length);
    return [
      ...(message.reasoning?.trim() ? [{ kind: 'reasoning', text: message.reasoning } as const] : []),
      ...(message.content.trim() ? [{ kind: 'answer', text: message.content } as const] : []),
      ...message.calls.map((call) => callBeat(call, results)),
    ];
  });
  const summary = compactionOf(record);
  if (summary !== undefined)
    beats.splice(restart?.at ?? 0, 0, [{ kind: 'compaction', label: COMPACTED, text: summary }]);
  if (prompt?.piped) beats.unshift([{ kind: 'aside', label: 'Piped input', text: prompt.piped }]);
  return beats.flat();
}

/** The summary that a turn put in place of the older conversation. Unloading a file keeps an earlier one. */
export function compactionOf({ kind, restart }: TurnRecord): string | undefined {
  if (kind === 'context') return undefined;
  return restart?.conversation.find((message) => message.role === 'user' && message.kind === 'summary')?.content;
}

export function imagesOf(beat: Beat): Image[] {
  return (beat.kind === 'call' ? beat.result?.images : 'images' in beat && beat.images) || [];
}

export function describePending({ size }: Changeset): string {
  return `At the end, ${size === 0 ? 'nothing is pending' : `${counted(size, 'file')} ${size === 1 ? 'is' : 'are'} pending, and not in the project`}`;
}

/** The model, the cost and the outcome of a turn, in a few words each. */
function factsOf({ model, usage, status, reason, check }: TurnRecord): string[] {
  return [
    model,
    usage && usage.input + usage.output > 0 && `${grouped(usage.input)} tokens in, ${grouped(usage.output)} out`,
    check && `check ${check.passed ? 'passed' : 'failed'}${check.dir ? ` in ${check.dir}` : ''}: ${check.command}`,
    ...describeCheck(check),
    status !== 'done' && [status, reason].filter(Boolean).join(': '),
  ].filter((fact) => typeof fact === 'string');
}

export function describeTranscript({ branch, outline, tip }: Transcript): string {
  return `${branch === undefined ? 'On no branch' : `Branch ${branch}`}: ${counted(outline.filter(isPrompt).length, 'prompt')}, up to turn ${tip.slice(0, 8)}`;
}

function callBeat({ id, name, arguments: text }: ToolCall, following: readonly Message[]): Beat {
  const result = following.find((message): message is ToolMessage => message.role === 'tool' && message.callId === id);
  try {
    const fields = Object.entries(JSON.parse(text));
    const subject = fields.map(([, value]) => value).find((value) => typeof value === 'string') ?? '';
    const input = fields.map(([key, value]) => {
      const shown = typeof value === 'string' ? value : JSON.stringify(value);
      return `${key}:${shown.includes('\n') ? '\n' : ' '}${shown}`;
    });
    return { kind: 'call', name, subject: firstLine(subject), input: input.join('\n'), result };
  } catch {
    return { kind: 'call', name, subject: '', input: text, result };
  }
}

function firstLine(text: string): string {
  return text.split('\n', 1).join().slice(0, 200).toWellFormed();
}
