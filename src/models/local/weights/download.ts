import { createHash } from 'node:crypto';
import { constants, createReadStream, createWriteStream, openSync, renameSync, rmSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { ifExists, PlankError } from '../../../errors.ts';
import type { Source } from './address.ts';
import { fetchFile, type HubFile, networkCause } from './hub.ts';

/**
 * Brings a file into `folder`, for `verify` to name. It carries on from what an earlier try left, and from a dropped
 * connection as long as each one gets further.
 */
export async function download(
  source: Source,
  file: HubFile,
  folder: string,
  onProgress: (bytes: number) => void,
): Promise<void> {
  const { path, partial } = namesOf(file, folder);
  ifExists(() => renameSync(path, partial));

  for (let have = sizeOf(partial); have < file.size; have = sizeOf(partial)) {
    const failure = await fetchRest(source, file, partial, onProgress);
    if (sizeOf(partial) > have) continue;
    throw new PlankError('failed', `The download of ${file.path} stopped: ${failure}.`, {
      next: 'Run the command again to carry on from there.',
    });
  }
}

/** Gives a downloaded file its path, which so exists only once the checksum has matched. */
export async function verify(file: HubFile, folder: string, onProgress: (bytes: number) => void): Promise<void> {
  const { path, partial, checksum } = namesOf(file, folder);
  if ((await checksumOf(partial, file, onProgress)) !== checksum) {
    rmSync(partial);
    throw new PlankError('failed', `${file.path} does not match its checksum, and was removed.`, {
      next: 'Run the command again to download it afresh.',
    });
  }
  renameSync(partial, path);
}

export function namesOf(file: HubFile, folder: string): { path: string; partial: string; checksum: string } {
  const path = join(folder, basename(file.path));
  const checksum = file.lfs?.oid ?? file.oid;
  // Named for its content, so that a file that has changed on the hub is never continued.
  return { path, partial: `${path}.${checksum.replace(/\W/g, '').slice(0, 12)}.part`, checksum };
}

/** Writes as much of the rest as one connection brings, and says why it ended. */
async function fetchRest(source: Source, file: HubFile, partial: string, onProgress: (bytes: number) => void) {
  const have = sizeOf(partial);
  const response = await fetchFile(source, file.path, have);
  const start = response.status === 206 ? have : 0;
  const fd = openSync(partial, constants.O_WRONLY | constants.O_CREAT);
  let reason = 'the server sent too little';
  async function* received(): AsyncGenerator<Uint8Array> {
    let done = start;
    try {
      for await (const chunk of response.body ?? []) {
        yield chunk;
        done += chunk.length;
        onProgress(done);
        if (done > file.size) return;
      }
    } catch (error) {
      reason = networkCause(error);
    }
  }
  await pipeline(received, createWriteStream(partial, { fd, start }));
  return reason;
}

function sizeOf(path: string): number {
  return ifExists(() => statSync(path).size) ?? 0;
}

async function checksumOf(path: string, file: HubFile, onProgress: (bytes: number) => void): Promise<string> {
  const hash = file.lfs ? createHash('sha256') : createHash('sha1').update(`blob ${file.size}\0`);
  const stream = createReadStream(path, { highWaterMark: 1 << 22 });
  for await (const chunk of stream) {
    hash.update(chunk);
    onProgress(stream.bytesRead);
  }
  return hash.digest('hex');
}
