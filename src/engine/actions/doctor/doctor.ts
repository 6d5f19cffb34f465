import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stateHome } from '../../../config/paths.ts';
import { loadSettings } from '../../../config/settings.ts';
import { describeError, type Finding, hint, ifExists, operation } from '../../../errors.ts';
import { tryGit } from '../../../git/run.ts';
import { checkLocalEngine } from '../../../models/local/health.ts';
import { counted } from '../../../render/text.ts';
import { checkSandbox } from '../../../sandbox/health.ts';
import type { StoredTurn } from '../../../store/format.ts';
import { DamageError } from '../../../store/objects.ts';
import { Outline } from '../../../store/outline.ts';
import { listBranches, listPlans, readHead } from '../../../store/plans.ts';
import { publish } from '../../../store/publish.ts';
import { branchRef } from '../../../store/refs.ts';
import { readStoreFile } from '../../../store/store.ts';
import { readHeader, readTurn } from '../../../store/turns.ts';
import { blobId, type Entry } from '../../../vfs/changeset.ts';
import { look } from '../../../vfs/write/files.ts';
import { shortId } from '../../plans/history/names.ts';
import { type Place, type Project, tipId } from '../../plans/place.ts';
import { holdBranch, namePaths } from '../../plans/record.ts';
import { gitOnStore } from '../../plans/share/layout.ts';

const MOVED_LISTED = 3;

/** What this machine offers. A failure here limits what Plank can do, and harms no plan. */
export async function checkMachine(root: string): Promise<Finding[]> {
  const problems: Finding[] = [];
  const settings = loadSettings(root, (detail) => problems.push({ name: 'settings', ok: false, detail }));
  const provider = settings['engine.provider'] ?? 'local';
  const hosted = { name: 'model', ok: true, detail: `${provider}, ${settings['engine.model'] ?? 'with no model set'}` };
  const version = await tryGit(root, ['--version']);
  const next = version ? undefined : 'Install it to commit, push, pull and use worktrees.';
  return [
    { name: 'node', ok: true, detail: process.versions.node },
    { name: 'git', ok: Boolean(version), detail: version?.replace('git version ', '') ?? 'not found', next },
    ...problems,
    ...(await checkSandbox(root)),
    ...(provider === 'local' ? await checkLocalEngine() : [hosted]),
  ];
}

/** Checks every branch of every plan, and repairs what it can. A finding that is not `ok` is damage that remains. */
export async function checkStore(project: Project): Promise<Finding[]> {
  const { store } = project;
  const plans = listPlans(store);
  if (plans.length === 0) return [{ name: 'store', ok: true, detail: 'no plans yet' }, ...movedProjects()];
  // Stock git does not see a repository whose HEAD is damaged.
  if (!readHead(store)) await publish(store, { reason: 'doctor', refs: [], current: null, session: '' });
  const findings: Finding[] = [];
  for (const plan of plans) {
    for (const branch of listBranches(store, plan).keys()) {
      const name = `${plan}/${branch}`;
      const found = await healBranch({ ...project, plan, branch }).catch((error) => [
        { ok: false, detail: describeError(error) },
      ]);
      findings.push(...found.map((finding) => ({ name, ...finding })));
    }
  }
  if (findings.length > 0) {
    // Stock git refuses to pack a store that holds a corrupt object, or whose log still names a damaged turn.
    store.objects.setAsideCorrupt();
    await gitOnStore(store, ['reflog', 'expire', '--stale-fix', '--all']).catch(() => {});
  }
  return [
    { name: 'store', ok: findings.every(({ ok }) => ok), detail: `${counted(plans.length, 'plan')} in ${store.dir}` },
    ...findings,
  ];
}

/** The stores whose projects are no longer where they were. */
function movedProjects(): Finding[] {
  const projects = join(stateHome(), 'projects');
  const stores = (ifExists(() => readdirSync(projects)) ?? []).map((name) => join(projects, name, 'store.git'));
  const moved = stores.flatMap((dir): Finding[] => {
    const root = ifExists(() => readFileSync(join(dir, 'description'), 'utf8'))?.trimEnd();
    if (!root || existsSync(root)) return [];
    const next = hint`If it moved here: ${operation('pull')} ${dir}`;
    return [{ name: 'old store', ok: true, detail: `of ${root}, which is gone`, next }];
  });
  return moved.slice(0, MOVED_LISTED);
}

/** Checks a branch. If its tip cannot be used, this takes it back to the last turn that can. The project is not touched. */
async function healBranch(place: Place): Promise<Omit<Finding, 'name'>[]> {
  const { store, plan, branch } = place;
  const restored = new Set<string>();
  const left = tipId(place);
  const readable = new Set<string>();
  const problem = await faultIn(place, left, readable, restored);
  let backTo: string | undefined;
  for await (const id of problem ? earlierTurns(place, left) : []) {
    if (await faultIn(place, id, readable, restored)) continue;
    backTo = id;
    const refs = [{ ref: branchRef(plan, branch), from: left, to: id }];
    await holdBranch(place, 'doctor', () => publish(store, { reason: 'doctor', refs }));
    break;
  }
  await store.objects.flush();

  const found =
    restored.size > 0 ? [{ ok: true, detail: `restored ${namePaths([...restored])} from the project` }] : [];
  if (!problem) return found;
  if (!backTo)
    return [
      { ok: false, detail: `${problem}, and no earlier turn is intact`, next: 'Delete the plan, or pull it again.' },
    ];
  const isReadable = await readTurn(store, left).then(Boolean, () => false);
  const next = isReadable
    ? hint`The damaged turn's other files can still be read: ${operation('git')} show ${shortId(left)}:files/<path>`
    : undefined;
  return [...found, { ok: true, detail: `${problem}; went back to the last sound turn, ${shortId(backTo)}`, next }];
}

/** A turn can be used if its own files, and the conversation that leads to it, can be read. */
async function faultIn(
  place: Place,
  id: string,
  readable: Set<string>,
  restored: Set<string>,
): Promise<string | undefined> {
  const { store } = place;
  try {
    const turn = await readTurn(store, id);
    for (const [path, { oid }] of entriesOf(turn)) {
      await store.blobs.read(oid).catch(async (error: unknown) => {
        const onDisk = look(place.root, path);
        if (typeof onDisk !== 'object' || blobId(onDisk.bytes) !== oid) throw error;
        await store.blobs.write(onDisk.bytes);
        restored.add(path);
      });
    }
    for (const oid of Object.values(turn.state.documents)) await store.blobs.read(oid);
    const walked: string[] = [];
    for (let at = turn.parent; at && !readable.has(at); at = (await readHeader(store, at)).parent) walked.push(at);
    for (const at of walked) readable.add(at);
    return undefined;
  } catch (error) {
    if (error instanceof DamageError) return error.damage;
    throw error;
  }
}

function* entriesOf({ changes, applied }: StoredTurn): Iterable<[string, Entry]> {
  for (const [path, { base, file }] of [...changes, ...(applied ?? [])]) {
    if (base) yield [path, base];
    if (file) yield [path, file];
  }
}

/** A tip's ancestors, as far as they are known, and then wherever else the branch has stood; the latest first. */
async function* earlierTurns({ store, plan, branch }: Place, tip: string): AsyncIterable<string> {
  const outline = new Outline(store, plan);
  const parentOf = async (id: string): Promise<string | undefined> =>
    (await outline.line(id).catch(() => undefined))?.parent;
  for (let id = await parentOf(tip); id; id = await parentOf(id)) yield id;
  const log = readStoreFile(store, `logs/${branchRef(plan, branch)}`) ?? '';
  yield* (log.match(/(?<=^[0-9a-f]{40} )[0-9a-f]{40}/gm) ?? []).reverse();
}
