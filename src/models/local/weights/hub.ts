import { json } from 'node:stream/consumers';
import { environment } from '../../../config/environment.ts';
import { describeError, errorCode, hint, option, PlankError } from '../../../errors.ts';
import { type Answer, requestFollowing } from '../../../http/request.ts';
import type { Source } from './address.ts';
import { CATALOGUE } from './catalogue.ts';

export interface HubFile {
  path: string;
  size: number;
  /** The id of its git blob. */
  oid: string;
  /** For a large file, which git does not hold: its SHA-256. */
  lfs?: { oid: string };
}

/** The hub has no such repository or file, or none for this user. */
export class NotServed extends PlankError {}

const STALL_MS = 60_000;

function endpoint(): string {
  return (environment().HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '');
}

export async function listFiles(source: Source, signal?: AbortSignal): Promise<HubFile[]> {
  const response = await get(source, `api/models/${source.repo}/tree/main?recursive=true`, {}, signal);
  const entries = await json(response).catch(() => undefined);
  if (!Array.isArray(entries)) {
    throw new PlankError('failed', `${endpoint()} did not answer with a list of the files of ${source.repo}.`, {
      next: 'Check HF_ENDPOINT.',
    });
  }
  return entries.filter((entry) => entry?.type === 'file');
}

/** A file's content from byte `start` on, or all of it where the status is not 206. */
export function fetchFile(source: Source, path: string, start = 0): Promise<Answer> {
  const route = `${source.repo}/resolve/main/${path.split('/').map(encodeURIComponent).join('/')}`;
  return get(source, route, start > 0 ? { range: `bytes=${start}-` } : {});
}

async function get(source: Source, route: string, headers: Record<string, string>, signal?: AbortSignal) {
  const token = environment().HF_TOKEN;
  const response = await requestFollowing(new URL(`${endpoint()}/${route}`), {
    headers: { 'user-agent': 'plank', ...headers, ...(token && { authorization: `Bearer ${token}` }) },
    stallMs: STALL_MS,
    signal,
  }).catch((error: unknown) => {
    throw new PlankError('failed', `Cannot reach ${endpoint()}: ${describeError(error) || errorCode(error)}.`, {
      next: 'Check the network, or set HF_ENDPOINT to a mirror.',
    });
  });
  if (response.statusCode < 300) return response;
  response.destroy();
  throw refusal(source, response.statusCode);
}

function refusal(source: Source, status: number): PlankError {
  const others = CATALOGUE.filter(({ name }) => name !== source.name).map(({ name }) => name);
  const isFinal = [401, 403, 404].includes(status);
  const next = isFinal
    ? [
        'It may not exist there, or may need HF_TOKEN.',
        hint`The catalogue also has ${others.join(', ')}: pass one as ${option('model')}.`,
      ]
    : 'Try again later.';
  return new (isFinal ? NotServed : PlankError)('failed', `${endpoint()} answered ${status} for ${source.repo}.`, {
    next,
  });
}
