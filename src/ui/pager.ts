import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Writable } from 'node:stream';

type Chunks = Iterable<string | Buffer> | AsyncIterable<string | Buffer>;

/** Writes to standard output: through `$PAGER` or less on a terminal, so the chunks must be safe for one. */
export async function page(chunks: Chunks): Promise<void> {
  const pager = process.env.PAGER ?? 'less';
  if (!process.stdout.isTTY || process.env.TERM === 'dumb' || pager.trim() === '')
    return writeAll(chunks, process.stdout);

  const command = `if command -v "$1" >/dev/null; then ${pager}\nelse cat; fi`;
  const program = pager.split(/\s+/).find((word) => word && !word.includes('=')) ?? pager;
  const child = spawn('/bin/sh', ['-c', `trap : INT; ${command}`, 'sh', program.replace(/^["']|["']$/g, '')], {
    stdio: ['pipe', 'inherit', 'inherit'],
    env: { LESS: 'FRX', ...process.env },
  });
  const closed = once(child, 'close');
  // Ctrl-C belongs to the pager, which would be left fighting the shell for the terminal if Plank ended first.
  const ignore = (): void => {};
  process.on('SIGINT', ignore);
  try {
    await writeAll(chunks, child.stdin.on('error', ignore));
  } finally {
    child.stdin.end();
    await closed;
    process.off('SIGINT', ignore);
  }
}

/** Writes at the reader's pace, and stops quietly when the reader leaves. */
export async function writeAll(chunks: Chunks, stream: Writable): Promise<void> {
  for await (const chunk of chunks) {
    if (await new Promise((resolve) => stream.write(chunk, resolve))) return;
  }
}
