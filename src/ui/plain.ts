import type { Settings } from '../config/settings.ts';
import type { Emit, TurnEvent } from '../engine/project.ts';
import { firstLine, painter, safe, safeLine } from './text.ts';
import { agentLabel, describeSearch, refusal, TurnReport } from './turn-report.ts';

// biome-ignore lint/suspicious/noControlCharactersInRegex: this is how a colour code starts
const COLOUR = /\x1b\[[\d;]*m/g;
const READING_EVERY_MS = 5000;

/**
 * A turn as plain lines on standard error. Standard output gets the answer alone, once it is final: a reply may still be
 * retried, or turn out to lead to more work.
 */
export function plainView(settings: Settings): Emit {
  const paint = painter(process.stderr);
  const report = new TurnReport(paint);
  let isMidLine = false;
  let readingAt = Date.now();
  let reasoning = '';
  let reply = '';

  function say(lines: string | readonly string[]): void {
    const text = [lines].flat().join('\n');
    if (text) process.stderr.write(`${isMidLine ? '\n' : ''}${text}\n`);
    isMidLine &&= !text;
  }

  function describe(event: TurnEvent): string | string[] {
    switch (event.type) {
      case 'turn.started':
        return report.opening();
      case 'notice':
        return `plank: ${safe(event.text)}`;
      case 'retry':
        return `plank: ${safeLine(event.reason)} Trying again${event.waitMs >= 1000 ? ` in ${Math.round(event.waitMs / 1000)} s` : ''}.`;
      case 'step.finished':
        return settings['ui.showThinking'] && reasoning.trim() ? paint('dim', safe(reasoning.trim())) : '';
      case 'tool.started':
        return `${agentLabel(event, paint)}${paint('cyan', safeLine(event.name))} ${settings['ui.showToolCalls'] ? safe(JSON.stringify(event.input)) : firstLine(event.subject)}`;
      case 'tool.finished':
        if (settings['ui.showToolResults']) return paint('dim', safe(event.result.trimEnd()));
        return event.failed ? paint('yellow', `  ${firstLine(event.result)}`) : '';
      case 'steered':
        return event.refused ? `plank: ${safe(refusal(event))}` : `${paint('yellow', '›')} ${firstLine(event.text)}`;
      case 'tasks':
        return event.tasks.map(({ text, done }) => `  [${done ? 'x' : ' '}] ${safeLine(text)}`);
      case 'check.started':
        return `${paint('cyan', 'check')} ${firstLine(event.command)}`;
      default:
        return '';
    }
  }

  return (event) => {
    report.note(event);
    if (event.type === 'step.started' || event.type === 'tool.started') {
      say(safe(reply.trim()));
      reply = '';
    }
    if (event.type === 'step.started' || event.type === 'retry') reasoning = '';
    if (event.type === 'reasoning') reasoning += event.text;
    if (event.type === 'step.finished') reply = event.text;
    if ((event.type === 'reading' || event.type === 'search') && Date.now() - readingAt > READING_EVERY_MS) {
      readingAt = Date.now();
      const text =
        event.type === 'search' ? describeSearch(event) : `Reading the prompt: ${event.done} of ${event.total} tokens`;
      say(paint('dim', text));
    }
    if (event.type === 'output' && event.text) {
      // Some tools are set to colour their output wherever it goes.
      process.stderr.write(safe(event.text.replace(COLOUR, '')));
      isMidLine = !event.text.endsWith('\n');
    }
    say(describe(event));
    if (event.type !== 'turn.finished') return;
    if (event.answer.trim()) process.stdout.write(`${safe(event.answer.trimEnd())}\n`);
    say(report.closing(event));
  };
}
