import { existsSync, rmSync, statSync } from 'node:fs';
import { release } from 'node:os';
import { join } from 'node:path';
import { stateHome } from '../config/paths.ts';
import { describeError, PlankError } from '../errors.ts';
import { ISOLATE } from './bubblewrap.ts';
import { findProgram, helperEnvironment, loadRecord, removeTree, saveRecord, stamp } from './files.ts';
import { type Mounter, mountOverlay, whiteout } from './overlay.ts';
import { createRunDir, sandboxDir } from './places.ts';
import { runProcess } from './process.ts';
import { contains, realPaths } from './reach.ts';
import { SANDBOX_EXEC } from './seatbelt.ts';

/** How commands run here. A mirror says `why` there is no overlay, and `next` how to get a better back end. */
export type Backend =
  | ({ kind: 'overlay'; confiner: 'bubblewrap' } & Mounter)
  | { kind: 'mirror'; confiner: 'bubblewrap'; bwrap: string; why: string; next: string }
  | { kind: 'mirror'; confiner: 'seatbelt' | 'none'; why: string; next?: string };

const chosen = new Map<string, Promise<Backend>>();

/** The best back end that works for this project. Unless `afresh`, one that was seen to work is not tried again. */
export function chooseBackend(root: string, { afresh = false } = {}): Promise<Backend> {
  const wanted = process.env.PLANK_SANDBOX || 'auto';
  if (!['auto', 'overlay', 'mirror'].includes(wanted)) {
    throw new PlankError('usage', `PLANK_SANDBOX is ${wanted}.`, { next: 'Set it to auto, overlay or mirror.' });
  }
  const key = JSON.stringify([root, wanted, process.env.PATH]);
  if (afresh) rmSync(recordFile(root), { force: true });
  const backend = (!afresh && chosen.get(key)) || findBackend(root, wanted);
  chosen.set(key, backend);
  return backend;
}

async function findBackend(root: string, wanted: string): Promise<Backend> {
  const bwrap = process.platform === 'linux' ? findProgram('bwrap') : undefined;
  const backend = bwrap ? await recall(root, bwrap, wanted === 'mirror') : withoutBubblewrap();
  if (wanted !== 'overlay' || backend.kind === 'overlay') return backend;
  throw new PlankError('failed', `PLANK_SANDBOX asks for the overlay, but ${backend.why}.`, { next: backend.next });
}

const recordFile = (root: string): string => join(sandboxDir(root), 'backend.json');

/** Trials cost processes, so a working result holds until bubblewrap, the kernel or the project's owner changes. */
async function recall(root: string, bwrap: string, forceMirror: boolean): Promise<Backend> {
  const { uid, gid, dev } = statSync(root);
  const key = JSON.stringify([
    bwrap,
    stamp(statSync(bwrap)),
    release(),
    uid,
    gid,
    dev,
    process.getgid?.(),
    forceMirror,
  ]);
  const known = loadRecord<{ key: string; backend: Backend }>(recordFile(root));
  if (known?.key === key) return known.backend;
  const backend = await withBubblewrap(root, bwrap, forceMirror);
  if (backend.confiner !== 'none') saveRecord(recordFile(root), { key, backend });
  return backend;
}

function withoutBubblewrap(): Backend {
  if (process.platform === 'linux') {
    const next = "Install your system's bubblewrap package.";
    return { kind: 'mirror', confiner: 'none', why: 'bubblewrap is not installed', next };
  }
  return { kind: 'mirror', confiner: existsSync(SANDBOX_EXEC) ? 'seatbelt' : 'none', why: 'the overlay needs Linux' };
}

async function withBubblewrap(root: string, bwrap: string, forceMirror: boolean): Promise<Backend> {
  let obstacle = forceMirror ? { why: 'PLANK_SANDBOX is mirror', next: 'Unset PLANK_SANDBOX.' } : overlayObstacle(root);
  if (!obstacle) {
    const [unshare, mount] = ['unshare', 'mount'].map(findProgram);
    let failure: string | undefined;
    for (const mounter of [...(unshare && mount ? [{ bwrap, utilLinux: { unshare, mount } }] : []), { bwrap }]) {
      const reason = await tryOverlay(root, mounter);
      if (!reason) return { kind: 'overlay', confiner: 'bubblewrap', ...mounter };
      failure ??= reason;
    }
    obstacle = {
      why: `an overlay could not be mounted (${failure})`,
      next: 'It needs Linux 5.11, util-linux or bubblewrap 0.11, and XDG_STATE_HOME on a local file system that is not an overlay.',
    };
  }
  const failure = await attempt([bwrap, ...ISOLATE, '--unshare-net']);
  if (!failure) return { kind: 'mirror', confiner: 'bubblewrap', bwrap, ...obstacle };
  const next = "Allow bubblewrap to make user namespaces: see your system's AppArmor or container settings.";
  return { kind: 'mirror', confiner: 'none', why: `bubblewrap does not work here (${failure})`, next };
}

function overlayObstacle(root: string): { why: string; next: string } | undefined {
  const { uid, gid } = statSync(root);
  if (uid !== process.getuid?.() || gid !== process.getgid?.()) {
    return { why: 'the project has another owner or group than yours', next: 'Run Plank as its owner and group.' };
  }
  if (!realPaths([stateHome()]).some((state) => contains(root, state))) return undefined;
  return { why: "the project holds Plank's state", next: 'Set XDG_STATE_HOME to a directory outside it.' };
}

async function tryOverlay(root: string, mounter: Mounter): Promise<string | undefined> {
  const dir = createRunDir(root);
  try {
    await whiteout(root);
    const { program, mount } = mountOverlay(mounter, [root], join(dir, 'trial'), root);
    return await attempt([...program, ...ISOLATE, '--unshare-net', ...mount]);
  } catch (error) {
    return describeError(error).trim();
  } finally {
    removeTree(dir);
  }
}

/** Runs a sandbox around a command that does nothing, and gives the reason if it fails. */
async function attempt(argv: string[]): Promise<string | undefined> {
  const launch = { argv: [...argv, '/bin/sh', '-c', ':'], env: helperEnvironment(), reportsStatus: false };
  const { exitCode, stderr } = await runProcess(launch, {});
  return exitCode === 0 ? undefined : stderr.trim().split('\n')[0] || `exit code ${exitCode}`;
}
