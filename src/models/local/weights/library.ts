import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { plankHome } from '../../../config/paths.ts';
import { hint, ifExists, operation, PlankError } from '../../../errors.ts';
import { type Source, sourceOf } from './address.ts';
import { suitableModels } from './memory.ts';

/** Written last into a model's folder, so a folder without one is a download that has not finished. */
export const RECORD = 'model.json';

export interface ModelRecord {
  address: string;
  /** The GGUF file to load, in the same folder. */
  file: string;
}

export interface Downloaded {
  name: string;
  address: string;
  path: string;
  bytes: number;
}

export function modelsDir(): string {
  return join(plankHome(), 'models');
}

export function folderOf({ address }: Source): string {
  return join(modelsDir(), address.slice('hf:'.length).replace(/[/:]/g, '--'));
}

export function findDownloaded(source: Source): Downloaded | undefined {
  return readFolder(folderOf(source));
}

export function allDownloaded(): Downloaded[] {
  const folders = ifExists(() => readdirSync(modelsDir())) ?? [];
  return folders.flatMap((folder) => readFolder(join(modelsDir(), folder)) ?? []);
}

/** The model to use when none is named: of those that suit the machine, the best that is here, or else the best. */
export function defaultSource(): Source {
  const sources = suitableModels().map(({ name }) => sourceOf(name));
  return sources.find(findDownloaded) ?? (sources[0] as Source);
}

/** Removes a model, or what there is of it, and gives the bytes freed. */
export function removeModel(source: Source): number {
  const folder = folderOf(source);
  if (!existsSync(folder)) {
    throw new PlankError('usage', `${source.name} is not downloaded.`, {
      next: hint`Run ${operation('models')} to see what is.`,
    });
  }
  const bytes = folderBytes(folder);
  rmSync(folder, { recursive: true });
  return bytes;
}

export function folderBytes(folder: string): number {
  const sizeOf = (name: string): number => ifExists(() => statSync(join(folder, name)).size) ?? 0;
  return (ifExists(() => readdirSync(folder)) ?? []).reduce((sum, name) => sum + sizeOf(name), 0);
}

function readFolder(folder: string): Downloaded | undefined {
  try {
    const { address, file } = JSON.parse(readFileSync(join(folder, RECORD), 'utf8')) as ModelRecord;
    const path = join(folder, file);
    return existsSync(path) ? { name: sourceOf(address).name, address, path, bytes: folderBytes(folder) } : undefined;
  } catch {
    // A missing or damaged record means the same: the model is to be pulled.
    return undefined;
  }
}
