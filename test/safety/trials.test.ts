// CI runs a seeded share of the trials, and ALL_TRIALS=1 all of them. They run in a process of their own, since jest
// gives a test its own copy of node:fs. trials.entry.js says how to resume a long run.
// The share must fail if any one of these is removed from the product: comparing the file that was moved aside, linking
// the new file in (where a rename would replace), the rollback, settling apply.json, settling the index, transaction.json,
// or keeping the journal of a turn that was not stored.

import { execFile, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { REPOSITORY, temporaryDir } from '../support/project.ts';
import { describeBackends } from '../support/sandbox.ts';

const ALL = process.env.ALL_TRIALS === '1';
const SCHEDULES = ALL ? 10_000 : 130;
const CHECK_CASES = ALL ? 500 : 8;
const SHARE = ALL ? 1 : 80;
const TIMEOUT_MS = ALL ? 4 * 3600_000 : 300_000;
const built = temporaryDir();

beforeAll(async () => {
  fs.chmodSync(built, 0o755);
  for (const name of ['node_modules', 'package.json']) fs.symlinkSync(join(REPOSITORY, name), join(built, name));
  await build({
    entryPoints: [join(REPOSITORY, 'test/safety/trials.entry.js')],
    outdir: built,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    splitting: true,
    packages: 'external',
    format: 'esm',
    platform: 'node',
    loader: { '.css': 'text', '.html': 'text' },
  });
});

/** An ordinary user to run as, where the tests run as root and that user can read the checkout. */
const NOBODY = { uid: 65534, gid: 65534 };
const canBeNobody =
  process.getuid() === 0 &&
  spawnSync(process.execPath, ['-e', 'fs.readdirSync(process.argv[1])', REPOSITORY], NOBODY).status === 0;

async function trials(args, { backend, user } = {}) {
  // Syncing costs nothing in memory, but an overlay needs a disk's extended attributes.
  const parent = fs.existsSync('/dev/shm') && !backend ? '/dev/shm' : tmpdir();
  const dir = fs.realpathSync(fs.mkdtempSync(join(parent, 'plank-trial-')));
  if (user) fs.chownSync(dir, user.uid, user.gid);
  const { PATH, TRIAL_LOG, TRIAL_ONLY } = process.env;
  const homes = { HOME: join(dir, 'home'), XDG_STATE_HOME: join(dir, 'state'), TMPDIR: join(dir, 'tmp') };
  const env = {
    PATH,
    TRIAL_LOG,
    TRIAL_ONLY,
    TRIAL_DIR: dir,
    GIT_CONFIG_NOSYSTEM: '1',
    PLANK_SANDBOX: backend,
    ...homes,
  };
  const hooks = backend ? [] : ['--import', join(REPOSITORY, 'test/safety/fs-hooks.js')];
  const program = [...hooks, join(built, 'trials.entry.mjs'), ...args.map(String)];
  try {
    return JSON.parse((await promisify(execFile)(process.execPath, program, { env, cwd: '/', ...user })).stdout);
  } finally {
    fs.rmSync(dir, { recursive: true, maxRetries: 5 });
  }
}

test(
  'a busy user loses nothing to any command that writes',
  async () => expect(await trials(['busy', 0, SCHEDULES])).toEqual({ trials: SCHEDULES, failures: [] }),
  TIMEOUT_MS,
);

test.each([
  'tell',
  'apply',
  'apply --commit',
  'land a rewrite',
  'land',
  'land --undo',
  ...(ALL ? ['land --commit'] : []),
  'unapply',
  'unapply a rewrite',
  'rewind',
  'pull',
  'rename',
])(
  'a fault or a kill at a file operation of %s leaves all or nothing',
  async (command) => {
    const { trials: count, failures } = await trials(['faults', command, SHARE]);
    expect(failures).toEqual([]);
    expect(count).toBeGreaterThanOrEqual(5);
  },
  TIMEOUT_MS,
);

describeBackends('a recorded pass', (backend) => {
  const users = [['this user', undefined], ...(canBeNobody ? [['an ordinary user', NOBODY]] : [])];
  test.each(users)(
    'holds after an apply with setup, and no correct change is refused, as %s',
    async (_, user) => {
      const from = CHECK_CASES * ((backend === 'mirror' ? 2 : 0) + (user ? 1 : 0));
      const { counts, ...results } = await trials(['checks', from, from + CHECK_CASES], { backend, user });
      if (ALL) process.stderr.write(`${backend}, uid ${user?.uid ?? process.getuid()}: ${JSON.stringify(counts)}\n`);
      expect(results).toEqual({ trials: CHECK_CASES, failures: [] });
      expect(counts.passes).toBeGreaterThan(0);
      expect(counts.failures + counts.passedOnlyWithLeftovers).toBeGreaterThan(0);
    },
    TIMEOUT_MS,
  );
});
