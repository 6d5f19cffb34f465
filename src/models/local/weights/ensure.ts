import type { User } from '../../../config/user.ts';
import type { Source } from './address.ts';
import { findDownloaded } from './library.ts';

/** The path of a model's GGUF file, which is pulled first if it is not here. */
export async function ensureDownloaded(
  source: Source,
  user: User,
  options: { ssdStreaming?: boolean },
): Promise<string> {
  return findDownloaded(source)?.path ?? (await import('./pull.ts')).pullModel(source, user, options);
}
