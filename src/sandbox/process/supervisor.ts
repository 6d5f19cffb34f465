import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { release } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextPoll, setTimeout as sleep } from 'node:timers/promises';
import { isatty } from 'node:tty';
import { hint, ifPossible, operation, PlankError } from '../../errors.ts';
import { systemCallFilter } from '../confine/seccomp.ts';
import { children, ifReadable } from '../files.ts';
import type { Command, RunOptions } from '../options.ts';
import { type Cgroup, delegatedCgroup, enterCgroup } from './cgroup.ts';
import { commandLine, quote, relayProgram, shellProgram } from './command-line.ts';
import { Output, sharesOutputs } from './output.ts';
import type { Pipes } from './pipes.ts';
import { type Bounds, ResourceWatch, usageOfFamily, usageUnder } from './resources.ts';

/** How long output is awaited from a process that left its group, which only an unconfined one can outlive. */
const STRAGGLER_MS = 1000;
const KILLED = 137;
/** The kernel's flag for a process that is ending. It closes its files, and so reports its end, before it is a zombie. */
const PF_EXITING = 4;

/**
 * The sandbox's first process is a shell that runs each line that Plank sends on descriptor 5. Commands are its
 * children, so each is confined as it is, and none has to be let in from outside. It gives each a process group, and
 * kills those that are left when Plank goes away. It starts the bridge while Plank gets the first line ready.
 */
const SCRIPT = `plank_newline='
'
exec 7>&2 2>/dev/null
eval "$2"
echo ready >&5
eval "$1"
exec 4>&-
unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE
set -m
plank_signal() { kill -s "$1" -- "-$2" || kill -s "$1" "$2"; }
plank_track() {
  set -- $! $plank_groups; plank_groups=$1; shift
  for plank_group; do kill -s 0 -- "-$plank_group" && plank_groups="$plank_groups $plank_group"; done
}
while IFS= read -r plank_line <&5; do eval "$plank_line"; done
for plank_group in $plank_groups; do plank_signal KILL "$plank_group"; done`;

/**
 * Closes the descriptors that Plank itself was started with, such as a lock's. It tries each in a subshell first, since
 * a shell that knows only ten would exit.
 */
const CLOSE_INHERITED = `for plank_fd in /dev/fd/*; do
  plank_close="exec \${plank_fd##*/}>&-"
  case $plank_fd in */[0-57]) ;; *) [ -e "$plank_fd" ] && (eval "$plank_close") && eval "$plank_close" ;; esac
done`;

export interface Launch {
  /** What goes before a program to confine it. */
  prefix: readonly string[];
  /** Whether that is bubblewrap, which names the sandbox's first process on descriptor 3, and reads a filter from 6. */
  isBubblewrap: boolean;
  /** Leaves commands no way to read a file without changing its access time by accident. */
  recordsReads?: boolean;
  env: NodeJS.ProcessEnv;
  /** A line for the shell that starts the bridge, which gets Node's channel to Plank. */
  bridge?: string;
  pipes: Pipes;
  /** Where the sandbox finds those. */
  pipesInside: string;
  /** Hands Plank's own standard input and terminal to the commands that ask for them. */
  interactive?: boolean;
  /** Commands get Plank's other descriptors too, which the user's own `cat <(…)` needs. */
  keepsDescriptors?: boolean;
  bounds?: Bounds;
}

export type Streams = Pick<
  RunOptions,
  'onOutput' | 'onBytes' | 'heldCharacters' | 'input' | 'env' | 'interactive' | 'mergeOutput'
>;

/** A command that was started. */
export interface Running {
  output: Output;
  /** Gives its exit code, once all that it wrote by then has been read. */
  exited: Promise<number>;
  /** Settles when no process has its outputs open any more. */
  closed: Promise<unknown>;
  /** Signals its process group, which holds what it left in the background too. */
  signal(name: 'KILL' | 'TERM' | 'STOP' | 'CONT' | 'WINCH'): void;
}

/** The processes of one sandbox. */
export class Supervisor {
  readonly child: ChildProcess;
  readonly #launch: Launch;
  readonly #shell = shellProgram();
  readonly #requests: Socket;
  readonly #ended: Promise<unknown>;
  readonly #readers = new Set<Socket>();
  #firstProcess: number | undefined;
  #resources: ResourceWatch | undefined;
  #commands = 0;
  #isAlive = true;

  /** Call `ready` next, and `stop` in the end. */
  constructor(launch: Launch) {
    const { prefix, env, bridge, interactive } = launch;
    const shell = this.#shell;
    // A bash whose input is a socket would read ~/.bashrc, and any would read BASH_ENV.
    const options = shell.endsWith('bash') ? ['--norc', '-p'] : [];
    const filter = launch.isBubblewrap ? systemCallFilter(process.arch, launch) : undefined;
    const descriptors = [
      ...(launch.isBubblewrap ? ['--json-status-fd', '3'] : []),
      ...(filter ? ['--seccomp', '6'] : []),
    ];
    const script = ['-c', SCRIPT, 'plank', bridge ?? '', preparation(launch)];
    const [program = '', ...args] = [...prefix, ...descriptors, shell, ...options, ...script];
    const own = [
      interactive ? 'inherit' : 'ignore',
      isHandedOver(launch, 1) ? 'inherit' : 'ignore',
      isHandedOver(launch, 2) ? 'inherit' : 'pipe',
    ] as const;
    this.child = spawn(program, args, {
      env,
      cwd: '/',
      detached: true,
      stdio: [...own, 'pipe', bridge ? 'ipc' : 'ignore', 'pipe', filter ? 'pipe' : 'ignore'],
    });
    if (filter)
      (this.child.stdio.at(6) as Socket)
        .on('error', () => {})
        .end(filter)
        .resume();
    this.#launch = launch;
    this.#requests = (this.child.stdio.at(5) as Socket).on('error', () => {});
    this.#ended = new Promise((resolve) =>
      this.child.on('exit', resolve).on('error', () => this.child.pid ?? resolve(0)),
    ).then(() => {
      this.#isAlive = false;
      this.#resources?.close();
    });
  }

  async ready(): Promise<void> {
    let errors = '';
    const { stderr, stdio } = this.child;
    stderr?.on('data', (chunk) => {
      errors = (errors + chunk).slice(-2000);
    });
    const named = new Promise<void>((resolve) => {
      let status = '';
      stdio[3]?.on('data', (chunk) => {
        status += chunk;
        this.#firstProcess ??= Number(/"child-pid": (\d+)\D/.exec(status)?.[1]) || undefined;
        if (this.#firstProcess) resolve();
      });
    });
    const started = Promise.all([
      once(this.#requests, 'data'),
      (this.#launch.isBubblewrap ? named : Promise.resolve()).then(() => this.#watchResources()),
    ]);
    if (await Promise.race([started, this.#ended])) return;
    await nextPoll();
    throw new PlankError('failed', `The sandbox did not start. ${errors}`.trim(), {
      next: hint`Run ${operation('doctor')}.`,
    });
  }

  get isAlive(): boolean {
    return this.#isAlive;
  }

  /** How Plank names a path of the sandbox, while it lives. */
  outside(path: string): string {
    return this.#firstProcess ? `/proc/${this.#firstProcess}/root${path}` : path;
  }

  /** Whether anything that a command started may still be running. Only bubblewrap's sandbox can be sure that none is. */
  hasProcesses(): boolean {
    if (!this.#isAlive || !this.#firstProcess) return this.#isAlive;
    return children(this.outside('/proc')).some(({ name }) => {
      if (!/^\d+$/.test(name) || name === '1') return false;
      const stat = ifReadable(() => readFileSync(this.outside(`/proc/${name}/stat`), 'latin1')) ?? '';
      const [, , group, , , , flags] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      // The bridge shares the first process's group.
      return (Number(flags) & PF_EXITING) === 0 && Number(group) > 1;
    });
  }

  async start(command: Command, cwd: string, streams: Streams): Promise<Running> {
    const { pipes, pipesInside } = this.#launch;
    const id = ++this.#commands;
    const isMerged = streams.mergeOutput || (streams.interactive && sharesOutputs());
    const isRead = (descriptor: number): boolean => !streams.interactive || !isHandedOver(this.#launch, descriptor);
    const status = await pipes.open();
    const stdout = isRead(1) ? await pipes.open() : undefined;
    const stderr = isRead(2) && !isMerged ? await pipes.open() : undefined;
    const inputFile = join(pipes.dir, `input-${id}`);
    if (streams.input !== undefined) writeFileSync(inputFile, streams.input);

    const inside = (name: string): string => quote(join(pipesInside, name));
    const redirections = [
      `8>${inside(status.name)}`,
      streams.interactive ? '' : `<${streams.input === undefined ? '/dev/null' : inside(`input-${id}`)}`,
      stdout ? `>${inside(stdout.name)}` : '',
      stderr ? `9>${inside(stderr.name)}` : `9>&${isMerged ? 1 : 7}`,
    ];
    const argv = typeof command === 'string' ? [this.#shell, '-c', '--', command] : command;
    // The outer subshell waits for the exit code, and outlasts a command's `kill 0`.
    const run = `(exec 2>&9 3>&- 5>&- 7>&- 9>&-; ${commandLine(argv, cwd, streams)})`;
    this.#send(
      `{ (trap : HUP INT QUIT TERM; ${run}; set -- $?; exec >&- 9>&-; echo $1 >&8) <&0 & plank_${id}=$!; echo started >&8; } ${redirections.join(' ')}; plank_track`,
    );

    const output = new Output(streams);
    const opened = [status, stdout, stderr].flatMap((pipe) => pipe ?? []);
    for (const { reader } of opened) this.#readers.add(reader.on('close', () => this.#readers.delete(reader)));
    const closed = Promise.all([
      stdout && output.read('stdout', stdout.reader),
      stderr && output.read('stderr', stderr.reader),
    ]);
    let lines = '';
    const reported = new Promise<number>((resolve) => {
      status.reader.on('data', (chunk) => {
        lines = (lines + chunk).slice(0, 100);
        // Only Linux is sure to report a named pipe's end.
        if (process.platform !== 'linux' && /^\d+\n/m.test(lines)) status.reader.destroy();
      });
      status.reader.on('error', () => {}).on('close', () => resolve(Number(/^\d+$/m.exec(lines)?.[0] ?? KILLED)));
    });
    void Promise.race([once(status.reader, 'data'), this.#ended])
      .catch(() => {})
      .then(() => {
        for (const { writer } of opened) closeSync(writer);
        if (streams.input !== undefined) rmSync(inputFile, { force: true });
      });
    const exited = reported.then(async (code) => {
      // What it wrote is in the pipes by now, and the next whole pass of the event loop reads it.
      await nextPoll();
      await nextPoll();
      if (this.#resources?.hasStopped()) await this.#ended;
      return code;
    });
    const signal: Running['signal'] = (name) => {
      // On a terminal of its own the command is a job. Once that ends, `script` restores the user's terminal, and ends too.
      const job = name === 'TERM' || name === 'KILL' ? /^job (\d+)\n/m.exec(lines)?.[1] : undefined;
      this.#send(`plank_signal ${name} ${job ?? `$plank_${id}`}`);
    };
    return { output, exited, closed, signal };
  }

  /** Ends every process. The kernel ends all the others in bubblewrap's sandbox before it lets the first one end. */
  async stop(): Promise<void> {
    this.#requests.end();
    const first = this.#isAlive && this.#firstProcess;
    // It may have just ended.
    if (first) ifPossible(() => process.kill(first, 'SIGKILL'));
    await this.#ended;
    if (this.#launch.isBubblewrap) return;
    // Output that waits for a slow reader is not a straggler's.
    void (async () => {
      while (this.#readers.size > 0) {
        await sleep(STRAGGLER_MS, undefined, { ref: false });
        for (const reader of this.#readers) if (!reader.isPaused()) reader.destroy();
      }
    })();
    for (const stream of this.child.stdio) stream?.destroy();
  }

  async #watchResources(): Promise<void> {
    const [{ bounds }, first] = [this.#launch, this.#firstProcess];
    if (!bounds) return;
    const parent = first && delegatedCgroup();
    const cgroup: Cgroup | undefined = first && parent ? await enterCgroup(parent, first, bounds.limits) : undefined;
    this.#resources = new ResourceWatch(bounds, {
      usage: (memoryLimit) => (first ? usageUnder(this.outside(''), memoryLimit) : usageOfFamily(this.child.pid ?? 0)),
      cgroup,
      stop: () => void this.stop(),
    });
    if (!this.#isAlive) this.#resources.close();
  }

  #send(line: string): void {
    if (this.#requests.writable) this.#requests.write(`${line.replaceAll('\n', `'"$plank_newline"'`)}\n`);
  }
}

/** What the first process does before any command. */
function preparation({ keepsDescriptors, isBubblewrap, bounds }: Launch): string {
  const lines = keepsDescriptors ? [] : [CLOSE_INHERITED];
  if (!isBubblewrap || !bounds) return lines.join('\n');
  // If the machine runs out of memory between two looks, the kernel ends a command before any of the user's programs.
  lines.push('echo 500 >/proc/self/oom_score_adj');
  // This stops a burst of forks at once. Before Linux 5.14 it would count the user's other processes too.
  const [major = 0, minor = 0] = release().split('.').map(Number);
  if (major > 5 || (major === 5 && minor >= 14)) lines.push(`ulimit -u ${2 * bounds.limits.maxProcesses}`);
  return lines.join('\n');
}

/** A terminal is handed over as it is, unless the command has one of its own that is relayed. */
function isHandedOver({ interactive }: Launch, descriptor: number): boolean {
  return interactive === true && isatty(descriptor) && relayProgram() === undefined;
}
