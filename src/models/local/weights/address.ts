import { hint, option, PlankError } from '../../../errors.ts';
import { CATALOGUE } from './catalogue.ts';

/** A model on the hub: a repository, and at most one of a quantisation and a file in it. */
export interface Source {
  /** The catalogue's name for it, or else its address. */
  name: string;
  address: string;
  repo: string;
  quant?: string;
  file?: string;
}

const ADDRESS = /^hf:(\w[\w.-]*\/\w[\w.-]*)(?::(\w[\w.-]*)|\/((?:\w[\w.-]*\/)*\w[\w.-]*\.gguf))?$/;

export function isModelFile(model: string): boolean {
  return !model.startsWith('hf:') && /\.gguf$/i.test(model);
}

/** What a catalogue name or an `hf:` address stands for. */
export function sourceOf(model: string): Source {
  const entry = CATALOGUE.find(({ name, address }) => name === model.toLowerCase() || address === model);
  const [address, repo, quant, file] = ADDRESS.exec(entry?.address ?? model) ?? [];
  if (address && repo) return { name: entry?.name ?? address, address, repo, quant, file };
  if (isModelFile(model)) {
    throw new PlankError('usage', `${model} is a file of your own, which Plank neither downloads nor removes.`, {
      next: hint`Pass it as ${option('model')}.`,
    });
  }
  const names = CATALOGUE.map(({ name }) => name).join(', ');
  throw new PlankError('usage', `"${model}" is not a local model.`, {
    next: [
      `Name one of ${names}, a .gguf file, or hf:OWNER/REPOSITORY[:QUANT].`,
      hint`A hosted model needs ${option('provider')}.`,
    ],
  });
}
