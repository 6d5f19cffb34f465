import type { Interfaces } from '@oclif/core';
import * as Flags from '@oclif/core/flags';
import { LIMITS } from '../config/limits.ts';
import { asFields, TURN_OPTIONS } from '../config/options.ts';
import { PLAN_KEYS } from '../config/plan-config.ts';
import type { TurnOptions } from '../engine/turns.ts';
import { PlankError } from '../errors.ts';
import { countFlag, inGroup, setupFlag, switchFlag, textFlag } from './flags.ts';
import { keyFlag, modelFlags } from './model-flags.ts';
import { sandboxFlags, sandboxOptions } from './sandbox-flags.ts';

const limitFlags = inGroup('LIMIT', {
  'max-steps': countFlag(`End the turn after this many responses. Default: ${LIMITS.steps}`),
  'max-time': countFlag('End the turn after this many seconds, and keep its work so far', { helpValue: '<seconds>' }),
  'max-tokens': countFlag('The most tokens that the turn may use, input and output together'),
  'max-cost': keyFlag(PLAN_KEYS.budget, {
    summary: 'The most that the turn may cost, with its subagents and attempts',
    helpValue: '<dollars>',
  }),
});

/** The flags of every command that runs a turn. */
export const turnFlags = {
  json: switchFlag('Print events as JSON, one per line'),
  ...limitFlags,
  ...modelFlags,
  ...sandboxFlags,
};

/** Those of a turn that may change files. `workOptions` passes them on. */
export const workFlags = {
  apply: switchFlag('Apply the pending changes when the turn finishes', { char: 'a' }),
  commit: switchFlag('With --apply, also commit them', { char: 'c', dependsOn: ['apply'] }),
  ...setupFlag,
  stop: switchFlag('End after one response', { char: 's' }),
  check: textFlag('A command that must pass; the model fixes failures', '<command>'),
  'check-dir': textFlag('Where the check runs. Default: the working directory', '<dir>'),
  ...turnFlags,
};

/** Those of `tell` and `continue` that keep edits from becoming pending for now. */
export const holdFlags = {
  'no-build': switchFlag('Only propose edits; plank build makes them pending', { exclusive: ['apply'] }),
  'plan-first': switchFlag("Change nothing until you approve the model's approach"),
};

export type WorkFlags = Partial<Interfaces.InferredFlags<typeof workFlags>>;

export function workOptions(flags: WorkFlags): TurnOptions {
  const fields = asFields(flags, [...TURN_OPTIONS, 'max-time', 'max-cost', 'commit', 'stop', 'check-dir']);
  return { ...fields, sandbox: sandboxOptions(flags) };
}

/** A command that takes this calls `runTurnOrJob`. */
export const backgroundFlag = {
  bg: switchFlag('Run it as a background job, and print its id'),
};

export const newPlanFlag = {
  new: switchFlag('Start a new plan for this prompt', { exclusive: ['plan', 'branch'] }),
};

/** Plank sees none of an outside agent's requests, so it can neither shape nor count them. */
const NOT_FOR_AGENTS = [...Object.keys(modelFlags), 'max-tokens', 'max-cost', 'no-build', 'plan-first'];

export const agentFlag = Flags.custom<string>({
  summary: 'Have another agent do it, such as claude or codex, instead of a model',
  helpValue: '<name[/model]>',
});

/** The agent that a turn goes to. The one of an `earlier` turn stays, unless the flags choose a model in its place. */
export function chooseAgent(flags: Record<string, unknown>, earlier?: string): string | undefined {
  const [given] = [flags.agent ?? []].flat() as string[];
  const agent = given ?? (flags.provider || flags.model || flags.remote ? undefined : earlier);
  const unusable = NOT_FOR_AGENTS.find((name) => flags[name] !== undefined && flags[name] !== false);
  if (agent === undefined || !unusable) return agent;
  throw new PlankError('usage', `--${unusable} is for Plank's own model, and this turn goes to ${agent}.`, {
    next: unusable === 'model' ? 'Choose its model with --agent NAME/MODEL.' : undefined,
  });
}
