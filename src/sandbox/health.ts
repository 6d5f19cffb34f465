import { formatBytes } from '../config/bytes.ts';
import { loadSandboxConfig } from '../config/sandbox.ts';
import { describeError, type Finding, hint, operation, option } from '../errors.ts';
import { type Backend, chooseBackend } from './confine/backend.ts';
import { treeBytes } from './files.ts';
import { rememberedHosts, rememberedHostsFile } from './network/hosts.ts';
import { cacheDir } from './places.ts';

/** Which back end runs this project's commands, how to get a better one, and what is wrong in `sandbox.json`. */
export async function checkSandbox(root: string): Promise<Finding[]> {
  const problems: Finding[] = [];
  const { enabled } = loadSandboxConfig(root, (detail) => problems.push({ name: 'sandbox.json', ok: false, detail }));
  if (!enabled) {
    const detail = 'mirror, unconfined: sandbox.json turns confinement off';
    return [{ name: 'sandbox', ok: true, detail, next: 'Remove "enabled": false to confine commands.' }, ...problems];
  }
  try {
    const backend = await chooseBackend(root, { afresh: true });
    return [describe(backend), ...describeHome(root, backend), ...describeHosts(root), ...problems];
  } catch (error) {
    return [{ name: 'sandbox', ok: false, detail: describeError(error) }, ...problems];
  }
}

function describe(backend: Backend): Finding {
  const name = 'sandbox';
  if (backend.kind === 'overlay') return { name, ok: true, detail: 'overlay, confined by bubblewrap' };
  const { confiner, why, next } = backend;
  if (confiner === 'none')
    return { name, ok: false, detail: hint`none, so commands need ${option('no-sandbox')}: ${why}`, next };
  const program = confiner === 'seatbelt' ? 'sandbox-exec' : confiner;
  return { name, ok: true, detail: `mirror, confined by ${program}: ${why}`, next };
}

function describeHome(root: string, backend: Backend): Finding[] {
  if (backend.confiner === 'none') return [];
  const name = 'sandbox home';
  const bytes = treeBytes(cacheDir(root));
  const cache = `its cache takes ${formatBytes(bytes)}`;
  const why = backend.confiner === 'bubblewrap' ? backend.readOnlyHome : 'a layer over it needs Linux';
  if (why) {
    return [
      {
        name,
        ok: true,
        detail: `read-only, since ${why}; ${cache}`,
        next: 'Name the caches that your tools need in "writablePaths".',
      },
    ];
  }
  return [
    {
      name,
      ok: true,
      detail: `copy-on-write; ${cache}`,
      ...(bytes > 0 && { next: hint`${operation('exec', 'clean')} empties it.` }),
    },
  ];
}

function describeHosts(root: string): Finding[] {
  const hosts = rememberedHosts(root);
  const detail = `allowed for this project: ${hosts.join(', ')}`;
  return hosts.length > 0
    ? [{ name: 'sandbox hosts', ok: true, detail, next: `To be asked again, delete ${rememberedHostsFile(root)}.` }]
    : [];
}
