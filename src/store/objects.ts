import { createHash, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { deflateSync, inflateSync } from 'node:zlib';
import pMap from 'p-map';
import {
  atPath,
  errorCode,
  explained,
  hint,
  ifExists,
  ifPossible,
  operation,
  orUndefined,
  PlankError,
} from '../errors.ts';
import { lstatIfAny, syncAndClose, syncDirectory } from '../vfs/disk.ts';

export type ObjectType = 'blob' | 'tree' | 'commit';

const OBJECT_ID = /^[0-9a-f]{40}$/;
const HELD_BYTES = 32 * 1024 * 1024;
const RECENT_BYTES = 64 * 1024;
const WRITES_AT_ONCE = 16;

/** An object that is missing from the store, or whose content does not match its id. */
export class DamageError extends PlankError {
  readonly damage: string;

  constructor(what: string, problem: string) {
    super('failed', `The store is damaged: ${what} ${problem}.`, {
      next: hint`Run ${operation('doctor')} to get back to the last intact turn.`,
    });
    this.damage = `${what} ${problem}`;
  }
}

/**
 * The git objects of one repository. Written objects stay in memory until `flush`, so that a command which only looks
 * writes nothing. Loose objects are read and written here, since isomorphic-git neither syncs nor verifies them, and
 * costs more to load than a whole `status`; it reads the packs.
 */
export class Objects {
  readonly #gitDir: string;
  readonly #beforeWriting: () => void;
  readonly #held = new Map<string, Buffer>();
  #heldBytes = 0;
  #largest = 0;
  /** Objects known to be whole on disk. */
  readonly #sound = new Set<string>();
  /** What the last flush wrote, if that was little. A turn that was just stored is usually read next. */
  #recent = new Map<string, Buffer>();
  #packCache = {};

  constructor(gitDir: string, beforeWriting: () => void) {
    this.#gitDir = gitDir;
    this.#beforeWriting = beforeWriting;
  }

  async read(type: ObjectType, oid: string): Promise<Buffer> {
    const wrapped =
      this.#held.get(oid) ?? this.#recent.get(oid) ?? this.#readLoose(oid) ?? (await this.#readPacked(oid));
    if (!wrapped) {
      throw new DamageError(`${type} ${oid}`, fs.existsSync(this.#path(oid)) ? 'is corrupt' : 'is missing');
    }
    if (wrapped.toString('latin1', 0, type.length) !== type) throw new DamageError(oid, `is not a ${type}`);
    return wrapped.subarray(wrapped.indexOf(0) + 1);
  }

  async write(type: ObjectType, content: Buffer): Promise<string> {
    const wrapped = wrap(type, content);
    const oid = hash(wrapped);
    if (this.#held.has(oid) || this.#sound.has(oid)) return oid;
    this.#held.set(oid, wrapped);
    this.#heldBytes += wrapped.length;
    // A look at one large file holds two versions of it: the project's, and the merged one.
    this.#largest = Math.max(this.#largest, wrapped.length);
    if (this.#heldBytes > HELD_BYTES + 2 * this.#largest) await this.flush();
    return oid;
  }

  /** Makes every written object durable. One that is damaged on disk is replaced. */
  async flush(): Promise<void> {
    if (this.#held.size === 0) return;
    this.#beforeWriting();
    const batch = [...this.#held];
    const fresh = batch.filter(([oid]) => !lstatIfAny(this.#path(oid)) || !this.#readLoose(oid));
    await pMap(fresh, ([oid, wrapped]) => this.#save(oid, wrapped), { concurrency: WRITES_AT_ONCE });
    const directories = new Set(fresh.map(([oid]) => dirname(this.#path(oid))));
    if (directories.size > 0) directories.add(join(this.#gitDir, 'objects'));
    await pMap(directories, syncDirectory, { concurrency: WRITES_AT_ONCE });
    this.#recent = new Map(this.#heldBytes <= RECENT_BYTES ? batch : []);
    for (const [oid, wrapped] of batch) {
      if (this.#held.delete(oid)) this.#heldBytes -= wrapped.length;
      this.#sound.add(oid);
    }
  }

  /** Moves each loose object that does not match its id to `plank/corrupt/`, where stock git does not trip on it. */
  setAsideCorrupt(): void {
    const aside = join(this.#gitDir, 'plank/corrupt');
    for (const name of fs.readdirSync(join(this.#gitDir, 'objects'), { recursive: true, encoding: 'utf8' })) {
      const oid = name.replace('/', '');
      if (!OBJECT_ID.test(oid) || this.#sound.has(oid) || this.#readLoose(oid)) continue;
      fs.mkdirSync(aside, { recursive: true, mode: 0o700 });
      fs.renameSync(this.#path(oid), join(aside, oid));
    }
  }

  #path(oid: string): string {
    if (!OBJECT_ID.test(oid)) throw new DamageError(JSON.stringify(oid), 'is not an object id');
    return join(this.#gitDir, 'objects', oid.slice(0, 2), oid.slice(2));
  }

  #readLoose(oid: string): Buffer | undefined {
    const compressed = ifExists(() => atPath(this.#path(oid), () => fs.readFileSync(this.#path(oid))));
    return compressed && orUndefined(() => this.#verified(oid, inflateSync(compressed)));
  }

  async #readPacked(oid: string): Promise<Buffer | undefined> {
    if (!ifExists(() => fs.readdirSync(join(this.#gitDir, 'objects/pack')))?.length) return undefined;
    const { readObject } = (await import('isomorphic-git')).default;
    // The library takes a file that cannot be read for one that is not there, which would pass for damage.
    let failure: unknown;
    const watched = Object.entries(fs.promises).map(([name, call]) => [
      name,
      (path: string, ...rest: unknown[]) =>
        (call as (...args: unknown[]) => Promise<unknown>)(path, ...rest).catch((error: unknown) => {
          if (path && errorCode(error) !== 'ENOENT') failure ??= explained(error, { path });
          throw Object.assign(new Error(path), { code: 'ENOENT' });
        }),
    ]);
    const promises = Object.fromEntries(watched);
    const options = { fs: { promises }, gitdir: this.#gitDir, oid, format: 'content', cache: this.#packCache } as const;
    const found = await readObject(options).catch(() => undefined);
    if (failure) this.#packCache = {};
    if (failure) throw failure;
    return found && this.#verified(oid, wrap(found.type, Buffer.from(found.object as Uint8Array)));
  }

  #verified(oid: string, wrapped: Buffer): Buffer | undefined {
    if (hash(wrapped) !== oid) return undefined;
    this.#sound.add(oid);
    return wrapped;
  }

  async #save(oid: string, wrapped: Buffer): Promise<void> {
    // git takes a file with this prefix for a write in progress, and clears it away in time.
    const temporary = join(this.#gitDir, 'objects', `tmp_obj_${randomUUID()}`);
    try {
      const compressed = deflateSync(wrapped, { level: 1 });
      await syncAndClose(fs.openSync(temporary, 'wx', 0o600), compressed);
      fs.mkdirSync(dirname(this.#path(oid)), { recursive: true, mode: 0o700 });
      fs.renameSync(temporary, this.#path(oid));
    } catch (error) {
      ifPossible(() => fs.rmSync(temporary));
      throw explained(error, { path: this.#gitDir });
    }
  }
}

function wrap(type: string, content: Buffer): Buffer {
  return Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]);
}

function hash(wrapped: Buffer): string {
  return createHash('sha1').update(wrapped).digest('hex');
}
