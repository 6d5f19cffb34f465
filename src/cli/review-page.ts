import { once } from 'node:events';
import { findComparison, isRange } from '../engine/changes.ts';
import { PlankError } from '../errors.ts';
import { serveReview } from '../server/review/serve.ts';
import { openBrowser } from '../server/web/open-browser.ts';
import { interruptible } from './interruptible.ts';
import { pageFlags, uiFlag } from './review-flags.ts';
import { sandboxOptions } from './sandbox-flags.ts';
import { TurnCommand } from './turn-command.ts';

/** `diff --ui`. It is a command of its own so that a plain diff loads neither the server nor the turn loop. */
export class ReviewPage extends TurnCommand<typeof ReviewPage> {
  static override id = 'diff';
  static override strict = false;
  static override flags = { ...uiFlag, ...pageFlags };
  static override traits = { outlastsTurn: true };

  async run(): Promise<void> {
    const [range, ...others] = this.words;
    if (others.length > 0 || (range !== undefined && !isRange(range, this.cwd))) {
      throw new PlankError('usage', '--ui takes no paths.', { next: 'The page has a filter for them.' });
    }
    const place = await this.place();
    // Comments go to the branch that the page shows, even if another has since become current.
    this.actsOn = place;
    if (range !== undefined) await findComparison(place, range);
    const options = { port: this.flags.port, sandbox: sandboxOptions(this.flags) };
    const server = await serveReview(place, { ...options, tell: (text) => this.#tell(text) });
    const ends = range?.split('..').map((name) => encodeURIComponent(name || place.branch));
    const url = server.url + (ends ? `#${ends.join('..')}` : '');
    const ended = interruptible((signal) => once(signal, 'abort'));
    this.print(url);
    this.user.notice(`Serving the review of ${place.plan}/${place.branch}. Press Ctrl-C to end it.`);
    openBrowser(url);
    await ended;
    await server.close();
  }

  async #tell(text: string): Promise<void> {
    const { status, reason } = await this.runTurn({ kind: 'tell', mode: 'tell', prompt: { text } });
    // The page reports how a turn ended; the command itself carries on.
    process.exitCode = 0;
    if (status !== 'done') throw new PlankError('failed', reason ?? `The turn was ${status}.`);
  }
}
