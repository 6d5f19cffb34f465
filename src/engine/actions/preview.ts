import { realpathSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeError, EXIT_CODES } from '../../errors.ts';
import type { Command, SandboxOptions } from '../../sandbox/options.ts';
import type { Started } from '../../sandbox/process/started.ts';
import type { Shell } from '../../sandbox/shell.ts';
import type { Workspace } from '../../vfs/workspace.ts';
import { TurnShell } from '../agent/shell/run.ts';
import { findPlace, type Project, tipId } from '../plans/place.ts';
import type { Site } from '../plans/scratch.ts';
import { currentWorkspace } from './exec.ts';

const LOOK_EVERY_MS = 100;
/** Where not every directory can be watched, the whole project is compared once in this many looks. */
const LOOKS_PER_SCAN = 20;

export interface PreviewOptions extends SandboxOptions {
  /** With none, each port on which the command listens is forwarded. */
  ports: readonly number[];
  signal: AbortSignal;
}

/**
 * Runs a server on the branch's workspace, which it follows through turns, rewinds and the user's saves. It holds no
 * lock, and what it writes is dropped. Gives its exit code.
 */
export async function preview(
  project: Project,
  command: Command,
  { ports, signal, ...sandbox }: PreviewOptions,
): Promise<number> {
  const { Shell } = await import('../../sandbox/shell.ts');
  const { listeningPorts, PortForwards, SaveWatcher } = await import('../../sandbox/network/preview.ts');
  const { root, cwd, user } = project;
  const tipNow = (): string | undefined => {
    const place = findPlace(project);
    return place && tipId(place);
  };
  let shell: Shell | undefined;
  let tip: string | undefined;
  let servicePorts: number[] = [];
  let workspace!: Workspace;
  const forwards = new PortForwards((socket, port) => (shell ? shell.handIn(socket, port) : socket.destroy()));
  const saves = new SaveWatcher();
  const forward = async (port: number): Promise<void> => {
    if (await forwards.add(port)) user.notice(`The pending changes are at http://localhost:${port}/`);
  };

  async function readBranch(): Promise<Site> {
    tip = tipNow();
    const current = await currentWorkspace(project);
    workspace = current.workspace;
    return current.site;
  }
  const sayNotes = (): void => {
    for (const note of shell?.takeNotes() ?? []) user.notice(note);
  };

  async function start(): Promise<Started> {
    await shell?.close();
    const site = await readBranch();
    const own = { isPreview: true, dropsOutput: true, showHidden: true, interactive: true };
    const usual = new TurnShell(site, sandbox, { signal }).shellOptions(root);
    servicePorts = Object.values(usual.services ?? {}).map(({ port }) => port);
    shell = new Shell(root, { ...usual, ...own });
    const prepared = await shell.prepare(workspace);
    const { bridge, contents } = prepared;
    // Without a bridge the sandbox has the user's own loopback.
    for (const port of bridge?.line ? ports : []) await forward(port);
    saves.follow(contents.index);
    return shell.start(prepared, command, { cwd: realpathSync(cwd), signal });
  }

  const resize = (): void => server.running.signal('WINCH');
  let server: Started;
  try {
    server = await start();
    process.on('SIGWINCH', resize);
    for (let looks = 1; !signal.aborted && server.exitCode === undefined; looks++) {
      const [saved, isMoved] = [saves.take(), tip !== tipNow()];
      const isScan = saves.isIncomplete && looks % LOOKS_PER_SCAN === 0;
      if (isMoved) await readBranch();
      if (isMoved || isScan || saved.length > 0) {
        if (await shell?.update(workspace, isScan ? undefined : saved)) {
          sayNotes();
          server = await start();
        }
        saves.follow(server.sandbox.contents.index);
      }
      sayNotes();
      for (const port of ports.length === 0 && server.sandbox.bridge?.line ? listeningPorts(server.sandbox) : []) {
        if (!servicePorts.includes(port))
          await forward(port).catch((error: unknown) => user.notice(describeError(error)));
      }
      await sleep(LOOK_EVERY_MS);
    }
    return server.exitCode ?? EXIT_CODES.interrupted;
  } finally {
    process.off('SIGWINCH', resize);
    forwards.close();
    saves.close();
    await shell?.close();
  }
}
