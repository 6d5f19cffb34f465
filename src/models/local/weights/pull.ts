import { createHash } from 'node:crypto';
import {
  constants,
  createReadStream,
  createWriteStream,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  statfsSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { formatBytes } from '../../../config/bytes.ts';
import type { User } from '../../../config/user.ts';
import { describeError, either, hint, ifExists, operation, option, PlankError } from '../../../errors.ts';
import { convert, Q8_SHARE } from '../convert/convert.ts';
import { DESCRIPTION_FILES, type Description, describeModel } from '../convert/description.ts';
import { measureGpu } from '../runtime/library.ts';
import type { Source } from './address.ts';
import { fetchFile, type HubFile, listFiles } from './hub.ts';
import { folderBytes, folderOf, type ModelRecord, modelsDir, RECORD } from './library.ts';
import { fitsInMemory, requireMemory } from './memory.ts';
import { type Selection, selectWeights } from './select.ts';

/** Downloads a model with the user's consent, converts it if need be, and gives the path of its GGUF file. */
export async function pullModel(source: Source, user: User, options: { ssdStreaming?: boolean }): Promise<string> {
  const files = await listFiles(source);
  const selection = selectWeights(source, files);
  const description = selection.format === 'safetensors' ? await fetchDescription(source, files) : undefined;
  const convertedBytes = description ? selection.bytes * Q8_SHARE[description.dtype] : 0;
  const bytes = convertedBytes || selection.bytes;
  if (!options.ssdStreaming && !fitsInMemory(bytes)) {
    await measureGpu();
    requireMemory(source.name, bytes);
  }

  const folder = folderOf(source);
  requireDisk(source, selection.bytes + convertedBytes - folderBytes(folder));
  const question = `Download ${source.name} (${formatBytes(selection.bytes)}) to ${modelsDir()}?`;
  if (
    !(await user.confirm(
      question,
      either(
        hint`Pass ${option('yes')} to agree`,
        hint`run ${operation('models pull')} ${source.name} ${option('yes')}`,
      ),
    ))
  ) {
    throw new PlankError('failed', `${source.name} was not downloaded.`, {
      next: hint`Run ${operation('models')} for others.`,
    });
  }

  mkdirSync(folder, { recursive: true });
  await eachFile(`Downloading ${source.name}`, selection, user, (file, done) => download(source, file, folder, done));
  await eachFile('Checking the download', selection, user, (file, done) => verify(file, folder, done));
  const paths = selection.weights.map((file) => namesOf(file, folder).path);
  const kept = description ? [join(folder, `${basename(source.repo)}-Q8_0.gguf`)] : paths;
  const path = kept[0] as string;
  if (description) await convert(description, paths, path, user);
  const record: ModelRecord = { address: source.address, file: basename(path) };
  for (const name of readdirSync(folder)) if (!kept.includes(join(folder, name))) rmSync(join(folder, name));
  writeFileSync(join(folder, RECORD), JSON.stringify(record));
  return path;
}

/** Refuses a model that cannot be converted, before any of its weights are fetched. */
async function fetchDescription(source: Source, files: readonly HubFile[]): Promise<Description> {
  const read = async (name: string): Promise<string | undefined> =>
    files.some(({ path }) => path === name) ? text(await fetchFile(source, name)) : undefined;
  return describeModel(source.repo, await Promise.all(DESCRIPTION_FILES.map(read)));
}

function requireDisk(source: Source, bytes: number): void {
  mkdirSync(modelsDir(), { recursive: true });
  const { bavail, bsize } = statfsSync(modelsDir());
  if (bytes <= bavail * bsize) return;
  throw new PlankError(
    'failed',
    `${source.name} needs ${formatBytes(bytes)} of disk, and ${modelsDir()} has ${formatBytes(bavail * bsize)} free.`,
    { next: 'Free some space, or set PLANK_HOME to a folder on another disk.' },
  );
}

/** Works through the weights under one progress bar. */
async function eachFile(
  title: string,
  selection: Selection,
  user: User,
  work: (file: HubFile, onProgress: (bytes: number) => void) => Promise<void>,
): Promise<void> {
  const progress = user.progress(title, selection.bytes, 'bytes');
  let before = 0;
  try {
    for (const file of selection.weights) {
      await work(file, (bytes) => progress.update(before + bytes));
      before += file.size;
    }
  } finally {
    progress.finish();
  }
}

/**
 * Brings a file into `folder`, for `verify` to name. It carries on from what an earlier try left, and from a dropped
 * connection as long as each one gets further.
 */
async function download(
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
      next: 'Run the command again to resume the download.',
    });
  }
}

/** Gives a downloaded file its path, which so exists only once the checksum has matched. */
async function verify(file: HubFile, folder: string, onProgress: (bytes: number) => void): Promise<void> {
  const { path, partial, checksum } = namesOf(file, folder);
  if ((await checksumOf(partial, file, onProgress)) !== checksum) {
    rmSync(partial);
    throw new PlankError('failed', `${file.path} does not match its checksum, and was removed.`, {
      next: 'Run the command again to download it from the start.',
    });
  }
  renameSync(partial, path);
}

function namesOf(file: HubFile, folder: string): { path: string; partial: string; checksum: string } {
  const path = join(folder, basename(file.path));
  const checksum = file.lfs?.oid ?? file.oid;
  // Named for its content, so that a file that has changed on the hub is never continued.
  return { path, partial: `${path}.${checksum.replace(/\W/g, '').slice(0, 12)}.part`, checksum };
}

/** Writes as much of the rest as one connection brings, and says why it ended. */
async function fetchRest(source: Source, file: HubFile, partial: string, onProgress: (bytes: number) => void) {
  const have = sizeOf(partial);
  const response = await fetchFile(source, file.path, have);
  const start = response.statusCode === 206 ? have : 0;
  const fd = openSync(partial, constants.O_WRONLY | constants.O_CREAT);
  let reason = 'the server sent too little';
  async function* received(): AsyncGenerator<Uint8Array> {
    let done = start;
    try {
      for await (const chunk of response) {
        yield chunk;
        done += chunk.length;
        onProgress(done);
        if (done > file.size) return;
      }
    } catch (error) {
      reason = describeError(error);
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
