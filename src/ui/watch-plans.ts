// `plank plans --watch`. Its keys run ordinary commands, each in a process that is lent the terminal.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { matchesKey } from '@earendil-works/pi-tui';
import { installedFile } from '../config/paths.ts';
import { attentionCodes, relayQuestion } from '../engine/jobs.ts';
import { agentOf, type Project } from '../engine/project.ts';
import { PlankError } from '../errors.ts';
import { type ListedPlan, renderOverview } from './overview.ts';
import { askText, confirm } from './questions.ts';
import { fit, widest } from './stream/lines.ts';
import { distanceOf } from './stream/scroll.ts';
import { drawScreen, FULL_SCREEN, openTerminal, terminalSize } from './stream/terminal.ts';
import { describeFailure, typed } from './terms.ts';
import { painter, safeLine } from './text.ts';
import { divertUser } from './user.ts';

const REFRESH_MS = 500;
/** In a large project a refresh is slow, and may take one part in this many of the time. */
const REFRESH_SHARE = 10;

interface Action {
  label: string;
  /** Why it cannot be done to a plan now. */
  refusal(plan: ListedPlan): string | false;
  run(project: Project, plan: ListedPlan): Promise<unknown>;
}

const needsWork = ({ name, size, hasCommits }: ListedPlan): string | false =>
  size.files === 0 && !hasCommits && `Nothing is pending in ${name}.`;
const needsJob = ({ name, job }: ListedPlan): string | false =>
  !job && `Nothing is running in ${name}. To go on with it: ${typed('tell')} --plan ${name}`;

const ACTIONS: Record<string, Action> = {
  d: {
    label: 'diff',
    refusal: needsWork,
    run: (project, { name, branch }) => runCommand(project, ['diff', '--plan', name, '--branch', branch]),
  },
  a: {
    label: 'answer',
    refusal: ({ name, state }) => state !== 'needs-user' && `${name} has asked nothing.`,
    async run(project, plan) {
      const { name, branch, job, reason = '' } = plan;
      if (job) return relayQuestion(project, job);
      const text = await askText(`${safeLine(reason)} Reply to ${name}`, {});
      const agent = agentOf(plan) ? [`--agent=${agentOf(plan)}`] : [];
      if (text) await runCommand(project, ['tell', '--bg', '--plan', name, '--branch', branch, ...agent, '--', text]);
    },
  },
  s: {
    label: 'steer',
    refusal: needsJob,
    async run(project, { name, job = '' }) {
      const text = await askText(`Say to ${name}`, {});
      if (text) await runCommand(project, ['steer', '--job', job, '--', text]);
    },
  },
  c: { label: 'connect', refusal: needsJob, run: (project, { job = '' }) => runCommand(project, ['connect', job]) },
  l: {
    label: 'land',
    refusal: (plan) => (plan.job ? `${plan.name} is still running.` : needsWork(plan)),
    run: async (project, { name, branch }) =>
      (await confirm(`Land ${name}?`)) && runCommand(project, ['land', `${name}/${branch}`]),
  },
};

/** Runs a command on the terminal, and leaves what is worth reading in view until the user has read it. */
async function runCommand({ cwd }: Project, argv: string[]): Promise<void> {
  const ignore = (): void => {};
  process.on('SIGINT', ignore);
  const child = spawn(process.execPath, [installedFile('bin/run.js'), ...argv], { cwd, stdio: 'inherit' });
  const [code] = await once(child, 'close').finally(() => process.off('SIGINT', ignore));
  if (code !== 0 || !['steer', 'tell'].includes(argv[0] ?? '')) await askText('Press Enter to go back', {});
}

/** Shows the plans that `read` gives until the user quits. If it `notifies`, a plan that stops running rings the bell. */
export async function watchPlans(
  project: Project,
  read: () => Promise<ListedPlan[]>,
  notifies: boolean,
): Promise<void> {
  const paint = painter(process.stdout);
  const quit = new AbortController();
  let plans = await read();
  // The order changes as plans are used, so the selection goes by name.
  let selected = (plans.find(({ current }) => current) ?? plans[0])?.name;
  let message = '';
  let shown: string[] = [];
  const terminal = openTerminal({ input: process.stdin, modes: [FULL_SCREEN], onKey, onRedraw: () => draw([]) });
  const restoreUser = divertUser({ notice: (text) => (message = text) });

  function draw(before = shown): void {
    if (!terminal.held) return;
    const { width, height } = terminalSize();
    const room = Math.max(1, height - 3);
    const { heading, blocks } = renderOverview(plans, paint, width - 2);
    const at = plans.findIndex(({ name }) => name === selected);
    const rows = blocks.flatMap((lines, index) =>
      lines.map((line, row) => `${index === at && row === 0 ? paint('bold', '>') : ' '} ${line}`),
    );
    const top = Math.max(0, blocks.slice(0, at + 1).flat().length - room);
    const keys = [...Object.entries(ACTIONS).map(([key, { label }]) => [key, label]), ['q', 'quit']]
      .map(([key = '', label = '']) => `${paint('bold', key)} ${paint('dim', label)}`)
      .join('  ');
    shown = [
      plans.length > 0 ? `  ${heading}` : 'There are no plans yet.',
      ...Array.from({ length: room }, (_, row) => rows[top + row] ?? ''),
      paint('yellow', safeLine(message)),
      widest([`${paint('bold', '↑↓')} ${paint('dim', 'move')}  ${keys}`, keys], width),
    ].map((row) => fit(row, width));
    drawScreen(shown, before);
  }

  function onKey(key: string): void {
    if (!terminal.held) return;
    if ((['q', 'escape', 'ctrl+c'] as const).some((name) => matchesKey(key, name))) return void quit.abort();
    const at = plans.findIndex(({ name }) => name === selected);
    const [plan, action] = [plans[at], ACTIONS[matchesKey(key, 'enter') ? 'd' : key]];
    message = (plan && action?.refusal(plan)) || '';
    if (plan && action && !message) void act(action, plan);
    if (!action) selected = plans[Math.max(0, Math.min(plans.length - 1, at + (distanceOf(key, 10) ?? 0)))]?.name;
    draw();
  }

  async function act(action: Action, plan: ListedPlan): Promise<void> {
    terminal.release();
    await action.run(project, plan).catch(report);
    terminal.take();
  }

  function report(error: unknown): void {
    if (!(error instanceof PlankError && error.kind === 'interrupted')) message = describeFailure(error);
  }

  async function refresh(): Promise<void> {
    const running = plans.flatMap(({ name, state }) => (state === 'running' ? name : []));
    plans = await read();
    selected ??= plans[0]?.name;
    const stopped = plans.find(({ name, state }) => state !== 'running' && running.includes(name));
    if (stopped && notifies && terminal.held)
      process.stdout.write(attentionCodes(`${stopped.name} ${stopped.reason ? 'needs you' : 'has ended'}`));
  }

  terminal.take();
  try {
    for (let pause = REFRESH_MS; await sleep(pause, true, { signal: quit.signal }).catch(() => false); draw()) {
      const began = performance.now();
      await refresh().catch(report);
      pause = Math.max(REFRESH_MS, (performance.now() - began) * REFRESH_SHARE);
    }
  } finally {
    terminal.release();
    restoreUser();
  }
}
