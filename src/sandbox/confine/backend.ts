import { execFile } from 'node:child_process';
import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { release } from 'node:os';
import { join } from 'node:path';
import { environment, userHome } from '../../config/environment.ts';
import { stateHome } from '../../config/paths.ts';
import { describeError, PlankError } from '../../errors.ts';
import { findRepository } from '../../git/repository.ts';
import {
  findProgram,
  helperEnvironment,
  ifReadable,
  loadRecord,
  makeDirectory,
  removeTree,
  saveRecord,
  stamp,
} from '../files.ts';
import { gitPlaces } from '../git/repository.ts';
import { type Mounter, mountOverlays, whiteout } from '../layers/overlay.ts';
import { createRunDir, sandboxDir } from '../places.ts';
import { ISOLATE } from './bubblewrap.ts';
import { contains, readMounts, realPaths, whyNoLayer } from './paths.ts';
import { SANDBOX_EXEC } from './seatbelt.ts';

/** `noOverlays` says why no overlay can be mounted at all, and so none over the home. */
type Bubblewrap = Mounter & { confiner: 'bubblewrap'; noOverlays?: string };

/** A trial runs nothing but an empty command, so it may see the whole system. */
const TRIAL = [...ISOLATE, '--unshare-net', '--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'];
const APPARMOR_RESTRICTION = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';

/** How commands run here. A mirror says `why` there is no overlay, and `next` how to get a better back end. */
export type Backend =
  | ({ kind: 'overlay' } & Bubblewrap)
  | ({ kind: 'mirror'; why: string; next: string } & Bubblewrap)
  | { kind: 'mirror'; confiner: 'seatbelt' | 'none'; why: string; next?: string };

const chosen = new Map<string, Promise<Backend>>();

/**
 * The best back end that works for this project. Unless `afresh`, one that was seen to work is not tried again. With
 * it, each directory of `readable` is tried as a layer too.
 */
export function chooseBackend(
  root: string,
  { afresh = false, readable = [] as readonly string[] } = {},
): Promise<Backend> {
  const wanted = environment().PLANK_SANDBOX || 'auto';
  if (!['auto', 'overlay', 'mirror'].includes(wanted)) {
    throw new PlankError('usage', `PLANK_SANDBOX is ${wanted}.`, { next: 'Set it to auto, overlay or mirror.' });
  }
  const key = JSON.stringify([root, wanted, environment().PATH, userHome()]);
  if (afresh) rmSync(recordFile(root), { force: true });
  const backend = (!afresh && chosen.get(key)) || findBackend(root, wanted, readable);
  chosen.set(key, backend);
  return backend;
}

async function findBackend(root: string, wanted: string, readable: readonly string[]): Promise<Backend> {
  const bwrap = process.platform === 'linux' ? findProgram('bwrap') : undefined;
  const backend = bwrap ? await recall(root, bwrap, wanted === 'mirror', readable) : withoutBubblewrap();
  if (wanted !== 'overlay' || backend.kind === 'overlay') return backend;
  throw new PlankError('failed', `PLANK_SANDBOX asks for the overlay, but ${backend.why}.`, { next: backend.next });
}

const recordFile = (root: string): string => join(sandboxDir(root), 'backend.json');

/** Whether `chooseBackend` would give the overlay with no trial. */
export function isOverlayKnown(root: string): boolean {
  const bwrap = findProgram('bwrap');
  const forceMirror = environment().PLANK_SANDBOX === 'mirror';
  return bwrap !== undefined && recorded(root, keyOf(root, bwrap, forceMirror))?.kind === 'overlay';
}

/** Trials cost processes, so a working result holds until bubblewrap, the kernel, or the project's owner or mounts change. */
async function recall(
  root: string,
  bwrap: string,
  forceMirror: boolean,
  readable: readonly string[],
): Promise<Backend> {
  const key = keyOf(root, bwrap, forceMirror);
  const known = recorded(root, key);
  if (known) return known;
  const backend = await withBubblewrap(root, bwrap, forceMirror);
  if (backend.confiner === 'bubblewrap' && !backend.noOverlays) {
    const refused: string[] = [];
    for (const path of readable) if (await tryOverlays(root, backend, [path])) refused.push(path);
    if (refused.length > 0) backend.refused = refused;
  }
  if (backend.confiner !== 'none') saveRecord(recordFile(root), { key, backend });
  return backend;
}

function keyOf(root: string, bwrap: string, forceMirror: boolean): string {
  const { uid, gid, dev } = statSync(root);
  const machine = [bwrap, stamp(statSync(bwrap)), release()];
  return JSON.stringify([...machine, uid, gid, dev, process.getgid?.(), forceMirror, mountedInside(root)]);
}

function recorded(root: string, key: string): Backend | undefined {
  const known = loadRecord<{ key: string; backend: Backend }>(recordFile(root));
  return known?.key === key ? known.backend : undefined;
}

function withoutBubblewrap(): Backend {
  if (process.platform === 'linux') {
    const next = "Install your system's bubblewrap package.";
    return { kind: 'mirror', confiner: 'none', why: 'bubblewrap is not installed', next };
  }
  return { kind: 'mirror', confiner: existsSync(SANDBOX_EXEC) ? 'seatbelt' : 'none', why: 'the overlay needs Linux' };
}

async function withBubblewrap(root: string, bwrap: string, forceMirror: boolean): Promise<Backend> {
  const [unshare, mount] = ['unshare', 'mount'].map(findProgram);
  const mounters = [...(unshare && mount ? [{ bwrap, utilLinux: { unshare, mount } }] : []), { bwrap }];
  /** The first mounter that can lay an overlay over each of these places, or why the best one cannot. */
  const mounterFor = async (places: string[]): Promise<Mounter | string> => {
    let failure: string | undefined;
    for (const mounter of mounters) {
      const reason = await tryOverlays(root, mounter, places);
      if (!reason) return mounter;
      failure ??= reason;
    }
    return `an overlay could not be mounted (${failure})`;
  };

  let obstacle = forceMirror ? { why: 'PLANK_SANDBOX is mirror', next: 'Unset PLANK_SANDBOX.' } : overlayObstacle(root);
  if (!obstacle) {
    const mounter = await mounterFor(placesOf(root));
    if (typeof mounter !== 'string') return { kind: 'overlay', confiner: 'bubblewrap', ...mounter };
    obstacle = { why: mounter, next: howToGetOverlay(true) };
  }
  const failure = await attempt([bwrap, ...TRIAL]);
  if (failure) {
    const why = `bubblewrap does not work here (${failure})`;
    return { kind: 'mirror', confiner: 'none', why, next: howToGetOverlay(false) };
  }
  const mounter = await mounterFor([makeDirectory(join(sandboxDir(root), 'trial'))]);
  const overlays = typeof mounter === 'string' ? { bwrap, noOverlays: mounter } : mounter;
  return { kind: 'mirror', confiner: 'bubblewrap', ...overlays, ...obstacle };
}

/**
 * Ubuntu has kept user namespaces from programs with no AppArmor profile since 24.04. A profile for bubblewrap is not
 * enough there, since that release's bubblewrap cannot mount an overlay, and `unshare` stays refused.
 */
export function howToGetOverlay(bubblewrapWorks: boolean, restriction = APPARMOR_RESTRICTION): string {
  if (ifReadable(() => readFileSync(restriction, 'utf8'))?.trim() === '1') {
    const lift = `echo kernel.apparmor_restrict_unprivileged_userns=0 | sudo tee /etc/sysctl.d/60-userns.conf && sudo sysctl --system`;
    return `AppArmor restricts user namespaces. To allow them to all programs, run: ${lift}\nTo allow them to bubblewrap alone, give it the profile bwrap-userns-restrict from the package apparmor-profiles. The overlay then needs bubblewrap 0.11 or later.`;
  }
  return bubblewrapWorks
    ? 'It needs Linux 5.11, util-linux or bubblewrap 0.11, and XDG_STATE_HOME on a local file system that is not an overlay.'
    : 'Allow user namespaces: on a host, with sudo sysctl user.max_user_namespaces=15000; in a container, with its seccomp and AppArmor options.';
}

const placesOf = (root: string): string[] => [root, ...gitPlaces(root, findRepository(root))];

/** An overlay does not show what is mounted inside its layers. */
function mountedInside(root: string): string | undefined {
  const mounts = readMounts();
  return placesOf(root)
    .map((place) => whyNoLayer(place, mounts))
    .find(Boolean);
}

function overlayObstacle(root: string): { why: string; next: string } | undefined {
  const { uid, gid } = statSync(root);
  if (uid !== process.getuid?.() || gid !== process.getgid?.()) {
    return { why: 'the project has another owner or group than yours', next: 'Run Plank as its owner and group.' };
  }
  const why = mountedInside(root);
  if (why) return { why, next: 'The overlay needs the whole project on one local file system.' };
  if (!realPaths([stateHome()]).some((state) => contains(root, state))) return undefined;
  return { why: "the project holds Plank's state", next: 'Set XDG_STATE_HOME to a directory outside it.' };
}

async function tryOverlays(root: string, mounter: Mounter, places: readonly string[]): Promise<string | undefined> {
  const dir = createRunDir(root);
  try {
    const own = (name: string): string => makeDirectory(join(dir, name));
    const overlays = places.map((at, index) => ({
      at,
      layers: [at, own(`lower${index}`)],
      upper: own(`upper${index}`),
    }));
    const { program, mounts } = mountOverlays(mounter, overlays, dir);
    const args = mounts.sort((a, b) => a.at.length - b.at.length).flatMap((mount) => mount.args);
    const trials = [attempt([...program, ...TRIAL, ...args]), whiteout(root).then(() => undefined, describeError)];
    return (await Promise.all(trials)).find(Boolean)?.trim();
  } catch (error) {
    return describeError(error).trim();
  } finally {
    removeTree(dir);
  }
}

/** Runs a sandbox around a command that does nothing, and gives the reason if it fails. */
function attempt([program = '', ...args]: string[]): Promise<string | undefined> {
  return new Promise((resolve) => {
    execFile(program, [...args, '/bin/sh', '-c', ':'], { env: helperEnvironment(), cwd: '/' }, (error, _, stderr) =>
      resolve(error ? stderr.trim().split('\n')[0] || `exit code ${error.code}` : undefined),
    );
  });
}
