// Claude Code gives `SessionStart` hooks a script to append to, whose exported variables the session's commands then have.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readJsonc } from '../../../config/jsonc.ts';
import { inTemporaryDir } from '../../../config/paths.ts';
import { saveFile } from '../../../config/save.ts';
import { isSecretVariable } from '../../../config/secrets.ts';
import { hostShell } from '../../../extensions/hooks/shell.ts';
import { loadRecord } from '../../../sandbox/files.ts';
import { planFile } from '../../../store/plans.ts';
import type { Turn } from '../../agent/turn.ts';
import type { Place } from '../../plans/place.ts';

type Variables = Record<string, string>;

const SHELLS_OWN = ['_', 'PWD', 'OLDPWD', 'SHLVL'];
const TIMEOUT_SECS = 60;

function keptFile({ store, plan }: Place): string {
  return join(store.dir, planFile(plan), 'session-variables.json');
}

/** Gives a later turn of a session the variables that its first turn kept. */
export function restoreVariables({ place, shell }: Turn): void {
  if (place.plan) shell.addVariables((readJsonc(keptFile(place)).value ?? {}) as Variables);
}

/** Runs `hooks` with an empty script to fill, and gives the turn's commands what it exports, apart from secrets. */
export async function collectingVariables<T>(turn: Turn, hooks: (env: Variables) => Promise<T>): Promise<T> {
  const { place, shell, request } = turn;
  return inTemporaryDir(async (dir) => {
    const script = join(dir, 'env.sh');
    writeFileSync(script, '');
    const outcome = await hooks({ CLAUDE_ENV_FILE: script });
    const exported = readFileSync(script, 'utf8').trim() ? await exportedIn(dir, turn) : [];
    const secrets = exported.filter(([name, value]) => isSecretVariable(name, value));
    if (secrets.length > 0) {
      const names = secrets.map(([name]) => name).join(', ');
      place.user.notice(`A hook exported ${names}, which commands do not get, since they are given no secrets.`);
    }
    const variables = Object.fromEntries(exported.filter((one) => !secrets.includes(one)));
    shell.addVariables(variables);
    if (place.plan && request.session) saveFile(keptFile(place), JSON.stringify(variables), 0o600);
    return outcome;
  });
}

/** The script runs where its hooks did, and the variables are compared before and after it. */
async function exportedIn(dir: string, { place, signal }: Turn): Promise<[string, string][]> {
  const save = (name: string): string => `"$PLANK_NODE" -p 'JSON.stringify(process.env)' > "$PLANK_DIR/${name}"`;
  await hostShell(place.root)({
    command: `${save('before')}; . "$PLANK_DIR/env.sh"; ${save('after')}`,
    brief: (root) => ({ input: '', env: { PLANK_NODE: process.execPath, PLANK_DIR: dir, CLAUDE_PROJECT_DIR: root } }),
    timeoutSecs: TIMEOUT_SECS,
    signal,
  });
  const saved = (name: string): Variables => loadRecord(join(dir, name)) ?? {};
  const before = saved('before');
  return Object.entries(saved('after')).filter(([name, value]) => before[name] !== value && !SHELLS_OWN.includes(name));
}
