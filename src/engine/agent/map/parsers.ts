import { type ChildProcess, fork } from 'node:child_process';
import { installedFile } from '../../../config/paths.ts';
import { PlankError } from '../../../errors.ts';
import type { FileSymbols, Source } from './symbols.ts';

/** Parses batches of files in other processes, as many as there are batches at once. */
export function openParsers(): { parse(sources: Source[]): Promise<FileSymbols[]>; close(): void } {
  const [all, idle]: [ChildProcess[], ChildProcess[]] = [[], []];
  const start = (): ChildProcess => {
    const stdio = ['ignore', 'ignore', 'ignore', 'ipc'] as const;
    // A Ctrl-C is for this process, which then ends them.
    const options = { stdio: [...stdio], serialization: 'advanced' as const, execArgv: [], detached: true };
    const child = fork(installedFile('dist/parse-symbols.js'), options);
    all.push(child);
    return child;
  };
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
    close() {
      for (const child of all) child.kill();
    },
  };
}
