import { basename } from 'node:path';
import { hint, operation, PlankError } from '../../../errors.ts';
import type { Source } from './address.ts';
import type { HubFile } from './hub.ts';

export interface Selection {
  format: 'gguf' | 'safetensors';
  /** In order: the first GGUF file is the one to load. */
  weights: HubFile[];
  bytes: number;
}

const DEFAULT_QUANT = 'Q4_K_M';
const SHARD = /-\d{5}-of-\d{5}(?=\.gguf$)/;

/** Which of a repository's files hold the weights that an address means. */
export function selectWeights(source: Source, files: readonly HubFile[]): Selection {
  // A projector belongs to a model that sees images, and is no model by itself.
  const ggufs = files.filter(({ path }) => path.endsWith('.gguf') && !basename(path).startsWith('mmproj'));
  const tensors = files.filter(({ path }) => /^model(-\d+-of-\d+)?\.safetensors$/.test(path));
  if (ggufs.length === 0 && (tensors.length === 0 || source.quant || source.file)) {
    throw new PlankError('failed', `${source.repo} has no GGUF file${tensors.length ? '' : ' and no safetensors'}.`, {
      next: tensors.length
        ? `Pull hf:${source.repo} to convert its safetensors.`
        : hint`Run ${operation('models')} for others.`,
    });
  }
  const weights = ggufs.length > 0 ? chooseGguf(source, ggufs) : tensors;
  return {
    format: ggufs.length > 0 ? 'gguf' : 'safetensors',
    weights: weights.sort((a, b) => a.path.localeCompare(b.path)),
    bytes: weights.reduce((sum, { size }) => sum + size, 0),
  };
}

function chooseGguf(source: Source, ggufs: HubFile[]): HubFile[] {
  const whole = (path: string): string => path.replace(SHARD, '');
  const models = [...new Set(ggufs.map(({ path }) => whole(path)))].sort((a, b) => a.length - b.length);
  const ending = `${source.quant ?? DEFAULT_QUANT}.gguf`.toLowerCase();
  const hasQuant = (path: string): boolean => [...'-._'].some((mark) => path.toLowerCase().endsWith(mark + ending));
  const chosen = source.file
    ? models.find((path) => path === whole(source.file ?? ''))
    : models.find((path) => hasQuant(path) || (!source.quant && models.length === 1));
  if (chosen) return ggufs.filter(({ path }) => whole(path) === chosen);
  throw new PlankError('failed', `${source.repo} has no ${source.file ?? source.quant ?? DEFAULT_QUANT} model.`, {
    next: `Pull hf:${source.repo}/FILE, where FILE is one of ${models.join(', ')}.`,
  });
}
