import { realpathSync } from 'node:fs';
import { basename } from 'node:path';
import { redact } from '../../config/filter.ts';
import { type Hint, hint, option, PlankError } from '../../errors.ts';
import { requireSandbox } from '../../sandbox/confine/confinement.ts';
import { findProgram, removeTree } from '../../sandbox/files.ts';
import { agentDir } from '../../sandbox/home/agent.ts';
import type { RunResult, SandboxOptions } from '../../sandbox/options.ts';
import { shellProgram, typedCommand } from '../../sandbox/process/command-line.ts';
import { between } from '../../vfs/lay-over.ts';
import { diffStats, type FileStat } from '../../vfs/patch.ts';
import { TurnShell } from '../agent/shell/run.ts';
import { endingAfter } from '../base/endings.ts';
import type { Ending } from '../base/events.ts';
import { adviceAfter, grantAdvice } from '../features/outside-agents/advice.ts';
import {
  agentNamed,
  agentStartedBy,
  confirmGrant,
  findAgentProgram,
  grantFor,
  listAgents,
} from '../features/outside-agents/grant.ts';
import { ensurePlace } from '../plans/create.ts';
import { findPlace, type Project } from '../plans/place.ts';
import { holdBranch, oneLine, openDraft } from '../plans/record.ts';
import { describeScratch } from '../plans/scratch.ts';
import { noticeGitBranch } from '../plans/status.ts';
import { TurnSeries } from '../run/turn-series.ts';

export interface ProgramOptions extends SandboxOptions {
  /** The agent that the command starts, if its first word does not say so. */
  agent?: string;
  /** Forgets what the agent has written in the home. */
  clean?: boolean;
  signal: AbortSignal;
}

export interface Ran {
  exitCode: number;
  /** The ids of the turns that it recorded, oldest first. */
  turns: string[];
  edited: FileStat[];
  /** The ignored paths that it wrote. */
  scratch: string[];
  /** How many files are pending now. */
  pending: number;
}

/**
 * Runs a program on the workspace, with the user's terminal, and records a turn whenever its writes have settled. The
 * first is a prompt and the others carry it on, so that `undo` takes back the whole run.
 */
export async function runProgram(project: Project, words: readonly string[], options: ProgramOptions): Promise<Ran> {
  const { root, user } = project;
  const { agent: asked, clean, signal, ...sandbox } = options;
  const [word = '', ...args] = words;
  const agents = listAgents(project);
  const named = agentStartedBy(root, agents, word);
  const agent = asked === undefined ? named : agentNamed(agents, asked);
  const command = named ? [findAgentProgram(root, named), ...args] : commandFor(words);
  const name = agent?.name ?? basename(isLine(words) ? firstWord(word) : word);
  if (clean && !agent)
    throw new PlankError('usage', hint`${option('clean')} is for an agent's home, and ${name} is not an agent.`);
  await requireSandbox(root, command, sandbox);
  const grant = agent && grantFor(agent);
  if (grant) await confirmGrant(project, grant);
  if (clean) removeTree(agentDir(root, name));

  const summary = redact(typedCommand(words));
  const left = findPlace(project);
  const place = left ?? (await ensurePlace(project, summary));
  let hasOutput = false;
  const running = holdBranch(place, `run ${oneLine(summary)}`, async (held): Promise<Ran> => {
    const draft = await openDraft(held);
    const { tip, workspace } = draft;
    const before = new Map(workspace.changes);
    await noticeGitBranch(held, tip);
    // The program has the screen, so what there is to say waits for its end.
    const notices: Hint[] = [];
    const shell = new TurnShell({ ...held, user: { ...user, notice: (text) => notices.push(text) } }, sandbox);
    const turns = new TurnSeries(held, { ...draft, name, summary, signal });
    try {
      await turns.begin(tip);
      const opened = await shell.open(root, false, { grant, interactive: true, program: command[0] });
      await opened.prepare(workspace);
      // When its own sandbox fails, an agent may tell only its model.
      if (agent?.noSandboxArgs && (await opened.isConfined())) {
        if (named) command.splice(1, 0, ...agent.noSandboxArgs);
        const fact = `${name}'s own sandbox cannot start inside Plank's${named ? ', so it is off by default' : ''}.`;
        notices.push([fact, agent.sandboxAdvice ?? []].flat().join(' '));
      }
      for (const text of notices.splice(0)) user.notice(text);
      const result = await opened.run(workspace, command, {
        cwd: realpathSync(project.cwd),
        env: agent?.setEnv,
        signal: turns.signal,
        follow: { wrote: () => turns.save(), settled: () => turns.next() },
      });
      notices.push(...adviceAfter(name, agent, result));
      if (!agent) notices.push(...grantAdvice(name, result));
      const { exitCode, scratch } = result;
      if (scratch.length > 0) notices.push(describeScratch(scratch));
      hasOutput = scratch.length > 0;
      await turns.save();
      await shell.close(workspace);
      await turns.end(endingOf(name, result, turns.signal));
      const edited = await diffStats(await between(workspace.blobs, before, workspace.changes), workspace.blobs);
      return { exitCode, turns: turns.ids, edited, scratch, pending: workspace.changes.size };
    } finally {
      turns.close();
      await shell.close();
      for (const text of notices) user.notice(text);
    }
  });
  return running.finally(async () => {
    // The scratch layer would go with the plan.
    if (!left && !hasOutput) await (await import('../plans/history/manage.ts')).abandonPlan(place, left);
  });
}

/** A single word that is more than a name is a line for the shell, as it is for `exec`. */
function isLine(words: readonly string[]): boolean {
  return words.length === 1 && /[^\w./+-]/.test(words[0] ?? '');
}

/** The program that a line starts with, after any variables that it sets. */
function firstWord(line: string): string {
  return /^[\s({]*(?:\w+=(?:"[^"]*"|'[^']*'|[^\s"'])*\s+)*([\w./+-]+)(?![^\s;&|<>)])/.exec(line)?.[1] ?? shellProgram();
}

function commandFor(words: readonly string[]): string[] {
  const [word = ''] = words;
  if (isLine(words)) return [shellProgram(), '-c', '--', word];
  // A path may name a pending file, so only the sandbox can tell whether it is there.
  if (word.includes('/') || findProgram(word)) return [...words];
  throw new PlankError('failed', `There is no program named ${word} on your PATH.`, {
    next: 'Install it, or give its path.',
  });
}

function endingOf(name: string, { ending, exitCode }: RunResult, signal: AbortSignal): Ending {
  if (ending === 'aborted') return endingAfter(signal.reason, signal);
  return exitCode === 0
    ? { status: 'done', exitCode }
    : { status: 'failed', reason: `${name} exited with ${exitCode}.`, exitCode };
}
