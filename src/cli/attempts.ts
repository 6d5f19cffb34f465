import { describeCost } from '../config/money.ts';
import type { Settings } from '../config/settings.ts';
import { addUsage, inTerms, type Project } from '../engine/project.ts';
import { type AttemptsHost, runAttempts, type Tried, type TurnRequest } from '../engine/turns.ts';
import type { Usage } from '../models/types.ts';
import { describeProgress, renderAttempts } from '../ui/attempts.ts';
import { currentTerms, typed } from '../ui/terms.ts';
import { painter, safe, safeLine } from '../ui/text.ts';
import { describeAutoApply } from '../ui/turn-report.ts';
import { openTaskList } from '../ui/user.ts';
import { printJson } from './command.ts';
import { turnInterrupts } from './interruptible.ts';

export interface AttemptsOptions {
  count: number;
  /** The outside agent of each attempt, or none. */
  agents: readonly string[];
  json: boolean;
  settings: Settings;
}

/** Runs `tell --attempts`, shows it, and gives the exit code. Interrupts act as they do on a single turn. */
export async function followAttempts(
  project: Project,
  request: TurnRequest & { kind: 'tell' },
  options: AttemptsOptions,
): Promise<number> {
  const { count, agents, json, settings } = options;
  const controller = new AbortController();
  const interrupts = turnInterrupts(controller);
  const names = Array.from(
    { length: count },
    (_, index) => `[${index + 1}/${count}${agents[index] ? ` ${safeLine(agents[index])}` : ''}]`,
  );
  const list = json
    ? undefined
    : await openTaskList(names.map((_, index) => safeLine(agents[index] ?? `Attempt ${index + 1}`)));
  const emit: AttemptsHost['emit'] = (given, attempt) => {
    const event = inTerms(given, currentTerms());
    if (event.type === 'turn.started') interrupts.listen();
    if (json)
      return printJson({ ...event, attempt, ...(event.type === 'turn.finished' && { type: 'attempt.finished' }) });
    const line = describeProgress(event, painter(process.stderr));
    const print = (): boolean => process.stderr.write(`${names[attempt - 1]} ${line}\n`);
    if (!line) return;
    if (!list) print();
    // The list keeps nothing, and the table that follows it gives no notices or reasons.
    else if (event.type === 'notice' || ('reason' in event && event.reason)) void list.aside(print);
    list?.update(attempt - 1, line, event.type === 'turn.finished' ? event.exitCode === 0 : undefined);
  };
  const tried = await runAttempts(project, request, count, {
    settings,
    signal: controller.signal,
    emit,
    agents,
  }).finally(() => list?.close());
  interrupts.close();
  const finished = inTerms(tried.finished, currentTerms());
  (json ? reportJson : report)({ ...tried, finished });
  const { exitCode, reason } = finished;
  if (exitCode !== 0 && reason) project.user.notice(reason);
  return exitCode;
}

function spentOn(attempts: Tried['attempts']): Usage {
  return attempts.reduce((sum, { finished }) => addUsage(sum, finished.usage), addUsage());
}

function reportJson({ attempts, best, applied, finished }: Tried): void {
  const rows = attempts.map(({ finished: { id, status, check, usage }, ...row }) => ({
    ...row,
    id,
    status,
    check,
    usage,
  }));
  printJson({ type: 'attempts', attempts: rows, best: best?.branch ?? null, usage: spentOn(attempts) });
  if (applied) printJson({ type: 'applied', ...applied });
  printJson(finished);
}

function report({ attempts, best, applied, finished }: Tried): void {
  if (attempts.length === 0) return;
  const answer = finished.answer.trim() ? [safe(finished.answer.trim()), ''] : [];
  process.stdout.write(`${[...answer, ...renderAttempts(attempts, best, painter(process.stdout))].join('\n')}\n`);
  if (!attempts[0]?.agent) process.stderr.write(`All attempts together: ${describeCost(spentOn(attempts))}.\n`);
  if (!best) return;
  const next = applied ? describeAutoApply(applied, best.finished.edited) : `Next: ${typed('diff')}, ${typed('apply')}`;
  process.stderr.write(
    `The attempt with the smallest diff that ${finished.check ? 'passed' : 'finished'} is ${best.branch}. ${next}\n`,
  );
}
