import { type ChildProcess, fork } from 'node:child_process';
import { installedFile } from '../../../config/paths.ts';
import { PlankError } from '../../../errors.ts';
import type { FileSymbols, Source } from './symbols.ts';

/** Parses batches of files in other processes, as many as there are batches at once. */
export function openParsers(): { parse(sources: Source[]): Promise<FileSymbols[]>; close(): void } {
  const idle: ChildProcess[] = [];
  // This also ends a process that is started after `close`, by a batch that was still being read.
  const closing = new AbortController();
  const start = (): ChildProcess =>
    fork(installedFile('dist/parse-symbols.js'), {
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      serialization: 'advanced',
      execArgv: [],
      // A Ctrl-C is for this process, which then ends them.
      detached: true,
      signal: closing.signal,
    }).on('error', () => {});
  return {
    parse: (sources) =>
      new Promise((resolve, reject) => {
        const child = idle.pop() ?? start();
        const fail = (): void => reject(new PlankError('failed', 'A process that was parsing the project has ended.'));
        child.on('error', fail).on('exit', fail).send(sources);
        child.once('message', (found: FileSymbols[]) => {
          idle.push(child.off('error', fail).off('exit', fail));
          resolve(found);
        });
      }),
    close: () => closing.abort(),
  };
}
