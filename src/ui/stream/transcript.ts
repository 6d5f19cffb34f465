import type { Settings } from '../../config/settings.ts';
import type { TurnEvent } from '../../engine/project.ts';
import { describeApplied } from '../../render/text.ts';
import { type Paint, safe, safeLine } from '../text.ts';
import { agentLabel, refusal } from '../turn-report.ts';
import { BLANK, type Line } from './lines.ts';
import { markdownStream } from './markdown.ts';

const MAX_SUBJECT = 200;

type ToolStarted = Extract<TurnEvent, { type: 'tool.started' }>;
type ToolFinished = Extract<TurnEvent, { type: 'tool.finished' }>;
type Block = 'text' | 'reasoning' | 'activity';

/** A turn's events as lines to read. What is settled never changes, so it can go to a terminal's scrollback. */
export interface Transcript {
  /** Gives the lines that this event settles. */
  add(event: TurnEvent): Line[];
  unsettled(): Line[];
}

/** With `spaced`, it begins with a gap, as under a prompt. */
export function newTranscript(paint: Paint, settings: Settings, { spaced = false } = {}): Transcript {
  const streams = { text: markdownStream(paint), reasoning: markdownStream((_, text) => text) };
  const calls = new Map<string, ToolStarted>();
  let block: Block | undefined;
  let started = spaced;

  const styled = (lines: Line[]): Line[] =>
    block === 'reasoning' ? lines.map((line) => ({ ...line, text: paint('dim', paint('italic', line.text)) })) : lines;
  const settle = (): Line[] => (block && block !== 'activity' ? styled(streams[block].end()) : []);

  /** Ends the block before, and leaves a gap after it. */
  function enter(next: Block): Line[] {
    if (block === next) return [];
    const lines = [...settle(), ...(started ? [BLANK] : [])];
    [block, started] = [next, true];
    return lines;
  }

  function write(next: 'text' | 'reasoning', text: string): Line[] {
    const piece = block === next ? text : text.replace(/^\s*\n/, '');
    return piece === '' ? [] : [...enter(next), ...styled(streams[next].push(piece))];
  }

  function add(event: TurnEvent): Line[] {
    if (event.type === 'text') return write('text', event.text);
    if (event.type === 'reasoning') return settings['ui.showThinking'] ? write('reasoning', event.text) : [];
    if (event.type === 'tool.started') calls.set(event.id, event);
    if (event.type === 'step.finished' || event.type === 'turn.finished') {
      const lines = settle();
      if (block !== 'activity') block = undefined;
      return lines;
    }
    const lines = event.type === 'tool.finished' ? toolLines(calls.get(event.id), event) : remarkLines(event, paint);
    if (event.type === 'tool.finished') calls.delete(event.id);
    return lines.length > 0 ? [...enter('activity'), ...lines] : [];
  }

  function toolLines(call: ToolStarted | undefined, { name, failed, result }: ToolFinished): Line[] {
    const detail = (text: string): Line[] =>
      safe(text.trimEnd())
        .split('\n')
        .map((line) => ({ text: paint('dim', `    ${line}`), indent: '    ' }));
    const subject = cut(call?.subject ?? '');
    return [
      marked(
        failed ? paint('red', '✗') : paint('green', '✓'),
        `${agentLabel(call, paint)}${paint('bold', safeLine(name))} ${subject}`,
      ),
      ...(call && settings['ui.showToolCalls'] ? detail(JSON.stringify(call.input, null, 2)) : []),
      ...(settings['ui.showToolResults'] ? detail(result) : failed ? detail(cut(result.split('\n', 1)[0] ?? '')) : []),
    ];
  }

  return { add, unsettled: () => (block && block !== 'activity' ? styled(streams[block].unsettled()) : []) };
}

export function noticeLines(text: string, paint: Paint): Line[] {
  return safe(text)
    .split('\n')
    .map((line, index) => marked(index === 0 ? paint('yellow', '!') : ' ', line));
}

function remarkLines(event: TurnEvent, paint: Paint): Line[] {
  switch (event.type) {
    case 'notice':
      return noticeLines(event.text, paint);
    case 'steered':
      if (event.refused) return noticeLines(refusal(event), paint);
      return [marked(paint('yellow', '›'), paint('bold', cut(event.text.replaceAll('\n', ' '))))];
    case 'retry':
      return noticeLines(`${event.reason.replace(/\.?$/, '.')} The reply starts again.`, paint);
    case 'check.finished': {
      const outcome = event.passed ? 'passed' : `failed on try ${event.tries}`;
      return [marked(event.passed ? paint('green', '✓') : paint('red', '✗'), `${cut(event.command)} ${outcome}`)];
    }
    case 'applied':
      return [marked(paint('green', '✓'), describeApplied(event))];
    default:
      return [];
  }
}

function marked(mark: string, text: string): Line {
  return { text: `${mark} ${text}`, indent: '  ' };
}

function cut(text: string): string {
  return safeLine(text.length > MAX_SUBJECT ? `${text.slice(0, MAX_SUBJECT).toWellFormed()}…` : text);
}
