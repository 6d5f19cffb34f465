// The hooks of the events that happen outside a turn's own loop. `hooks-part.ts` has the others.

import { untrustedNotice } from '../../config/trust.ts';
import { requireConsent } from '../../config/user.ts';
import { explain, hint, operation, PlankError } from '../../errors.ts';
import { changedHookFiles, type HookEvent, loadHooks, untrustedHookFiles } from '../../extensions/hooks/load.ts';
import { type HookOutcome, type HookTrigger, runHooks } from '../../extensions/hooks/run.ts';
import type { Invocation } from './place.ts';

type Where = Pick<Invocation, 'root' | 'user'>;

/** `summary` is given after the compaction, and left out before it, when this throws if a hook blocks it. */
export async function runCompactHooks(
  where: Where,
  fields: { trigger: 'manual' | 'auto'; summary?: string },
  signal?: AbortSignal,
): Promise<void> {
  const event = fields.summary === undefined ? 'PreCompact' : 'PostCompact';
  const { objection } = await run(where, { event, fields, subject: { name: fields.trigger } }, signal);
  if (objection) throw blocked('PreCompact', 'the compaction', objection, 'The conversation is as it was.');
}

/** Throws if a file with a guard for these events has changed since it was trusted, unless a person lets that pass. */
export async function confirmChangedGuards({ root, user }: Where, events: readonly HookEvent[]): Promise<void> {
  const changed = changedHookFiles(root, events);
  if (changed.length === 0) return;
  const fact = `The hooks in ${changed.join(', ')} have changed since you trusted them, so they guard nothing.`;
  await requireConsent(user, `${fact} Continue without them?`, fact, [
    hint`Read them, then run ${operation('trust')}.`,
    hint`To do without them, run ${operation('trust', 'revoke')}.`,
  ]);
}

/** Throws if a hook blocks the apply. */
export async function runPreApplyHooks({ root, user }: Where, paths: readonly string[]): Promise<void> {
  await confirmChangedGuards({ root, user }, ['PreApply']);
  // An apply loads no settings, so nothing else would say that a guard is not in force.
  const skipped = untrustedHookFiles(root, ['PreApply', 'PostApply']);
  if (skipped.length > 0) user.notice(untrustedNotice(skipped));
  const scope = { root, hooks: loadHooks(root, user.notice), notice: user.notice };
  const { objection } = await runHooks(scope, applying('PreApply', paths));
  if (objection)
    throw blocked('PreApply', 'the apply', objection, 'Nothing was written, and the changes are still pending.');
}

export function blocked(event: HookEvent, what: string, objection: string, next: string): PlankError {
  const reason = objection.replace(/[.!?]?$/, (end) => end || '.');
  return new PlankError('failed', `A ${event} hook blocked ${what}: ${reason}`, { next });
}

/** The apply is done, so a failure here is only a notice. */
export async function runPostApplyHooks(where: Where, paths: readonly string[]): Promise<void> {
  try {
    await run(where, applying('PostApply', paths));
  } catch (error) {
    where.user.notice(hint`The PostApply hooks did not run. ${explain(error)}`);
  }
}

/** For a session of several turns. A turn that is a session by itself runs these as it closes. */
export async function runSessionEndHooks(where: Where, reason: string): Promise<void> {
  await run(where, { event: 'SessionEnd', fields: { reason }, subject: { name: reason } });
}

function applying(event: 'PreApply' | 'PostApply', paths: readonly string[]): HookTrigger {
  return { event, fields: { paths }, subject: { name: 'apply', paths } };
}

/** What is wrong in a hooks file was said when the turn or the apply began. */
function run({ root, user }: Where, trigger: HookTrigger, signal?: AbortSignal): Promise<HookOutcome> {
  return runHooks({ root, hooks: loadHooks(root, () => {}), notice: user.notice, signal }, trigger);
}
