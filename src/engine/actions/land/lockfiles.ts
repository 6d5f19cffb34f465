// A lockfile that two sides have changed is made again by its own tool, in the sandbox.
import { basename, dirname } from 'node:path';
import type { Changeset } from '../../../vfs/changeset.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import { workspaceWith } from '../../agent/shell/clean.ts';
import { checkTimeoutSecs } from '../../agent/shell/report.ts';
import { type WorkspaceRun, withShell } from '../../agent/shell/run.ts';
import type { Place } from '../../plans/place.ts';
import { lastLines } from '../bisect.ts';
import { stopIfInterrupted } from './entries.ts';

const NPM = [
  'package.json',
  'npm install --package-lock-only --ignore-scripts --prefer-offline --no-audit --no-fund',
] as const;

/** For each lockfile, its manifest and the command that brings it up to date, keeping the versions that it has. */
const LOCKFILES = new Map<string, readonly [manifest: string, command: string]>([
  ['package-lock.json', NPM],
  ['npm-shrinkwrap.json', NPM],
  [
    'pnpm-lock.yaml',
    ['package.json', 'pnpm install --lockfile-only --ignore-scripts --prefer-offline --no-frozen-lockfile'],
  ],
  ['yarn.lock', ['package.json', 'yarn install']],
  ['bun.lock', ['package.json', 'bun install --lockfile-only']],
  ['uv.lock', ['pyproject.toml', 'uv lock --offline || uv lock']],
  ['poetry.lock', ['pyproject.toml', 'poetry lock']],
  ['Cargo.lock', ['Cargo.toml', 'cargo update --workspace --offline || cargo update --workspace']],
  ['go.sum', ['go.mod', 'go mod tidy']],
  ['Gemfile.lock', ['Gemfile', 'bundle lock']],
  ['composer.lock', ['composer.json', 'composer update --minimal-changes --no-install --no-scripts']],
]);

export const isLockfile = (path: string): boolean => LOCKFILES.has(basename(path));

/** Without that, a change to the lockfile is an upgrade of its own, which the tool would not make again. */
export function changesManifest(changes: Changeset, lockfile: string): boolean {
  const [manifest] = LOCKFILES.get(basename(lockfile)) ?? [];
  return [...changes.keys()].some((path) => basename(path) === manifest);
}

/** Gives what went wrong, if it fails. `place` is the plan whose downloads it may use. */
export async function regenerate(
  place: Place,
  workspace: Workspace,
  path: string,
  options: WorkspaceRun,
): Promise<string | undefined> {
  const [, command = ''] = LOCKFILES.get(basename(path)) ?? [];
  place.user.notice(`Regenerating ${path}: ${command}`);
  const copy = workspaceWith(workspace, workspace.changes);
  const run = {
    cwd: dirname(path),
    keep: true,
    dropsOutput: true,
    mergeOutput: true,
    timeoutMs: checkTimeoutSecs() * 1000,
  };
  const result = await withShell(place, options, (shell) => shell.runApart(copy, command, { ...options, ...run }));
  stopIfInterrupted(options);
  if (result.exitCode !== 0) return `\`${command}\` could not regenerate it:\n${lastLines({ result })}`;
  workspace.set(path, copy.changes.get(path) ?? {});
  return undefined;
}
