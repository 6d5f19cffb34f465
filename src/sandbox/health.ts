import { formatBytes } from '../config/bytes.ts';
import { loadSandboxConfig, type SandboxConfig } from '../config/sandbox.ts';
import { grouped } from '../config/text.ts';
import { describeError, type Finding, hint, operation, option } from '../errors.ts';
import { type Backend, chooseBackend } from './confine/backend.ts';
import { systemCallFilter } from './confine/seccomp.ts';
import { findHome } from './home/shown.ts';
import { allSandboxDirs, sandboxBytes } from './layers/free.ts';
import { rememberedHosts, rememberedHostsFile } from './network/hosts.ts';
import { sandboxPath } from './places.ts';
import { delegatedCgroup } from './process/cgroup.ts';

/** Which back end runs this project's commands, how to get a better one, and what is wrong in `sandbox.json`. */
export async function checkSandbox(root: string): Promise<Finding[]> {
  const problems: Finding[] = [];
  const config = loadSandboxConfig(root, (detail) => problems.push({ name: 'sandbox.json', ok: false, detail }));
  if (!config.enabled) {
    const detail = 'mirror, unconfined: sandbox.json turns confinement off';
    return [{ name: 'sandbox', ok: true, detail, next: 'Remove "enabled": false to confine commands.' }, ...problems];
  }
  try {
    const backend = await chooseBackend(root, { afresh: true });
    return [
      describe(backend),
      ...describeHome(root, backend),
      ...describeLimits(backend, config),
      describeSpace(root),
      ...describeHosts(root),
      ...problems,
    ];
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
  const found = findHome(root);
  const noLayer = backend.confiner === 'bubblewrap' ? backend.noOverlays : 'a layer over it needs Linux';
  const why = 'why' in found ? found.why : noLayer;
  if (why) {
    return [
      {
        name,
        ok: true,
        detail: `read-only, since ${why}`,
        next: 'Name the caches that your tools need in "writablePaths".',
      },
    ];
  }
  return [{ name, ok: true, detail: 'copy-on-write' }];
}

function describeSpace(root: string): Finding {
  const own = sandboxBytes(sandboxPath(root));
  const all = allSandboxDirs().reduce((sum, dir) => sum + sandboxBytes(dir), 0);
  const detail = `installs, builds and caches take ${formatBytes(own)} for this project, and ${formatBytes(all)} for all projects`;
  const next = ['They are freed once applied or unused.', hint`${operation('gc')} frees this project's now.`];
  return { name: 'scratch layers', ok: true, detail, ...(own > 0 && { next }) };
}

function describeLimits({ confiner }: Backend, { maxMemoryMB, maxProcesses, maxDiskMB }: SandboxConfig): Finding[] {
  if (confiner === 'none') return [];
  const kept =
    confiner === 'bubblewrap' && delegatedCgroup() ? 'by a cgroup' : 'by watching, since no cgroup is delegated';
  const limits = `${formatBytes(maxMemoryMB * 1e6)} of memory and ${grouped(maxProcesses)} processes, ${kept}; ${formatBytes(maxDiskMB * 1e6)} of disk, by watching`;
  const filter = systemCallFilter() ? 'filtered by seccomp' : `not filtered: there is no filter for ${process.arch}`;
  return [
    { name: 'sandbox limits', ok: true, detail: limits },
    { name: 'sandbox system calls', ok: true, detail: confiner === 'bubblewrap' ? filter : 'limited by the profile' },
  ];
}

function describeHosts(root: string): Finding[] {
  const hosts = rememberedHosts(root);
  const detail = `allowed for this project: ${hosts.join(', ')}`;
  return hosts.length > 0
    ? [{ name: 'sandbox hosts', ok: true, detail, next: `To be asked again, delete ${rememberedHostsFile(root)}.` }]
    : [];
}
