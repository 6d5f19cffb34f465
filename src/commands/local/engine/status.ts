import { PlankCommand } from '../../../cli/command.ts';
import { formatBytes } from '../../../config/bytes.ts';
import { engineStatus } from '../../../models/local/resident/client.ts';
import type { EngineStatus as Status } from '../../../models/local/resident/protocol.ts';
import { grouped, plural, safeLine, table } from '../../../ui/text.ts';

export default class EngineStatus extends PlankCommand<typeof EngineStatus> {
  static override summary = 'Show the resident engine that keeps a local model loaded';

  async run(): Promise<void> {
    const status = await engineStatus();
    this.report({ running: Boolean(status), ...status }, () =>
      status ? table(rows(status)) : 'The engine is not running. The next command that needs a local model starts it.',
    );
  }
}

function rows({ window, backend, threads, ...status }: Status): string[][] {
  const loaded = [
    ['Context', `${grouped(status.tokens)} of ${plural(window ?? 0, 'token')}`],
    ['Backend', `${backend}, ${plural(threads ?? 0, 'thread')}, ${status.power}% power`],
  ];
  return [
    ['Model', safeLine(status.model)],
    ['State', status.state === 'busy' ? `busy with ${plural(status.jobs, 'request')}` : status.state],
    ...(window ? loaded : []),
    [
      'Process',
      `${status.pid}, ${formatBytes(status.memoryBytes)}; leaves after ${plural(status.idleMins, 'idle minute')}`,
    ],
  ];
}
