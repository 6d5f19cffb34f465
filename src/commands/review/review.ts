import * as Flags from '@oclif/core/flags';
import { optionalArg, switchFlag, textFlag } from '../../cli/command.ts';
import { follow } from '../../cli/follow.ts';
import { promptFlags, readNewPrompt } from '../../cli/prompt-input.ts';
import { currentHost } from '../../cli/repl/host.ts';
import { TurnCommand } from '../../cli/turn-command.ts';
import { turnFlags } from '../../cli/turn-flags.ts';
import { type Reviewed, reviewChanges, SEVERITIES } from '../../engine/findings.ts';
import { findPlace, inTerms } from '../../engine/project.ts';
import { EXIT_CODES, PlankError } from '../../errors.ts';
import { currentTerms, typed } from '../../ui/terms.ts';
import { type Paint, plural, safe, safeLine } from '../../ui/text.ts';

const COLOURS = { high: 'red', medium: 'yellow', low: 'cyan' } as const;

export default class Review extends TurnCommand<typeof Review> {
  static override summary = 'Have the model review the pending changes, or a git range';
  static override traits = { yieldsToSkill: true };
  static override description =
    'It may read and run commands, and changes nothing. Each finding has a file, a line and a severity, and shows ' +
    'as a comment in plank diff --ui.';
  static override examples = [
    'plank review',
    'plank review main..HEAD --focus "the error paths"',
    'plank review origin/main..HEAD --exit-code --severity high --json',
  ];
  static override args = {
    range: optionalArg('A range of git commits, such as main..HEAD. Default: the pending changes'),
  };
  static override flags = {
    focus: textFlag('What the review should focus on', '<text>'),
    'exit-code': switchFlag('Exit with 1 if there is a finding'),
    severity: Flags.option({ options: SEVERITIES })({
      summary: 'With --exit-code, the lowest severity that counts. Default: low',
      dependsOn: ['exit-code'],
    }),
    'no-stdin': promptFlags['no-stdin'],
    ...turnFlags,
    json: switchFlag('Print JSON'),
  };

  async run(): Promise<void> {
    const { settings, user } = this;
    const { focus, json, severity = 'low', 'exit-code': gates } = this.flags;
    // A gate that ignored a piped diff would pass without having read it.
    if (this.args.range === undefined && !currentHost() && (await readNewPrompt(this)).piped)
      throw new PlankError('usage', 'review does not take piped text.', {
        next: 'Give it a git range such as main..HEAD, or pipe the text to plank chat "review this".',
      });
    const project = await this.project();
    const request = this.request({ kind: 'chat', mode: 'chat' });
    const reviewed = await follow({ settings }, ({ emit, signal }) =>
      reviewChanges(project, request, { settings, emit, signal }, { range: this.args.range, focus }),
    );
    const { findings, status } = reviewed;
    const fails = findings.some((finding) => SEVERITIES.indexOf(finding.severity) <= SEVERITIES.indexOf(severity));
    // A review that was stopped has found nothing yet, which is no pass.
    const gated = status !== 'done' ? EXIT_CODES.unfinished : Number(fails);
    const exitCode = reviewed.exitCode || (gates ? gated : 0);
    this.report({ ...inTerms(reviewed, currentTerms()), exitCode }, () => this.#render(reviewed));
    if (!json && findings.length > 0 && status === 'done' && findPlace(project))
      user.notice(
        `${plural(findings.length, 'finding')}. Send them to the model from ${typed('diff')} --ui${this.placeFlags}.`,
      );
    process.exitCode = exitCode;
  }

  #render({ files, findings, answer, status }: Reviewed): string[] {
    if (files === 0)
      return [`There is nothing to review: ${this.args.range ? 'the range changes no file' : 'nothing is pending'}.`];
    // The REPL has shown the answer as it came.
    if (currentHost()?.shows) return [];
    const none = findings.length === 0 && status === 'done' ? ['No findings.'] : [];
    return [...(answer ? [safe(answer), ''] : []), ...renderFindings(findings, this.paint), ...none];
  }
}

/** As a compiler writes them, which editors and CI services can read. */
function renderFindings(findings: Reviewed['findings'], paint: Paint): string[] {
  return findings.map(({ path, line, severity, text }) => {
    const place = paint('bold', safeLine(path) + (line === undefined ? '' : `:${line}`));
    return `${place}: ${paint(COLOURS[severity], severity)}: ${safe(text).replaceAll('\n', '\n  ')}`;
  });
}
