import { listed } from '../sandbox/notes.ts';
import type { CheckResult } from '../store/format.ts';

/** What a check's result does and does not prove, a line each. It goes wherever that result is shown. */
export function describeCheck(check: Partial<CheckResult> | undefined): string[] {
  const { leftovers, editedTests: edited, addedTests: added } = check ?? {};
  const lines: string[] = [];
  if (leftovers)
    lines.push(`It passes only with what commands left behind, which is never applied: ${listed(leftovers)}.`);
  if (edited) {
    const outcome = edited.originalsPass
      ? 'The original tests pass too.'
      : edited.failedBefore
        ? 'The check failed before, and passes only because of those edits.'
        : 'The original tests fail on the new code.';
    lines.push(`Tests or their configuration were edited: ${listed(edited.paths)}. ${outcome}`);
  }
  if (added) {
    const outcome = added.passAlone
      ? 'passes without the rest of the change too'
      : 'fails without the rest of the change';
    lines.push(`Tests were added: ${listed(added.paths)}. With them, the check ${outcome}.`);
  }
  return [...lines, ...(check?.doubts ?? [])];
}

/** The same in a few words, for a line of a list. */
export function checkCaveats({ leftovers, editedTests, addedTests, doubts }: CheckResult): string[] {
  return [
    ...(leftovers ? ['passes only with leftovers'] : []),
    ...(editedTests?.originalsPass === false
      ? [editedTests.failedBefore ? 'only by edited tests' : 'original tests fail']
      : []),
    ...(addedTests?.passAlone ? ['new tests pass without the change'] : []),
    ...(doubts ? ['by a guess'] : []),
  ];
}
