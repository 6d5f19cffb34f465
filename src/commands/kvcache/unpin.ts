import { PlankCommand } from '../../cli/command.ts';
import { jsonFlag, requiredArg } from '../../cli/flags.ts';
import { findEntry, setPinned } from '../../models/local/cache/entries.ts';

export default class KvCacheUnpin extends PlankCommand<typeof KvCacheUnpin> {
  static override summary = 'Let a pinned state be removed again when the cache is full';
  static override args = { id: requiredArg('The start of its id') };
  static override flags = jsonFlag;

  async run(): Promise<void> {
    const { id } = findEntry(this.args.id);
    setPinned(id, false);
    this.report({ id, pinned: false }, () => `Unpinned ${id}.`);
  }
}
