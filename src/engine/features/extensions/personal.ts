// Asks before the hooks and MCP servers of the user's own Claude Code run here, and keeps the answers.

import { redact } from '../../../config/filter.ts';
import { sha256 } from '../../../config/paths.ts';
import { type PersonalProgram, personalRecord } from '../../../config/personal.ts';
import { addToRecord } from '../../../config/save.ts';
import { askedInPerson, type User } from '../../../config/user.ts';
import { hint, operation } from '../../../errors.ts';
import { describeHook, parseHooks } from '../../../extensions/hooks/load.ts';
import { describeServer, parseServers } from '../../../extensions/mcp/servers.ts';

const WHAT = { hooks: 'hooks', servers: 'MCP servers' };

/** Puts each question once. Where nobody can be asked there is one notice, and the question waits for a person. */
export async function offerPrograms(user: User, programs: readonly PersonalProgram[]): Promise<void> {
  for (const program of programs) {
    const { kind, path, state } = program;
    const lines = describeProgram(program);
    if (lines.length === 0) continue;
    const fact =
      state === 'changed' ? `The ${WHAT[kind]} in ${path} have changed` : `Claude Code has ${WHAT[kind]} in ${path}`;
    const answer = await askedInPerson(
      user,
      [`${fact}:`, ...lines.map((line) => `  ${line}`), 'Use them in Plank too?'].join('\n'),
    );
    if (answer !== undefined) recordAnswer([program], answer ? 'agreed' : 'declined');
    else if (state !== 'told') {
      user.notice([`${fact}, and they do not run here.`, hint`To use them, run ${operation('trust', 'personal')}.`]);
      // The user relies on what has changed, so that notice is repeated.
      if (state === 'new') recordAnswer([program], 'told');
    }
  }
}

/** What it would do, one thing a line. A server's variables and headers are left out, since they hold the user's keys. */
export function describeProgram({ kind, path, text }: PersonalProgram): string[] {
  const lines =
    kind === 'hooks'
      ? parseHooks(path, text, () => {}).map(describeHook)
      : parseServers({ source: 'user', path }, text, () => {}).map(describeServer);
  return lines.map((line) => redact(line));
}

export function recordAnswer(programs: readonly PersonalProgram[], state: 'agreed' | 'declined' | 'told'): void {
  if (programs.length === 0) return;
  const answers = Object.fromEntries(programs.map(({ key, text }) => [key, { digest: sha256(text), state }]));
  addToRecord(personalRecord(), answers);
}
