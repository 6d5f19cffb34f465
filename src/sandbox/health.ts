import { loadSandboxConfig } from '../config/sandbox.ts';
import { describeError, type Finding } from '../errors.ts';
import { type Backend, chooseBackend } from './backend.ts';

/** Which back end runs this project's commands, how to get a better one, and what is wrong in `sandbox.json`. */
export async function checkSandbox(root: string): Promise<Finding[]> {
  const problems: Finding[] = [];
  const { enabled } = loadSandboxConfig(root, (detail) => problems.push({ name: 'sandbox.json', ok: false, detail }));
  if (!enabled) {
    const detail = 'mirror, unconfined: sandbox.json turns confinement off';
    return [{ name: 'sandbox', ok: true, detail, next: 'Remove "enabled": false to confine commands.' }, ...problems];
  }
  try {
    return [describe(await chooseBackend(root, { afresh: true })), ...problems];
  } catch (error) {
    return [{ name: 'sandbox', ok: false, detail: describeError(error) }, ...problems];
  }
}

function describe(backend: Backend): Finding {
  const name = 'sandbox';
  if (backend.kind === 'overlay') return { name, ok: true, detail: 'overlay, confined by bubblewrap' };
  const { confiner, why, next } = backend;
  if (confiner === 'none') return { name, ok: false, detail: `none, so commands need --no-sandbox: ${why}`, next };
  const program = confiner === 'seatbelt' ? 'sandbox-exec' : confiner;
  return { name, ok: true, detail: `mirror, confined by ${program}: ${why}`, next };
}
