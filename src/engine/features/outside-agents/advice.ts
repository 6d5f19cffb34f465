import { stripVTControlCharacters } from 'node:util';
import type { OutsideAgent } from '../../../config/known-agents.ts';
import { agentsFile } from '../../../config/outside-agents.ts';
import { either, type Hint, hint, option, word } from '../../../errors.ts';
import { listed } from '../../../sandbox/notes.ts';
import type { RunResult } from '../../../sandbox/options.ts';

/** What bubblewrap, Landlock, Seatbelt and container engines say when they are refused. */
const NO_NESTED_SANDBOX =
  /\bbwrap: \w|sandbox_apply: |Sandbox\(Landlock|error (running|applying) landlock|(unshare|clone)\b.{0,40}not permitted|connect to the Docker daemon/i;
/** What a program says when it lacks a key, a login or its provider. */
const LACKS_GRANT =
  /api[ _-]?key|credential|authenticat|unauthori[sz]ed|\b(log(ged)?|sign(ed)?)[ -]?in\b|_TOKEN\b|fetch failed|connection error/i;
/** From this exit code on, a program could not be started or was ended by a signal. */
const SHELL_EXIT_CODE = 126;

/** What the user should know of a program's run: the sandbox's notes, and the way past what it may have stopped. */
export function adviceAfter(name: string, agent: OutsideAgent | undefined, { output, notes }: RunResult): Hint[] {
  const refused = [...new Set(notes.flatMap(({ refusedHost }) => refusedHost ?? []))];
  const advice: Hint[] = [...new Map(notes.map((note) => [word(note), note])).values()].filter(
    ({ refusedHost }) => !refusedHost,
  );
  if (refused.length > 0)
    advice.push([
      `${name} was not allowed to reach ${listed(refused)}.`,
      hint`If it needs one, pass ${option('allow-host')}.`,
    ]);
  if (NO_NESTED_SANDBOX.test(stripVTControlCharacters(output))) {
    const how = agent?.sandboxAdvice ?? 'Turn it off in its own flags or settings.';
    advice.push(`${name} could not start a sandbox of its own inside Plank's, which confines it already. ${how}`);
  }
  return advice;
}

/** For a program that ran as no agent, if it may have failed for that reason. */
export function grantAdvice(name: string, { exitCode, output, notes }: RunResult): Hint[] {
  const isLacking = LACKS_GRANT.test(stripVTControlCharacters(output)) || notes.some(({ refusedHost }) => refusedHost);
  if (exitCode === 0 || exitCode >= SHELL_EXIT_CODE || !isLacking) return [];
  return [
    [
      `${name} ran without an agent's keys, hosts or login.`,
      either(hint`If it needs them, pass ${option('agent')}`, `describe it in ${agentsFile()}`),
    ],
  ];
}
